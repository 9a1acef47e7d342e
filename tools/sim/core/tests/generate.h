/* SPDX-License-Identifier: MIT */
#ifndef SIM_CORE_TESTS_GENERATE_H
#define SIM_CORE_TESTS_GENERATE_H

#include "hmmgpu_launch.h"
#include "image.h"

#define POOL_VALUES	32
#define LOG_ENTRIES	512

/* A lane's state before and after the program */
struct trial_lane {
	uint64_t x[32];
	uint64_t f[32];
	uint64_t fcsr;
	uint64_t stack[LANE_STACK_SIZE / 8];
	uint64_t scratch[32];
	/* Fresh operands: integers, singles and doubles */
	uint64_t pool[3][POOL_VALUES];
	/* Results and flags, as the program goes */
	uint64_t log[LOG_ENTRIES];
};

/* A program and all the memory that it uses. Its lanes never race. */
struct trial {
	uint8_t code[TRIAL_CODE_SIZE];
	uint64_t common[(TRIAL_LANES - TRIAL_CODE_SIZE) / 8];
	struct trial_lane lanes[HMMGPU_WARP_SIZE];
};

/* The instruction whose result or flags each log entry holds */
struct trial_notes {
	uint32_t insn[LOG_ENTRIES];
};

void generate_trial(struct trial *trial, struct trial_notes *notes, uint64_t seed);

#endif /* SIM_CORE_TESTS_GENERATE_H */
