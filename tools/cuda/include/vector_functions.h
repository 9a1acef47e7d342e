/* SPDX-License-Identifier: MIT */
/* make_char1() to make_double4() */
#ifndef __VECTOR_FUNCTIONS_H__
#define __VECTOR_FUNCTIONS_H__

#include "vector_types.h"

#define __HG_MAKE(vector, parameters, ...) \
	static __inline__ __host__ __device__ vector make_##vector parameters \
	{ \
		vector made = { __VA_ARGS__ }; \
		return made; \
	}

#define __HG_MAKE_VECTORS(name, type) \
	__HG_MAKE(name##1, (type x), x) \
	__HG_MAKE(name##2, (type x, type y), x, y) \
	__HG_MAKE(name##3, (type x, type y, type z), x, y, z) \
	__HG_MAKE(name##4, (type x, type y, type z, type w), x, y, z, w)

#define __HG_MAKE_WIDE_VECTORS(name, type) \
	__HG_MAKE(name##4_16a, (type x, type y, type z, type w), x, y, z, w) \
	__HG_MAKE(name##4_32a, (type x, type y, type z, type w), x, y, z, w)

__HG_VECTOR_FAMILIES(__HG_MAKE_VECTORS)
__HG_WIDE_VECTOR_FAMILIES(__HG_MAKE_WIDE_VECTORS)

#endif
