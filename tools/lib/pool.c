// SPDX-License-Identifier: MIT
/*
 * The stream-ordered pool. Sizes are rounded up to a power of two, and blocks of
 * one size are cut from slabs of managed memory. A freed block remembers the
 * work that was queued before the free: the same stream can have it again at
 * once, and the others when that work is done. No call waits for the GPU.
 */
#include <search.h>
#include <stdlib.h>
#include <sys/mman.h>

#include "internal.h"

#define ORDERS 64

struct block {
	void *addr;		/* first, for hg_compare_addresses() */
	unsigned int order;
	/* While it is free: */
	TAILQ_ENTRY(block) link;
	uint32_t stream;
	uint64_t seq;
};

TAILQ_HEAD(block_list, block);

/* Everything here is under the handle's pool_lock. */
struct hg_pool {
	void *used;			/* a tsearch() tree of blocks */
	struct size_class {
		struct block_list free;	/* the oldest first */
		char *uncut;		/* what is left of the latest slab */
		size_t uncut_size;
	} classes[ORDERS];
};

static struct hg_pool *pool_create(void)
{
	struct hg_pool *pool = calloc(1, sizeof(*pool));

	for (int order = 0; pool && order < ORDERS; order++)
		TAILQ_INIT(&pool->classes[order].free);
	return pool;
}

static struct block *find_free_block(struct hmmgpu_stream *stream, struct block_list *list)
{
	struct block *block;
	uint32_t busy = 0;

	TAILQ_FOREACH_REVERSE(block, list, block_list, link)
		if (block->stream == stream->handle)
			return block;

	TAILQ_FOREACH(block, list, link) {
		/* A stream that is short of one block is short of its later ones too. */
		if (busy && block->stream == busy)
			continue;
		if (hg_stream_passed(stream->gpu, block->stream, block->seq))
			return block;
		busy = block->stream;
	}
	return NULL;
}

/* Adds a new block to the end of the free list. */
static int cut_block(struct hmmgpu *gpu, unsigned int order)
{
	struct size_class *class = &gpu->pool->classes[order];
	size_t size = 1UL << order;
	struct block *block;

	if (!class->uncut_size) {
		size_t slab_size = size > HG_HUGE_SIZE ? size : HG_HUGE_SIZE;
		void *slab;
		int err = hg_map_managed(gpu, slab_size, &slab);

		if (err)
			return err;
		class->uncut = slab;
		class->uncut_size = slab_size;
	}
	block = malloc(sizeof(*block));
	if (!block)
		return -ENOMEM;
	*block = (struct block) { .addr = class->uncut, .order = order };
	class->uncut += size;
	class->uncut_size -= size;
	TAILQ_INSERT_TAIL(&class->free, block, link);
	return 0;
}

static int take_block(struct hmmgpu_stream *stream, unsigned int order, void **addr)
{
	struct hg_pool *pool = stream->gpu->pool;
	struct block_list *list = &pool->classes[order].free;
	struct block *block = find_free_block(stream, list);

	if (!block) {
		int err = cut_block(stream->gpu, order);

		if (err)
			return err;
		block = TAILQ_LAST(list, block_list);
	}
	if (!tsearch(block, &pool->used, hg_compare_addresses))
		return -ENOMEM;
	TAILQ_REMOVE(list, block, link);
	*addr = block->addr;
	return 0;
}

int hmmgpu_alloc_async(struct hmmgpu_stream *stream, size_t size, void **addr)
{
	struct hmmgpu *gpu;
	int err = -ENOMEM;

	if (!stream || !size || !addr)
		return -EINVAL;
	if (size > HG_MAX_SIZE)
		return -ENOMEM;
	gpu = stream->gpu;

	pthread_mutex_lock(&gpu->pool_lock);
	if (!gpu->pool)
		gpu->pool = pool_create();
	if (gpu->pool)
		err = take_block(stream, ORDERS - __builtin_clzl(hg_page_align(size) - 1), addr);
	pthread_mutex_unlock(&gpu->pool_lock);
	return err;
}

static struct block *find_used_block(struct hg_pool *pool, void *addr)
{
	struct block **slot = pool ? tfind(&addr, &pool->used, hg_compare_addresses) : NULL;

	return slot ? *slot : NULL;
}

bool hg_pool_owns(struct hmmgpu *gpu, void *addr)
{
	bool found;

	pthread_mutex_lock(&gpu->pool_lock);
	found = find_used_block(gpu->pool, addr);
	pthread_mutex_unlock(&gpu->pool_lock);
	return found;
}

/* Frees a block, which @stream uses until its operation @seq. */
int hg_pool_free(struct hmmgpu *gpu, void *addr, uint32_t stream, uint64_t seq)
{
	struct block *block;

	pthread_mutex_lock(&gpu->pool_lock);
	block = find_used_block(gpu->pool, addr);
	if (block) {
		tdelete(block, &gpu->pool->used, hg_compare_addresses);
		block->stream = stream;
		block->seq = seq;
		TAILQ_INSERT_TAIL(&gpu->pool->classes[block->order].free, block, link);
	}
	pthread_mutex_unlock(&gpu->pool_lock);
	return block ? 0 : -ENOENT;
}

int hmmgpu_free_async(struct hmmgpu_stream *stream, void *addr)
{
	if (!stream)
		return -EINVAL;
	return addr ? hg_pool_free(stream->gpu, addr, stream->handle, stream->last_seq) : 0;
}

static void block_release(void *item)
{
	struct block *block = item;

	munmap(block->addr, 1UL << block->order);
	free(block);
}

static void trim_class(struct hmmgpu *gpu, struct size_class *class)
{
	struct block *block, *next;

	for (block = TAILQ_FIRST(&class->free); block; block = next) {
		next = TAILQ_NEXT(block, link);
		if (hg_stream_passed(gpu, block->stream, block->seq)) {
			TAILQ_REMOVE(&class->free, block, link);
			block_release(block);
		}
	}
	if (class->uncut_size)
		munmap(class->uncut, class->uncut_size);
	class->uncut_size = 0;
}

static void trim(struct hmmgpu *gpu)
{
	for (int order = 0; gpu->pool && order < ORDERS; order++)
		trim_class(gpu, &gpu->pool->classes[order]);
}

int hmmgpu_pool_trim(struct hmmgpu *gpu)
{
	if (!gpu)
		return -EINVAL;
	pthread_mutex_lock(&gpu->pool_lock);
	trim(gpu);
	pthread_mutex_unlock(&gpu->pool_lock);
	return 0;
}

/* The streams are gone, so every free block is idle. */
void hg_pool_release(struct hmmgpu *gpu)
{
	if (!gpu->pool)
		return;
	trim(gpu);
	tdestroy(gpu->pool->used, block_release);
	free(gpu->pool);
}
