// SPDX-License-Identifier: MIT
/* Seeded random RV64GC programs. The encodings here owe nothing to the core's decoder. */
#include <string.h>

#include "generate.h"
#include "rig.h"

_Static_assert(sizeof(struct trial) == TRIAL_SIZE, "trial.S has the layout too");
_Static_assert(offsetof(struct trial_lane, scratch) == LANE_SCRATCH, "likewise");
_Static_assert(offsetof(struct trial_lane, log) + LOG_ENTRIES * 4 == LANE_LOG, "likewise");

#define STEPS		200
#define NESTING		3
#define PICK(g, ...) ({							\
	static const uint64_t choices_[] = { __VA_ARGS__ };		\
	choices_[below(g, sizeof(choices_) / sizeof(choices_[0]))];	\
})

/* Registers that random instructions do not write */
enum { ZERO, SP = 2, COMMON, LANE, TEMP, SCRATCH = 8, COUNTER, LOG = 30 };
enum pool { INTEGERS, SINGLES, DOUBLES };

struct generator {
	struct trial *trial;
	struct trial_notes *notes;
	uint64_t random;
	unsigned int at;
	unsigned int steps;
	unsigned int logged;
	bool in_loop;
	/* Percentages, which vary so that both the fast paths and the slow ones are taken */
	unsigned int wild;
	unsigned int branchy;
	/* The misalignment of the arrays that the lanes share */
	unsigned int skew;
};

static uint32_t below(struct generator *g, uint32_t limit)
{
	return next_random(&g->random) % limit;
}

static bool chance(struct generator *g, unsigned int percent)
{
	return below(g, 100) < percent;
}

/* Runs of ones, lone bits and noise: what carries, ties and cancellations are made of */
static uint64_t random_bits(struct generator *g, unsigned int width)
{
	uint64_t noise = next_random(&g->random), all = UINT64_MAX >> (64 - width);
	uint64_t bit = 1ULL << below(g, width), other = 1ULL << below(g, width);
	const uint64_t choices[] = {
		0, 1, all, all - 1, bit, bit - 1, -bit, bit | 1, bit | other, bit - other,
		noise, noise, noise & -bit, noise & (bit - 1),
	};

	return choices[below(g, sizeof(choices) / sizeof(choices[0]))] & all;
}

static uint64_t random_float(struct generator *g, bool wide)
{
	unsigned int fraction = wide ? 52 : 23, bias = wide ? 1023 : 127;
	uint64_t exponent = bias - 3 + below(g, 7), value;

	if (chance(g, 25))
		exponent += below(g, 2) ? fraction : -(uint64_t)fraction;
	if (chance(g, g->wild)) {
		/* The ends of this format's range, of the integers' and of a single's */
		const uint64_t edges[] = {
			0, 0, 1, 2, 2 * bias - 1, 2 * bias, 2 * bias + 1, 2 * bias + 1,
			bias / 2, bias + bias / 2, bias + 30, bias + 31, bias + 32, bias + 62,
			bias + 63, bias + 64, bias + 127, bias - 126, bias - 127, bias - 1,
			wide ? bias - 150 : fraction,
		};

		exponent = edges[below(g, sizeof(edges) / sizeof(edges[0]))];
	}
	value = (uint64_t)below(g, 2) << (wide ? 63 : 31);
	value |= exponent << fraction | (chance(g, 15) ? 0 : random_bits(g, fraction));
	if (wide)
		return value;
	return value | (chance(g, g->wild / 20) ? random_bits(g, 32) : UINT32_MAX) << 32;
}

static uint64_t random_value(struct generator *g, enum pool pool)
{
	if (pool != INTEGERS)
		return random_float(g, pool == DOUBLES);
	return chance(g, 30) ? (uint64_t)(int32_t)random_bits(g, 32) : random_bits(g, 64);
}

