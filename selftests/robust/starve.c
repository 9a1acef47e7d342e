// SPDX-License-Identifier: GPL-2.0-only
/*
 * Allocations fail while pages move: at random in the driver's workers and in CPU faults, or
 * whenever they are for a huge page. The outcome is the right data, or "out of memory".
 */
#include <glob.h>

#include "inject.h"
#include "lib/selftest.h"
#include "support.h"

#define SIZE		(32 * PAGE)
#define ROUNDS		24
#define MAX_ROUNDS	(5 * ROUNDS)
#define BUDGET		1000000

FIXTURE(starve) {
	struct hmmgpu *gpu;
	struct hmmgpu_stream *stream;
};

FIXTURE_SETUP(starve)
{
	self->gpu = gpu_open(0);
	self->stream = hmmgpu_default_stream(self->gpu);
}

FIXTURE_TEARDOWN(starve)
{
	inject_reset();
	hmmgpu_close(self->gpu);
}

/* Workers have no lasting identity, so this takes in every one that exists now. */
static void expose_workers(void)
{
	glob_t names;

	MUST(glob("/proc/[0-9]*/comm", GLOB_NOSORT, NULL, &names));
	for (size_t i = 0; i < names.gl_pathc; i++) {
		char name[16] = "", path[64];
		int fd = open(names.gl_pathv[i], O_RDONLY);

		if (read(fd, name, sizeof(name) - 1) > 0 && !strncmp(name, "kworker/u", 9)) {
			snprintf(path, sizeof(path), "/proc/%ld/make-it-fail",
				 strtol(names.gl_pathv[i] + strlen("/proc/"), NULL, 10));
			write_text(path, "1");
		}
		close(fd);
	}
	globfree(&names);
}

static void expose_self(bool exposed)
{
	/* Opening it is an allocation too. */
	WAIT_FOR(write_text("/proc/self/make-it-fail", exposed ? "1" : "0"));
}

static void start_failing(struct hmmgpu *gpu)
{
	CHECK(gpu_works(gpu));
	expose_workers();
	inject_set("times", BUDGET);
}

static void fail_some(int round)
{
	inject_set("probability", 2 << round % 4);
}

static long failures(const char *times)
{
	return BUDGET - read_number(times, "");
}

/* Some paths allocate so little that chance can spare them for the first ROUNDS. */
static bool needs_round(int round)
{
	if (round < ROUNDS)
		return true;
	return round < MAX_ROUNDS && !(failures(FAIL_SLAB "times") && failures(FAIL_PAGES "times"));
}

static void check_both_kinds_failed(void)
{
	long slabs = failures(FAIL_SLAB "times"), pages = failures(FAIL_PAGES "times");

	note("%ld slab and %ld page allocations failed", slabs, pages);
	CHECK(slabs && pages);
}

/* In turn: to VRAM, in place, as read copies, and from another GPU */
static void prepare_source(struct hmmgpu *gpu, struct hmmgpu *other, char *source, int round)
{
	if (round % 4 == 1)
		keep_on_host(gpu, source, SIZE);
	else if (round % 4 == 2)
		gpu_advise(gpu, source, SIZE, HMMGPU_ADVISE_SET_READ_MOSTLY, 0);
	else if (round % 4 == 3)
		gpu_prefetch(other, source, SIZE, gpu_index(other));
}

TEST_F(starve, gpu_faults)
{
	struct hmmgpu *other = gpu_open(hmmgpu_device_count() - 1);
	int round, starved = 0;

	REQUIRE_INJECTION();
	start_failing(self->gpu);
	for (round = 0; needs_round(round); round++) {
		char *source = map_pattern(SIZE, PATTERN(round + 1)), *copy = map_anon(SIZE);
		bool copied;

		prepare_source(self->gpu, other, source, round);
		fail_some(round / 4);
		MUST(hmmgpu_copy(self->stream, copy, source, SIZE));
		copied = finishes_unstarved(self->stream);
		inject_set("probability", 0);

		starved += !copied;
		if (!copied)
			gpu_copy(self->gpu, copy, source, SIZE);
		ASSERT_TRUE(cpu_reads(copy, SIZE, PATTERN(round + 1)));
		ASSERT_TRUE(cpu_reads(source, SIZE, PATTERN(round + 1)));
	}
	note("%d of %d copies ran out of memory", starved, round);
	check_both_kinds_failed();
}

