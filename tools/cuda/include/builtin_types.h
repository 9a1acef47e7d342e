/* SPDX-License-Identifier: MIT */
/* All of CUDA's types */
#include "device_types.h"
#include "driver_types.h"
#include "vector_types.h"