static unsigned int destination(struct generator *g)
{
	return PICK(g, 0, 1, 6, 7, 10, 11, 12, 13, 14, 15, 16, 17, 21, 23, 26, 28, 29, 31);
}

/* Any but sp, which differs between the two machines */
static unsigned int source(struct generator *g)
{
	unsigned int reg = below(g, 32);

	return reg == SP ? ZERO : reg;
}

static uint32_t cut(uint32_t value, unsigned int high, unsigned int low, unsigned int to)
{
	return (value >> low & ((2U << (high - low)) - 1)) << to;
}

static uint32_t encode(uint32_t major, uint32_t funct3, uint32_t rd, uint32_t rs1, uint32_t top)
{
	return top << 20 | rs1 << 15 | funct3 << 12 | rd << 7 | major;
}

static uint32_t encode_store(uint32_t major, uint32_t funct3, uint32_t base, uint32_t data,
			     uint32_t offset)
{
	return encode(major, funct3, offset & 31, base, (offset & ~31U) | data);
}

static uint32_t encode_branch(uint32_t funct3, uint32_t rs1, uint32_t rs2, uint32_t to)
{
	return encode_store(0x63, funct3, rs1, rs2,
			    cut(to, 12, 12, 11) | cut(to, 10, 1, 1) | cut(to, 11, 11, 0));
}

static uint32_t encode_jal(uint32_t rd, uint32_t to)
{
	return cut(to, 20, 20, 31) | cut(to, 10, 1, 21) | cut(to, 11, 11, 20) |
	       cut(to, 19, 12, 12) | rd << 7 | 0x6f;
}

static void put(struct generator *g, unsigned int at, uint32_t insn)
{
	memcpy(g->trial->code + at, &insn, (insn & 3) == 3 ? 4 : 2);
}

static void emit(struct generator *g, uint32_t insn)
{
	put(g, g->at, insn);
	g->at += (insn & 3) == 3 ? 4 : 2;
}

static void log_register(struct generator *g, uint32_t insn, unsigned int reg, bool fp)
{
	g->notes->insn[g->logged] = insn;
	emit(g, encode_store(fp ? 0x27 : 0x23, 3, LOG, reg, (g->logged++ - LOG_ENTRIES / 2) * 8));
}

static void emit_logged(struct generator *g, uint32_t insn, unsigned int rd, bool fp)
{
	emit(g, insn);
	log_register(g, insn, rd, fp);
}

/* Results soon decay to zeros and NaNs, so most operands are loaded afresh. */
static unsigned int operand(struct generator *g, enum pool pool)
{
	unsigned int reg = pool == INTEGERS ? destination(g) : below(g, 32);
	unsigned int offset = offsetof(struct trial_lane, pool) - LANE_SCRATCH +
			      (pool * POOL_VALUES + below(g, POOL_VALUES)) * 8;

	if (chance(g, 15))
		return pool == INTEGERS ? source(g) : reg;
	emit(g, encode(pool == INTEGERS ? 0x03 : 0x07, 3, reg, SCRATCH, offset));
	return reg;
}

static void integer_step(struct generator *g)
{
	unsigned int rs1 = operand(g, INTEGERS), rs2 = operand(g, INTEGERS), rd = destination(g);
	uint32_t major = PICK(g, 0x33, 0x33, 0x3b, 0x3b, 0x13, 0x13, 0x1b, 0x37, 0x17);
	uint32_t funct3 = below(g, 8), top = random_bits(g, 12);
	bool word = major & 0x08, muldiv = below(g, 2);

	if (word && muldiv && major == 0x3b)
		funct3 = PICK(g, 0, 4, 5, 6, 7);
	else if (word)
		funct3 = PICK(g, 0, 1, 5);

	if (major == 0x33 || major == 0x3b) {
		bool alternate = (funct3 == 0 || funct3 == 5) && below(g, 2);

		top = (muldiv ? 0x20 : alternate << 10) | rs2;
	} else if ((major == 0x13 || major == 0x1b) && funct3 % 4 == 1) {
		top = below(g, word ? 32 : 64);
		top |= (funct3 == 5 && below(g, 2)) << 10;
	}
	emit_logged(g, encode(major, funct3, rd, rs1, top), rd, false);
}

