/* SPDX-License-Identifier: MIT */
/* Conversions to and from a 16-bit floating-point format, for both processors */
#ifndef HMMGPU_NARROW_H
#define HMMGPU_NARROW_H

#include "../host_defines.h"

enum __hmmgpu_rounding { __hmmgpu_rn, __hmmgpu_rz, __hmmgpu_rd, __hmmgpu_ru };

static inline __host__ __device__ double __hmmgpu_power_of_two(int __exponent)
{
	unsigned long long __bits = (unsigned long long)(1023 + __exponent) << 52;
	double __power;

	__builtin_memcpy(&__power, &__bits, sizeof(__power));
	return __power;
}

static inline __host__ __device__ float __hmmgpu_widen(unsigned short __bits, int __fraction_bits)
{
	const int __bias = (1 << (14 - __fraction_bits)) - 1;
	const unsigned int __rest = __bits & 0x7fffU, __infinity = (2U * __bias + 1) << __fraction_bits;
	unsigned int __wide = (__bits & 0x8000U) << 16 | __rest << (23 - __fraction_bits);
	float __x;

	if (__rest >= __infinity)
		__wide |= 0x7f800000;
	__builtin_memcpy(&__x, &__wide, sizeof(__x));
	return __x * (float)__hmmgpu_power_of_two(127 - __bias);
}

static inline __host__ __device__ unsigned short __hmmgpu_narrow(double __x, int __fraction_bits,
								 enum __hmmgpu_rounding __rounding)
{
	const int __bias = (1 << (14 - __fraction_bits)) - 1;
	const int __infinity = (2 * __bias + 1) << __fraction_bits;
	unsigned long long __bits;
	int __sign, __exponent, __away, __whole;
	double __units;

	__builtin_memcpy(&__bits, &__x, sizeof(__bits));
	__sign = (int)(__bits >> 48 & 0x8000);
	__exponent = (int)(__bits >> 52 & 0x7ff) - 1023;
	__away = __rounding == (__sign ? __hmmgpu_rd : __hmmgpu_ru);
	if (__exponent == 1024)
		return (unsigned short)(__bits << 12 ? 0x7fff : __sign | __infinity);
	if (__exponent > __bias)
		return (unsigned short)(__sign | (__infinity - (__rounding != __hmmgpu_rn && !__away)));
	if (__exponent < 1 - __bias)
		__exponent = 1 - __bias;

	/* Count in units of the last place. A carry out of the fraction raises the exponent. */
	__units = __builtin_fabs(__x) * __hmmgpu_power_of_two(__fraction_bits - __exponent);
	__whole = (int)__units;
	__units -= __whole;
	if (__rounding == __hmmgpu_rn)
		__whole += __units > 0.5 || (__units >= 0.5 && __whole & 1);
	else
		__whole += __away && __units > 0;
	return (unsigned short)(__sign | (((__exponent + __bias - 1) << __fraction_bits) + __whole));
}

/* An inexact result is made odd, so that rounding it again is as good as rounding once. */
static inline __host__ __device__ double __hmmgpu_to_odd(unsigned long long __x)
{
	return (double)(__x >> 53 ? (__x & ~0x7ffULL) | (__x & 0x7ff ? 0x800 : 0) : __x);
}

/* Likewise. Knuth's TwoSum finds the error. */
static inline __host__ __device__ double __hmmgpu_sum_to_odd(double __a, double __b)
{
	double __sum = __a + __b, __part = __sum - __a;
	double __error = (__a - (__sum - __part)) + (__b - __part);
	unsigned long long __bits;

	__builtin_memcpy(&__bits, &__sum, sizeof(__bits));
	if (__error < 0 || __error > 0)
		__bits = (__bits - ((__error < 0) != (__sum < 0))) | 1;
	__builtin_memcpy(&__sum, &__bits, sizeof(__sum));
	return __sum;
}

#endif
