/* SPDX-License-Identifier: MIT */
/* All that device code can use without including anything */
#ifndef HMMGPU_DEVICE_H
#define HMMGPU_DEVICE_H

#include <hmmgpu/qualifiers.h>

/* Programs rely on nvcc's including these. */
#include <limits.h>
#include <math.h>
#include <stddef.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>
#include <cmath>
#include <cstdlib>

#include <cuda.h>
#include <vector_functions.h>
#include <vector_types.h>

#include <hmmgpu/libc.h>
#include <hmmgpu/intrinsics.h>
#include <hmmgpu/atomics.h>
#include <hmmgpu/math.h>
#include <hmmgpu/textures.h>
#include <hmmgpu/device_runtime.h>

#include <new>
#include <utility>

#endif
