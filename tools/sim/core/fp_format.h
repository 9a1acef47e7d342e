/* SPDX-License-Identifier: MIT */
#ifndef SIM_CORE_FP_FORMAT_H
#define SIM_CORE_FP_FORMAT_H

/*
 * Floating-point values in registers. A single is boxed: its upper half is all
 * ones, and anything else there makes it read as the canonical NaN.
 *
 * A value is "aligned" when its sign is in bit 63, which lets both precisions be
 * classified and compared by the same integer code.
 */
#include <string.h>

#include "lanes.h"

#define FP_SIGN		(1ULL << 63)
#define FP_BOX_BITS	0xffffffff00000000ULL

static INLINE uint64_t box(uint64_t single)
{
	return single | FP_BOX_BITS;
}

static INLINE uint64_t aligned_infinity(bool wide)
{
	return wide ? 0x7ff0000000000000 : 0x7f80000000000000;
}

/* The canonical NaN, which is also the least quiet one */
static INLINE uint64_t aligned_nan(bool wide)
{
	return wide ? 0x7ff8000000000000 : 0x7fc0000000000000;
}

static INLINE uint64_t fp_align(uint64_t reg, bool wide)
{
	if (wide)
		return reg;
	return blend(-(uint64_t)(reg >= FP_BOX_BITS), reg << 32, aligned_nan(false));
}

static INLINE uint64_t fp_unalign(uint64_t aligned, bool wide)
{
	return wide ? aligned : box(aligned >> 32);
}

static INLINE int64_t magnitude(uint64_t aligned)
{
	return (int64_t)(aligned & ~FP_SIGN);
}

static INLINE bool is_nan(uint64_t aligned, bool wide)
{
	return magnitude(aligned) > (int64_t)aligned_infinity(wide);
}

static INLINE bool is_signalling(uint64_t aligned, bool wide)
{
	return (uint64_t)magnitude(aligned) - aligned_infinity(wide) - 1 <
	       aligned_nan(wide) - aligned_infinity(wide) - 1;
}

static INLINE float as_float(uint64_t reg)
{
	uint32_t single = fp_align(reg, false) >> 32;
	float value;

	memcpy(&value, &single, sizeof(value));
	return value;
}

static INLINE double as_double(uint64_t reg)
{
	double value;

	memcpy(&value, &reg, sizeof(value));
	return value;
}

static INLINE uint64_t from_float(float value)
{
	uint32_t single;

	memcpy(&single, &value, sizeof(single));
	return box(single);
}

static INLINE uint64_t from_double(double value)
{
	uint64_t reg;

	memcpy(&reg, &value, sizeof(reg));
	return reg;
}

/* The value in a register of either precision */
static INLINE double fp_value(uint64_t reg, bool wide)
{
	return wide ? as_double(reg) : as_float(reg);
}

#endif /* SIM_CORE_FP_FORMAT_H */
