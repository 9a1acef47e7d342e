/* SPDX-License-Identifier: MIT */
/* Programs include this for what <cuda_runtime.h> declares. */
#include "cuda_runtime.h"
