/* SPDX-License-Identifier: MIT */
/* What CUDA adds to <math.h>, beyond the device functions in clang's headers */
#ifndef HMMGPU_MATH_H
#define HMMGPU_MATH_H

/* As templates, these give way to a program's own host function of the same name. */
#define __HMMGPU_DEFAULT	template <int = 0> static __forceinline__

/* min() and max() work on the host too, and on mixed types. */
#define __HMMGPU_INTEGER_BOUNDS(where, low, high, result, A, B)			\
__HMMGPU_DEFAULT where result low(A __a, B __b)					\
{										\
	return (result)__a < (result)__b ? (result)__a : (result)__b;		\
}										\
__HMMGPU_DEFAULT where result high(A __a, B __b)				\
{										\
	return (result)__a > (result)__b ? (result)__a : (result)__b;		\
}

#define __HMMGPU_BOUNDS(result, A, B) \
	__HMMGPU_INTEGER_BOUNDS(__host__ __device__, min, max, result, A, B)

#define __HMMGPU_UNSIGNED_BOUNDS(type)					\
	__HMMGPU_BOUNDS(unsigned type, unsigned type, unsigned type)	\
	__HMMGPU_BOUNDS(unsigned type, type, unsigned type)		\
	__HMMGPU_BOUNDS(unsigned type, unsigned type, type)

#define __HMMGPU_FLOAT_BOUNDS(result, suffix, A, B)					\
__HMMGPU_DEFAULT __host__ __device__ result min(A __a, B __b)			\
{										\
	return __builtin_fmin##suffix(__a, __b);				\
}										\
__HMMGPU_DEFAULT __host__ __device__ result max(A __a, B __b)			\
{										\
	return __builtin_fmax##suffix(__a, __b);				\
}

__HMMGPU_INTEGER_BOUNDS(__host__, min, max, int, int, int)
__HMMGPU_INTEGER_BOUNDS(__host__, umin, umax, unsigned int, unsigned int, unsigned int)
__HMMGPU_INTEGER_BOUNDS(__host__, llmin, llmax, long long, long long, long long)
__HMMGPU_INTEGER_BOUNDS(__host__, ullmin, ullmax, unsigned long long, unsigned long long,
			unsigned long long)
__HMMGPU_BOUNDS(long, long, long)
__HMMGPU_BOUNDS(long long, long long, long long)
__HMMGPU_UNSIGNED_BOUNDS(int)
__HMMGPU_UNSIGNED_BOUNDS(long)
__HMMGPU_UNSIGNED_BOUNDS(long long)
__HMMGPU_FLOAT_BOUNDS(float, f, float, float)
__HMMGPU_FLOAT_BOUNDS(double, , double, double)
__HMMGPU_FLOAT_BOUNDS(double, , float, double)
__HMMGPU_FLOAT_BOUNDS(double, , double, float)

/* The host has these too. */
__HMMGPU_DEFAULT double rsqrt(double __x) { return 1 / sqrt(__x); }
__HMMGPU_DEFAULT float rsqrtf(float __x) { return 1 / sqrtf(__x); }
__HMMGPU_DEFAULT double rcbrt(double __x) { return 1 / cbrt(__x); }
__HMMGPU_DEFAULT float rcbrtf(float __x) { return 1 / cbrtf(__x); }
__HMMGPU_DEFAULT double normcdf(double __x) { return erfc(-__x * M_SQRT1_2) / 2; }
__HMMGPU_DEFAULT float normcdff(float __x) { return (float)normcdf((double)__x); }

/* clang's headers declare these overloads, and leave their definitions to a toolkit. */
#define __HMMGPU_FLOAT1(name) \
	__HMMGPU_DEVICE decltype(name##f(0)) name(float __x) { return name##f(__x); }
#define __HMMGPU_FLOAT2(name, type) \
	__HMMGPU_DEVICE float name(float __x, type __y) { return name##f(__x, __y); }

__HMMGPU_FLOAT1(acosh) __HMMGPU_FLOAT1(asinh) __HMMGPU_FLOAT1(atanh) __HMMGPU_FLOAT1(cbrt)
__HMMGPU_FLOAT1(erf) __HMMGPU_FLOAT1(erfc) __HMMGPU_FLOAT1(exp2) __HMMGPU_FLOAT1(expm1)
__HMMGPU_FLOAT1(ilogb) __HMMGPU_FLOAT1(lgamma) __HMMGPU_FLOAT1(llrint) __HMMGPU_FLOAT1(llround)
__HMMGPU_FLOAT1(log1p) __HMMGPU_FLOAT1(log2) __HMMGPU_FLOAT1(logb) __HMMGPU_FLOAT1(lrint)
__HMMGPU_FLOAT1(lround) __HMMGPU_FLOAT1(nearbyint) __HMMGPU_FLOAT1(rint) __HMMGPU_FLOAT1(round)
__HMMGPU_FLOAT1(tgamma) __HMMGPU_FLOAT1(trunc)
__HMMGPU_FLOAT2(copysign, float) __HMMGPU_FLOAT2(fdim, float) __HMMGPU_FLOAT2(fmax, float)
__HMMGPU_FLOAT2(fmin, float) __HMMGPU_FLOAT2(hypot, float) __HMMGPU_FLOAT2(nextafter, float)
__HMMGPU_FLOAT2(remainder, float) __HMMGPU_FLOAT2(scalbln, long) __HMMGPU_FLOAT2(scalbn, int)
__HMMGPU_DEVICE float fma(float __x, float __y, float __z) { return fmaf(__x, __y, __z); }
__HMMGPU_DEVICE float remquo(float __x, float __y, int *__q) { return remquof(__x, __y, __q); }
__HMMGPU_DEVICE double nan(const char *) { return __builtin_nan(""); }
__HMMGPU_DEVICE float nanf(const char *) { return __builtin_nanf(""); }

/* Given a float, these work in single precision. */
__HMMGPU_HOST_DEVICE float rsqrt(float __x) { return rsqrtf(__x); }
__HMMGPU_HOST_DEVICE float rcbrt(float __x) { return rcbrtf(__x); }
__HMMGPU_HOST_DEVICE float normcdf(float __x) { return normcdff(__x); }
__HMMGPU_HOST_DEVICE float exp10(float __x) { return exp10f(__x); }
__HMMGPU_HOST_DEVICE void sincos(float __x, float *__s, float *__c) { sincosf(__x, __s, __c); }
__HMMGPU_DEVICE void sincospi(float __x, float *__s, float *__c) { sincospif(__x, __s, __c); }
__HMMGPU_DEVICE float sinpi(float __x) { return sinpif(__x); }
__HMMGPU_DEVICE float cospi(float __x) { return cospif(__x); }
__HMMGPU_DEVICE float erfinv(float __x) { return erfinvf(__x); }
__HMMGPU_DEVICE float erfcinv(float __x) { return erfcinvf(__x); }
__HMMGPU_DEVICE float erfcx(float __x) { return erfcxf(__x); }
__HMMGPU_DEVICE float normcdfinv(float __x) { return normcdfinvf(__x); }

#undef __HMMGPU_DEFAULT
#undef __HMMGPU_FLOAT1
#undef __HMMGPU_FLOAT2
#undef __HMMGPU_INTEGER_BOUNDS
#undef __HMMGPU_BOUNDS
#undef __HMMGPU_UNSIGNED_BOUNDS
#undef __HMMGPU_FLOAT_BOUNDS

#endif
