// SPDX-License-Identifier: GPL-2.0-only
/* Two users of a huge page collide over it, and when it is unmapped its RAM is free again. */
#include "lib/cgroup.h"
#include "lib/selftest.h"

#define ROUNDS 48

enum use { PREFETCH, READ, ADD, PAGE_OUT, FORK };

FIXTURE(leak) {
};

FIXTURE_VARIANT(leak) {
	enum use first, second;
	bool two_gpus, read_mostly;
};

FIXTURE_VARIANT_ADD(leak, two_streams_prefetch) { PREFETCH, PREFETCH };
FIXTURE_VARIANT_ADD(leak, two_gpus_read) { READ, READ, .two_gpus = true };
FIXTURE_VARIANT_ADD(leak, two_gpus_copy) { PREFETCH, READ, .two_gpus = true, .read_mostly = true };
FIXTURE_VARIANT_ADD(leak, prefetch_and_atomic) { PREFETCH, ADD };
FIXTURE_VARIANT_ADD(leak, prefetch_and_reclaim) { PREFETCH, PAGE_OUT };
FIXTURE_VARIANT_ADD(leak, parent_and_child_read) { READ, FORK };

FIXTURE_SETUP(leak)
{
}

FIXTURE_TEARDOWN(leak)
{
}

static void start_use(enum use use, struct hmmgpu *gpu, struct hmmgpu_stream *stream, char *addr)
{
	static uint64_t sum;

	if (use == PREFETCH)
		MUST(hmmgpu_prefetch(stream, addr, BLOCK, gpu_index(gpu)));
	else if (use == READ)
		MUST(hmmgpu_checksum(stream, addr, PAGE, &sum));
	else if (use == ADD)
		MUST(hmmgpu_atomic_add(stream, addr, 0, PAGE));
	else
		SYS(madvise(addr, BLOCK, MADV_PAGEOUT));
}

static char *map_huge_page(void)
{
	char *addr = map_thp(BLOCK);

	cpu_write(addr, PAGE, PATTERN(1));
	return addr;
}

static void collide_in_one_process(const FIXTURE_VARIANT(leak) * variant)
{
	struct hmmgpu *first = gpu_open(0), *second = gpu_open(variant->two_gpus);
	struct hmmgpu_stream *streams[] = { gpu_stream(first), gpu_stream(second) };

	for (int round = 0; round < ROUNDS; round++) {
		char *addr = map_huge_page();

		if (variant->read_mostly)
			gpu_advise(first, addr, BLOCK, HMMGPU_ADVISE_SET_READ_MOSTLY, 0);
		start_use(variant->first, first, streams[0], addr);
		start_use(variant->second, second, streams[1], addr);
		stream_finish(streams[0]);
		stream_finish(streams[1]);
		CHECK(cpu_reads(addr, PAGE, PATTERN(1)));
		SYS(munmap(addr, BLOCK));
	}
}

/* No lock of one address space keeps these two apart. */
static void collide_with_a_child(void)
{
	atomic_int *arrived = (atomic_int *)map_shared(PAGE);
	char *addrs[ROUNDS];
	struct hmmgpu *gpu;
	pid_t child;

	for (int round = 0; round < ROUNDS; round++)
		addrs[round] = map_huge_page();
	child = child_start();
	gpu = gpu_open(0);
	for (int round = 0; round < ROUNDS; round++) {
		/* Sleeping would let one finish before the other starts. */
		for (++*arrived; *arrived < 2 * (round + 1);)
			sched_yield();
		CHECK(gpu_reads(gpu, addrs[round], PAGE, PATTERN(1)));
	}
	CHECK(!child || child_passed(child));
}

TEST_F(leak, no_page_stays_allocated)
{
	struct cgroup cgroup;
	pid_t child;

	if (variant->two_gpus)
		REQUIRE_TWO_GPUS();
	REQUIRE(map_thp_pattern(BLOCK, PATTERN(1)), "there are no transparent huge pages");
	REQUIRE(have_controller("memory"), "no memory cgroup can be made");
	cgroup = cgroup_create();
	child = cgroup_start(&cgroup);
	if (!child) {
		if (variant->second == FORK)
			collide_with_a_child();
		else
			collide_in_one_process(variant);
		_exit(0);
	}
	ASSERT_TRUE(child_passed(child));
	EXPECT_GT(cgroup_number(&cgroup, "memory.stat", "thp_fault_alloc "), 0);
	EXPECT_TRUE(cgroup_leaks_nothing(&cgroup));
}

TEST_HARNESS_MAIN
