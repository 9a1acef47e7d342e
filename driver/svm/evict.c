// SPDX-License-Identifier: GPL-2.0-only
/*
 * Making room in VRAM. Eviction goes by pfn, so it needs no mmap lock and works
 * on any process's pages, wherever fork() and mremap() have taken them.
 */

#include <linux/delay.h>
#include <linux/sched/signal.h>

#include "context.h"
#include "evict.h"
#include "migrate.h"
#include "mirror.h"
#include "trace.h"

/* Emptying VRAM waits this long for pages that others have locked. */
#define DRAIN_TRIES	400
#define DRAIN_PAUSE_MS	5

static bool has_reports(const struct hmmgpu_pagemap *pagemap)
{
	return pagemap->caps & HMMGPU_HW_ACCESS_REPORTS;
}

static u64 device_clock(struct hmmgpu_pagemap *pagemap)
{
	return has_reports(pagemap) ? pagemap->hw->ops->clock(pagemap->hw) : 0;
}

/* It reads the chunks without their lock: a stale fact only makes a worse choice. */
static int choose_victim(struct hmmgpu_pagemap *pagemap, const unsigned long *exclude,
			 struct hmmgpu_chunk_facts *best)
{
	struct hmmgpu_hw *hw = pagemap->hw;
	int victim = -1;

	for (unsigned int i = 0; i < pagemap->vram.nr_chunks; i++) {
		const struct hmmgpu_chunk *chunk = &pagemap->vram.chunks[i];
		struct hmmgpu_chunk_facts facts = {
			.last_use = READ_ONCE(chunk->filled_clock),
			.filled = READ_ONCE(chunk->filled),
		};

		if (READ_ONCE(chunk->nr_used) == READ_ONCE(chunk->nr_buffer) ||
		    (exclude && test_bit(i, exclude)))
			continue;
		if (has_reports(pagemap))
			facts.last_use = max(facts.last_use, hw->ops->last_use(hw, i));
		if (victim < 0 || hmmgpu_policy->evict_first(&facts, best)) {
			victim = i;
			*best = facts;
		}
	}
	return victim;
}

/* When the next victim was last used; never in the past if there is none. */
u64 hmmgpu_victim_last_use(struct hmmgpu_pagemap *pagemap)
{
	struct hmmgpu_chunk_facts facts = { .last_use = U64_MAX };

	choose_victim(pagemap, NULL, &facts);
	return facts.last_use;
}

/*
 * Migration by pfn raises one notifier event, and so one flush, for each page.
 * Unmapping a run first makes that one flush for all. For read copies, it is the
 * eviction itself.
 */
static void unmap_run(const struct hmmgpu_frame *first, unsigned int npages,
		      enum hmmgpu_cause cause)
{
	struct hmmgpu_context *context = hmmgpu_context_find(first->owner);
	unsigned long start = first->address, end = start + npages * PAGE_SIZE;
	struct hmmgpu_space *space;
	struct hmmgpu_block *block;

	if (!context)
		return;

	space = context->space;
	trace_hmmgpu_evict(space->tgid, context->gpu, start, end, cause);
	mutex_lock(&space->lock);
	if (first->kind == HMMGPU_FRAME_COPY) {
		hmmgpu_mirror_drop(context, start, end, HMMGPU_DROP_COPIES, cause);
		hmmgpu_count(context, BYTES_EVICTED, end - start);
	} else {
		hmmgpu_mirror_drop_all(space, start, end, HMMGPU_DROP_LOCAL | HMMGPU_DROP_PEER,
				       cause);
	}
	if (cause == HMMGPU_CAUSE_EVICT) {
		for_each_block(block, space, start, end) {
			/* Count the block's loss of its place, not each run of it. */
			if (!(block->history.no_vram & BIT(context->gpu)) &&
			    block->history.evictions < U8_MAX)
				block->history.evictions++;
			block->history.no_vram |= BIT(context->gpu);
		}
	}
	mutex_unlock(&space->lock);
	hmmgpu_context_put(context);
}

static bool is_evictable(const struct hmmgpu_frame *frame, const struct hmmgpu_context *owner)
{
	return (frame->kind == HMMGPU_FRAME_MIGRATED || frame->kind == HMMGPU_FRAME_COPY) &&
	       (!owner || frame->owner == owner->id);
}

static struct hmmgpu_frame read_frame(struct hmmgpu_pagemap *pagemap, u32 index)
{
	const struct hmmgpu_frame *frame = &pagemap->vram.frames[index];
	struct hmmgpu_frame copy = { .kind = hmmgpu_frame_kind(frame) };

	copy.owner = READ_ONCE(frame->owner);
	copy.address = READ_ONCE(frame->address);
	return copy;
}

/* Unmap a chunk's frames, and set in @migrated those that still have to move. */
static void unmap_chunk(struct hmmgpu_pagemap *pagemap, u32 base,
			const struct hmmgpu_context *owner, enum hmmgpu_cause cause,
			unsigned long *migrated)
{
	unsigned int npages;

	for (unsigned int i = 0; i < HMMGPU_BLOCK_PAGES; i += npages) {
		struct hmmgpu_frame first = read_frame(pagemap, base + i);

		npages = 1;
		if (!is_evictable(&first, owner))
			continue;

		for (; i + npages < HMMGPU_BLOCK_PAGES; npages++) {
			struct hmmgpu_frame next = read_frame(pagemap, base + i + npages);

			if (next.kind != first.kind || next.owner != first.owner ||
			    next.address != first.address + npages * PAGE_SIZE)
				break;
		}
		unmap_run(&first, npages, cause);
		if (first.kind == HMMGPU_FRAME_MIGRATED)
			bitmap_set(migrated, i, npages);
	}
}

