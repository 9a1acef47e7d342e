// SPDX-License-Identifier: MIT
/*
 * malloc() for thousands of threads at once. A bitmap says which units of the heap
 * are in use. There is no lock, so a launch that fails leaves the heap usable.
 *
 * Small blocks are placed by a shared cursor, which gives each thread another place
 * to try. Large ones, and small ones that find the heap crowded, take the first fit.
 */
#include <errno.h>
#include <malloc.h>
#include <stdbool.h>
#include <stdlib.h>
#include <string.h>

#include "image_format.h"

#define UNIT		HMMGPU_HEAP_UNIT
#define NOWHERE		UINT64_MAX
#define IN_USE		0x68656170

/* A block is large if fewer than this many like it would fit. */
#define LARGE_BLOCKS	256
#define CURSOR_TRIES	32

struct hmmgpu_heap *hmmgpu_heap;

/* It lies just before the block, and in the block's first unit. */
struct header {
	struct hmmgpu_heap *heap;
	uint32_t units;
	uint32_t state;
};

#define load(object)		__atomic_load_n(object, __ATOMIC_RELAXED)
#define add(object, value)	__atomic_fetch_add(object, value, __ATOMIC_RELAXED)

/* The bits of the word that holds @unit, from there up to @end */
static uint64_t word_mask(uint64_t unit, uint64_t end)
{
	uint64_t mask = UINT64_MAX << unit % 64;

	return end / 64 == unit / 64 ? mask & ~(UINT64_MAX << end % 64) : mask;
}

static uint64_t next_word(uint64_t unit)
{
	return (unit | 63) + 1;
}

static void release(struct hmmgpu_heap *heap, uint64_t unit, uint64_t end)
{
	for (; unit < end; unit = next_word(unit))
		__atomic_fetch_and(&heap->bitmap[unit / 64], ~word_mask(unit, end),
				   __ATOMIC_RELEASE);
}

/* Takes all of the units or none. Going upwards lets one of any two rivals succeed. */
static bool claim(struct hmmgpu_heap *heap, uint64_t first, uint64_t end)
{
	for (uint64_t unit = first; unit < end; unit = next_word(unit)) {
		uint64_t mask = word_mask(unit, end), *word = &heap->bitmap[unit / 64];
		uint64_t taken = __atomic_fetch_or(word, mask, __ATOMIC_ACQUIRE) & mask;

		if (taken) {
			__atomic_fetch_and(word, ~(mask & ~taken), __ATOMIC_RELAXED);
			release(heap, first, unit);
			return false;
		}
	}
	return true;
}

/* The first unit from @unit on that is in use, or free, or else @end */
static uint64_t find(struct hmmgpu_heap *heap, uint64_t unit, uint64_t end, bool in_use)
{
	for (; unit < end; unit = next_word(unit)) {
		uint64_t word = load(&heap->bitmap[unit / 64]);
		uint64_t found = (in_use ? word : ~word) & word_mask(unit, end);

		if (found)
			return unit / 64 * 64 + __builtin_ctzl(found);
	}
	return end;
}

/* The start of the first @count free units from @unit on, or NOWHERE */
static uint64_t find_gap(struct hmmgpu_heap *heap, uint64_t unit, uint64_t count)
{
	for (;;) {
		uint64_t first = find(heap, unit, heap->units, false);

		if (first + count > heap->units)
			return NOWHERE;
		unit = find(heap, first, first + count, true);
		if (unit == first + count)
			return first;
	}
}

static uint64_t place_first_fit(struct hmmgpu_heap *heap, uint64_t count)
{
	for (;;) {
		uint64_t first = find_gap(heap, 0, count);

		if (first == NOWHERE || claim(heap, first, first + count))
			return first;
	}
}

/*
 * The cursor goes round a part of the heap that is at least twice what is in use,
 * so that the rest stays whole for large blocks.
 */
