// SPDX-License-Identifier: MIT
/*
 * One simulated core against the same scalar C loop on the host, on resident data.
 * Runs are paired and timed in CPU time. With --json, the output is one JSON object.
 */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

#include "merge.h"
#include "rig.h"

#define ROUNDS		9
#define ITEMS		(1U << 22)
#define LINES		(1U << 14)
#define LINE_SIZE	40U
#define THREADS		256

struct workload {
	const char *name;
	enum kernel kernel;
	uint32_t blocks;
	uint64_t items;
	size_t out_size;
	void (*fill)(struct rig *rig, struct kernel_args *args);
	void (*host)(const struct kernel_args *args);
};

static uint64_t random_state;

static void fill_floats(struct rig *rig, struct kernel_args *args)
{
	float *x = rig_alloc(rig, args->n * sizeof(*x));

	/* Powers of two keep the product exact, so that fusing it with the sum changes nothing. */
	for (uint64_t i = 0; i < args->n; i++)
		x[i] = (float)(1U << next_random(&random_state) % 20);
	args->in = x;
}

static void host_saxpy(const struct kernel_args *args)
{
	const float *x = args->in;
	float *y = args->out;

	for (uint64_t i = 0, n = args->n; i < n; i++)
		y[i] = SAXPY_FACTOR * x[i] + y[i];
}

static void fill_bytes(struct rig *rig, struct kernel_args *args)
{
	uint8_t *bytes = rig_alloc(rig, args->n);

	for (uint64_t i = 0; i < args->n; i++)
		bytes[i] = next_random(&random_state);
	args->in = bytes;
}

static void host_histogram(const struct kernel_args *args)
{
	const uint8_t *bytes = args->in;
	uint32_t *bins = args->out;

	for (uint64_t i = 0, n = args->n; i < n; i++)
		bins[bytes[i]]++;
}

static int compare_lines(const void *a, const void *b)
{
	return strcmp(*(char *const *)a, *(char *const *)b);
}

/* Two sorted halves, of lines with few letters and so with common prefixes of all lengths */
static void fill_lines(struct rig *rig, struct kernel_args *args)
{
	char *text = rig_alloc(rig, args->n * LINE_SIZE);
	char **lines = rig_alloc(rig, args->n * sizeof(*lines));

	for (uint64_t i = 0; i < args->n; i++) {
		lines[i] = text + i * LINE_SIZE;
		for (unsigned int at = 0; at < LINE_SIZE - 1; at++)
			lines[i][at] = "abc"[next_random(&random_state) % 3];
	}
	args->in = lines;
	args->step = args->n / 2;
	qsort(lines, args->step, sizeof(*lines), compare_lines);
	qsort(lines + args->step, args->step, sizeof(*lines), compare_lines);
}

static void host_merge(const struct kernel_args *args)
{
	merge_items(args, 0, 1);
}

static const struct workload workloads[] = {
	{ "saxpy", KERNEL_saxpy, 64, ITEMS, ITEMS * sizeof(float), fill_floats, host_saxpy },
	{ "saxpy_thread_per_item", KERNEL_saxpy, ITEMS / THREADS, ITEMS, ITEMS * sizeof(float),
	  fill_floats, host_saxpy },
	{ "histogram", KERNEL_histogram, 64, ITEMS, HISTOGRAM_BINS * sizeof(uint32_t), fill_bytes,
	  host_histogram },
	{ "merge_strings", KERNEL_merge, 64, LINES, LINES * sizeof(char *), fill_lines,
	  host_merge },
};

static double cpu_ns(void)
{
	struct timespec now;

	clock_gettime(CLOCK_THREAD_CPUTIME_ID, &now);
	return (double)now.tv_sec * 1e9 + (double)now.tv_nsec;
}

static int compare_doubles(const void *a, const void *b)
{
	const double *x = a, *y = b;

	return (*x > *y) - (*x < *y);
}

/* This leaves @values sorted. */
static double median(double values[ROUNDS])
{
	qsort(values, ROUNDS, sizeof(*values), compare_doubles);
	return values[ROUNDS / 2];
}

static bool measure(const struct workload *load, bool json)
{
	uint64_t entry = rig_entry(load->kernel);
	double host_ns[ROUNDS], core_ns[ROUNDS], ratios[ROUNDS], ratio, host, core;
	struct kernel_args on_core = { .n = load->items }, on_host;
	struct rig *rig = rig_create();
	bool right = true;

	load->fill(rig, &on_core);
	on_host = on_core;
	on_core.out = rig_alloc(rig, load->out_size);
	on_host.out = rig_alloc(rig, load->out_size);

	for (unsigned int i = 0; i < ROUNDS; i++) {
		double start = cpu_ns(), middle;

		load->host(&on_host);
		middle = cpu_ns();
		if (rig_run(rig, rig_describe(entry, load->blocks, THREADS), on_core) != CORE_DONE)
			right = false;
		core_ns[i] = (cpu_ns() - middle) / (double)load->items;
		host_ns[i] = (middle - start) / (double)load->items;
		ratios[i] = core_ns[i] / host_ns[i];
	}
	right &= !memcmp(on_core.out, on_host.out, load->out_size);
	rig_destroy(rig);
	if (!right) {
		fprintf(stderr, "%s: the core's result is wrong\n", load->name);
		return false;
	}

	ratio = median(ratios);
	host = median(host_ns);
	core = median(core_ns);
	if (json)
		printf("\"%s\": {\"host_ns\": %.2f, \"core_ns\": %.2f, ", load->name, host, core);
	else
		printf("%-22s %9.2f %9.2f ", load->name, host, core);
	printf(json ? "\"ratio\": %.1f, \"min\": %.1f, \"max\": %.1f}" : "%7.1f (%.1f to %.1f)\n",
	       ratio, ratios[0], ratios[ROUNDS - 1]);
	return true;
}

int main(int argc, char **argv)
{
	bool json = argc == 2 && !strcmp(argv[1], "--json");

	if (argc > 1 && !json) {
		fprintf(stderr, "usage: %s [--json]\n", argv[0]);
		return 2;
	}
	if (!json)
		printf("%-22s %9s %9s %7s\n", "ns for each item", "host", "simulated", "ratio");
	for (size_t i = 0; i < sizeof(workloads) / sizeof(workloads[0]); i++) {
		if (json)
			printf("%s", i ? ", " : "{");
		if (!measure(&workloads[i], json))
			return 1;
	}
	if (json)
		puts("}");
	return 0;
}
