/* SPDX-License-Identifier: MIT */
#ifndef SIM_CORE_TESTS_MERGE_H
#define SIM_CORE_TESTS_MERGE_H

/* A divergent workload, compiled both for the core and for the host. */
#include "image.h"

static __attribute__((noinline)) int compare_strings(const char *a, const char *b)
{
	while (*a && *a == *b)
		a++, b++;
	return *a - *b;
}

/* One pass of a merge sort: each string finds its place among those of the neighbouring run. */
static inline void merge_items(const struct kernel_args *args, uint64_t first, uint64_t stride)
{
	const char **in = args->in, **out = args->out;

	for (uint64_t i = first; i < args->n; i += stride) {
		uint64_t own = i & -args->step, other = own ^ args->step;
		uint64_t low = other, high = other + args->step;

		if (high > args->n)
			high = args->n;
		while (low < high) {
			uint64_t middle = (low + high) / 2;

			if (compare_strings(in[middle], in[i]) < (other < own))
				low = middle + 1;
			else
				high = middle;
		}
		out[(own & other) + (i - own) + (low - other)] = in[i];
	}
}

#endif /* SIM_CORE_TESTS_MERGE_H */
