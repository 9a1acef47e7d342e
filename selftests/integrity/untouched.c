// SPDX-License-Identifier: GPL-2.0-only
/* A GPU's access changes nothing about the pages of a file that it did not touch. */
#include "lib/selftest.h"
#include "lib/touch.h"
#include "untouched.h"

#define SIZE (4 * BLOCK)

FIXTURE(untouched) {
	struct hmmgpu *gpu;
};

FIXTURE_VARIANT(untouched) {
	size_t count, stride;
	/* A kernel's faults come in batches. Fixed operations fault one after another. */
	bool kernel;
};

FIXTURE_VARIANT_ADD(untouched, one_store) { 1, PAGE };
FIXTURE_VARIANT_ADD(untouched, a_sweep_that_stops) { 100, PAGE };
FIXTURE_VARIANT_ADD(untouched, every_other_page) { 64, 2 * PAGE, .kernel = true };
FIXTURE_VARIANT_ADD(untouched, many_in_a_block) { 96, 16 * PAGE, .kernel = true };
FIXTURE_VARIANT_ADD(untouched, far_apart) { 8, MIB, .kernel = true };

FIXTURE_SETUP(untouched)
{
	self->gpu = gpu_open(0);
}

FIXTURE_TEARDOWN(untouched)
{
	hmmgpu_close(self->gpu);
}

static void store(struct hmmgpu *gpu, char *addr, const FIXTURE_VARIANT(untouched) * variant)
{
	struct scatter_args args = { addr, variant->count, variant->stride };

	if (gpu && variant->kernel && gpu_attribute(gpu, HMMGPU_ATTR_LAUNCH)) {
		MUST(HMMGPU_LAUNCH(gpu, scatter, 1, 32, &args));
		gpu_finish(gpu);
		return;
	}
	for (size_t i = 0; i < args.count; i++)
		CHECK(!touch_write(gpu, addr + i * args.stride, 8, 1));
}

static bool is_stored_to(size_t offset, const FIXTURE_VARIANT(untouched) * variant)
{
	return !(offset % variant->stride) && offset / variant->stride < variant->count;
}

static size_t space_taken(struct hmmgpu *gpu, const char *dir,
			  const FIXTURE_VARIANT(untouched) * variant)
{
	int fd = file_create_sparse(dir, SIZE);
	char *addr = map_guarded(SIZE, PROT_RW, MAP_SHARED, fd);

	store(gpu, addr, variant);
	SYS(munmap(addr, SIZE));
	SYS(fsync(fd));
	for (size_t i = 0; i < variant->count; i++) {
		uint64_t word = 0;

		SYS(pread(fd, &word, sizeof(word), i * variant->stride));
		CHECK(word == 1);
	}
	return file_space(fd);
}

TEST_F(untouched, holes_take_no_disk)
{
	EXPECT_LE(space_taken(self->gpu, scratch_dir(), variant),
		  space_taken(CPU, scratch_dir(), variant));
}

TEST_F(untouched, holes_take_no_shared_memory)
{
	EXPECT_EQ(space_taken(self->gpu, "/dev/shm", variant),
		  space_taken(CPU, "/dev/shm", variant));
}

TEST_F(untouched, private_pages_follow_their_file)
{
	int fd = file_create_sparse(scratch_dir(), SIZE);
	char *addr = map_guarded(SIZE, PROT_RW, MAP_PRIVATE, fd);
	size_t wrong = 0;

	store(self->gpu, addr, variant);
	file_write(fd, SIZE, PATTERN(1));
	for (size_t offset = 0; offset < SIZE; offset += PAGE)
		wrong += *(uint64_t *)(addr + offset) !=
			 (is_stored_to(offset, variant) ? 1 : pattern_word(PATTERN(1), offset / 8));
	EXPECT_EQ(0, wrong);
}

/* The pages that the CPU has not written are absent, and faulting them in must fetch no other. */
TEST(a_prefetch_leaves_its_pages_in_vram)
{
	char *addr = map_guarded(SIZE, PROT_RW, MAP_PRIVATE, file_create_sparse(scratch_dir(), SIZE));
	struct hmmgpu *gpu = gpu_open(0);

	REQUIRE_MIGRATION(gpu);
	SYS(madvise(addr, SIZE, MADV_RANDOM));
	for (size_t offset = 0; offset < SIZE; offset += PAGE)
		if (offset % MIB)
			addr[offset] = 1;
	gpu_prefetch(gpu, addr, SIZE, 0);
	EXPECT_EQ(SIZE - SIZE / MIB * PAGE, bytes_at(gpu, addr, SIZE, 0));
	EXPECT_EQ(0, gpu_counters(gpu).bytes_to_host);
	hmmgpu_close(gpu);
}

TEST(read_ahead_in_anonymous_memory_is_bounded)
{
	struct hmmgpu *gpu = gpu_open(0);

	for (int in_place = 0; in_place < 2; in_place++) {
		char *addr = map_anon(SIZE);

		if (in_place)
			keep_on_host(gpu, addr, SIZE);
		gpu_fill(gpu, addr + BLOCK, 8, 1);
		EXPECT_LE(SIZE - bytes_at(gpu, addr, SIZE, HMMGPU_NONE), BLOCK);
	}
	hmmgpu_close(gpu);
}

TEST_HARNESS_MAIN
