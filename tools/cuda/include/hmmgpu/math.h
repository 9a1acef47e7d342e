/* SPDX-License-Identifier: MIT */
/* What CUDA adds to <math.h>, beyond the device functions in clang's headers */
#ifndef HMMGPU_MATH_H
#define HMMGPU_MATH_H

/* min() and max() work on the host too, and on mixed types. */
#define __HMMGPU_INTEGER_BOUNDS(where, low, high, result, A, B)			\
static where __forceinline__ result low(A __a, B __b)				\
{										\
	return (result)__a < (result)__b ? (result)__a : (result)__b;		\
}										\
static where __forceinline__ result high(A __a, B __b)				\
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
__HMMGPU_HOST_DEVICE result min(A __a, B __b) { return __builtin_fmin##suffix(__a, __b); } \
__HMMGPU_HOST_DEVICE result max(A __a, B __b) { return __builtin_fmax##suffix(__a, __b); }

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
static inline double rsqrt(double __x) { return 1 / sqrt(__x); }
static inline float rsqrtf(float __x) { return 1 / sqrtf(__x); }
static inline double rcbrt(double __x) { return 1 / cbrt(__x); }
static inline float rcbrtf(float __x) { return 1 / cbrtf(__x); }
static inline double normcdf(double __x) { return erfc(-__x * M_SQRT1_2) / 2; }
static inline float normcdff(float __x) { return (float)normcdf((double)__x); }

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

#undef __HMMGPU_INTEGER_BOUNDS
#undef __HMMGPU_BOUNDS
#undef __HMMGPU_UNSIGNED_BOUNDS
#undef __HMMGPU_FLOAT_BOUNDS

#endif