static void fp_step(struct generator *g)
{
	uint32_t funct5 = PICK(g, 0, 1, 2, 3, 4, 5, 8, 0xb, 0x14, 0x18, 0x18, 0x1a, 0x1c, 0x1e);
	uint32_t wide = below(g, 2), major = 0x53;
	uint32_t funct3 = chance(g, 50) ? 7 : below(g, 5);
	enum pool pool = wide ? DOUBLES : SINGLES;
	unsigned int rs2 = operand(g, pool), rs1, rd;
	bool to_integer = false;
	uint32_t insn;

	if (chance(g, 20)) {
		major = 0x43 + 4 * below(g, 4);
		funct5 = operand(g, pool);
	} else if (funct5 == 4 || funct5 == 5 || funct5 == 0x14) {
		funct3 = below(g, funct5 == 5 ? 2 : 3);
		to_integer = funct5 == 0x14;
	} else if (funct5 == 8) {
		rs2 = !wide;
		pool = wide ? SINGLES : DOUBLES;
	} else if (funct5 > 8) {
		rs2 = funct5 == 0x18 || funct5 == 0x1a ? below(g, 4) : 0;
		funct3 = funct5 < 0x1c ? funct3 : funct5 == 0x1c && below(g, 2);
		pool = funct5 == 0x1a || funct5 == 0x1e ? INTEGERS : pool;
		to_integer = funct5 == 0x18 || funct5 == 0x1c;
	}
	rs1 = operand(g, pool);
	rd = to_integer ? destination(g) : below(g, 32);
	insn = encode(major, funct3, rd, rs1, funct5 << 7 | wide << 5 | rs2);
	emit_logged(g, insn, rd, !to_integer);
	if (chance(g, 70)) {
		emit(g, encode(0x73, 1, TEMP, ZERO, 1));
		log_register(g, insn, TEMP, false);
	}
}

/* Anything may be done to fflags, but frm must stay a legal mode. */
static void csr_step(struct generator *g)
{
	unsigned int rd = destination(g), csr = 1 + below(g, 3), rs1 = operand(g, INTEGERS);
	uint32_t funct3 = csr == 1 ? PICK(g, 1, 2, 3, 5, 6, 7) : PICK(g, 1, 3, 5, 7);

	if (csr != 1 && funct3 == 1) {
		emit(g, encode(0x13, 7, TEMP, rs1, !g->wild ? 0x18 : csr == 2 ? 0x7fb : 0x77f));
		rs1 = TEMP;
	} else if (csr == 2 && funct3 == 5) {
		rs1 = g->wild ? below(g, 5) : 0;
	}
	emit_logged(g, encode(0x73, funct3, rd, rs1, csr), rd, false);
}

static void memory_step(struct generator *g)
{
	unsigned int order = below(g, 4), base = below(g, 2) ? SP : SCRATCH, offset = below(g, 240);
	bool fp = order >= 2 && chance(g, 30), store = below(g, 2);
	unsigned int reg = fp ? below(g, 32) : store ? source(g) : destination(g);

	if (chance(g, 70))
		offset &= ~0U << order;
	if (chance(g, 15)) {
		/* A different place in each lane's own memory */
		emit(g, encode(0x13, 7, TEMP, operand(g, INTEGERS), 0xef));
		emit(g, encode(0x33, 0, TEMP, TEMP, base));
		base = TEMP;
		offset %= 8;
	} else if (chance(g, 30)) {
		/* The lane's element of a shared array, of which there is one for each size */
		emit(g, encode(0x13, 1, TEMP, LANE, order));
		emit(g, encode(0x33, 0, TEMP, TEMP, COMMON));
		base = TEMP;
		offset = g->skew + (HMMGPU_WARP_SIZE << order);
	} else if (!store && chance(g, 25)) {
		base = COMMON;
		offset -= 256;
	}

	if (store)
		emit(g, encode_store(fp ? 0x27 : 0x23, order, base, reg == base ? ZERO : reg,
				     offset));
	else if (fp)
		emit_logged(g, encode(0x07, order, reg, base, offset), reg, true);
	else
		emit_logged(g, encode(0x03, order | (order < 3 && below(g, 2)) << 2, reg, base,
				      offset), reg, false);
	if (base == TEMP)
		emit(g, encode(0x13, 0, TEMP, ZERO, 0));
}