/* Without a huge host page, a huge page has to be split, and that needs its address. */
static int evict_by_address(struct hmmgpu_pagemap *pagemap, u32 base, enum hmmgpu_cause cause)
{
	struct hmmgpu_frame frame = read_frame(pagemap, base);
	struct hmmgpu_context *context = hmmgpu_context_find(frame.owner);
	struct hmmgpu_migration *migration = pagemap->eviction;
	struct hmmgpu_move move = {
		.cause = cause,
		.base = hmmgpu_block_start(frame.address),
		.node = NUMA_NO_NODE,
	};
	struct mm_struct *mm;
	int err = 0;

	if (!context)
		return 0;

	mm = context->space->mm;
	move.tgid = context->space->tgid;
	if (mmget_not_zero(mm)) {
		/* The caller may hold this lock, or another process's. */
		if (mmap_read_trylock(mm)) {
			move.vma = vma_lookup(mm, frame.address);
			if (move.vma) {
				hmmgpu_migration_init(migration, &move);
				pageset_of_range(migration->pages, move.base, move.vma->vm_start,
						 move.vma->vm_end);
				hmmgpu_migration_run(migration);
				err = migration->error;
			}
			mmap_read_unlock(mm);
		}
		mmput_async(mm);
	}
	hmmgpu_context_put(context);
	return err;
}

/* Returns how many pages stayed, or why no more can be evicted. */
static int evict_chunk(struct hmmgpu_pagemap *pagemap, unsigned int chunk,
		       const struct hmmgpu_context *owner, enum hmmgpu_cause cause)
{
	struct hmmgpu_migration *migration = pagemap->eviction;
	const struct hmmgpu_move move = {
		.cause = cause,
		.from = pagemap,
		.base = chunk * HMMGPU_BLOCK_PAGES,
		.node = NUMA_NO_NODE,
	};
	int stayed, err;

	lockdep_assert_held(&pagemap->evict_lock);
	hmmgpu_vram_set_evicting(&pagemap->vram, chunk);

	hmmgpu_migration_init(migration, &move);
	unmap_chunk(pagemap, move.base, owner, cause, migration->pages);
	hmmgpu_migration_run(migration);
	stayed = pageset_count(migration->pages) - pageset_count(migration->moved);
	err = migration->error;
	if (err == -E2BIG)
		err = evict_by_address(pagemap, move.base, cause);

	hmmgpu_vram_set_evicting(&pagemap->vram, -1);
	return err ?: stayed;
}

/* Give each of @pages a frame if one is free, and clear those that got one. */
void hmmgpu_reserve(struct hmmgpu_pagemap *pagemap, unsigned long *pages, u32 *frames)
{
	hmmgpu_vram_reserve(&pagemap->vram, pages, frames, device_clock(pagemap), false);
}

/*
 * The same, evicting as needed. It tries each chunk at most once, so it always ends.
 * Returns what kept eviction from going on, if anything did.
 */
int hmmgpu_reserve_evicting(struct hmmgpu_pagemap *pagemap, unsigned long *pages, u32 *frames)
{
	struct hmmgpu_vram *vram = &pagemap->vram;
	unsigned int wanted = pageset_count(pages);
	struct hmmgpu_chunk_facts facts;
	int err = 0;

	if (hmmgpu_has_room(pagemap, wanted)) {
		hmmgpu_reserve(pagemap, pages, frames);
		wanted = pageset_count(pages);
	}
	if (!wanted)
		return 0;

	if (mutex_lock_killable(&pagemap->evict_lock))
		return -EINTR;
	hmmgpu_vram_claim(vram, wanted);
	bitmap_zero(pagemap->tried, vram->nr_chunks);

	while (err >= 0 && READ_ONCE(vram->nr_free) < wanted) {
		int victim = choose_victim(pagemap, pagemap->tried, &facts);

		if (victim < 0)
			break;
		__set_bit(victim, pagemap->tried);
		err = evict_chunk(pagemap, victim, NULL, HMMGPU_CAUSE_EVICT);
	}

	hmmgpu_vram_reserve(vram, pages, frames, device_clock(pagemap), true);
	hmmgpu_vram_claim(vram, 0);
	mutex_unlock(&pagemap->evict_lock);
	return min(err, 0);
}

/**
 * hmmgpu_evict_all() - Send pages home, as far as that is possible
 * @pagemap: The GPU.
 * @owner: Only the pages counted for this stopped context, or NULL for all.
 */
void hmmgpu_evict_all(struct hmmgpu_pagemap *pagemap, struct hmmgpu_context *owner)
{
	enum hmmgpu_cause cause = owner ? HMMGPU_CAUSE_CLOSE : HMMGPU_CAUSE_REMOVE;
	/* A closing process loses nothing if a page stays. */
	unsigned int tries = owner ? DRAIN_TRIES / 50 : DRAIN_TRIES;
	bool stayed = true;

	for (unsigned int try = 0; stayed && try < tries; try++) {
		if (try)
			msleep(DRAIN_PAUSE_MS);
		stayed = false;

		for (unsigned int chunk = 0; chunk < pagemap->vram.nr_chunks; chunk++) {
			if (hmmgpu_pagemap_is_lost(pagemap) ||
			    (owner && fatal_signal_pending(current)))
				return;
			if (!READ_ONCE(pagemap->vram.chunks[chunk].nr_used))
				continue;
			mutex_lock(&pagemap->evict_lock);
			stayed |= evict_chunk(pagemap, chunk, owner, cause) != 0;
			mutex_unlock(&pagemap->evict_lock);
			cond_resched();
		}
	}
}