static uint64_t place_at_cursor(struct hmmgpu_heap *heap, uint64_t count, uint64_t used)
{
	uint64_t part = heap->units;

	while (part / 4 >= used && part > heap->units / LARGE_BLOCKS * 8)
		part /= 2;
	for (int i = 0; i < CURSOR_TRIES; i++) {
		uint64_t ticket = add(&heap->cursor, count), first = ticket % part, gap, seen;

		if (first + count > part)
			continue;
		if (claim(heap, first, first + count))
			return first;
		/* Move the cursor past what is in the way, unless another thread has. */
		gap = find_gap(heap, first, count);
		ticket += (gap < part ? gap : part) - first;
		seen = load(&heap->cursor);
		while (seen < ticket &&
		       !__atomic_compare_exchange_n(&heap->cursor, &seen, ticket, false,
						    __ATOMIC_RELAXED, __ATOMIC_RELAXED))
			;
	}
	return NOWHERE;
}

static uint64_t place(struct hmmgpu_heap *heap, uint64_t count)
{
	uint64_t used = add(&heap->used_units, count) + count, first = NOWHERE;

	if (used <= heap->units) {
		if (count < heap->units / LARGE_BLOCKS)
			first = place_at_cursor(heap, count, used);
		if (first == NOWHERE)
			first = place_first_fit(heap, count);
	}
	if (first == NOWHERE)
		add(&heap->used_units, -count);
	return first;
}

static void give_back(struct hmmgpu_heap *heap, uint64_t first, uint64_t count)
{
	release(heap, first, first + count);
	add(&heap->used_units, -count);
}

static uint64_t first_unit(const struct hmmgpu_heap *heap, const struct header *header)
{
	return ((const char *)header - heap->memory) / UNIT;
}

void *memalign(size_t alignment, size_t size)
{
	struct hmmgpu_heap *heap = hmmgpu_heap;
	uint64_t count, first, skipped;
	struct header *header;
	char *block;

	if (alignment < sizeof(*header))
		alignment = sizeof(*header);
	if (!heap || size >= heap->units * UNIT || alignment >= heap->units * UNIT ||
	    alignment & (alignment - 1))
		return NULL;
	count = (alignment + size + UNIT - 1) / UNIT;
	first = place(heap, count);
	if (first == NOWHERE)
		return NULL;

	block = heap->memory + first * UNIT + sizeof(*header);
	block += -(uintptr_t)block & (alignment - 1);
	header = (struct header *)block - 1;
	skipped = first_unit(heap, header) - first;
	if (skipped)
		give_back(heap, first, skipped);
	*header = (struct header) { .heap = heap, .units = count - skipped, .state = IN_USE };
	return block;
}

void *malloc(size_t size)
{
	return memalign(1, size);
}

void *aligned_alloc(size_t alignment, size_t size)
{
	return memalign(alignment, size);
}

int posix_memalign(void **block, size_t alignment, size_t size)
{
	bool valid = alignment >= sizeof(void *) && !(alignment & (alignment - 1));
	void *found = valid ? memalign(alignment, size) : NULL;

	if (!found)
		return valid ? ENOMEM : EINVAL;
	*block = found;
	return 0;
}

void free(void *block)
{
	struct header *header;

	if (!block)
		return;
	header = (struct header *)block - 1;
	/* It was never allocated, or has been freed already. */
	if (__atomic_exchange_n(&header->state, 0, __ATOMIC_RELAXED) != IN_USE)
		__builtin_trap();
	give_back(header->heap, first_unit(header->heap, header), header->units);
}

void *calloc(size_t count, size_t size)
{
	void *block;

	if (__builtin_mul_overflow(count, size, &size))
		return NULL;
	block = malloc(size);
	return block ? memset(block, 0, size) : NULL;
}

size_t malloc_usable_size(void *block)
{
	const struct header *header;

	if (!block)
		return 0;
	header = (struct header *)block - 1;
	return header->units * UNIT - (uintptr_t)header % UNIT - sizeof(*header);
}

void *realloc(void *block, size_t size)
{
	size_t old_size = malloc_usable_size(block);
	void *moved;

	if (block && size <= old_size)
		return block;
	moved = malloc(size);
	if (moved && block) {
		memcpy(moved, block, old_size);
		free(block);
	}
	return moved;
}
