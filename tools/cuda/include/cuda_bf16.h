/* SPDX-License-Identifier: MIT */
/* __nv_bfloat16 and __nv_bfloat162: 16-bit numbers with the range of a float */
#ifndef __CUDA_BF16_H__
#define __CUDA_BF16_H__

#define __CUDA_BF16_TYPES_EXIST__

#define __HMMGPU_TYPE(suffix)		__nv_bfloat16##suffix
#define __HMMGPU_NAME(prefix, suffix)	prefix##bfloat16##suffix
#define __HMMGPU_HALVES			__halves2bfloat162
#define __HMMGPU_TWICE			__bfloat162bfloat162
#define __HMMGPU_FORMAT			"bf16"
#define __HMMGPU_FRACTION_BITS		7
#ifndef __CUDA_NO_BFLOAT16_OPERATORS__
#define __HMMGPU_OPERATORS
#endif
#include "hmmgpu/half.h"

#ifdef __cplusplus
typedef __nv_bfloat16 nv_bfloat16;
typedef __nv_bfloat162 nv_bfloat162;
#endif

#endif
