/* SPDX-License-Identifier: MIT */
/*
 * The functions that PTX calls by names that start with __nv_.
 *
 * Translated code passes every value as an integer of its size. These wrappers
 * are inlined, so the conversions cost nothing.
 */
#ifndef HMMGPU_LIBDEVICE_H
#define HMMGPU_LIBDEVICE_H

#include "hmmgpu_ptx.h"
#include "ptx/special.h"

#define NV_BITS_f32	u32
#define NV_BITS_s32	u32
#define NV_BITS_u32	u32
#define NV_BITS_f64	u64
#define NV_BITS_s64	u64
#define NV_BITS_u64	u64

#define NV_IN(type, name)	type name = ((union { NV_BITS_##type bits; type value; }) \
					     { name##_bits }).value
#define NV_OUT(type, x)		((union { type value; NV_BITS_##type bits; }) { x }).bits

/* NVn(name, result, the n types of a, b, c and d, expression) */
#define NV1(name, R, A, x)							\
static inline NV_BITS_##R __nv_##name(NV_BITS_##A a_bits)			\
{										\
	NV_IN(A, a);								\
	return NV_OUT(R, x);							\
}
#define NV2(name, R, A, B, x)							\
static inline NV_BITS_##R __nv_##name(NV_BITS_##A a_bits, NV_BITS_##B b_bits)	\
{										\
	NV_IN(A, a); NV_IN(B, b);						\
	return NV_OUT(R, x);							\
}
#define NV3(name, R, A, B, C, x)						\
static inline NV_BITS_##R __nv_##name(NV_BITS_##A a_bits, NV_BITS_##B b_bits,	\
				      NV_BITS_##C c_bits)			\
{										\
	NV_IN(A, a); NV_IN(B, b); NV_IN(C, c);					\
	return NV_OUT(R, x);							\
}
#define NV4(name, T, x)								\
static inline NV_BITS_##T __nv_##name(NV_BITS_##T a_bits, NV_BITS_##T b_bits,	\
				      NV_BITS_##T c_bits, NV_BITS_##T d_bits)	\
{										\
	NV_IN(T, a); NV_IN(T, b); NV_IN(T, c); NV_IN(T, d);			\
	return NV_OUT(T, x);							\
}

/* Each of these defines a function in both precisions. */
#define NV_REAL1(name, x)	NV1(name, f64, f64, x) NV1(name##f, f32, f32, x)
#define NV_REAL2(name, x)	NV2(name, f64, f64, f64, x) NV2(name##f, f32, f32, f32, x)
#define NV_REAL3(name, x)	NV3(name, f64, f64, f64, f64, x) NV3(name##f, f32, f32, f32, f32, x)
#define NV_REAL4(name, x)	NV4(name, f64, x) NV4(name##f, f32, x)
#define NV_REAL_TO(name, R, x)	NV1(name, R, f64, x) NV1(name##f, R, f32, x)
#define NV_REAL_WITH(name, B, x) NV2(name, f64, f64, B, x) NV2(name##f, f32, f32, B, x)

/* What the C library has */

#define NV_LIBM1(name)	NV1(name, f64, f64, __builtin_##name(a)) \
			NV1(name##f, f32, f32, __builtin_##name##f(a))
#define NV_LIBM2(name)	NV2(name, f64, f64, f64, __builtin_##name(a, b)) \
			NV2(name##f, f32, f32, f32, __builtin_##name##f(a, b))

NV_LIBM1(acos) NV_LIBM1(acosh) NV_LIBM1(asin) NV_LIBM1(asinh) NV_LIBM1(atan) NV_LIBM1(atanh)
NV_LIBM1(cbrt) NV_LIBM1(cos) NV_LIBM1(cosh) NV_LIBM1(erf) NV_LIBM1(erfc) NV_LIBM1(exp)
NV_LIBM1(exp2) NV_LIBM1(exp10) NV_LIBM1(expm1) NV_LIBM1(fabs) NV_LIBM1(log) NV_LIBM1(log10)
NV_LIBM1(log1p) NV_LIBM1(log2) NV_LIBM1(logb) NV_LIBM1(round) NV_LIBM1(sin) NV_LIBM1(sinh)
NV_LIBM1(sqrt) NV_LIBM1(tan) NV_LIBM1(tanh) NV_LIBM1(j0) NV_LIBM1(j1) NV_LIBM1(y0) NV_LIBM1(y1)
NV_LIBM2(atan2) NV_LIBM2(copysign) NV_LIBM2(fdim) NV_LIBM2(fmod) NV_LIBM2(hypot)
NV_LIBM2(nextafter) NV_LIBM2(pow) NV_LIBM2(remainder)
NV_REAL1(tgamma, __builtin_tgamma(a))
NV_REAL1(lgamma, __builtin_lgamma_r(a, &(int){ 0 }))
NV_REAL3(fma, ptx_math(fma, a, b, c))
NV_REAL2(fmin, ptx_fmin(a, b))
NV_REAL2(fmax, ptx_fmax(a, b))
NV_REAL_WITH(ldexp, s32, __builtin_scalbn(a, b))
NV_REAL_WITH(scalbn, s32, __builtin_scalbn(a, b))
NV_REAL_WITH(frexp, u64, ptx_math(frexp, a, (int *)b))
NV_REAL_WITH(modf, u64, ptx_math(modf, a, (void *)b))
NV3(remquo, f64, f64, f64, u64, __builtin_remquo(a, b, (int *)c))
NV3(remquof, f32, f32, f32, u64, __builtin_remquof(a, b, (int *)c))
NV2(jn, f64, s32, f64, a < 0 ? __builtin_nan("") : __builtin_jn(a, b))
NV2(yn, f64, s32, f64, a < 0 ? __builtin_nan("") : __builtin_yn(a, b))
NV2(jnf, f32, s32, f32, a < 0 ? __builtin_nan("") : __builtin_jn(a, b))
NV2(ynf, f32, s32, f32, a < 0 ? __builtin_nan("") : __builtin_yn(a, b))
NV_REAL_TO(ilogb, s32, a == 0 || a != a ? INT32_MIN : __builtin_ilogb(a))
NV_REAL_TO(llround, s64, ptx_f64_to_s64(rz, ptx_math(round, a), INT64_MIN))
NV_REAL_TO(llrint, s64, ptx_f64_to_s64(rn, a, INT64_MIN))
NV1(nan, f64, u64, __builtin_nan(""))
NV1(nanf, f32, u64, __builtin_nanf(""))

#define NV_INTEGRAL(name, mode)	NV1(name, f64, f64, ptx_integral_f64(mode, a)) \
				NV1(name##f, f32, f32, ptx_integral_f32(mode, a))

NV_INTEGRAL(rint, rn) NV_INTEGRAL(nearbyint, rn) NV_INTEGRAL(trunc, rz)
NV_INTEGRAL(floor, rm) NV_INTEGRAL(ceil, rp)

#define NV_TEST(name, double_name, test) \
	NV1(name, s32, f32, !!test(a)) NV1(double_name, s32, f64, !!test(a))

NV_TEST(finitef, isfinited, __builtin_isfinite) NV_TEST(isinff, isinfd, __builtin_isinf)
NV_TEST(isnanf, isnand, __builtin_isnan) NV_TEST(signbitf, signbitd, __builtin_signbit)

#define NV_SINCOS(name, T, sine, cosine)					\
static inline void __nv_##name(NV_BITS_##T a_bits, u64 to_sine, u64 to_cosine)	\
{										\
	NV_IN(T, a);								\
	*(T *)to_sine = sine(a);						\
	*(T *)to_cosine = cosine(a);						\
}

NV_SINCOS(sincos, f64, __builtin_sin, __builtin_cos)
NV_SINCOS(sincosf, f32, __builtin_sinf, __builtin_cosf)
NV_SINCOS(sincospi, f64, ptx_sinpi, ptx_cospi)
NV_SINCOS(sincospif, f32, ptx_sinpi, ptx_cospi)

/* What CUDA adds */

NV_REAL1(rsqrt, 1 / ptx_math(sqrt, a))
NV_REAL1(rcbrt, 1 / __builtin_cbrt(a))
NV_REAL2(rhypot, 1 / __builtin_hypot(a, b))
NV_REAL1(sinpi, ptx_sinpi(a))
NV_REAL1(cospi, ptx_cospi(a))
NV_REAL1(erfinv, ptx_erfinv(a))
NV_REAL1(erfcinv, ptx_erfcinv(a))
NV_REAL1(erfcx, ptx_erfcx(a))
NV_REAL1(normcdf, ptx_normcdf(a))
NV_REAL1(normcdfinv, 0 - __builtin_sqrt(2) * ptx_erfcinv(2.0 * a))
NV_REAL1(cyl_bessel_i0, ptx_bessel_i(0, a))
NV_REAL1(cyl_bessel_i1, ptx_bessel_i(1, a))
NV_REAL_WITH(powi, s32, __builtin_powi(a, b))
NV_REAL3(norm3d, __builtin_hypot(__builtin_hypot(a, b), c))
NV_REAL3(rnorm3d, 1 / __builtin_hypot(__builtin_hypot(a, b), c))
NV_REAL4(norm4d, __builtin_hypot(__builtin_hypot(a, b), __builtin_hypot(c, d)))
NV_REAL4(rnorm4d, 1 / __builtin_hypot(__builtin_hypot(a, b), __builtin_hypot(c, d)))
NV2(norm, f64, s32, u64, ptx_norm(a, (f64 *)b))
NV2(normf, f32, s32, u64, ptx_normf(a, (f32 *)b))
NV2(rnorm, f64, s32, u64, 1 / ptx_norm(a, (f64 *)b))
NV2(rnormf, f32, s32, u64, 1 / ptx_normf(a, (f32 *)b))
NV1(saturatef, f32, f32, ptx_saturate_f32(a))
NV1(rcp64h, f64, f64, 1 / a)
NV1(frsqrt_rn, f32, f32, 1 / __builtin_sqrt(a))

/* The fast functions are as exact as the others. */

#define NV_FAST(name)	NV1(fast_##name, f32, f32, __builtin_##name(a))

NV_FAST(sinf) NV_FAST(cosf) NV_FAST(tanf) NV_FAST(tanhf) NV_FAST(expf) NV_FAST(exp10f)
NV_FAST(logf) NV_FAST(log2f) NV_FAST(log10f)
NV2(fast_powf, f32, f32, f32, __builtin_powf(a, b))
NV2(fast_fdividef, f32, f32, f32, a / b)
NV_SINCOS(fast_sincosf, f32, __builtin_sinf, __builtin_cosf)

/* Arithmetic and conversions in each rounding mode */

#define NV_ARITHMETIC(prefix, T, suffix, mode)			\
	NV2(prefix##add_##suffix, T, T, T, ptx_add(T, mode, a, b))	\
	NV2(prefix##sub_##suffix, T, T, T, ptx_sub(T, mode, a, b))	\
	NV2(prefix##mul_##suffix, T, T, T, ptx_mul(T, mode, a, b))	\
	NV2(prefix##div_##suffix, T, T, T, ptx_div(T, mode, a, b))	\
	NV1(prefix##rcp_##suffix, T, T, ptx_div(T, mode, 1, a))		\
	NV1(prefix##sqrt_##suffix, T, T, ptx_sqrt(T, mode, a))

#define NV_CONVERSIONS(name, T, suffix, mode, on_nan)					\
	NV1(name##2int_##suffix, s32, T, ptx_##T##_to_s32(mode, a, on_nan))		\
	NV1(name##2uint_##suffix, u32, T, ptx_##T##_to_u32(mode, a, on_nan))		\
	NV1(name##2ll_##suffix, s64, T, ptx_##T##_to_s64(mode, a, INT64_MIN))		\
	NV1(name##2ull_##suffix, u64, T, ptx_##T##_to_u64(mode, a, INT64_MIN))		\
	NV1(int2##name##_##suffix, T, s32, ptx_s64_to_##T(mode, a))			\
	NV1(uint2##name##_##suffix, T, u32, ptx_u64_to_##T(mode, a))			\
	NV1(ll2##name##_##suffix, T, s64, ptx_s64_to_##T(mode, a))			\
	NV1(ull2##name##_##suffix, T, u64, ptx_u64_to_##T(mode, a))

#define NV_ROUNDING(suffix, mode)							\
	NV_ARITHMETIC(f, f32, suffix, mode)						\
	NV_ARITHMETIC(d, f64, suffix, mode)						\
	NV_CONVERSIONS(float, f32, suffix, mode, 0)					\
	NV_CONVERSIONS(double, f64, suffix, mode, INT32_MIN)				\
	NV1(double2float_##suffix, f32, f64, ptx_f64_to_f32(mode, a))			\
	NV3(fma_##suffix, f64, f64, f64, f64, ptx_fma(f64, mode, a, b, c))		\
	NV3(fmaf_##suffix, f32, f32, f32, f32, ptx_fma(f32, mode, a, b, c))		\
	NV3(fmaf_ieee_##suffix, f32, f32, f32, f32, ptx_fma(f32, mode, a, b, c))

NV_ROUNDING(rn, rn) NV_ROUNDING(rz, rz) NV_ROUNDING(rd, rm) NV_ROUNDING(ru, rp)

NV1(float_as_int, u32, u32, a) NV1(float_as_uint, u32, u32, a)
NV1(int_as_float, u32, u32, a) NV1(uint_as_float, u32, u32, a)
NV1(double_as_longlong, u64, u64, a) NV1(longlong_as_double, u64, u64, a)
NV1(double2hiint, u32, u64, a >> 32) NV1(double2loint, u32, u64, a)
NV2(hiloint2double, u64, u32, u32, (u64)a << 32 | b)
NV1(float2half_rn, u32, f32, ptx_to_f16(rn, a))
NV1(half2float, f32, u32, ptx_from_f16(a))

/* Integers */

#define NV_INTEGER(prefix, T, L, W)						\
	NV2(prefix##min, T, T, T, ptx_min(a, b))				\
	NV2(prefix##max, T, T, T, ptx_max(a, b))				\
	NV2(prefix##llmin, L, L, L, ptx_min(a, b))				\
	NV2(prefix##llmax, L, L, L, ptx_max(a, b))				\
	NV2(prefix##hadd, T, T, T, ((L)a + b) >> 1)				\
	NV2(prefix##rhadd, T, T, T, ((L)a + b + 1) >> 1)			\
	NV2(prefix##mul24, T, T, T, ptx_mul24(a, b))				\
	NV2(prefix##mulhi, T, T, T, (L)a * b >> 32)				\
	NV2(prefix##mul64hi, L, L, L, (W)a * b >> 64)				\
	NV3(prefix##sad, T, T, T, T, ptx_max(a, b) - ptx_min(a, b) + c)

NV_INTEGER(, s32, s64, s128) NV_INTEGER(u, u32, u64, u128)
NV1(abs, s32, s32, a < 0 ? -a : a) NV1(llabs, s64, s64, a < 0 ? -a : a)
NV1(popc, u32, u32, ptx_popc(a)) NV1(popcll, u32, u64, ptx_popc(a))
NV1(clz, u32, u32, 32 - ptx_width(a)) NV1(clzll, u32, u64, 64 - ptx_width(a))
NV1(ffs, u32, u32, ptx_width(a & -a)) NV1(ffsll, u32, u64, ptx_width(a & -a))
NV1(brev, u32, u32, ptx_brev(a) >> 32) NV1(brevll, u64, u64, ptx_brev(a))
NV3(byte_perm, u32, u32, u32, u32, ptx_prmt(a, b, c & 0x7777))

#endif
