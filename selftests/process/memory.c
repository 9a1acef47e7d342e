// SPDX-License-Identifier: GPL-2.0-only
/* Under a cgroup's memory limits, a job fares on a GPU as it does on the CPU. */
#include "lib/cgroup.h"
#include "lib/selftest.h"
#include "lib/touch.h"

/* Up to this much fits in VRAM, where reclaim cannot reach it without the driver's help. */
#define LIMIT		(8 * MIB)
#define JOB_SIZE	(LIMIT + 2 * BLOCK)

#define REQUIRE_CGROUP_AND_SWAP() do {						\
	REQUIRE(have_controller("memory"), "no memory cgroup can be made");	\
	REQUIRE(have_swap(), "there is no swap");				\
} while (0)

static struct cgroup cgroup_with(const char *limit, size_t size)
{
	struct cgroup cgroup = cgroup_create();

	cgroup_set(&cgroup, limit, size);
	return cgroup;
}

static long oom_kills(const struct cgroup *cgroup)
{
	return cgroup_number(cgroup, "memory.events", "oom_kill ");
}

static bool ends_by(pid_t child, int signal)
{
	child_await(child);
	return child_killed_by(child, signal);
}

/* Each job leaves JOB_SIZE bytes that hold the word 1. */
static char *fill(struct hmmgpu *gpu)
{
	char *addr = map_anon(JOB_SIZE);

	CHECK(!touch_write(gpu, addr, JOB_SIZE, 1));
	return addr;
}

static char *fill_on_cpu(struct hmmgpu *gpu)
{
	return fill(CPU);
}

static char *fill_huge_pages(struct hmmgpu *gpu)
{
	char *addr = map_thp(JOB_SIZE) ?: map_anon(JOB_SIZE);

	gpu_fill(gpu, addr, JOB_SIZE, 1);
	return addr;
}

static char *fill_in_place(struct hmmgpu *gpu)
{
	char *addr = map_anon(JOB_SIZE);

	keep_on_host(gpu, addr, JOB_SIZE);
	gpu_fill(gpu, addr, JOB_SIZE, 1);
	return addr;
}

static char *fill_shared_memory(struct hmmgpu *gpu)
{
	char *addr = map_shared(JOB_SIZE);

	gpu_fill(gpu, addr, JOB_SIZE, 1);
	return addr;
}

static char *prefetch_from_swap(struct hmmgpu *gpu)
{
	char *addr = fill(CPU);

	gpu_prefetch(gpu, addr, JOB_SIZE, 0);
	return addr;
}

static char *read_from_swap(struct hmmgpu *gpu)
{
	char *addr = fill(CPU);

	CHECK(gpu_reads_word(gpu, addr, JOB_SIZE, 1));
	return addr;
}

FIXTURE(large_job) {
};

FIXTURE_VARIANT(large_job) {
	char *(*run)(struct hmmgpu *gpu);
};

/* The CPU sets the standard. */
FIXTURE_VARIANT_ADD(large_job, cpu) { fill_on_cpu };
FIXTURE_VARIANT_ADD(large_job, first_touch) { fill };
FIXTURE_VARIANT_ADD(large_job, huge_pages) { fill_huge_pages };
FIXTURE_VARIANT_ADD(large_job, in_place) { fill_in_place };
FIXTURE_VARIANT_ADD(large_job, shared_memory) { fill_shared_memory };
FIXTURE_VARIANT_ADD(large_job, prefetch) { prefetch_from_swap };
FIXTURE_VARIANT_ADD(large_job, read) { read_from_swap };

FIXTURE_SETUP(large_job)
{
}

FIXTURE_TEARDOWN(large_job)
{
}

static pid_t start_job(const struct cgroup *cgroup, char *(*run)(struct hmmgpu *gpu))
{
	pid_t child = cgroup_start(cgroup);

	if (!child) {
		char *addr;

		CHECK(write_text("/proc/self/oom_score_adj", "1000"));
		addr = run(gpu_open(0));
		CHECK(cgroup_number(cgroup, "memory.swap.current", "") >= JOB_SIZE - LIMIT - MIB);
		_exit(!cpu_reads_word(addr, JOB_SIZE, 1));
	}
	return child;
}

TEST_F(large_job, swaps_under_memory_high)
{
	struct cgroup cgroup;

	REQUIRE_CGROUP_AND_SWAP();
	cgroup = cgroup_with("memory.high", LIMIT);
	EXPECT_TRUE(ends_by(start_job(&cgroup, variant->run), 0));
}

TEST_F(large_job, swaps_under_memory_max)
{
	struct cgroup cgroup;

	REQUIRE_CGROUP_AND_SWAP();
	cgroup = cgroup_with("memory.max", LIMIT);
	EXPECT_TRUE(ends_by(start_job(&cgroup, variant->run), 0));
	EXPECT_EQ(0, oom_kills(&cgroup));
}

