/* SPDX-License-Identifier: MIT */
#ifndef HMMGPU_PTX_FLOAT_H
#define HMMGPU_PTX_FLOAT_H

#include "types.h"

/* RISC-V's names for PTX's rounding modes and types */
#define PTX_NAME_rn	"rne"
#define PTX_NAME_rz	"rtz"
#define PTX_NAME_rm	"rdn"
#define PTX_NAME_rp	"rup"
#define PTX_NAME_f32	"s"
#define PTX_NAME_f64	"d"
#define PTX_NAME_s32	"w"
#define PTX_NAME_u32	"wu"
#define PTX_NAME_s64	"l"
#define PTX_NAME_u64	"lu"

#define ptx_asm(type, constraint, text, ...) \
	({ type _result; __asm__(text : constraint(_result) : __VA_ARGS__); _result; })

#define ptx_math(name, x, ...) \
	_Generic(x, f32 : __builtin_##name##f, f64 : __builtin_##name)(x, ##__VA_ARGS__)

/* GCC calls the C library for these, because of what C says about signalling NaNs. */
#define ptx_bound(name, a, b)								\
	__builtin_choose_expr(sizeof(a) == 4,						\
			      ptx_asm(f32, "=f", name ".s %0, %1, %2", "f"(a), "f"(b)),	\
			      ptx_asm(f64, "=f", name ".d %0, %1, %2", "f"(a), "f"(b)))
#define ptx_fmin(a, b)	ptx_bound("fmin", a, b)
#define ptx_fmax(a, b)	ptx_bound("fmax", a, b)

#define ptx_saturate_f32(x)	ptx_fmin(ptx_fmax((f32)(x), 0.0f), 1.0f)
#define ptx_saturate_f64(x)	ptx_fmin(ptx_fmax((f64)(x), 0.0), 1.0)

__hmmgpu_inline f32 ptx_flush(f32 x)
{
	return x * (f32)!(__builtin_fabsf(x) < __FLT_MIN__);
}

#define ptx_rounded(name, type, mode, operands, ...) \
	ptx_asm(type, "=f", name "." PTX_NAME_##type " %0, " operands ", " PTX_NAME_##mode, __VA_ARGS__)
#define ptx_binary(name, type, mode, a, b) \
	ptx_rounded(name, type, mode, "%1, %2", "f"((type)(a)), "f"((type)(b)))

#define ptx_add(...)		ptx_binary("fadd", __VA_ARGS__)
#define ptx_sub(...)		ptx_binary("fsub", __VA_ARGS__)
#define ptx_mul(...)		ptx_binary("fmul", __VA_ARGS__)
#define ptx_div(...)		ptx_binary("fdiv", __VA_ARGS__)
#define ptx_sqrt(type, mode, x)	ptx_rounded("fsqrt", type, mode, "%1", "f"(x))
#define ptx_fma(type, mode, a, b, c) \
	ptx_rounded("fmadd", type, mode, "%1, %2, %3", "f"(a), "f"(b), "f"(c))

#define ptx_fcvt(to, out, from, in, mode, x) \
	ptx_asm(to, out, "fcvt." PTX_NAME_##to "." PTX_NAME_##from " %0, %1, " PTX_NAME_##mode, \
		in((from)(x)))

#define ptx_f64_to_f32(mode, x)	ptx_fcvt(f32, "=f", f64, "f", mode, x)
#define ptx_s64_to_f32(mode, x)	ptx_fcvt(f32, "=f", s64, "r", mode, x)
#define ptx_u64_to_f32(mode, x)	ptx_fcvt(f32, "=f", u64, "r", mode, x)
#define ptx_s64_to_f64(mode, x)	ptx_fcvt(f64, "=f", s64, "r", mode, x)
#define ptx_u64_to_f64(mode, x)	ptx_fcvt(f64, "=f", u64, "r", mode, x)

/* RISC-V saturates as PTX does, but has its own result for a NaN. */
#define ptx_to_integer(to, from, mode, x, on_nan) ({					\
	from _x = (x);									\
	to _keep = -(to)(_x == _x);							\
	(to)((ptx_fcvt(to, "=r", from, "f", mode, _x) & _keep) | ((to)(on_nan) & ~_keep)); \
})

