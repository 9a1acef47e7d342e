// SPDX-License-Identifier: MIT
/*
 * pages: watch the pages of a malloc() buffer move. It has no GPU program, so it
 * also runs on the driver's built-in device (insmod hmmgpu.ko soft=1).
 */
#include <string.h>

#include "example.h"

#define SIZE	(8 * MIB)
#define PAGES	(SIZE / 4096)
#define COLUMNS	32

static char symbol(const struct hmmgpu_page_info *page)
{
	if (page->location == HMMGPU_NONE)
		return '.';
	if (page->copies)
		return 'B';
	return page->location == HMMGPU_HOST ? 'h' : 'G';
}

/* Draws one page from the middle of each column's share. */
static void show(struct hmmgpu *gpu, const void *buffer, const char *what)
{
	static struct hmmgpu_page_info pages[PAGES];

	CHECK(hmmgpu_sync(gpu));
	CHECK(hmmgpu_query_pages(gpu, buffer, SIZE, pages));
	for (size_t column = 0; column < COLUMNS; column++)
		putchar(symbol(&pages[(2 * column + 1) * PAGES / COLUMNS / 2]));
	printf("  %s\n", what);
}

static void expect(const uint64_t *words, size_t size, uint64_t value)
{
	for (size_t i = 0; i < size / sizeof(*words); i++)
		if (words[i] != value)
			errx(1, "word %zu is %" PRIu64 ", not %" PRIu64, i, words[i], value);
}

int main(void)
{
	uint64_t *buffer = need(aligned_alloc(2 * MIB, SIZE));
	struct hmmgpu_stream *stream;
	struct hmmgpu *gpu;

	CHECK(hmmgpu_open(0, 0, &gpu));
	stream = hmmgpu_default_stream(gpu);
	puts("An 8 MiB buffer: . not present, h in host RAM, G in the GPU's VRAM, B in both");
	if (!attribute(gpu, HMMGPU_ATTR_MIGRATION))
		puts("Here the driver only mirrors, so the GPU uses pages where they are.");
	show(gpu, buffer, "allocated");

	memset(buffer, 0, SIZE);
	show(gpu, buffer, "the CPU clears it");

	CHECK(hmmgpu_atomic_add(stream, buffer, 7, SIZE));
	show(gpu, buffer, "the GPU adds 7 to every word");

	expect(buffer, SIZE / 4, 7);
	show(gpu, buffer, "the CPU reads the first quarter");

	CHECK(hmmgpu_prefetch(stream, buffer, SIZE, HMMGPU_HOST));
	show(gpu, buffer, "a prefetch to the host");

	CHECK(hmmgpu_advise(gpu, buffer, SIZE, HMMGPU_ADVISE_SET_READ_MOSTLY, 0));
	CHECK(hmmgpu_prefetch(stream, buffer, SIZE, 0));
	show(gpu, buffer, "read-mostly advice, and a prefetch to the GPU");

	expect(buffer, SIZE, 7);
	show(gpu, buffer, "the CPU reads it all");

	memset(buffer, 0, SIZE / 2);
	show(gpu, buffer, "the CPU writes the first half");

	print_counters(gpu, stdout);
	hmmgpu_close(gpu);
	free(buffer);
	return 0;
}