static void atomic_step(struct generator *g)
{
	uint32_t funct5 = PICK(g, 0, 1, 2, 3, 4, 8, 12, 16, 20, 24, 28), order = 2 + below(g, 2);
	unsigned int rs2 = operand(g, INTEGERS), rd = destination(g), ordering = below(g, 4) << 5;
	unsigned int base = below(g, 2) ? SP : SCRATCH;

	emit(g, encode(0x13, 0, TEMP, base, below(g, 32) << order));
	if (funct5 == 2) {
		emit_logged(g, encode(0x2f, order, rd, TEMP, funct5++ << 7 | ordering), rd, false);
		rd = destination(g);
	}
	rs2 = rs2 == TEMP ? ZERO : rs2;
	emit_logged(g, encode(0x2f, order, rd, TEMP, funct5 << 7 | ordering | rs2), rd, false);
	emit(g, encode(0x13, 0, TEMP, ZERO, 0));
	if (chance(g, 20))
		emit(g, encode(0x0f, 0, 0, 0, below(g, 256)));
}

static void compressed_step(struct generator *g)
{
	uint32_t noise = next_random(&g->random), rd = 10 + below(g, 6);
	uint32_t immediate = noise & 0x107c, rs2 = source(g) ?: 1;
	uint32_t kind = 1 + below(g, 3);
	/* The double forms' offsets stay within the lane's own memory. */
	uint32_t memory = (noise & 0x1c60) | (rd - 8) << 2;
	const uint32_t choices[] = {
		/* C.ADDI, C.ADDIW, C.LI, C.LUI and C.SLLI */
		0x0001 | rd << 7 | immediate, 0x2001 | rd << 7 | immediate,
		0x4001 | rd << 7 | immediate, 0x6001 | rd << 7 | (immediate ?: 4),
		0x0002 | rd << 7 | (immediate ?: 4),
		/* C.SRLI, C.SRAI and C.ANDI; C.SUB to C.AND; C.SUBW and C.ADDW */
		0x8001 | (kind - 1) << 10 | (rd - 8) << 7 | (immediate ?: 4),
		0x8c01 | (rd - 8) << 7 | (noise & 0x7c), 0x9c01 | (rd - 8) << 7 | (noise & 0x3c),
		/* C.MV and C.ADD */
		0x8002 | (noise & 0x1000) | rd << 7 | rs2 << 2,
		/* Loads and stores, on the scratch memory and on the stack */
		kind << 13 | memory, 0x8000 | kind << 13 | memory,
		0x0002 | kind << 13 | rd << 7 | immediate,
		0x8002 | kind << 13 | (noise & 0x1f80) | rs2 << 2,
	};

	emit_logged(g, choices[below(g, sizeof(choices) / sizeof(choices[0]))], rd, false);
}

static void steps(struct generator *g, unsigned int count, unsigned int nesting);

static void conditional(struct generator *g, unsigned int nesting)
{
	unsigned int rs1 = operand(g, INTEGERS), rs2 = operand(g, INTEGERS);
	unsigned int branch = g->at, jump;

	g->at += 4;
	steps(g, below(g, 4), nesting);
	jump = g->at;
	g->at += 4;
	put(g, branch, encode_branch(PICK(g, 0, 1, 4, 5, 6, 7), rs1, rs2, g->at - branch));
	steps(g, below(g, 3), nesting);
	put(g, jump, encode_jal(chance(g, 80) ? ZERO : destination(g), g->at - jump));
}

