// SPDX-License-Identifier: GPL-2.0-only
/* The default policy reads ahead when that pays, and holds contended pages still for a time. */
#include "lib/selftest.h"

GPU_FIXTURE(policy);

#define REQUIRE_POLICY(gpu) do {	\
	REQUIRE_MIGRATION(gpu);		\
	REQUIRE_DEFAULT_POLICY();	\
} while (0)

TEST_F(policy, sequential_faults_read_ahead_across_blocks)
{
	const size_t size = 8 * BLOCK;
	char *buffer = map_anon(size);

	REQUIRE_POLICY(self->gpu);
	gpu_fill(self->gpu, buffer, size, 1);
	EXPECT_TRUE(pages_moved(self->gpu, buffer, size));
	EXPECT_LE(gpu_counters(self->gpu).fault_batches, 16);

	for (size_t at = 0; at < size; at += PAGE)
		ASSERT_TRUE(cpu_reads_word(buffer + at, 8, 1));
	EXPECT_LE(gpu_counters(self->gpu).cpu_faults, 24);
}

TEST_F(policy, sparse_faults_do_not)
{
	const size_t size = 4 * BLOCK, stride = 100 * PAGE, touched = size / stride + 1;
	char *buffer = map_anon(size);

	REQUIRE_POLICY(self->gpu);
	for (size_t at = 0; at < size; at += stride)
		gpu_fill(self->gpu, buffer + at, 8, 1);
	EXPECT_GE(bytes_at(self->gpu, buffer, size, 0), touched * PAGE);
	EXPECT_LE(bytes_at(self->gpu, buffer, size, 0), 20 * touched * PAGE);

	gpu_prefetch(self->gpu, buffer, size, 0);
	for (size_t at = 0; at < size; at += stride)
		ASSERT_TRUE(cpu_reads_word(buffer + at, 8, 1));
	EXPECT_LE(gpu_counters(self->gpu).bytes_to_host, 20 * touched * PAGE);
}

/* The CPU and the GPU each add 1 to the word, in strict alternation. */
static void alternate(struct hmmgpu *gpu, uint64_t *word, int turns)
{
	for (int turn = 0; turn < turns; turn++) {
		uint64_t before = __atomic_fetch_add(word, 1, __ATOMIC_RELAXED);

		gpu_add(gpu, word, 8, 1);
		CHECK(__atomic_load_n(word, __ATOMIC_RELAXED) == before + 2);
	}
}

static char *map_thrashed(struct hmmgpu *gpu, size_t size)
{
	char *buffer = map_pattern(size, ZEROS);

	alternate(gpu, (uint64_t *)buffer, 40);
	CHECK(pages_stay(gpu, buffer, PAGE, HMMGPU_STAY_THRASHING));
	return buffer;
}

#define REQUIRE_HOLDS(gpu) do {		\
	REQUIRE_POLICY(gpu);		\
	REQUIRE_HOST_ATOMICS(gpu);	\
} while (0)

TEST_F(policy, a_contended_page_is_held_still)
{
	uint64_t *word, migrations;

	REQUIRE_HOLDS(self->gpu);
	word = (uint64_t *)map_thrashed(self->gpu, PAGE);
	migrations = gpu_counters(self->gpu).migrations;
	EXPECT_LE(migrations, 50);
	EXPECT_GT(gpu_counters(self->gpu).thrash_holds, 0);
	alternate(self->gpu, word, 100);
	EXPECT_EQ(migrations, gpu_counters(self->gpu).migrations);
}

TEST_F(policy, a_hold_spares_the_rest_of_the_block)
{
	char *rest;

	REQUIRE_HOLDS(self->gpu);
	rest = map_thrashed(self->gpu, BLOCK) + BLOCK / 2;
	gpu_fill(self->gpu, rest, BLOCK / 2, 1);
	EXPECT_TRUE(pages_moved(self->gpu, rest, BLOCK / 2));
}

TEST_F(policy, a_hold_ends_when_the_contention_does)
{
	struct hmmgpu_op fill = { .type = HMMGPU_OP_FILL, .repeat = 255, .size = PAGE, .value = 7 };

	REQUIRE_HOLDS(self->gpu);
	REQUIRE_ACCESS_REPORTS(self->gpu);
	fill.dst = map_thrashed(self->gpu, PAGE);
	for (int mib = 0; page_info(self->gpu, fill.dst).location != 0; mib++) {
		ASSERT_LT(mib, 256);
		MUST(hmmgpu_submit(hmmgpu_default_stream(self->gpu), &fill, 1));
		gpu_finish(self->gpu);
	}
	EXPECT_TRUE(cpu_reads_word(fill.dst, PAGE, 7));
}

TEST_F(policy, a_prefetch_ends_a_hold)
{
	char *page;

	REQUIRE_HOLDS(self->gpu);
	page = map_thrashed(self->gpu, PAGE);
	gpu_prefetch(self->gpu, page, PAGE, 0);
	EXPECT_TRUE(pages_moved(self->gpu, page, PAGE));
	EXPECT_TRUE(cpu_reads_word(page, 8, 80));
	gpu_add(self->gpu, page, 8, 1);
	EXPECT_TRUE(pages_moved(self->gpu, page, PAGE));
}

TEST_F(policy, a_new_mapping_starts_with_no_history)
{
	char *page;

	REQUIRE_HOLDS(self->gpu);
	page = map_thrashed(self->gpu, PAGE);
	SYS(mmap(page, PAGE, PROT_RW, PRIVATE_ANON | MAP_FIXED, -1, 0));
	gpu_fill(self->gpu, page, PAGE, 1);
	EXPECT_TRUE(pages_moved(self->gpu, page, PAGE));
}

TEST_F(policy, lru_always_moves)
{
	uint64_t *word = (uint64_t *)map_anon(PAGE);

	REQUIRE_MIGRATION(self->gpu);
	REQUIRE(policy_is_lru(), "the policy is not lru");
	alternate(self->gpu, word, 40);
	EXPECT_EQ(80, gpu_counters(self->gpu).migrations);
	EXPECT_EQ(0, gpu_counters(self->gpu).thrash_holds);
}

TEST_HARNESS_MAIN
