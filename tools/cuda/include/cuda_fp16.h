/* SPDX-License-Identifier: MIT */
/* __half and __half2: IEEE 754's 16-bit numbers */
#ifndef __CUDA_FP16_H__
#define __CUDA_FP16_H__

#define __CUDA_FP16_TYPES_EXIST__

#define __HMMGPU_TYPE(suffix)		__half##suffix
#define __HMMGPU_NAME(prefix, suffix)	prefix##half##suffix
#define __HMMGPU_HALVES			__halves2half2
#define __HMMGPU_TWICE			__half2half2
#define __HMMGPU_FORMAT			"f16"
#define __HMMGPU_FRACTION_BITS		10
#ifndef __CUDA_NO_HALF_OPERATORS__
#define __HMMGPU_OPERATORS
#endif
#include "hmmgpu/half.h"

#ifdef __cplusplus
typedef __half half, nv_half, __nv_half;
typedef __half2 half2, nv_half2, __nv_half2;
#endif

#endif
