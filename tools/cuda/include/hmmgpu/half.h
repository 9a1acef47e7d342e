/* SPDX-License-Identifier: MIT */
/*
 * A 16-bit floating-point type, its pairs and their functions. <cuda_fp16.h> and <cuda_bf16.h>
 * each include this, after naming their format. Arithmetic is done in double precision, and
 * then rounded.
 */
#include "../vector_functions.h"
#include "narrow.h"

typedef struct __align__(2) { unsigned short x; } __HMMGPU_TYPE(_raw);
typedef struct __align__(4) { unsigned short x, y; } __HMMGPU_TYPE(2_raw);

#ifdef __cplusplus
#include <math.h>

#define _H	__HMMGPU_TYPE()
#define _H2	__HMMGPU_TYPE(2)
#define _RAW	__HMMGPU_TYPE(_raw)
#define _RAW2	__HMMGPU_TYPE(2_raw)
#define _HN	__HMMGPU_NAME
#define _BOTH	inline __host__ __device__

struct __align__(2) _H {
	_H() = default;
	__host__ __device__ constexpr _H(const _RAW &__raw) : __x(__raw.x) {}
	_BOTH _H(double __value) : __x(__hmmgpu_narrow(__value, __HMMGPU_FRACTION_BITS, __hmmgpu_rn)) {}
	_BOTH _H(float __value) : _H((double)__value) {}
	_BOTH _H(int __value) : _H((double)__value) {}
	_BOTH _H(unsigned int __value) : _H((double)__value) {}
	_BOTH _H(long __value) : _H((long long)__value) {}
	_BOTH _H(unsigned long __value) : _H(__hmmgpu_to_odd(__value)) {}
	_BOTH _H(unsigned long long __value) : _H(__hmmgpu_to_odd(__value)) {}
	_BOTH _H(long long __value)
		: _H(__value < 0 ? -__hmmgpu_to_odd(0ULL - __value) : __hmmgpu_to_odd(__value)) {}

	_BOTH operator _RAW() const { return _RAW{ __x }; }
	_BOTH operator float() const { return __hmmgpu_widen(__x, __HMMGPU_FRACTION_BITS); }
	_BOTH operator float() const volatile { return __hmmgpu_widen(__x, __HMMGPU_FRACTION_BITS); }

protected:
	unsigned short __x;
};

struct __align__(4) _H2 {
	_H x, y;

	_H2() = default;
	__host__ __device__ constexpr _H2(const _H &__low, const _H &__high) : x(__low), y(__high) {}
	_BOTH _H2(const _RAW2 &__raw) : x(_RAW{ __raw.x }), y(_RAW{ __raw.y }) {}
	_BOTH operator _RAW2() const { return _RAW2{ _RAW(x).x, _RAW(y).x }; }
};

/* Conversions */

_BOTH unsigned short _HN(__, _as_ushort)(_H __a) { return _RAW(__a).x; }
_BOTH short _HN(__, _as_short)(_H __a) { return (short)_RAW(__a).x; }
_BOTH _H _HN(__ushort_as_,)(unsigned short __bits) { return _RAW{ __bits }; }
_BOTH _H _HN(__short_as_,)(short __bits) { return _RAW{ (unsigned short)__bits }; }

