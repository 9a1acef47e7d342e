/* SPDX-License-Identifier: MIT */
#include <stddef.h>
#include <stdint.h>

struct record {
	uint64_t key;
	uint64_t payload[31];
};

/*
 * One pass merges sorted runs of @run records into runs of twice that. The first
 * @split records of the result go to @low, and the rest to @high.
 */
struct merge_args {
	const struct record *from;
	size_t count;
	size_t run;
	struct record *low;
	struct record *high;
	size_t split;
};
