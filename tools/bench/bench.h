/* SPDX-License-Identifier: MIT */
#ifndef BENCH_H
#define BENCH_H

#include <stdbool.h>

/*
 * One run of a benchmark records one sample of each of its figures. It has a process of its own,
 * which has no device open at first and need not clean up.
 */
struct benchmark {
	const char *name;
	void (*run)(const void *arg);
	const void *arg;
	/* It gives counts, not times, so one run is enough. */
	bool counts;
	/* The lru policy may never finish it. */
	bool default_only;
	/* It can miss its target for a known reason, so --test leaves it out. */
	bool untested;
};

/* Each list ends with a nameless entry. */
extern const struct benchmark placement_benchmarks[];
extern const struct benchmark migration_benchmarks[];
extern const struct benchmark overhead_benchmarks[];
extern const struct benchmark scaling_benchmarks[];
extern const struct benchmark simulator_benchmarks[];

struct settings {
	/* This is a test of the default policy, which should be short. */
	bool test;
	/* What the simulator's own benchmark wrote on the host, or NULL */
	const char *simulator_results;
};

extern struct settings settings;

#endif