_BOTH float _HN(__, 2float)(_H __a) { return __a; }
_BOTH _H _HN(__float2,)(float __a) { return __a; }
_BOTH _H _HN(__double2,)(double __a) { return __a; }
_BOTH _H2 _HN(__float2, 2_rn)(float __a) { return _H2(__a, __a); }
_BOTH _H2 _HN(__floats2, 2_rn)(float __a, float __b) { return _H2(__a, __b); }
_BOTH _H2 _HN(__float22, 2_rn)(float2 __a) { return _H2(__a.x, __a.y); }
_BOTH float2 _HN(__, 22float2)(_H2 __a) { return make_float2(__a.x, __a.y); }
_BOTH float __low2float(_H2 __a) { return __a.x; }
_BOTH float __high2float(_H2 __a) { return __a.y; }
_BOTH _H _HN(__low2,)(_H2 __a) { return __a.x; }
_BOTH _H _HN(__high2,)(_H2 __a) { return __a.y; }
_BOTH _H2 _HN(__low2, 2)(_H2 __a) { return _H2(__a.x, __a.x); }
_BOTH _H2 _HN(__high2, 2)(_H2 __a) { return _H2(__a.y, __a.y); }
_BOTH _H2 _HN(__lows2, 2)(_H2 __a, _H2 __b) { return _H2(__a.x, __b.x); }
_BOTH _H2 _HN(__highs2, 2)(_H2 __a, _H2 __b) { return _H2(__a.y, __b.y); }
_BOTH _H2 __lowhigh2highlow(_H2 __a) { return _H2(__a.y, __a.x); }
_BOTH _H2 __HMMGPU_HALVES(_H __a, _H __b) { return _H2(__a, __b); }
_BOTH _H2 _HN(make_, 2)(_H __a, _H __b) { return _H2(__a, __b); }
_BOTH _H2 __HMMGPU_TWICE(_H __a) { return _H2(__a, __a); }

