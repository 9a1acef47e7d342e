// SPDX-License-Identifier: MIT
/* The C extension: each 16-bit instruction is rewritten as the 32-bit one that it stands for. */
#include "decode.h"

#define ILLEGAL	0U

/* The bits @high to @low of @raw, moved so that the lowest lands on bit @to */
static uint32_t field(uint32_t raw, unsigned int high, unsigned int low, unsigned int to)
{
	return bits(raw, high, low) << to;
}

static uint32_t i_type(enum major_opcode major, unsigned int funct3, unsigned int rd,
		       unsigned int rs1, uint32_t imm)
{
	return imm << 20 | rs1 << 15 | funct3 << 12 | rd << 7 | major;
}

static uint32_t r_type(enum major_opcode major, unsigned int funct7, unsigned int funct3,
		       unsigned int rd, unsigned int rs1, unsigned int rs2)
{
	return i_type(major, funct3, rd, rs1, funct7 << 5 | rs2);
}

static uint32_t s_type(enum major_opcode major, unsigned int funct3, unsigned int rs1,
		       unsigned int rs2, uint32_t imm)
{
	return r_type(major, bits(imm, 11, 5), funct3, bits(imm, 4, 0), rs1, rs2);
}

/* Quadrant 0: loads and stores on x8 to x15 */
static uint32_t expand_memory(uint32_t raw)
{
	unsigned int reg = 8 + bits(raw, 4, 2), base = 8 + bits(raw, 9, 7);
	uint32_t word = field(raw, 12, 10, 3) | field(raw, 6, 6, 2) | field(raw, 5, 5, 6);
	uint32_t dword = field(raw, 12, 10, 3) | field(raw, 6, 5, 6);
	uint32_t frame = field(raw, 12, 11, 4) | field(raw, 10, 7, 6) | field(raw, 6, 6, 2) |
			 field(raw, 5, 5, 3);

	switch (bits(raw, 15, 13)) {
	case 0:
		return frame ? i_type(MAJOR_OP_IMM, 0, reg, REG_SP, frame) : ILLEGAL;
	case 1:
		return i_type(MAJOR_LOAD_FP, TRANSFER_D, reg, base, dword);
	case 2:
		return i_type(MAJOR_LOAD, TRANSFER_W, reg, base, word);
	case 3:
		return i_type(MAJOR_LOAD, TRANSFER_D, reg, base, dword);
	case 5:
		return s_type(MAJOR_STORE_FP, TRANSFER_D, base, reg, dword);
	case 6:
		return s_type(MAJOR_STORE, TRANSFER_W, base, reg, word);
	case 7:
		return s_type(MAJOR_STORE, TRANSFER_D, base, reg, dword);
	default:
		return ILLEGAL;
	}
}

/* C.SRLI, C.SRAI, C.ANDI, and then C.SUB, C.XOR, C.OR, C.AND, C.SUBW and C.ADDW */
static uint32_t expand_arithmetic(uint32_t raw, uint32_t imm)
{
	static const uint8_t funct3[4] = { 0, 4, 6, 7 };
	unsigned int rd = 8 + bits(raw, 9, 7), rs2 = 8 + bits(raw, 4, 2);
	unsigned int which = bits(raw, 6, 5), funct7 = which ? 0 : 0x20;

	switch (bits(raw, 11, 10)) {
	case 0:
		return i_type(MAJOR_OP_IMM, 5, rd, rd, imm & 63);
	case 1:
		return i_type(MAJOR_OP_IMM, 5, rd, rd, (imm & 63) | 0x400);
	case 2:
		return i_type(MAJOR_OP_IMM, 7, rd, rd, imm);
	default:
		if (!bits(raw, 12, 12))
			return r_type(MAJOR_OP, funct7, funct3[which], rd, rd, rs2);
		return which < 2 ? r_type(MAJOR_OP_32, funct7, 0, rd, rd, rs2) : ILLEGAL;
	}
}

static uint32_t expand_addi16sp(uint32_t raw)
{
	uint32_t imm = field(raw, 12, 12, 9) | field(raw, 6, 6, 4) | field(raw, 5, 5, 6) |
		       field(raw, 4, 3, 7) | field(raw, 2, 2, 5);

	return i_type(MAJOR_OP_IMM, 0, REG_SP, REG_SP, sign_extend(imm, 10));
}

