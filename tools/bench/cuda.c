// SPDX-License-Identifier: MIT
/* What writing in CUDA costs, against a *.gpu.c file. The programs are in programs/. */
#include <json-c/json.h>
#include <libgen.h>
#include <limits.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "bench.h"
#include "figure.h"
#include "support.h"

const char *compiler_results;

static int simulated_index(void)
{
	struct hmmgpu *gpu = open_simulated_gpu();
	int index = gpu_index(gpu);

	hmmgpu_close(gpu);
	return index;
}

/* Runs a program that lies beside this one, and returns how long it took. */
static double run_program(const char *name, int index, int output)
{
	char own[PATH_MAX] = "", path[PATH_MAX + NAME_MAX], argument[16];
	double start;
	pid_t child;

	SYS(readlink("/proc/self/exe", own, sizeof(own) - 1));
	snprintf(path, sizeof(path), "%s/%s", dirname(own), name);
	snprintf(argument, sizeof(argument), "%d", index);
	start = now_us();
	child = child_start();
	if (!child) {
		SYS(dup2(output, STDOUT_FILENO));
		SYS(execl(path, name, argument, NULL));
	}
	if (!child_succeeded(child))
		die("%s failed", path);
	return now_us() - start;
}

static void kernels(const void *arg)
{
	FILE *times = tmpfile();
	char line[128], *rest;

	(void)arg;
	if (!times)
		die("cannot make a temporary file");
	run_program("pairs", simulated_index(), fileno(times));
	rewind(times);
	while (fgets(line, sizeof(line), times)) {
		double cuda = strtod(line, &rest), c = strtod(rest, &rest);

		rest[strcspn(rest, "\n")] = '\0';
		record(cuda / c, "x as .gpu.c", AT_MOST(1.5), "A CUDA kernel:%s", rest);
	}
	fclose(times);
}

static void least_program(const void *arg)
{
	double c = INFINITY, cuda = INFINITY;
	int index = simulated_index();

	(void)arg;
	for (int turn = 0; turn < 3; turn++) {
		c = fmin(c, run_program("start-c", index, STDOUT_FILENO));
		cuda = fmin(cuda, run_program("start-cuda", index, STDOUT_FILENO));
	}
	record((cuda - c) / 1e6, "s more", AT_MOST(1), "A CUDA program starts and ends");
	record_cost(cuda, "The least program: CUDA");
	record_cost(c, "The least program: *.gpu.c");
}

/* tools/bench/run has timed the compilers on the host. */
static void compiling(const void *arg)
{
	static const struct {
		const char *key, *title;
		double most;
	} files[] = {
		{ "pairs", "200 lines of CUDA", 3 },
		{ "thrust", "the same with Thrust", 6 },
	};
	struct json_object *results, *ratios;

	(void)arg;
	require(compiler_results, "it was not run on the host");
	results = json_object_from_file(compiler_results);
	for (size_t i = 0; i < ARRAY_SIZE(files); i++) {
		if (!json_object_object_get_ex(results, files[i].key, &ratios) ||
		    !json_object_is_type(ratios, json_type_array))
			die("%s has no result for %s", compiler_results, files[i].key);
		for (size_t n = 0; n < json_object_array_length(ratios); n++)
			record(json_object_get_double(json_object_array_get_idx(ratios, n)),
			       "x clang", AT_MOST(files[i].most), "Compiling %s", files[i].title);
	}
	json_object_put(results);
}

const struct benchmark cuda_benchmarks[] = {
	{ "cuda-kernels", kernels },
	{ "cuda-start", least_program },
	{ "compiling", compiling, .counts = true },
	{}
};