TEST_F(large_job, is_killed_without_swap)
{
	struct steps *steps = steps_create();
	struct cgroup cgroup;
	pid_t neighbour;

	REQUIRE(have_controller("memory"), "no memory cgroup can be made");
	cgroup = cgroup_with("memory.max", LIMIT);
	cgroup_set(&cgroup, "memory.swap.max", 0);
	neighbour = cgroup_start(&cgroup);
	if (!neighbour) {
		step_done(steps);
		pause();
	}
	step_wait(steps, 1);
	EXPECT_TRUE(ends_by(start_job(&cgroup, variant->run), SIGKILL));
	EXPECT_EQ(1, oom_kills(&cgroup));
	SYS(kill(neighbour, SIGTERM));
	EXPECT_TRUE(ends_by(neighbour, SIGTERM));
}

/* An idle process has this much in VRAM, when something else in its cgroup needs the room. */
#define IDLE_SIZE	(LIMIT - BLOCK)
#define NEEDED		(LIMIT / 2)

FIXTURE(room) {
	struct cgroup cgroup;
	struct steps *steps;
};

FIXTURE_SETUP(room)
{
	self->steps = steps_create();
}

FIXTURE_TEARDOWN(room)
{
}

/* Locked memory cannot make room for itself by being swapped. */
static void take_room(void)
{
	SYS(mlock(map_anon(NEEDED), NEEDED));
}

static pid_t start_idler(FIXTURE_DATA(room) * self, void (*meanwhile)(void))
{
	pid_t child;

	self->cgroup = cgroup_create();
	child = cgroup_start(&self->cgroup);
	if (!child) {
		char *addr = map_pattern(IDLE_SIZE, PATTERN(1));
		struct hmmgpu *gpu = gpu_open(0);

		gpu_prefetch(gpu, addr, IDLE_SIZE, 0);
		gpu_add(gpu, addr, IDLE_SIZE, 1);
		CHECK(pages_moved(gpu, addr, IDLE_SIZE));
		cgroup_set(&self->cgroup, "memory.max", LIMIT);
		if (meanwhile)
			meanwhile();
		step_done(self->steps);
		step_wait(self->steps, 2);
		_exit(!cpu_reads_plus(addr, IDLE_SIZE, PATTERN(1), 1));
	}
	return child;
}

static bool idler_survives(FIXTURE_DATA(room) * self, pid_t idler)
{
	step_done(self->steps);
	return ends_by(idler, 0) && !oom_kills(&self->cgroup);
}

TEST_F(room, is_made_for_the_cpu)
{
	REQUIRE_CGROUP_AND_SWAP();
	EXPECT_TRUE(idler_survives(self, start_idler(self, take_room)));
}

TEST_F(room, is_made_for_a_neighbour)
{
	pid_t idler, neighbour;

	REQUIRE_CGROUP_AND_SWAP();
	idler = start_idler(self, NULL);
	step_wait(self->steps, 1);
	neighbour = cgroup_start(&self->cgroup);
	if (!neighbour) {
		take_room();
		_exit(0);
	}
	EXPECT_TRUE(ends_by(neighbour, 0));
	EXPECT_TRUE(idler_survives(self, idler));
}

TEST_F(room, is_made_when_the_limit_is_lowered)
{
	pid_t idler;

	REQUIRE_CGROUP_AND_SWAP();
	idler = start_idler(self, NULL);
	step_wait(self->steps, 1);
	cgroup_set(&self->cgroup, "memory.max", LIMIT - NEEDED);
	EXPECT_TRUE(idler_survives(self, idler));
}

#define SWAPPERS	12
#define SWAPPER_SIZE	(2 * BLOCK)

static void swap_for_ever(int index, struct steps *started)
{
	struct hmmgpu *gpu = gpu_open(index % hmmgpu_device_count());
	char *addr = map_anon(SWAPPER_SIZE);

	for (step_done(started);;) {
		for (size_t offset = 0; offset < SWAPPER_SIZE; offset += PAGE)
			addr[offset]++;
		if (index / 2 % 2)
			gpu_prefetch(gpu, addr, SWAPPER_SIZE, gpu_index(gpu));
		else
			gpu_fill(gpu, addr, SWAPPER_SIZE, 1);
	}
}

TEST(sigkill_ends_swapping_processes)
{
	struct steps *started = steps_create();
	pid_t swappers[SWAPPERS];
	struct cgroup cgroup;
	long swapped_in;

	REQUIRE_CGROUP_AND_SWAP();
	cgroup = cgroup_with("memory.high", SWAPPERS * SWAPPER_SIZE / 3);
	swapped_in = read_number("/proc/vmstat", "pswpin ");
	for (int i = 0; i < SWAPPERS; i++) {
		swappers[i] = cgroup_start(&cgroup);
		if (!swappers[i])
			swap_for_ever(i, started);
	}
	step_wait(started, SWAPPERS);
	WAIT_FOR(read_number("/proc/vmstat", "pswpin ") - swapped_in > 4 * SWAPPER_SIZE / PAGE);

	for (int i = 0; i < SWAPPERS; i++)
		SYS(kill(swappers[i], SIGKILL));
	for (int i = 0; i < SWAPPERS; i++)
		EXPECT_TRUE(ends_by(swappers[i], SIGKILL));
	EXPECT_TRUE(cgroup_leaks_nothing(&cgroup));
}

TEST_HARNESS_MAIN
