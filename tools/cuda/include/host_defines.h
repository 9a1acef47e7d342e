/* SPDX-License-Identifier: MIT */
/* CUDA's qualifiers. Outside CUDA source, all but alignment and inlining mean nothing. */
#ifndef __HOST_DEFINES_H__
#define __HOST_DEFINES_H__

#ifdef __CUDACC__
#include <hmmgpu/qualifiers.h>
#else
/* Portable programs define these two themselves. */
#undef __host__
#undef __device__
#define __host__
#define __device__
#define __global__
#define __shared__
#define __constant__
#define __managed__
#define __grid_constant__
#define __launch_bounds__(...)
#define __forceinline__		__inline__ __attribute__((always_inline))
#endif

#define __align__(bytes)	__attribute__((aligned(bytes)))
#define __builtin_align__(bytes) __align__(bytes)
#define __device_builtin__
#define __cudart_builtin__

#define CUDARTAPI
#define CUDART_CB

#endif
