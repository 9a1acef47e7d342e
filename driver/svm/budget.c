// SPDX-License-Identifier: GPL-2.0-only
/*
 * Keeps workers short of a cgroup's limit. A charge at the limit calls the OOM killer
 * until it succeeds or its caller dies. A worker never dies, and it holds the victim's
 * mm, so it would go on to kill the rest of the cgroup. It therefore first makes sure of
 * its memory in a way that may fail.
 */

#include <linux/memcontrol.h>

#include "request.h"

/* For a span's page tables and records, and the next one's block */
#define OVERHEAD_PAGES	32

#define PROBE_GFP	(GFP_KERNEL_ACCOUNT | __GFP_RETRY_MAYFAIL | __GFP_NOWARN)

/* Only a worker has an active cgroup. The process itself is left to core mm. */
static bool fits_without_reclaim(unsigned long npages)
{
#ifdef CONFIG_MEMCG
	struct page_counter *counter;

	if (!current->active_memcg)
		return true;
	for (counter = &current->active_memcg->memory; counter; counter = counter->parent)
		if (page_counter_read(counter) + npages > READ_ONCE(counter->max))
			return false;
#endif
	return true;
}

/* A module can make a cgroup reclaim only by being charged. */
static bool make_room(unsigned long npages)
{
	struct page *page, *next;
	LIST_HEAD(taken);

	if (fits_without_reclaim(npages))
		return true;

	for (; npages && (page = alloc_page(PROBE_GFP)); npages--)
		list_add(&page->lru, &taken);
	list_for_each_entry_safe(page, next, &taken, lru) {
		list_del(&page->lru);
		__free_page(page);
	}
	return !npages;
}

/* The most that serving the span adds. A page that only moves keeps its charge. */
static unsigned int cost(struct hmmgpu_span *span)
{
	bool anonymous = vma_is_anonymous(span->region.vma);
	unsigned int i, npages = OVERHEAD_PAGES;

	if (span->region.devmem || span->request->cause == HMMGPU_CAUSE_DISCARD)
		return npages;
	if (hmmgpu_span_snapshot(span, NULL, NULL))
		return npages + pageset_count(span->pages);

	for_each_page_in(i, span->pages) {
		unsigned long hmm_pfn = span->snapshot.pfns[i];

		if (anonymous || test_bit(i, span->write))
			npages += !(hmm_pfn & HMM_PFN_WRITE);
		else
			npages += !(hmm_pfn & HMM_PFN_VALID);
	}
	return npages;
}

/* Add the span's cost to what earlier ones were @promised, if there is room for the sum. */
static bool promise(struct hmmgpu_span *span, unsigned long *promised)
{
	unsigned long npages = *promised + cost(span);

	if (!make_room(npages))
		return false;
	*promised = npages;
	return true;
}

/* Reading ahead is given up first. Returns false if the needed pages do not fit either. */
static bool fit(struct hmmgpu_span *span, unsigned long *promised)
{
	bool reads_ahead = !bitmap_subset(span->pages, span->needed, HMMGPU_BLOCK_PAGES);

	if (promise(span, promised))
		return true;

	pageset_and(span->write, span->write, span->needed);
	if (pageset_and(span->pages, span->pages, span->needed) && reads_ahead &&
	    promise(span, promised))
		return true;

	pageset_zero(span->pages);
	pageset_zero(span->write);
	return pageset_empty(span->needed);
}

/**
 * hmmgpu_budget() - Cut spans down to what their cgroup has room for
 * @spans: Open spans of one request.
 * @count: How many.
 *
 * Nothing is reserved, so another task can still take the room.
 *
 * Return: 0, or -ENOMEM if pages are left out that a request without faults needs.
 * Faults get their own verdicts.
 */
int hmmgpu_budget(struct hmmgpu_span *spans, unsigned int count)
{
	unsigned long promised = 0;
	int err = 0;

	if (fits_without_reclaim(count * (HMMGPU_BLOCK_PAGES + OVERHEAD_PAGES)))
		return 0;

	for (struct hmmgpu_span *span = spans; span < spans + count; span++) {
		if (fit(span, &promised))
			continue;
		hmmgpu_span_fail(span, DRM_HMMGPU_FAIL_NO_MEMORY);
		if (!span->nr_faults)
			err = -ENOMEM;
	}
	return err;
}