#define ptx_f32_to_s32(...)	ptx_to_integer(s32, f32, __VA_ARGS__)
#define ptx_f32_to_u32(...)	ptx_to_integer(u32, f32, __VA_ARGS__)
#define ptx_f32_to_s64(...)	ptx_to_integer(s64, f32, __VA_ARGS__)
#define ptx_f32_to_u64(...)	ptx_to_integer(u64, f32, __VA_ARGS__)
#define ptx_f64_to_s32(...)	ptx_to_integer(s32, f64, __VA_ARGS__)
#define ptx_f64_to_u32(...)	ptx_to_integer(u32, f64, __VA_ARGS__)
#define ptx_f64_to_s64(...)	ptx_to_integer(s64, f64, __VA_ARGS__)
#define ptx_f64_to_u64(...)	ptx_to_integer(u64, f64, __VA_ARGS__)

/* From @limit up, every number is an integer already. */
#define ptx_integral(type, limit, mode, x) ({						\
	type _y = (x);									\
	ptx_math(fabs, _y) < (limit) ?							\
		ptx_math(copysign, (type)ptx_fcvt(s64, "=r", type, "f", mode, _y), _y) : _y; \
})
#define ptx_integral_f32(mode, x)	ptx_integral(f32, 0x1p23f, mode, x)
#define ptx_integral_f64(mode, x)	ptx_integral(f64, 0x1p52, mode, x)

/* Half precision */

enum ptx_rounding { PTX_rn, PTX_rz, PTX_rm, PTX_rp };

/* Rounds to a 16-bit format that has @fraction_bits bits of fraction. */
__attribute__((const)) u16 ptx_narrow(f64 x, int fraction_bits, enum ptx_rounding rounding);

#define ptx_to_f16(mode, x)	ptx_narrow(x, 10, PTX_##mode)
#define ptx_to_bf16(mode, x)	ptx_narrow(x, 7, PTX_##mode)

/* An inexact result is made odd, so that rounding it again is as good as rounding once. */
#define ptx_to_odd(type, x) \
	as_f64(bits_f64(ptx_##type##_to_f64(rz, x)) | ((type)ptx_##type##_to_f64(rz, x) != (x)))
#define ptx_s64_to_odd_f64(x)	ptx_to_odd(s64, x)
#define ptx_u64_to_odd_f64(x)	ptx_to_odd(u64, x)

static inline f64 ptx_fma_to_odd(f64 a, f64 b, f64 c)
{
	bool inexact = ptx_fma(f64, rm, a, b, c) != ptx_fma(f64, rp, a, b, c);

	return as_f64(bits_f64(ptx_fma(f64, rz, a, b, c)) | inexact);
}

static inline f32 ptx_from_f16(u16 half)
{
	u32 sign = (u32)(half & 0x8000) << 16, rest = (half & 0x7fff) << 13;

	if ((half & 0x7c00) == 0x7c00)
		return as_f32(sign | rest | 0x7f800000);
	return as_f32(sign | rest) * 0x1p112f;
}

static inline u16 ptx_flush_f16(u16 half)
{
	return half & 0x7c00 ? half : half & 0x8000;
}

static inline u16 ptx_flush_bf16(u16 half)
{
	return half & 0x7f80 ? half : half & 0x8000;
}

#define ptx_from_bf16(half)		as_f32((u32)(half) << 16)
#define ptx_from_f16_flushed(half)	ptx_from_f16(ptx_flush_f16(half))
#define ptx_from_bf16_flushed(half)	ptx_from_bf16(ptx_flush_bf16(half))

#endif
