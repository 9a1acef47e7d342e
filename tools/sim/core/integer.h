/* SPDX-License-Identifier: MIT */
#ifndef SIM_CORE_INTEGER_H
#define SIM_CORE_INTEGER_H

/* What the integer instructions compute, for one lane. */
#include "decode.h"
#include "lanes.h"

/* Division by zero and the one overflow have defined results, and do not trap. */
static INLINE uint64_t divide(int64_t a, int64_t b)
{
	if (!b)
		return UINT64_MAX;
	return b == -1 ? -(uint64_t)a : (uint64_t)(a / b);
}

static INLINE uint64_t modulo(int64_t a, int64_t b)
{
	if (!b)
		return a;
	return b == -1 ? 0 : a % b;
}

/* @b is the second register or the immediate. For a branch, the result is whether it is taken. */
static INLINE uint64_t integer_result(enum op op, uint64_t a, uint64_t b)
{
	int64_t signed_a = (int64_t)a, signed_b = (int64_t)b;

	switch (op) {
	case OP_ADD:
		return a + b;
	case OP_SUB:
		return a - b;
	case OP_XOR:
		return a ^ b;
	case OP_OR:
		return a | b;
	case OP_AND:
		return a & b;
	case OP_SLL:
		return a << (b & 63);
	case OP_SRL:
		return a >> (b & 63);
	case OP_SRA:
		return signed_a >> (b & 63);
	case OP_ADDW:
		return extend_word(a + b);
	case OP_SUBW:
		return extend_word(a - b);
	case OP_SLLW:
		return extend_word(a << (b & 31));
	case OP_SRLW:
		return extend_word((a & UINT32_MAX) >> (b & 31));
	case OP_SRAW:
		return (int64_t)extend_word(a) >> (b & 31);
	case OP_MUL:
		return a * b;
	case OP_MULW:
		return extend_word(a * b);
	case OP_MULH:
		return (__int128)signed_a * signed_b >> 64;
	case OP_MULHSU:
		return (__int128)signed_a * (__int128)b >> 64;
	case OP_MULHU:
		return (__uint128_t)a * b >> 64;
	case OP_DIV:
		return divide(signed_a, signed_b);
	case OP_REM:
		return modulo(signed_a, signed_b);
	case OP_DIVU:
		return b ? a / b : UINT64_MAX;
	case OP_REMU:
		return b ? a % b : a;
	case OP_DIVW:
		return extend_word(divide((int32_t)a, (int32_t)b));
	case OP_REMW:
		return extend_word(modulo((int32_t)a, (int32_t)b));
	case OP_DIVUW:
		return extend_word((uint32_t)b ? (uint32_t)a / (uint32_t)b : UINT32_MAX);
	case OP_REMUW:
		return extend_word((uint32_t)b ? (uint32_t)a % (uint32_t)b : a);
	case OP_BEQ:
		return a == b;
	case OP_BNE:
		return a != b;
	case OP_SLT:
		return signed_a < signed_b;
	case OP_BGE:
		return signed_a >= signed_b;
	case OP_SLTU:
		return a < b;
	case OP_BGEU:
		return a >= b;
	default:
		__builtin_unreachable();
	}
}

#endif /* SIM_CORE_INTEGER_H */
