// SPDX-License-Identifier: GPL-2.0-only
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>

#include "lib/check.h"
#include "lib/gpu.h"
#include "lib/pattern.h"
#include "lib/system.h"
#include "shortage.h"

#define SIZE		(64 * PAGE)

/* Also before each test, since one that fails or times out has no teardown. */
static void tidy_machine(void)
{
	if (!getenv("HMMGPU_VM") || access(CGROUP, W_OK))
		return;
	CHECK(setting_change(HUGETLB_POOL, 0));
	WAIT_FOR(!rmdir(CGROUP));
}

void bystander_start(struct bystander *bystander)
{
	tidy_machine();
	bystander->gpu = gpu_open(0);
	bystander->kept = map_pattern(SIZE, PATTERN(1));
	SYS(madvise(bystander->kept, SIZE, MADV_DONTFORK));
	gpu_add(bystander->gpu, bystander->kept, SIZE, 1);
}

void bystander_finish(struct bystander *bystander)
{
	tidy_machine();
	CHECK(gpu_works(bystander->gpu));
	CHECK(cpu_reads_plus(bystander->kept, SIZE, PATTERN(1), 1));
	hmmgpu_close(bystander->gpu);
	await_empty_vram();
}

long oom_kills(void)
{
	return read_number("/proc/vmstat", "oom_kill ");
}

struct hmmgpu *become_victim(void)
{
	char *in_vram = map_anon(SIZE), *in_place = map_anon(SIZE);
	struct hmmgpu *gpu = gpu_open(0);

	CHECK(write_text("/proc/self/oom_score_adj", "1000"));
	gpu_fill(gpu, in_vram, SIZE, 1);
	gpu_alloc(gpu, HMMGPU_MEMORY_PINNED, SIZE);
	gpu_alloc(gpu, HMMGPU_MEMORY_DEVICE, SIZE);
	keep_on_host(gpu, in_place, SIZE);
	gpu_fill(gpu, in_place, SIZE, 1);
	return gpu;
}

char *map_vast(size_t size, int advice)
{
	char *addr = map_guarded(size, PROT_RW, PRIVATE_ANON | MAP_NORESERVE, -1);

	SYS(madvise(addr, size, advice));
	return addr;
}

void finish_or_starve(struct hmmgpu *gpu)
{
	struct hmmgpu_stream *stream = hmmgpu_default_stream(gpu);
	int err = hmmgpu_stream_wait(stream, PATIENCE);
	struct hmmgpu_error error;

	if (!err)
		return;
	MUST(hmmgpu_stream_error(stream, &error));
	if (error.reason != HMMGPU_FAIL_NO_MEMORY)
		die("the wait gave %d, for reason %d", err, error.reason);
	raise(SIGKILL);
}

void touch_with_gpu(struct hmmgpu *gpu, char *addr, size_t size)
{
	for (size_t done = 0; done < size; done += BLOCK) {
		MUST(hmmgpu_fill(hmmgpu_default_stream(gpu), addr + done, 1, BLOCK));
		finish_or_starve(gpu);
	}
}

void create_cgroup(size_t limit)
{
	char text[32];

	CHECK(write_text("/sys/fs/cgroup/cgroup.subtree_control", "+memory"));
	SYS(mkdir(CGROUP, 0755));
	snprintf(text, sizeof(text), "%zu", limit);
	CHECK(write_text(CGROUP "/memory.max", text));
	CHECK(write_text(CGROUP "/memory.swap.max", "0"));
}

pid_t start_in_cgroup(void)
{
	pid_t child = child_start();

	if (!child)
		CHECK(write_text(CGROUP "/cgroup.procs", "0"));
	return child;
}
