// SPDX-License-Identifier: MIT
/* Ten times the work must take about ten times as long. */
#include <stdlib.h>
#include <unistd.h>

#include "bench.h"
#include "figure.h"
#include "mover.h"

#define FACTOR		10
#define PROCESS_BYTES	(4 * MIB)

struct scale {
	const char *what;
	struct times (*work)(const void *amount);
	size_t least;
};

/* There by GPU faults, and back by CPU faults */
static void there_and_back(struct hmmgpu *gpu, struct buffer buffer)
{
	uint64_t sum;

	MUST(hmmgpu_checksum(hmmgpu_default_stream(gpu), buffer.data, buffer.size, &sum));
	MUST(hmmgpu_sync(gpu));
	buffer_check(buffer);
	if (gpu_counters(gpu).bytes_to_host != buffer.size)
		die("not every page moved");
}

static struct times move_data(const void *arg)
{
	const size_t *size = arg;
	struct hmmgpu *gpu = open_simulated_gpu();
	struct buffer buffer = buffer_marked(*size, false);
	double start = now_us();

	there_and_back(gpu, buffer);
	buffer_unmap(buffer);
	return (struct times){ { now_us() - start } };
}

static struct times run_processes(const void *arg)
{
	const size_t *count = arg;
	pid_t *children = shared_alloc(*count * sizeof(*children));
	double start = now_us();

	for (size_t i = 0; i < *count; i++) {
		pid_t child = child_start();

		if (!child) {
			there_and_back(open_simulated_gpu(), buffer_marked(PROCESS_BYTES, false));
			exit(EXIT_SUCCESS);
		}
		children[i] = child;
	}
	for (size_t i = 0; i < *count; i++)
		if (!child_succeeded(children[i]))
			exit(EXIT_FAILURE);
	return (struct times){ { now_us() - start } };
}

/* Every other page, so that no two ranges merge */
static struct times give_advice(const void *arg)
{
	const size_t *count = arg;
	struct hmmgpu *gpu = open_simulated_gpu();
	struct buffer buffer = buffer_map(*count * 2 * PAGE, false);
	double start = now_us();

	for (size_t offset = 0; offset < buffer.size; offset += 2 * PAGE)
		MUST(hmmgpu_advise(gpu, buffer.data + offset, PAGE, HMMGPU_ADVISE_SET_READ_MOSTLY,
				   0));
	for (size_t offset = 0; offset < buffer.size; offset += PAGE) {
		struct hmmgpu_range_info info;

		MUST(hmmgpu_query_range(gpu, buffer.data + offset, PAGE, &info));
		if (info.read_mostly == (int)(offset / PAGE % 2))
			die("page %zu has the wrong advice", offset / PAGE);
	}
	buffer_unmap(buffer);
	return (struct times){ { now_us() - start } };
}

static void scale_up(const void *arg)
{
	const struct scale *scale = arg;
	const size_t most = FACTOR * scale->least;
	double little, much;

	require_migration();
	little = time_in_child(scale->work, &scale->least).us[0];
	much = time_in_child(scale->work, &most).us[0];
	record(much / little, "x the time", AT_MOST(12), "Ten times the %s", scale->what);
}

const struct benchmark scaling_benchmarks[] = {
	{ "more-data", scale_up, &(const struct scale){ "data", move_data, 12 * MIB } },
	/* One process would leave a CPU idle, and flatter the ratio. */
	{ "more-processes", scale_up, &(const struct scale){ "processes", run_processes, 2 } },
	{ "more-advice", scale_up, &(const struct scale){ "advice ranges", give_advice, 2000 } },
	{}
};
