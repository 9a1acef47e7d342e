// SPDX-License-Identifier: GPL-2.0-only
/*
 * The default policy rests on one observation: using a page in place once costs
 * the link no more than moving it, and half as much as evicting for it.
 *
 * So when VRAM is full, newcomers are mapped in place. A block earns VRAM by
 * being read more than once while the least recently used chunk is not read at
 * all. In a cyclic sweep that never happens, and the resident part stays put.
 */

#include "policy.h"

/* A GPU's first window. It bounds the waste when access is sparse. */
#define GPU_WINDOW		(8 * PAGE_SIZE)
#define MAX_WINDOW		SZ_8M
#define WINDOW_GROWTH		4
/* A fault this near a window's edge continues the sweep. */
#define SWEEP_GAP		(8 * PAGE_SIZE)
/* In the oldest slots, a sweep of whole blocks outlasts any number of stray faults. */
#define KEPT_SWEEPS		4
/* After so many faults, moving a whole block wastes less than 20 pages for each. */
#define DENSE_FAULTS		26
/* Larger windows come from a change of phase, not from contention. */
#define CONTENTION_WINDOW	(32 * PAGE_SIZE)
#define CONTENDED_PULLS		8
/* Reports for which contended pages are first held. Each later hold is 4 times longer. */
#define FIRST_HOLD		4
#define MAX_HOLD_SHIFT		24

static bool continues_up(const struct hmmgpu_sweep *sweep, const struct hmmgpu_fault_facts *facts)
{
	return facts->end > sweep->end && facts->start >= sweep->start &&
	       facts->start <= sweep->end + min(sweep->size - PAGE_SIZE, SWEEP_GAP);
}

static bool continues_down(const struct hmmgpu_sweep *sweep, const struct hmmgpu_fault_facts *facts)
{
	return facts->start < sweep->start && facts->end <= sweep->end &&
	       facts->end + min(sweep->size - PAGE_SIZE, SWEEP_GAP) >= sweep->start;
}

/* Windows end on a multiple of their size, so that large ones move whole blocks. */
static struct hmmgpu_sweep grow(const struct hmmgpu_sweep *last, struct hmmgpu_sweep next, bool up)
{
	unsigned long size = min_t(unsigned long, last->size * WINDOW_GROWTH, MAX_WINDOW);
	unsigned long align = min(size, HMMGPU_BLOCK_SIZE);

	if (up) {
		next.start = min(next.start, last->end);
		next.end = max(next.end, ALIGN_DOWN(next.start + size, align));
	} else {
		next.end = max(next.end, last->start);
		next.start = min(next.start, ALIGN(next.end - min(size, next.end), align));
	}
	next.size = size;
	return next;
}

static bool is_dense(const struct hmmgpu_fault_facts *facts, struct hmmgpu_history *history)
{
	/* Sides that take turns are contending, however often they fault. */
	if (history->side != facts->gpu)
		history->faults = 0;
	history->side = facts->gpu;
	history->faults += facts->count;
	if (history->faults < DENSE_FAULTS)
		return false;
	history->faults = 0;
	return true;
}

/* Reports that show a block to have been read more than once */
static unsigned int heat_needed(unsigned int pages, const struct hmmgpu_history *history)
{
	unsigned int once = DIV_ROUND_UP(pages * PAGE_SIZE, HMMGPU_REPORT_BYTES);

	/* A block that keeps losing its place has to show more. */
	return (once + once / 8) << (clamp_t(int, history->evictions, 1, 4) - 1);
}

#define HEAT_PROMOTED	U8_MAX

/* Returns the slot of the sweep that @next takes the place of, or -1 if it starts a new one. */
static int follow_faults(const struct hmmgpu_read_ahead *ahead,
			 const struct hmmgpu_fault_facts *facts, struct hmmgpu_sweep *next)
{
	for (int i = 0; i < HMMGPU_SWEEPS && ahead->sweeps[i].size; i++) {
		const struct hmmgpu_sweep *last = &ahead->sweeps[i];
		bool up = continues_up(last, facts);

		if (last->start == next->start && last->end == next->end)
			return i;
		if (up || continues_down(last, facts)) {
			*next = grow(last, *next, up);
			return i;
		}
	}
	return -1;
}

/*
 * Likewise for a block that is dense with faults. Thousands of threads fault far ahead
 * of a sweep's edge, and in no order, so their sweep shows only from block to block.
 */
static int follow_blocks(const struct hmmgpu_read_ahead *ahead, struct hmmgpu_sweep *next)
{
	for (int i = 0; i < HMMGPU_SWEEPS; i++) {
		const struct hmmgpu_sweep *last = &ahead->sweeps[i];
		bool up = next->start >= last->end;

		if (last->size < HMMGPU_BLOCK_SIZE || (!up && next->end > last->start))
			continue;
		if ((up ? next->start - last->end : last->start - next->end) < last->size) {
			*next = grow(last, *next, up);
			return i;
		}
	}
	return -1;
}