#define _H_FROM(name, type, mode, value)							\
_BOTH _H _HN(__##name##2, _##mode)(type __a)						\
{											\
	return _RAW{ __hmmgpu_narrow(value, __HMMGPU_FRACTION_BITS, __hmmgpu_##mode) };	\
}
#define _H_FROM_ALL(mode)									\
	_H_FROM(float, float, mode, __a) _H_FROM(short, short, mode, __a)			\
	_H_FROM(ushort, unsigned short, mode, __a) _H_FROM(int, int, mode, __a)		\
	_H_FROM(uint, unsigned int, mode, __a)						\
	_H_FROM(ull, unsigned long long, mode, __hmmgpu_to_odd(__a))			\
	_H_FROM(ll, long long, mode, __a < 0 ? -__hmmgpu_to_odd(0ULL - __a) : __hmmgpu_to_odd(__a))

_H_FROM_ALL(rn) _H_FROM_ALL(rz) _H_FROM_ALL(rd) _H_FROM_ALL(ru)

/* Arithmetic. Each macro also defines the function for pairs. */

#define _H_WIDE(x)	((double)(float)(x))
#define _H_UNARY(name, pair_name, value)							\
_BOTH _H name(_H __h) { double __a = _H_WIDE(__h); return value; }			\
_BOTH _H2 pair_name(_H2 __a) { return _H2(name(__a.x), name(__a.y)); }
#define _H_BINARY(name, pair_name, value)							\
_BOTH _H name(_H __g, _H __h) { double __a = _H_WIDE(__g), __b = _H_WIDE(__h); return value; } \
_BOTH _H2 pair_name(_H2 __a, _H2 __b) { return _H2(name(__a.x, __b.x), name(__a.y, __b.y)); }
#define _H_FUSED(suffix, value)								\
_BOTH _H __hfma##suffix(_H __f, _H __g, _H __h)						\
{											\
	double __a = __hmmgpu_sum_to_odd(_H_WIDE(__f) * _H_WIDE(__g), _H_WIDE(__h));				\
	return value;									\
}											\
_BOTH _H2 __hfma2##suffix(_H2 __a, _H2 __b, _H2 __c)					\
{											\
	return _H2(__hfma##suffix(__a.x, __b.x, __c.x), __hfma##suffix(__a.y, __b.y, __c.y)); \
}
#define _H_SATURATE(x)	((x) > 1 ? 1.0 : (x) > 0 ? (x) : 0.0)
#define _H_ARITHMETIC(name, sign)								\
	_H_BINARY(__h##name, __h##name##2, __a sign __b)					\
	_H_BINARY(__h##name##_rn, __h##name##2_rn, __a sign __b)				\
	_H_BINARY(__h##name##_sat, __h##name##2_sat, _H_SATURATE(__a sign __b))
/* Of the two zeros, the negative one is the less. */
#define _H_BOUND(name, sign, on_tie)							\
	_H_BINARY(__h##name, __h##name##2, __a sign __b || __b != __b ||			\
		(__a == __b && !__builtin_signbit(__a) == on_tie) ? __a : __b)		\
	_H_BINARY(__h##name##_nan, __h##name##2_nan,					\
		__a != __a || __b != __b ? __a + __b : _H_WIDE(__h##name(__g, __h)))
#define _H_MATHS(name)	_H_UNARY(h##name, h2##name, name(__a))

_H_ARITHMETIC(add, +) _H_ARITHMETIC(sub, -) _H_ARITHMETIC(mul, *)
_H_BINARY(__hdiv, __h2div, __a / __b)
_H_BOUND(min, <, false) _H_BOUND(max, >, true)
_H_FUSED(, __a) _H_FUSED(_sat, _H_SATURATE(__a)) _H_FUSED(_relu, __a <= 0 ? 0.0 : __a)
_H_UNARY(__hneg, __hneg2, -__a) _H_UNARY(__habs, __habs2, __builtin_fabs(__a))
_H_UNARY(hrcp, h2rcp, 1 / __a) _H_UNARY(hrsqrt, h2rsqrt, 1 / sqrt(__a))
_H_UNARY(hexp10, h2exp10, pow(10.0, __a))
_H_MATHS(sqrt) _H_MATHS(sin) _H_MATHS(cos) _H_MATHS(tanh) _H_MATHS(exp) _H_MATHS(exp2) _H_MATHS(log) _H_MATHS(log2)
_H_MATHS(log10) _H_MATHS(ceil) _H_MATHS(floor) _H_MATHS(trunc) _H_MATHS(rint)

/* Comparisons. Those that end in u hold for a NaN too. */

#define _H_TEST(name, value)								\
_BOTH bool __h##name(_H __g, _H __h) { float __a = __g, __b = __h; return value; }	\
_BOTH bool __hb##name##2(_H2 __a, _H2 __b)						\
{											\
	return __h##name(__a.x, __b.x) && __h##name(__a.y, __b.y);			\
}											\
_BOTH _H2 __h##name##2(_H2 __a, _H2 __b)						\
{											\
	return _H2(__h##name(__a.x, __b.x), __h##name(__a.y, __b.y));			\
}
#define _H_TESTS(name, value) _H_TEST(name, value) _H_TEST(name##u, (value) || __a != __a || __b != __b)

_H_TESTS(eq, __a == __b) _H_TESTS(ne, __a < __b || __a > __b) _H_TESTS(lt, __a < __b)
_H_TESTS(le, __a <= __b) _H_TESTS(gt, __a > __b) _H_TESTS(ge, __a >= __b)

_BOTH bool __hisnan(_H __a) { return __hneu(__a, __a); }
_BOTH _H2 __hisnan2(_H2 __a) { return __hneu2(__a, __a); }
_BOTH int __hisinf(_H __a) { return __builtin_isinf_sign((float)__a); }

/* Operators */

#define _H_OPERATOR(type, sign, name)							\
_BOTH type operator sign(const type &__a, const type &__b) { return name(__a, __b); }	\
_BOTH type &operator sign##=(type &__a, const type &__b) { return __a = name(__a, __b); }
#define _H_RELATION(sign, name)								\
_BOTH bool operator sign(const _H &__a, const _H &__b) { return __h##name(__a, __b); }	\
_BOTH bool operator sign(const _H2 &__a, const _H2 &__b) { return __hb##name##2(__a, __b); }
#define _H_OPERATORS(type, suffix, divide, ...)						\
	_H_OPERATOR(type, +, __hadd##suffix) _H_OPERATOR(type, -, __hsub##suffix)		\
	_H_OPERATOR(type, *, __hmul##suffix) _H_OPERATOR(type, /, divide)			\
_BOTH type operator+(const type &__a) { return __a; }					\
_BOTH type operator-(const type &__a) { return __hneg##suffix(__a); }			\
_BOTH type &operator++(type &__a) { return __a += type(__VA_ARGS__); }			\
_BOTH type &operator--(type &__a) { return __a -= type(__VA_ARGS__); }			\
_BOTH type operator++(type &__a, int) { type __old = __a; ++__a; return __old; }	\
_BOTH type operator--(type &__a, int) { type __old = __a; --__a; return __old; }

#ifdef __HMMGPU_OPERATORS
_H_OPERATORS(_H,, __hdiv, 1) _H_OPERATORS(_H2, 2, __h2div, 1, 1)
_H_RELATION(==, eq) _H_RELATION(!=, neu) _H_RELATION(<, lt) _H_RELATION(<=, le) _H_RELATION(>, gt)
_H_RELATION(>=, ge)
#endif

#ifdef __CUDACC__
#define _H_TO(name, type, suffix, constraint, mode, ptx_mode)				\
__HMMGPU_DEVICE type _HN(__, 2##name##_##mode)(_H __a)					\
{											\
	type __result;									\
	__asm__("cvt." #ptx_mode "." #suffix "." __HMMGPU_FORMAT " %0, %1;"		\
		: "=" #constraint(__result) : "h"(_RAW(__a).x));			\
	return __result;								\
}
#define _H_TO_ALL(...)									\
	_H_TO(short, short, s16, h, __VA_ARGS__) _H_TO(ushort, unsigned short, u16, h, __VA_ARGS__) \
	_H_TO(int, int, s32, r, __VA_ARGS__) _H_TO(uint, unsigned int, u32, r, __VA_ARGS__)	\
	_H_TO(ll, long long, s64, l, __VA_ARGS__) _H_TO(ull, unsigned long long, u64, l, __VA_ARGS__)

_H_TO_ALL(rn, rni) _H_TO_ALL(rz, rzi) _H_TO_ALL(rd, rmi) _H_TO_ALL(ru, rpi)

#define _H_SHUFFLE(type, bits, name, lane)						\
__HMMGPU_DEVICE type name(unsigned int __mask, type __a, lane __lane, int __width = 32)	\
{											\
	return __builtin_bit_cast(type, (bits)name(__mask, (int)__builtin_bit_cast(bits, __a), \
						   __lane, __width));			\
}
#define _H_MOVES(type, bits, suffix, constraint)					\
	_H_SHUFFLE(type, bits, __shfl_sync, int)					\
	_H_SHUFFLE(type, bits, __shfl_xor_sync, int)					\
	_H_SHUFFLE(type, bits, __shfl_up_sync, unsigned int)				\
	_H_SHUFFLE(type, bits, __shfl_down_sync, unsigned int)				\
__HMMGPU_DEVICE type __ldg(const type *__p) { return *__p; }				\
__HMMGPU_DEVICE type atomicAdd(type *__address, type __a)				\
{											\
	bits __bits = __builtin_bit_cast(bits, __a);					\
	__asm__ __volatile__("atom.add.noftz." __HMMGPU_FORMAT suffix " %0, [%1], %0;"	\
			     : "+" #constraint(__bits) : "l"(__address) : "memory");	\
	return __builtin_bit_cast(type, __bits);					\
}

_H_MOVES(_H, unsigned short, "", h) _H_MOVES(_H2, unsigned int, "x2", r)
#endif

#endif /* __cplusplus */

#undef _H
#undef _H2
#undef _RAW
#undef _RAW2
#undef _HN
#undef _BOTH
#undef _H_FROM
#undef _H_FROM_ALL
#undef _H_WIDE
#undef _H_UNARY
#undef _H_BINARY
#undef _H_FUSED
#undef _H_SATURATE
#undef _H_ARITHMETIC
#undef _H_BOUND
#undef _H_MATHS
#undef _H_TEST
#undef _H_TESTS
#undef _H_OPERATOR
#undef _H_RELATION
#undef _H_OPERATORS
#undef _H_TO
#undef _H_TO_ALL
#undef _H_SHUFFLE
#undef _H_MOVES
#undef __HMMGPU_TYPE
#undef __HMMGPU_NAME
#undef __HMMGPU_HALVES
#undef __HMMGPU_TWICE
#undef __HMMGPU_FORMAT
#undef __HMMGPU_FRACTION_BITS
#undef __HMMGPU_OPERATORS
