/* SPDX-License-Identifier: MIT */
#ifndef HG_ARENA_H
#define HG_ARENA_H

#include <sys/queue.h>

#include "slab.h"

/* CUDA promises this of every allocation. */
#define HG_MIN_ALIGN	256UL
#define HG_BINS		256

struct hg_arena;

/* A part of a slab. Only the first two members are of use outside arena.c. */
struct hg_extent {
	struct hg_memory memory;
	bool is_advised;		/* its owner has given advice, which its neighbours leave */
	struct hg_arena *arena;

	TAILQ_ENTRY(hg_extent) link;	/* slab by slab, and in each by address */
	bool starts_slab;
	uint32_t pin;			/* the slab's, in its first extent */
	bool is_free;

	LIST_ENTRY(hg_extent) bin_link;	/* while it is free */
	size_t dirty;			/* bytes at its start that may not be zeros */
};

/* Sizes of at least HG_MIN_ALIGN are sorted into four bins for each power of two. */
static inline unsigned int hg_bin(size_t size)
{
	unsigned int order = 63 - __builtin_clzl(size);

	return order * 4 + (size >> (order - 2)) % 4;
}

/* All of these need the memory lock. */
size_t hg_arena_round(struct hmmgpu *gpu, enum hmmgpu_memory kind, size_t size);
int hg_arena_alloc(struct hmmgpu *gpu, enum hmmgpu_memory kind, size_t size, bool zeroed,
		  struct hg_extent **result);
void hg_extent_reset(struct hg_extent *extent);
void hg_arena_free(struct hg_extent *extent);
void hg_arenas_shrink(struct hmmgpu *gpu);
void hg_arenas_release(struct hmmgpu *gpu);

#endif
