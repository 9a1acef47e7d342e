// SPDX-License-Identifier: GPL-2.0-only
/* A cgroup's memory limit holds against the GPU, and only the process at fault suffers. */
#include "lib/selftest.h"
#include "shortage.h"

#define LIMIT		(6 * MIB)
#define GIB		(1024 * MIB)

BYSTANDER_FIXTURE(cgroup);

/* Reads of untouched memory, far apart, cost nothing but page tables. */
static void grow_tables(struct hmmgpu *gpu, size_t count)
{
	char *addr = map_vast(count * GIB, MADV_NOHUGEPAGE);
	uint64_t *sum = (uint64_t *)map_pattern(PAGE, PATTERN(1));

	keep_on_host(gpu, addr, count * GIB);
	for (size_t i = 0; i < count; i++) {
		MUST(hmmgpu_checksum(hmmgpu_default_stream(gpu), addr + i * GIB, 8, sum));
		finish_or_starve(gpu);
	}
}

/* As for the CPU, the cgroup's OOM killer takes the hog at the limit, and nobody else. */
static void check_limit_stops(void (*hog)(struct hmmgpu *gpu))
{
	struct steps *steps = steps_create();
	long kills = oom_kills(), peak;
	pid_t neighbour, victim;

	create_cgroup(LIMIT);
	neighbour = start_in_cgroup();
	if (!neighbour) {
		step_done(steps);
		pause();
	}
	step_wait(steps, 1);
	victim = start_in_cgroup();
	if (!victim) {
		hog(become_victim());
		_exit(0);
	}
	CHECK(child_killed_by(victim, SIGKILL));
	SYS(kill(neighbour, SIGTERM));
	CHECK(child_killed_by(neighbour, SIGTERM));
	CHECK(oom_kills() == kills + 1);
	CHECK(read_number(CGROUP "/memory.events", "oom_kill ") == 1);

	CHECK(read_number(CGROUP "/memory.events", "max ") > 0);
	/* The kernel lets allocations that cannot wait go a little over. */
	peak = read_number(CGROUP "/memory.peak", "");
	if (peak < LIMIT - MIB || peak > LIMIT + MIB)
		die("the cgroup's peak was %ld KiB", peak / KIB);
}

static void hog_vram(struct hmmgpu *gpu)
{
	/* It would all fit in VRAM, where it must count just the same. */
	CHECK(LIMIT + BLOCK <= vram_size(gpu));
	touch_with_gpu(gpu, map_anon(LIMIT + BLOCK), LIMIT + BLOCK);
}

static void hog_host(struct hmmgpu *gpu)
{
	char *addr = map_anon(2 * LIMIT);

	keep_on_host(gpu, addr, 2 * LIMIT);
	touch_with_gpu(gpu, addr, 2 * LIMIT);
}

static void hog_by_prefetch(struct hmmgpu *gpu)
{
	MUST(hmmgpu_prefetch(hmmgpu_default_stream(gpu), map_anon(2 * LIMIT), 2 * LIMIT,
			     gpu_index(gpu)));
	finish_or_starve(gpu);
}

static void hog_tables(struct hmmgpu *gpu)
{
	grow_tables(gpu, LIMIT / PAGE);
}

TEST_F(cgroup, limits_first_touch_in_vram)
{
	REQUIRE_GUEST();
	check_limit_stops(hog_vram);
}

TEST_F(cgroup, limits_first_touch_in_place)
{
	REQUIRE_GUEST();
	check_limit_stops(hog_host);
}

TEST_F(cgroup, limits_a_prefetch)
{
	REQUIRE_GUEST();
	check_limit_stops(hog_by_prefetch);
}

TEST_F(cgroup, limits_page_tables)
{
	REQUIRE_GUEST();
	check_limit_stops(hog_tables);
}

static void check_within_limit(void (*check)(struct hmmgpu *gpu))
{
	long kills = oom_kills();
	pid_t child;

	create_cgroup(LIMIT);
	child = start_in_cgroup();
	if (!child) {
		check(gpu_open(0));
		_exit(0);
	}
	CHECK(child_passed(child));
	CHECK(oom_kills() == kills);
}

/* A page that moves keeps its charge, so a block moves where there is no room for a new one. */
static void move_when_nearly_full(struct hmmgpu *gpu)
{
	size_t size = (LIMIT - read_number(CGROUP "/memory.current", "") - MIB) & -PAGE;
	char *buffer = map_pattern(size, PATTERN(2));

	gpu_prefetch(gpu, buffer, size, gpu_index(gpu));
	CHECK(pages_moved(gpu, buffer, size));
	gpu_add(gpu, buffer, size, 1);
	SYS(mprotect(buffer, size, PROT_READ));
	gpu_prefetch(gpu, buffer, size, HMMGPU_HOST);
	CHECK(pages_at(gpu, buffer, size, HMMGPU_HOST));
	CHECK(cpu_reads_plus(buffer, size, PATTERN(2), 1));
	CHECK(read_number(CGROUP "/memory.peak", "") <= LIMIT + MIB);
}

TEST_F(cgroup, pages_move_in_a_nearly_full_cgroup)
{
	REQUIRE_GUEST();
	check_within_limit(move_when_nearly_full);
}

/* With nobody to kill, the work fails, and can be repeated when there is room. */
static void work_when_full(struct hmmgpu *gpu)
{
	struct hmmgpu_stream *stream = hmmgpu_default_stream(gpu);
	char *ballast;

	/* The CPU's own faults would be tried for ever while the cgroup is full. */
	CHECK(write_text("/proc/self/oom_score_adj", "-1000"));
	CHECK(gpu_works(gpu));
	SYS(mlockall(MCL_CURRENT));
	ballast = map_anon(2 * LIMIT);

	MUST(hmmgpu_fill(stream, ballast, 1, 2 * LIMIT));
	CHECK(hmmgpu_stream_wait(stream, PATIENCE) == -ENOMEM);
	SYS(madvise(ballast, 2 * LIMIT, MADV_DONTNEED));
	gpu_fill(gpu, ballast, LIMIT / 4, 2);
	CHECK(cpu_reads_word(ballast, LIMIT / 4, 2));
}

TEST_F(cgroup, work_fails_when_nobody_can_be_killed)
{
	REQUIRE_GUEST();
	check_within_limit(work_when_full);
}

static long charged_beside_cpu_tables(void)
{
	return read_number(CGROUP "/memory.current", "") -
	       read_number(CGROUP "/memory.stat", "pagetables ");
}

static void check_tables_are_charged(struct hmmgpu *gpu)
{
	const size_t count = 64;
	long before = charged_beside_cpu_tables();

	grow_tables(gpu, count);
	/* Two levels of the GPU's table for each read, and the driver's record of them */
	CHECK(charged_beside_cpu_tables() - before >=
	      2 * count * PAGE + gpu_counters(gpu).mirror_bytes / 2);
}

TEST_F(cgroup, gpu_page_tables_are_charged)
{
	REQUIRE_GUEST();
	check_within_limit(check_tables_are_charged);
}

TEST_HARNESS_MAIN