static uint32_t expand_jump(uint32_t raw)
{
	uint32_t to = sign_extend(field(raw, 12, 12, 11) | field(raw, 11, 11, 4) |
				  field(raw, 10, 9, 8) | field(raw, 8, 8, 10) |
				  field(raw, 7, 7, 6) | field(raw, 6, 6, 7) |
				  field(raw, 5, 3, 1) | field(raw, 2, 2, 5), 12);

	return field(to, 20, 20, 31) | field(to, 10, 1, 21) | field(to, 11, 11, 20) |
	       field(to, 19, 12, 12) | MAJOR_JAL;
}

static uint32_t expand_branch(uint32_t raw)
{
	uint32_t to = sign_extend(field(raw, 12, 12, 8) | field(raw, 11, 10, 3) |
				  field(raw, 6, 5, 6) | field(raw, 4, 3, 1) |
				  field(raw, 2, 2, 5), 9);

	return s_type(MAJOR_BRANCH, bits(raw, 13, 13), 8 + bits(raw, 9, 7), REG_ZERO,
		      field(to, 12, 12, 11) | field(to, 10, 1, 1) | bits(to, 11, 11));
}

/* Quadrant 1: immediates, arithmetic and relative jumps */
static uint32_t expand_immediate(uint32_t raw)
{
	uint32_t imm = sign_extend(field(raw, 12, 12, 5) | bits(raw, 6, 2), 6);
	unsigned int rd = bits(raw, 11, 7);

	switch (bits(raw, 15, 13)) {
	case 0:
		return i_type(MAJOR_OP_IMM, 0, rd, rd, imm);
	case 1:
		return rd ? i_type(MAJOR_OP_IMM_32, 0, rd, rd, imm) : ILLEGAL;
	case 2:
		return i_type(MAJOR_OP_IMM, 0, rd, REG_ZERO, imm);
	case 3:
		if (!imm)
			return ILLEGAL;
		return rd == REG_SP ? expand_addi16sp(raw) : imm << 12 | rd << 7 | MAJOR_LUI;
	case 4:
		return expand_arithmetic(raw, imm);
	case 5:
		return expand_jump(raw);
	default:
		return expand_branch(raw);
	}
}

/* C.MV, C.ADD, C.JR, C.JALR and C.EBREAK */
static uint32_t expand_register(uint32_t raw)
{
	unsigned int rd = bits(raw, 11, 7), rs2 = bits(raw, 6, 2);
	bool second = bits(raw, 12, 12);

	if (rs2)
		return r_type(MAJOR_OP, 0, 0, rd, second ? rd : REG_ZERO, rs2);
	if (rd)
		return i_type(MAJOR_JALR, 0, second ? REG_RA : REG_ZERO, rd, 0);
	return second ? INSN_EBREAK : ILLEGAL;
}

/* Quadrant 2: the stack, and operations on any register */
static uint32_t expand_stack(uint32_t raw)
{
	unsigned int rd = bits(raw, 11, 7), rs2 = bits(raw, 6, 2);
	uint32_t load_word = field(raw, 12, 12, 5) | field(raw, 6, 4, 2) | field(raw, 3, 2, 6);
	uint32_t load_dword = field(raw, 12, 12, 5) | field(raw, 6, 5, 3) | field(raw, 4, 2, 6);
	uint32_t store_word = field(raw, 12, 9, 2) | field(raw, 8, 7, 6);
	uint32_t store_dword = field(raw, 12, 10, 3) | field(raw, 9, 7, 6);

	switch (bits(raw, 15, 13)) {
	case 0:
		return i_type(MAJOR_OP_IMM, 1, rd, rd, field(raw, 12, 12, 5) | rs2);
	case 1:
		return i_type(MAJOR_LOAD_FP, TRANSFER_D, rd, REG_SP, load_dword);
	case 2:
		return rd ? i_type(MAJOR_LOAD, TRANSFER_W, rd, REG_SP, load_word) : ILLEGAL;
	case 3:
		return rd ? i_type(MAJOR_LOAD, TRANSFER_D, rd, REG_SP, load_dword) : ILLEGAL;
	case 4:
		return expand_register(raw);
	case 5:
		return s_type(MAJOR_STORE_FP, TRANSFER_D, REG_SP, rs2, store_dword);
	case 6:
		return s_type(MAJOR_STORE, TRANSFER_W, REG_SP, rs2, store_word);
	default:
		return s_type(MAJOR_STORE, TRANSFER_D, REG_SP, rs2, store_dword);
	}
}

uint32_t core_expand(uint16_t raw)
{
	switch (raw & 3) {
	case 0:
		return expand_memory(raw);
	case 1:
		return expand_immediate(raw);
	case 2:
		return expand_stack(raw);
	default:
		return ILLEGAL;
	}
}