static int slot_to_reuse(const struct hmmgpu_read_ahead *ahead)
{
	for (int i = HMMGPU_SWEEPS - 1; i >= HMMGPU_SWEEPS - KEPT_SWEEPS; i--)
		if (ahead->sweeps[i].size < HMMGPU_BLOCK_SIZE)
			return i;
	return HMMGPU_SWEEPS - 1;
}

static void cover_block(struct hmmgpu_sweep *sweep, unsigned long addr)
{
	sweep->start = min(sweep->start, hmmgpu_block_start(addr));
	sweep->end = max(sweep->end, hmmgpu_block_end(addr));
}

static void default_window(const struct hmmgpu_fault_facts *facts, struct hmmgpu_read_ahead *ahead,
			   struct hmmgpu_history *history, unsigned long *start, unsigned long *end)
{
	bool cpu = facts->gpu == DRM_HMMGPU_HOST;
	unsigned long least = cpu || facts->costly ? PAGE_SIZE : GPU_WINDOW;
	struct hmmgpu_sweep next = {
		.start = ALIGN_DOWN(facts->start, least),
		.end = ALIGN(facts->end, least),
		.size = least,
	};
	int slot;

	/* VRAM is full, so reading ahead would only make the neighbours start their count again. */
	if (!cpu && history->heat[facts->gpu] == HEAT_PROMOTED) {
		cover_block(&next, facts->start);
		*start = next.start;
		*end = next.end;
		return;
	}

	slot = follow_faults(ahead, facts, &next);
	if (is_dense(facts, history) && !facts->costly) {
		cover_block(&next, facts->start);
		next.size = max(next.size, HMMGPU_BLOCK_SIZE);
		if (slot < 0)
			slot = follow_blocks(ahead, &next);
	}

	if (slot < 0)
		slot = slot_to_reuse(ahead);
	memmove(&ahead->sweeps[1], &ahead->sweeps[0], slot * sizeof(next));
	ahead->sweeps[0] = next;
	*start = next.start;
	*end = next.end;
}

static bool default_may_evict(const struct hmmgpu_room_facts *facts,
			      const struct hmmgpu_history *history)
{
	/* Blind to what is hot, give each block one turn in VRAM. */
	if (!facts->reports)
		return !history->evictions;

	/* Look again: other blocks may have taken the idle chunks meanwhile. */
	return history->heat[facts->gpu] == HEAT_PROMOTED &&
	       facts->victim_last_use <= history->heat_since[facts->gpu];
}

static bool default_evict_first(const struct hmmgpu_chunk_facts *a,
				const struct hmmgpu_chunk_facts *b)
{
	return a->last_use != b->last_use ? a->last_use < b->last_use : a->filled < b->filled;
}

static bool default_pulled(struct hmmgpu_history *history, const unsigned long *pages,
			   unsigned long window)
{
	bool contended = false;
	unsigned int i;

	if (window > CONTENTION_WINDOW) {
		/* The small windows that began this sweep were no contention either. */
		if (!history->hold)
			memset(history->pulls, 0, sizeof(history->pulls));
		return false;
	}

	for_each_page_in(i, pages) {
		if (history->pulls[i] < CONTENDED_PULLS)
			history->pulls[i]++;
		contended |= history->pulls[i] == CONTENDED_PULLS;
	}
	if (!contended || history->hold)
		return false;

	history->hold = FIRST_HOLD << (2 * history->holds);
	if (2 * history->holds < MAX_HOLD_SHIFT)
		history->holds++;
	return true;
}

static void default_contended(const struct hmmgpu_history *history, unsigned long *pages)
{
	if (!history->hold)
		return;
	for (unsigned int i = 0; i < HMMGPU_BLOCK_PAGES; i++)
		if (history->pulls[i] == CONTENDED_PULLS)
			__set_bit(i, pages);
}

static enum hmmgpu_heat_verdict default_hot(const struct hmmgpu_room_facts *facts,
					    struct hmmgpu_history *history, u64 clock)
{
	u8 *heat = &history->heat[facts->gpu];

	/* The pages keep their pulls, so one more holds them again. */
	if (history->hold)
		return --history->hold ? HMMGPU_HEAT_IGNORE : HMMGPU_HEAT_LET_GO;

	if (!((history->no_vram | history->busy) & BIT(facts->gpu)))
		return HMMGPU_HEAT_IGNORE;

	if (facts->victim_last_use > history->heat_since[facts->gpu]) {
		history->heat_since[facts->gpu] = clock;
		*heat = 0;
		return HMMGPU_HEAT_IGNORE;
	}
	if (*heat == HEAT_PROMOTED || ++*heat < heat_needed(facts->pages, history))
		return HMMGPU_HEAT_IGNORE;

	*heat = HEAT_PROMOTED;
	return HMMGPU_HEAT_PROMOTE;
}

const struct hmmgpu_policy hmmgpu_default_policy = {
	.name = "default",
	.window = default_window,
	.may_evict = default_may_evict,
	.evict_first = default_evict_first,
	.pulled = default_pulled,
	.contended = default_contended,
	.hot = default_hot,
};
