/* SPDX-License-Identifier: MIT */
#ifndef HMMGPU_PTX_INTEGER_H
#define HMMGPU_PTX_INTEGER_H

#include "types.h"

#define ptx_min(a, b)	({ __auto_type _p = (a); __auto_type _q = (b); _p < _q ? _p : _q; })
#define ptx_max(a, b)	({ __auto_type _r = (a); __auto_type _s = (b); _r > _s ? _r : _s; })
#define ptx_clamp_s32(x) ptx_max(ptx_min(x, INT32_MAX), INT32_MIN)

/* A count that is too large shifts everything out. */
#define ptx_shift(x, direction, count) \
	((x) direction(count) % (8 * sizeof(x)) & -(typeof(x))((count) < 8 * sizeof(x)))

#define ptx_low24(x)	(s64)((typeof(x))((x) << 8) >> 8)
#define ptx_mul24(a, b)	(ptx_low24(a) * ptx_low24(b))

#define ptx_with_carry(operation, type, a, b, in, out) ({			\
	type _half, _whole;							\
	bool _first = __builtin_##operation##_overflow((type)(a), (type)(b), &_half); \
	*(out) = _first | __builtin_##operation##_overflow(_half, (type)(in), &_whole); \
	_whole;									\
})
#define ptx_add_carry(...)	ptx_with_carry(add, __VA_ARGS__)
#define ptx_sub_carry(...)	ptx_with_carry(sub, __VA_ARGS__)

static inline u32 ptx_popc(u64 x)
{
	x -= x >> 1 & 0x5555555555555555;
	x = (x & 0x3333333333333333) + (x >> 2 & 0x3333333333333333);
	return ((x + (x >> 4)) & 0x0f0f0f0f0f0f0f0f) * 0x0101010101010101 >> 56;
}

/* The number of bits up to the highest that is set, from the exponent of an exact double */
static inline u32 ptx_width(u64 x)
{
	u32 shift = (x >> 32 != 0) * 32;

	return (bits_f64((s64)(x >> shift << 1 | 1)) >> 52) - 1023 + shift;
}

#define ptx_bfind(x)	((s32)ptx_width((x) < 0 ? ~(x) : (x)) - 1)

static inline u64 ptx_brev(u64 x)
{
	x = (x >> 1 & 0x5555555555555555) | (x & 0x5555555555555555) << 1;
	x = (x >> 2 & 0x3333333333333333) | (x & 0x3333333333333333) << 2;
	x = (x >> 4 & 0x0f0f0f0f0f0f0f0f) | (x & 0x0f0f0f0f0f0f0f0f) << 4;
	return __builtin_bswap64(x);
}

__hmmgpu_inline u64 ptx_low_bits(u8 count)
{
	return ~ptx_shift(~0UL, <<, count);
}

__hmmgpu_inline u64 ptx_bfe(u64 x, u8 start, u8 length)
{
	return ptx_shift(x, >>, start) & ptx_low_bits(length);
}

__hmmgpu_inline s64 ptx_bfe_signed(s64 x, u8 start, u8 length)
{
	u32 spare = 64 - ptx_min(length, 64);

	return length ? x >> ptx_min(start, 63) << spare >> spare : 0;
}

__hmmgpu_inline u64 ptx_bfi(u64 field, u64 into, u8 start, u8 length)
{
	u64 mask = ptx_low_bits(length);

	return into ^ ((into ^ field << start % 64) & ptx_shift(mask, <<, start));
}

/* The position of the @offset-th set bit, counting up or down from @base */
static inline u32 ptx_fns(u32 mask, u32 base, s32 offset)
{
	s32 step = offset < 0 ? -1 : 1;

	if (!offset)
		return base < 32 && mask >> base & 1 ? base : ~0U;
	for (; base < 32; base += step) {
		offset -= mask >> base & 1 ? step : 0;
		if (!offset)
			return base;
	}
	return ~0U;
}

__hmmgpu_inline u32 ptx_prmt_byte(u64 bytes, u32 selector)
{
	s8 byte = bytes >> (selector & 7) * 8;

	return (u8)(byte >> (selector >> 3 & 1) * 7);
}

__hmmgpu_inline u32 ptx_prmt(u32 low, u32 high, u32 selectors)
{
	u64 bytes = (u64)high << 32 | low;

	return ptx_prmt_byte(bytes, selectors) | ptx_prmt_byte(bytes, selectors >> 4) << 8 |
	       ptx_prmt_byte(bytes, selectors >> 8) << 16 |
	       ptx_prmt_byte(bytes, selectors >> 12) << 24;
}

/* The four sets of selectors that each of prmt's modes chooses from */
#define PTX_PRMT_f4e	0x6543543243213210UL
#define PTX_PRMT_b4e	0x0123701267015670UL
#define PTX_PRMT_rc8	0x3333222211110000UL
#define PTX_PRMT_ecl	0x3333322232113210UL
#define PTX_PRMT_ecr	0x3210221011100000UL
#define PTX_PRMT_rc16	0x3232101032321010UL

__hmmgpu_inline u32 ptx_lop3(u32 a, u32 b, u32 c, u32 table)
{
	u32 result = 0;

#pragma GCC unroll 8
	for (int row = 0; row < 8; row++)
		if (table >> row & 1)
			result |= (row & 4 ? a : ~a) & (row & 2 ? b : ~b) & (row & 1 ? c : ~c);
	return result;
}

/* Part @index of a word that has @parts of them, with the word's signedness */
#define ptx_part(x, parts, index) \
	(s64)((typeof(x))((x) << (32 - 32 / (parts) * ((index) + 1))) >> (32 - 32 / (parts)))

#define ptx_dot(a, b, parts, first) ({					\
	u32 _sum = 0;							\
	_Pragma("GCC unroll 4")						\
	for (int _i = 0; _i < (parts); _i++)				\
		_sum += ptx_part(a, parts, _i) * ptx_part(b, 4, (first) + _i); \
	_sum;								\
})

#define ptx_video_add(a, b)	((a) + (b))
#define ptx_video_sub(a, b)	((a) - (b))
#define ptx_video_absdiff(a, b)	__builtin_labs((a) - (b))
#define ptx_video_avrg(a, b)	(((a) + (b) + ((a) + (b) >= 0)) >> 1)
#define ptx_video_min(a, b)	ptx_min(a, b)
#define ptx_video_max(a, b)	ptx_max(a, b)
#define ptx_video_eq(a, b)	((a) == (b))
#define ptx_video_ne(a, b)	((a) != (b))
#define ptx_video_lt(a, b)	((a) < (b))
#define ptx_video_le(a, b)	((a) <= (b))
#define ptx_video_gt(a, b)	((a) > (b))
#define ptx_video_ge(a, b)	((a) >= (b))

/* Works on each pair of parts, then packs the results as @type's, or sums them. */
#define ptx_video(operation, parts, type, a, b, saturate, sum) ({			\
	const s64 _mask = (1 << 32 / (parts)) - 1;					\
	const s64 _least = ptx_is_signed((type)0) ? -(_mask + 1) / 2 : 0;		\
	u32 _all = 0;									\
	_Pragma("GCC unroll 4")								\
	for (int _i = 0; _i < (parts); _i++) {						\
		s64 _one = ptx_video_##operation(ptx_part(a, parts, _i),		\
						 ptx_part(b, parts, _i));		\
		if (saturate)								\
			_one = ptx_max(ptx_min(_one, _least + _mask), _least);		\
		_all += (sum) ? _one : (_one & _mask) << 32 / (parts) * _i;		\
	}										\
	_all;										\
})

#endif