TEST_F(starve, cpu_faults)
{
	char *buffer = map_pattern(SIZE, PATTERN(1));

	REQUIRE_INJECTION();
	start_failing(self->gpu);
	for (int round = 0; needs_round(round); round++) {
		gpu_prefetch(self->gpu, buffer, SIZE, 0);
		gpu_add(self->gpu, buffer, SIZE, 1);
		ASSERT_TRUE(pages_moved(self->gpu, buffer, SIZE));
		fail_some(round);
		expose_self(true);
		CHECK(cpu_reads_plus(buffer, SIZE, PATTERN(1), round + 1));
		expose_self(false);
		inject_set("probability", 0);
	}
	check_both_kinds_failed();
}

TEST_F(starve, eviction)
{
	char *even = map_pattern(SIZE, PATTERN(1)), *odd = map_pattern(SIZE, PATTERN(2));

	REQUIRE_INJECTION();
	start_failing(self->gpu);
	leave_vram(self->gpu, SIZE);
	for (int round = 0; round < ROUNDS; round++) {
		char *buffer = round % 2 ? odd : even;

		fail_some(round / 2);
		MUST(hmmgpu_prefetch(self->stream, buffer, SIZE, 0));
		finishes_unstarved(self->stream);
		inject_set("probability", 0);

		/* Each buffer may have part of the room now. Once both leave, all must be free. */
		gpu_prefetch(self->gpu, even, SIZE, HMMGPU_HOST);
		gpu_prefetch(self->gpu, odd, SIZE, HMMGPU_HOST);
		gpu_prefetch(self->gpu, buffer, SIZE, 0);
		ASSERT_TRUE(pages_moved(self->gpu, buffer, SIZE));
		gpu_add(self->gpu, buffer, SIZE, 1);
	}
	EXPECT_TRUE(cpu_reads_plus(even, SIZE, PATTERN(1), ROUNDS / 2));
	EXPECT_TRUE(cpu_reads_plus(odd, SIZE, PATTERN(2), ROUNDS / 2));
	EXPECT_GT(failures(FAIL_PAGES "times"), 0);
}

#define REQUIRE_HUGE_MIGRATION(gpu) \
	REQUIRE(gpu_attribute(gpu, HMMGPU_ATTR_HUGE_MIGRATION), "huge pages do not move whole")

/* A huge page in VRAM, which holds PATTERN(1) plus 1 */
static char *map_huge_in_vram(struct hmmgpu *gpu)
{
	char *huge = map_thp_pattern(BLOCK, PATTERN(1));

	CHECK(huge);
	gpu_prefetch(gpu, huge, BLOCK, 0);
	gpu_add(gpu, huge, BLOCK, 1);
	CHECK(pages_moved(gpu, huge, BLOCK));
	CHECK(pages_flagged(gpu, huge, BLOCK, HMMGPU_PAGE_HUGE, true));
	return huge;
}

static void deny_huge_pages(void)
{
	inject_set("task-filter", 0);
	inject_set("times", BUDGET);
	CHECK(write_text(FAIL_PAGES "min-order", "9"));
	CHECK(write_text(FAIL_PAGES "probability", "100"));
}

static void check_came_home_split(struct hmmgpu *gpu, const char *huge)
{
	CHECK(failures(FAIL_PAGES "times"));
	CHECK(pages_at(gpu, huge, BLOCK, HMMGPU_HOST));
	CHECK(pages_flagged(gpu, huge, BLOCK, HMMGPU_PAGE_HUGE, false));
	CHECK(cpu_reads_plus(huge, BLOCK, PATTERN(1), 1));
	await_empty_vram();
}

