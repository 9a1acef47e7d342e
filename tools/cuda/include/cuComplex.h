/* SPDX-License-Identifier: MIT */
/* Complex numbers as pairs, for C and C++ on both processors */
#ifndef CU_COMPLEX_H_
#define CU_COMPLEX_H_

#include <math.h>

#include "vector_functions.h"

#define __HMMGPU_BOTH static inline __host__ __device__

#define __HMMGPU_COMPLEX(type, real, f)							\
typedef real##2 type;									\
__HMMGPU_BOTH type make_##type(real __x, real __y) { return make_##real##2(__x, __y); }	\
__HMMGPU_BOTH real cuCreal##f(type __a) { return __a.x; }				\
__HMMGPU_BOTH real cuCimag##f(type __a) { return __a.y; }				\
__HMMGPU_BOTH real cuCabs##f(type __a) { return hypot##f(__a.x, __a.y); }		\
__HMMGPU_BOTH type cuConj##f(type __a) { return make_##type(__a.x, -__a.y); }		\
__HMMGPU_BOTH type cuCadd##f(type __a, type __b)					\
{											\
	return make_##type(__a.x + __b.x, __a.y + __b.y);				\
}											\
__HMMGPU_BOTH type cuCsub##f(type __a, type __b)					\
{											\
	return make_##type(__a.x - __b.x, __a.y - __b.y);				\
}											\
__HMMGPU_BOTH type cuCmul##f(type __a, type __b)					\
{											\
	return make_##type(__a.x * __b.x - __a.y * __b.y, __a.x * __b.y + __a.y * __b.x); \
}											\
__HMMGPU_BOTH type cuCfma##f(type __a, type __b, type __c)				\
{											\
	return cuCadd##f(cuCmul##f(__a, __b), __c);					\
}											\
/* Scaling the divisor first keeps its square from overflowing. */			\
__HMMGPU_BOTH type cuCdiv##f(type __a, type __b)					\
{											\
	real __scale = fabs##f(__b.x) + fabs##f(__b.y);					\
	type __unit = make_##type(__b.x / __scale, -__b.y / __scale);			\
	type __top = cuCmul##f(make_##type(__a.x / __scale, __a.y / __scale), __unit);	\
	real __norm = __unit.x * __unit.x + __unit.y * __unit.y;			\
	return make_##type(__top.x / __norm, __top.y / __norm);				\
}

__HMMGPU_COMPLEX(cuFloatComplex, float, f)
__HMMGPU_COMPLEX(cuDoubleComplex, double,)

typedef cuFloatComplex cuComplex;

__HMMGPU_BOTH cuComplex make_cuComplex(float __x, float __y)
{
	return make_cuFloatComplex(__x, __y);
}

__HMMGPU_BOTH cuDoubleComplex cuComplexFloatToDouble(cuFloatComplex __a)
{
	return make_cuDoubleComplex((double)__a.x, (double)__a.y);
}

__HMMGPU_BOTH cuFloatComplex cuComplexDoubleToFloat(cuDoubleComplex __a)
{
	return make_cuFloatComplex((float)__a.x, (float)__a.y);
}

#undef __HMMGPU_BOTH
#undef __HMMGPU_COMPLEX

#endif
