/* SPDX-License-Identifier: MIT */
#include <stddef.h>
#include <stdint.h>

/* The narrow members are neighbours, so that an atomic on one could damage another. */
struct tallies {
	uint8_t add8, sub8, xor8, guard;
	uint16_t add16, cas16;
	uint32_t add32, inc32, dec32;
	int32_t min32;
	uint64_t add64, max64;
	int8_t min8;
	uint8_t exchanged8;
	uint16_t or16, and16;
	uint32_t exchanged_sum;
	float add_float;
	double add_double, max_double;
};

struct position {
	uint32_t thread[3], block[3], block_dim[3], grid_dim[3];
};

struct args {
	void *data;
	size_t count;
};

/* What one thread got from each warp operation and barrier */
struct exchanged {
	uint32_t ballot, match, active, counted, relayed;
	int any, all;
	int64_t sum, lowest;
	double shuffled;
	float up;
	int16_t down;
	const void *across;
};

struct drawn {
	int unseeded, seeded[2], error;
	long random, posix;
	double fraction;
};