static void by_cpu_fault(struct hmmgpu **gpu, char *huge)
{
	CHECK(cpu_reads_plus(huge + BLOCK / 2, PAGE, pattern_from(PATTERN(1), BLOCK / 2), 1));
}

static void by_prefetch(struct hmmgpu **gpu, char *huge)
{
	gpu_prefetch(*gpu, huge, BLOCK, HMMGPU_HOST);
}

static void by_eviction(struct hmmgpu **gpu, char *huge)
{
	MUST(hmmgpu_free(*gpu, gpu_alloc(*gpu, HMMGPU_MEMORY_DEVICE, vram_size(*gpu))));
}

static void by_close(struct hmmgpu **gpu, char *huge)
{
	hmmgpu_close(*gpu);
	*gpu = gpu_open(0);
}

static void by_faults_after_fork(struct hmmgpu **gpu, char *huge)
{
	pid_t child;

	expect_false_warning();
	child = child_start();
	if (!child)
		_exit(!cpu_reads_plus(huge, BLOCK, PATTERN(1), 1));
	CHECK(cpu_reads_plus(huge, BLOCK, PATTERN(1), 1));
	CHECK(child_passed(child));
}

GPU_FIXTURE(no_huge_pages);

FIXTURE_VARIANT(no_huge_pages) {
	void (*go_home)(struct hmmgpu **gpu, char *huge);
};

FIXTURE_VARIANT_ADD(no_huge_pages, cpu_fault) { by_cpu_fault };
FIXTURE_VARIANT_ADD(no_huge_pages, prefetch) { by_prefetch };
FIXTURE_VARIANT_ADD(no_huge_pages, eviction) { by_eviction };
FIXTURE_VARIANT_ADD(no_huge_pages, close) { by_close };
FIXTURE_VARIANT_ADD(no_huge_pages, fork) { by_faults_after_fork };

TEST_F(no_huge_pages, a_huge_page_is_split)
{
	char *huge;

	REQUIRE_HUGE_MIGRATION(self->gpu);
	REQUIRE_INJECTION();
	huge = map_huge_in_vram(self->gpu);
	deny_huge_pages();
	variant->go_home(&self->gpu, huge);
	inject_reset();
	check_came_home_split(self->gpu, huge);
}

/* The huge allocation fails, and so does the first small one that would replace it. */
TEST_F(starve, a_split_that_fails_is_tried_again)
{
	char *huge;

	REQUIRE_HUGE_MIGRATION(self->gpu);
	REQUIRE_INJECTION();
	huge = map_huge_in_vram(self->gpu);
	CHECK(write_text(FAIL_PAGES "probability", "100"));
	CHECK(write_text(FAIL_PAGES "times", "2"));
	expose_self(true);
	EXPECT_TRUE(cpu_reads_plus(huge, BLOCK, PATTERN(1), 1));
	expose_self(false);
	EXPECT_EQ(0, read_number(FAIL_PAGES "times", ""));
	await_empty_vram();
}

/* Splitting needs an address, which the driver no longer knows. The page may then stay. */
TEST_F(starve, a_huge_page_that_mremap_has_moved_is_not_lost)
{
	char *moved = reserve(BLOCK);
	void *all;
	int err;

	REQUIRE_HUGE_MIGRATION(self->gpu);
	REQUIRE_INJECTION();
	SYS(mremap(map_huge_in_vram(self->gpu), BLOCK, BLOCK, MREMAP_MAYMOVE | MREMAP_FIXED, moved));
	deny_huge_pages();
	err = hmmgpu_alloc(self->gpu, HMMGPU_MEMORY_DEVICE, vram_size(self->gpu), &all);
	EXPECT_TRUE(!err || err == -ENOMEM);
	EXPECT_GT(failures(FAIL_PAGES "times"), 0);
	EXPECT_TRUE(cpu_reads_plus(moved, BLOCK, PATTERN(1), 1));
}

TEST_HARNESS_MAIN
