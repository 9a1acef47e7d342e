/* SPDX-License-Identifier: MIT */
/* char1 to double4, and dim3 */
#ifndef __VECTOR_TYPES_H__
#define __VECTOR_TYPES_H__

#include "host_defines.h"

/* Applies @each to the name and the element type of every family of vectors. */
#define __HG_VECTOR_FAMILIES(each) \
	each(char, signed char) \
	each(uchar, unsigned char) \
	each(short, short) \
	each(ushort, unsigned short) \
	each(int, int) \
	each(uint, unsigned int) \
	each(long, long) \
	each(ulong, unsigned long) \
	each(longlong, long long) \
	each(ulonglong, unsigned long long) \
	each(float, float) \
	each(double, double)

/* Likewise for the families whose four-element vectors CUDA 13 also names by their alignment */
#define __HG_WIDE_VECTOR_FAMILIES(each) \
	each(long, long) \
	each(ulong, unsigned long) \
	each(longlong, long long) \
	each(ulonglong, unsigned long long) \
	each(double, double)

/* Vectors of two and of four are aligned to their size, up to 16 bytes. */
#define __HG_VECTORS(name, type) \
	typedef struct name##1 { type x; } name##1; \
	typedef struct __align__(2 * sizeof(type)) name##2 { type x, y; } name##2; \
	typedef struct name##3 { type x, y, z; } name##3; \
	typedef struct __align__(sizeof(type) < 4 ? 4 * sizeof(type) : 16) name##4 { \
		type x, y, z, w; \
	} name##4;

#define __HG_WIDE_VECTORS(name, type) \
	typedef struct __align__(16) name##4_16a { type x, y, z, w; } name##4_16a; \
	typedef struct __align__(32) name##4_32a { type x, y, z, w; } name##4_32a;

__HG_VECTOR_FAMILIES(__HG_VECTORS)
__HG_WIDE_VECTOR_FAMILIES(__HG_WIDE_VECTORS)

#if defined(__cplusplus) && __cplusplus >= 201103L
#define __HG_CONSTEXPR constexpr
#else
#define __HG_CONSTEXPR
#endif

typedef struct dim3 {
	unsigned int x, y, z;
#ifdef __cplusplus
	__host__ __device__ __HG_CONSTEXPR dim3(unsigned int width = 1, unsigned int height = 1,
						unsigned int depth = 1)
		: x(width), y(height), z(depth) {}
	__host__ __device__ __HG_CONSTEXPR dim3(uint3 size) : x(size.x), y(size.y), z(size.z) {}
#if __cplusplus >= 201103L
	__host__ __device__ constexpr operator uint3(void) const { return uint3{ x, y, z }; }
#endif
#endif
} dim3;

#endif
