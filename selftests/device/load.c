// SPDX-License-Identifier: GPL-2.0-only
#include <signal.h>
#include <stdatomic.h>
#include <unistd.h>

#include "lib/check.h"
#include "lib/gpu.h"
#include "lib/pattern.h"
#include "lib/system.h"
#include "load.h"

#define SIZE	(32 * PAGE)
#define WORKERS	3

struct load {
	enum load_harm allowed;
	atomic_bool stop;
	pid_t pids[WORKERS];
	atomic_uint rounds[WORKERS];
};

/* These return false if the GPU has gone. Any other failure ends the worker. */

static bool finished(struct hmmgpu *gpu, int err)
{
	err = err ?: hmmgpu_stream_wait(hmmgpu_default_stream(gpu), PATIENCE);
	if (err != -ENODEV)
		MUST(err);
	return !err;
}

static bool read_on_gpu(struct hmmgpu *gpu, const char *buffer, uint64_t pattern)
{
	static uint64_t sum;

	if (!finished(gpu, hmmgpu_checksum(hmmgpu_default_stream(gpu), buffer, SIZE, &sum)))
		return false;
	CHECK(sum == pattern_checksum(pattern, SIZE));
	return true;
}

/* Faults, in both directions */
static bool take_turns(struct hmmgpu *gpu, uint64_t pattern)
{
	char *buffer = map_pattern(SIZE, pattern);
	bool alive = read_on_gpu(gpu, buffer, pattern);

	CHECK(cpu_reads(buffer, SIZE, pattern));
	SYS(munmap(buffer, SIZE));
	return alive;
}

/* A write that the GPU has reported must never be undone. */
static bool write_in_vram(struct hmmgpu *gpu, uint64_t pattern)
{
	struct hmmgpu_stream *stream = hmmgpu_default_stream(gpu);
	char *buffer = map_pattern(SIZE, pattern);
	bool alive = finished(gpu, hmmgpu_prefetch(stream, buffer, SIZE, 0)) &&
		     finished(gpu, hmmgpu_atomic_add(stream, buffer, 1, SIZE));

	if (alive) {
		alive = finished(gpu, hmmgpu_prefetch(stream, buffer, SIZE, HMMGPU_HOST));
		CHECK(cpu_reads_plus(buffer, SIZE, pattern, 1));
	}
	SYS(munmap(buffer, SIZE));
	return alive;
}

/* Reclaim of pages that the GPU maps in place */
static bool page_out(struct hmmgpu *gpu, uint64_t pattern)
{
	char *buffer = map_shared(SIZE);
	bool alive;

	cpu_write(buffer, SIZE, pattern);
	alive = read_on_gpu(gpu, buffer, pattern);
	SYS(madvise(buffer, SIZE, MADV_PAGEOUT));
	CHECK(cpu_reads(buffer, SIZE, pattern));
	SYS(munmap(buffer, SIZE));
	return alive;
}

static void accept_lost_page(int signal)
{
	_exit(0);
}

static void work(struct load *load, int worker)
{
	static bool (*const kinds[WORKERS])(struct hmmgpu *, uint64_t) = {
		take_turns, write_in_vram, page_out,
	};
	struct hmmgpu *gpu = gpu_open(0);

	if (load->allowed == LOAD_LOSES_PAGES && kinds[worker] != page_out)
		signal(SIGBUS, accept_lost_page);

	while (!load->stop && kinds[worker](gpu, PATTERN(load->rounds[worker] + 1))) {
		load->rounds[worker]++;
		/* Leave the test itself some of an emulated machine. */
		usleep(1000);
	}
	CHECK(load->stop || load->allowed != LOAD_UNHARMED);
	_exit(0);
}

static void wait_for_rounds(struct load *load, unsigned int more)
{
	unsigned int targets[WORKERS];

	for (int worker = 0; worker < WORKERS; worker++)
		targets[worker] = load->rounds[worker] + more;
	for (int worker = 0; worker < WORKERS; worker++)
		WAIT_FOR(load->rounds[worker] >= targets[worker]);
}

struct load *load_start(enum load_harm allowed)
{
	struct load *load = (struct load *)map_shared(PAGE);

	load->allowed = allowed;
	for (int worker = 0; worker < WORKERS; worker++) {
		pid_t pid = child_start();

		if (!pid)
			work(load, worker);
		load->pids[worker] = pid;
	}
	wait_for_rounds(load, 1);
	return load;
}

void load_wait(struct load *load)
{
	wait_for_rounds(load, 2);
}

bool load_finish(struct load *load)
{
	bool passed = true;

	load->stop = load->allowed == LOAD_UNHARMED;
	for (int worker = 0; worker < WORKERS; worker++)
		passed &= child_passed(load->pids[worker]);
	return passed;
}
