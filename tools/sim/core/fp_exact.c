// SPDX-License-Identifier: MIT
/* Floating-point instructions whose results and flags follow from their operands' bits. */
#include <math.h>

#include "fp_format.h"
#include "state.h"

/* An integer that orders as the value does, with -0 below +0 */
static INLINE int64_t total_order(uint64_t aligned)
{
	return magnitude(aligned) ^ ((int64_t)aligned >> 63);
}

/* Likewise, with the two zeros equal */
static INLINE int64_t numeric_order(uint64_t aligned)
{
	return total_order(aligned) + (int64_t)(aligned >> 63);
}

static INLINE uint64_t min_or_max(uint64_t a, uint64_t b, bool max, bool wide)
{
	uint64_t a_wins = -(uint64_t)(max ? total_order(a) > total_order(b) :
					    total_order(a) < total_order(b));
	uint64_t a_nan = -(uint64_t)is_nan(a, wide), b_nan = -(uint64_t)is_nan(b, wide);

	return blend(a_nan, blend(b_nan, aligned_nan(wide), b), blend(a_wins | b_nan, a, b));
}

static INLINE uint64_t binary_result(enum fp_exact op, uint64_t a, uint64_t b, bool wide)
{
	uint64_t ordered = !is_nan(a, wide) & (uint64_t)!is_nan(b, wide);

	switch (op) {
	case FP_SGNJ:
		return fp_unalign(blend(FP_SIGN, b, a), wide);
	case FP_SGNJN:
		return fp_unalign(blend(FP_SIGN, ~b, a), wide);
	case FP_SGNJX:
		return fp_unalign(a ^ (b & FP_SIGN), wide);
	case FP_LE:
		return ordered & (numeric_order(a) <= numeric_order(b));
	case FP_LT:
		return ordered & (numeric_order(a) < numeric_order(b));
	case FP_EQ:
		return ordered & (numeric_order(a) == numeric_order(b));
	default:
		return fp_unalign(min_or_max(a, b, op == FP_MAX, wide), wide);
	}
}

static INLINE bool is_invalid_operand(enum fp_exact op, uint64_t aligned, bool wide)
{
	if (op <= FP_SGNJX)
		return false;
	return op == FP_LE || op == FP_LT ? is_nan(aligned, wide) : is_signalling(aligned, wide);
}

static INLINE void binary(struct core *core, const struct insn *insn, enum fp_exact op, bool wide)
{
	struct warp *warp = core->warp;
	const uint64_t *rs1 = warp->reg[insn->rs1], *rs2 = warp->reg[insn->rs2];
	uint64_t *rd = warp->reg[insn->rd], invalid = 0;

	for_all_lanes(i) {
		uint64_t a = fp_align(rs1[i], wide), b = fp_align(rs2[i], wide);

		invalid |= lane_if(is_invalid_operand(op, a, wide), i) |
			   lane_if(is_invalid_operand(op, b, wide), i);
		rd[i] = blend(core->select[i], binary_result(op, a, b, wide), rd[i]);
	}
	warp->flags[FLAG_INVALID] |= invalid & core->lanes;
}

static uint64_t classify(uint64_t aligned, bool wide)
{
	uint64_t infinity = aligned_infinity(wide), size = magnitude(aligned);
	/* 0 for zero, 1 for subnormal, 2 for normal and 3 for infinite */
	unsigned int rank = (size != 0) + !!(size & infinity) + (size == infinity);

	if (is_nan(aligned, wide))
		return is_signalling(aligned, wide) ? 1U << 8 : 1U << 9;
	return 1U << (aligned & FP_SIGN ? 3 - rank : 4 + rank);
}

static INLINE double round_to_integer(double value, enum rounding rounding)
{
	switch (rounding) {
	case ROUND_NEAREST_EVEN:
		return nearbyint(value);
	case ROUND_TO_ZERO:
		return trunc(value);
	case ROUND_DOWN:
		return floor(value);
	case ROUND_UP:
		return ceil(value);
	default:
		return round(value);
	}
}

static INLINE bool to_integer(struct core *core, const struct insn *insn)
{
	/* Results lie in [low, high), and the others saturate. */
	static const struct range {
		double low, high;
		uint64_t least, most;
	} ranges[] = {
		{ -0x1p31, 0x1p31, (uint64_t)INT32_MIN, INT32_MAX },
		{ 0, 0x1p32, 0, UINT64_MAX },
		{ -0x1p63, 0x1p63, (uint64_t)INT64_MIN, INT64_MAX },
		{ 0, 0x1p64, 0, UINT64_MAX },
	};
	const struct range *limits = &ranges[insn->kind - FP_TO_W];
	struct warp *warp = core->warp;

	core->work -= WORK_SCATTERED;
	for_each_lane(i, core->lanes) {
		enum rounding rounding = lane_rounding(warp, insn, i);
		double value = fp_value(warp->reg[insn->rs1][i], insn->wide);
		double whole = round_to_integer(value, rounding);
		uint64_t result;

		if (rounding > ROUND_NEAREST_AWAY)
			return false;
		if (whole >= limits->low && whole < limits->high) {
			result = whole < 0x1p63 ? (uint64_t)(int64_t)whole : (uint64_t)whole;
			warp->flags[FLAG_INEXACT] |= (uint32_t)(whole != value) << i;
		} else {
			result = whole < 0 ? limits->least : limits->most;
			warp->flags[FLAG_INVALID] |= lane_bit(i);
		}
		warp->reg[insn->rd][i] = insn->kind == FP_TO_WU ? extend_word(result) : result;
	}
	return true;
}

static INLINE bool binary_of_width(struct core *core, const struct insn *insn, enum fp_exact op)
{
	if (insn->wide)
		binary(core, insn, op, true);
	else
		binary(core, insn, op, false);
	return true;
}

VECTORISED bool core_fp_exact(struct core *core, const struct insn *insn)
{
	const uint64_t *rs1 = core->warp->reg[insn->rs1];
	uint64_t *rd = core->warp->reg[insn->rd];

	switch (insn->kind) {
	case FP_SGNJ:
		return binary_of_width(core, insn, FP_SGNJ);
	case FP_SGNJN:
		return binary_of_width(core, insn, FP_SGNJN);
	case FP_SGNJX:
		return binary_of_width(core, insn, FP_SGNJX);
	case FP_MIN:
		return binary_of_width(core, insn, FP_MIN);
	case FP_MAX:
		return binary_of_width(core, insn, FP_MAX);
	case FP_LE:
		return binary_of_width(core, insn, FP_LE);
	case FP_LT:
		return binary_of_width(core, insn, FP_LT);
	case FP_EQ:
		return binary_of_width(core, insn, FP_EQ);
	case FP_BOX:
		for_all_lanes(i)
			rd[i] = blend(core->select[i], box(rs1[i]), rd[i]);
		break;
	case FP_CLASS:
		for_each_lane(i, core->lanes)
			rd[i] = classify(fp_align(rs1[i], insn->wide), insn->wide);
		break;
	default:
		return to_integer(core, insn);
	}
	return true;
}
