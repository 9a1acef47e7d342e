// SPDX-License-Identifier: GPL-2.0-only
/* Whoever takes incremental checkpoints through the soft-dirty bit sees every GPU write. */
#include "lib/selftest.h"

#define SIZE BLOCK

enum place { IN_PLACE, SHARED, IN_VRAM, HUGE_IN_VRAM, READ_COPY, REGISTERED };

FIXTURE(soft_dirty) {
	struct hmmgpu *gpu;
	char *buffer;
};

FIXTURE_VARIANT(soft_dirty) {
	enum place place;
};

FIXTURE_VARIANT_ADD(soft_dirty, in_place) { IN_PLACE };
FIXTURE_VARIANT_ADD(soft_dirty, shared) { SHARED };
FIXTURE_VARIANT_ADD(soft_dirty, in_vram) { IN_VRAM };
FIXTURE_VARIANT_ADD(soft_dirty, huge_in_vram) { HUGE_IN_VRAM };
FIXTURE_VARIANT_ADD(soft_dirty, read_copy) { READ_COPY };
FIXTURE_VARIANT_ADD(soft_dirty, registered) { REGISTERED };

/* The GPU has the pages mapped, and writable where they can be, before the bits are cleared. */
FIXTURE_SETUP(soft_dirty)
{
	enum place place = variant->place;
	struct hmmgpu *gpu = gpu_open(0);
	char *buffer;

	if (place == HUGE_IN_VRAM)
		buffer = map_thp_pattern(SIZE, PATTERN(1));
	else
		buffer = (place == SHARED ? map_shared : map_anon)(SIZE);
	self->gpu = gpu;
	self->buffer = buffer;
	if (!buffer)
		return;
	memset(buffer, 1, SIZE);
	if (place == IN_PLACE)
		keep_on_host(gpu, buffer, SIZE);
	else if (place == REGISTERED)
		MUST(hmmgpu_register(gpu, buffer, SIZE, 0));
	else if (place == READ_COPY)
		gpu_advise(gpu, buffer, SIZE, HMMGPU_ADVISE_SET_READ_MOSTLY, 0);
	if (place != IN_PLACE)
		gpu_prefetch(gpu, buffer, SIZE, 0);
	if (place != READ_COPY)
		gpu_fill(gpu, buffer, SIZE, 1);
}

FIXTURE_TEARDOWN(soft_dirty)
{
	hmmgpu_close(self->gpu);
}

static void clear_bits(void)
{
	CHECK(write_text("/proc/self/clear_refs", "4"));
}

static size_t clean_pages(const char *addr, size_t size)
{
	int fd = SYS(open("/proc/self/pagemap", O_RDONLY | O_CLOEXEC));
	uint64_t entries[SIZE / PAGE];
	size_t clean = 0;

	SYS(pread(fd, entries, size / PAGE * 8, (uintptr_t)addr / PAGE * 8));
	close(fd);
	for (size_t i = 0; i < size / PAGE; i++)
		clean += !(entries[i] & PAGEMAP_SOFT_DIRTY);
	return clean;
}

#define REQUIRE_SOFT_DIRTY(self) do {						\
	REQUIRE((self)->buffer, "there are no transparent huge pages");		\
	REQUIRE(have_soft_dirty(), "the kernel has no soft-dirty bits");	\
} while (0)

TEST_F(soft_dirty, a_gpu_write_sets_the_bit_each_time)
{
	REQUIRE_SOFT_DIRTY(self);
	for (uint64_t word = 2; word < 4; word++) {
		clear_bits();
		gpu_fill(self->gpu, self->buffer, SIZE, word);
		EXPECT_EQ(0, clean_pages(self->buffer, SIZE));
	}
	EXPECT_TRUE(cpu_reads_word(self->buffer, SIZE, 3));
	EXPECT_EQ(0, clean_pages(self->buffer, SIZE));
}

/* The read must not leave a mapping through which the write goes unseen. */
TEST_F(soft_dirty, a_write_after_a_read_sets_it)
{
	REQUIRE_SOFT_DIRTY(self);
	clear_bits();
	gpu_checksum(self->gpu, self->buffer, SIZE);
	gpu_fill(self->gpu, self->buffer, SIZE, 2);
	EXPECT_EQ(0, clean_pages(self->buffer, SIZE));
}

TEST_F(soft_dirty, a_write_after_a_prefetch_sets_it)
{
	REQUIRE_SOFT_DIRTY(self);
	gpu_prefetch(self->gpu, self->buffer, SIZE, HMMGPU_HOST);
	clear_bits();
	gpu_prefetch(self->gpu, self->buffer, SIZE, 0);
	gpu_fill(self->gpu, self->buffer, SIZE, 2);
	EXPECT_EQ(0, clean_pages(self->buffer, SIZE));
}

TEST_F(soft_dirty, the_bit_moves_with_the_page)
{
	REQUIRE_SOFT_DIRTY(self);
	clear_bits();
	memset(self->buffer, 2, SIZE);
	gpu_prefetch(self->gpu, self->buffer, SIZE, 0);
	EXPECT_EQ(0, clean_pages(self->buffer, SIZE));
	gpu_prefetch(self->gpu, self->buffer, SIZE, HMMGPU_HOST);
	EXPECT_EQ(0, clean_pages(self->buffer, SIZE));
}

TEST_HARNESS_MAIN
