/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef SELFTESTS_ROBUST_STRESS_H
#define SELFTESTS_ROBUST_STRESS_H

#include <stdint.h>

struct scale_args {
	uint64_t *words;
	uint64_t count;
	uint64_t factor;
	uint64_t offset;
};

#ifndef __HMMGPU__
#include <stdatomic.h>

/* Shared by all processes of a run */
struct totals {
	atomic_ulong steps, bytes_verified;
	atomic_ulong migrations, huge_migrations, bytes_evicted, cpu_faults;
	atomic_ulong crowded_pages, opens, exits;
};

/* Each of these is the whole life of a new process, and aborts if a byte is wrong. */
void run_mixer(uint64_t random, struct totals *totals);
void run_crowd(uint64_t random, struct totals *totals);
void run_churn(uint64_t random, struct totals *totals);
#endif

#endif