static void loop(struct generator *g, unsigned int nesting)
{
	unsigned int top;

	emit(g, encode(0x13, 7, COUNTER, operand(g, INTEGERS), 3));
	top = g->at;
	g->in_loop = true;
	steps(g, 1 + below(g, 3), nesting);
	g->in_loop = false;
	emit(g, encode(0x13, 0, COUNTER, COUNTER, -1));
	emit(g, encode_branch(5, COUNTER, ZERO, top - g->at));
}

/* Each lane jumps to one of eight additions, and JALR drops the address's lowest bit. */
static void computed_jump(struct generator *g)
{
	unsigned int rs1 = operand(g, INTEGERS), base = PICK(g, 1, 6, 31);
	unsigned int rd = below(g, 2) ? base : destination(g);

	emit(g, encode(0x13, 7, TEMP, rs1, 0x1d));
	emit(g, encode(0x17, 0, base, 0, 0));
	emit(g, encode(0x33, 0, base, base, TEMP));
	emit(g, encode(0x67, 0, rd, base, 12));
	for (unsigned int i = 0; i < 8; i++)
		emit(g, encode(0x13, 0, TEMP, TEMP, 100));
	log_register(g, 0x67, TEMP, false);
	log_register(g, 0x67, rd, false);
}

static void steps(struct generator *g, unsigned int count, unsigned int nesting)
{
	static void (*const simple[])(struct generator *g) = {
		integer_step, integer_step, integer_step, fp_step, fp_step, fp_step, fp_step,
		fp_step, memory_step, memory_step, atomic_step, compressed_step, csr_step,
	};

	for (; count && g->steps < STEPS; count--) {
		g->steps++;
		if (nesting == NESTING || !chance(g, g->branchy))
			simple[below(g, sizeof(simple) / sizeof(simple[0]))](g);
		else if (chance(g, 15))
			computed_jump(g);
		else if (chance(g, 30) && !g->in_loop)
			loop(g, nesting + 1);
		else
			conditional(g, nesting + 1);
	}
}

static void fill_lane(struct generator *g, struct trial_lane *lane)
{
	for (unsigned int i = 0; i < 32; i++) {
		lane->x[i] = random_value(g, INTEGERS);
		lane->f[i] = random_float(g, i % 2);
		lane->scratch[i] = next_random(&g->random);
		lane->stack[2 * i] = next_random(&g->random);
		for (enum pool pool = INTEGERS; pool <= DOUBLES; pool++)
			lane->pool[pool][i] = random_value(g, pool);
	}
	lane->fcsr = g->wild ? below(g, 5 << 5) : 0;
}

void generate_trial(struct trial *trial, struct trial_notes *notes, uint64_t seed)
{
	struct generator generator = { .trial = trial, .notes = notes, .random = seed };
	struct generator *g = &generator;

	memset(trial, 0, sizeof(*trial));
	memset(notes, 0, sizeof(*notes));
	g->wild = PICK(g, 0, 0, 1, 30, 80);
	g->branchy = PICK(g, 0, 10, 30);
	g->skew = chance(g, 50) ? 0 : below(g, 512);
	for (unsigned int i = 0; i < sizeof(trial->common) / 8; i++)
		trial->common[i] = next_random(&g->random);
	for (unsigned int i = 0; i < HMMGPU_WARP_SIZE; i++)
		fill_lane(g, &trial->lanes[i]);

	steps(g, STEPS, 0);
	emit(g, encode(0x03, 3, TEMP, SP, LANE_STACK_SIZE + 8));
	emit(g, encode(0x67, 0, ZERO, TEMP, 0));
}
