// SPDX-License-Identifier: GPL-2.0-only
/*
 * Keeps workers short of a cgroup's limit. A charge at the limit calls the OOM killer
 * until it succeeds or its caller dies. A worker never dies, and it holds the victim's
 * mm, so it would go on to kill the rest of the cgroup. It therefore first makes sure of
 * its memory in a way that may fail.
 */

#include <linux/memcontrol.h>

#include "budget.h"
#include "context.h"
#include "request.h"

/*
 * For the page tables and records of a step, which take under 32 pages, and for the
 * batch of 64 that another CPU may have cached and be slow to give back.
 */
#define OVERHEAD_PAGES	128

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

/**
 * hmmgpu_budget_allows() - See that a worker's cgroup has room, reclaiming if need be
 * @npages: The pages that it is about to take, besides page tables and small records.
 *
 * Nothing is reserved, so another task can still take the room.
 *
 * Return: false if the caller must give up with -ENOMEM.
 */
bool hmmgpu_budget_allows(unsigned long npages)
{
	struct page *page, *next;
	LIST_HEAD(taken);

	npages += OVERHEAD_PAGES;
	if (fits_without_reclaim(npages))
		return true;

	/* A module can make a cgroup reclaim only by being charged. */
	for (; npages && (page = alloc_page(PROBE_GFP)); npages--)
		list_add(&page->lru, &taken);
	list_for_each_entry_safe(page, next, &taken, lru) {
		list_del(&page->lru);
		__free_page(page);
	}
	return !npages;
}

/* Could serving the page make a new one? One that only moves keeps its charge. */
static bool takes_a_page(struct hmmgpu_span *span, unsigned int index)
{
	unsigned long hmm_pfn = span->snapshot.pfns[index];

	if (!(hmm_pfn & HMM_PFN_VALID))
		return true;
	if (hmm_pfn & HMM_PFN_WRITE)
		return false;
	return test_bit(index, span->write) ||
	       (vma_is_anonymous(span->region.vma) && !PageAnon(hmm_pfn_to_page(hmm_pfn)));
}

static unsigned int new_pages(struct hmmgpu_span *span)
{
	struct hmmgpu_space *space = span->request->context->space;
	unsigned int i, npages = pageset_count(span->pages);
	DECLARE_PAGESET(known);

	/* Where hugetlb pages are charged at all, they fail without a kill. */
	if (span->region.devmem || (span->region.vma->vm_flags & VM_HUGETLB) ||
	    span->request->cause == HMMGPU_CAUSE_DISCARD)
		return 0;
	if (!npages || hmmgpu_span_snapshot(span, NULL, NULL))
		return npages;

	pageset_copy(known, span->pages);
	mutex_lock(&space->lock);
	hmmgpu_snapshot_current(&span->snapshot, known);
	for_each_page_in(i, known)
		npages -= !takes_a_page(span, i);
	mutex_unlock(&space->lock);
	return npages;
}

static bool spans_fit(struct hmmgpu_span *spans, unsigned int count)
{
	unsigned long npages = 0;

	for (unsigned int i = 0; i < count; i++)
		npages += new_pages(&spans[i]);
	return hmmgpu_budget_allows(npages);
}

/* Returns whether any page was left out. */
static bool keep_only_needed(struct hmmgpu_span *span)
{
	bool reads_ahead = !bitmap_subset(span->pages, span->needed, HMMGPU_BLOCK_PAGES);

	pageset_and(span->pages, span->pages, span->needed);
	pageset_and(span->write, span->write, span->needed);
	return reads_ahead;
}

/**
 * hmmgpu_budget() - Cut spans down to what their cgroup has room for
 * @spans: Open spans of one request.
 * @count: How many.
 *
 * Reading ahead is given up first, and then everything.
 *
 * Return: 0, or -ENOMEM if pages are left out that a request without faults needs.
 * Faults get their own verdicts.
 */
int hmmgpu_budget(struct hmmgpu_span *spans, unsigned int count)
{
	struct hmmgpu_span *span, *end = spans + count;
	bool smaller = false;
	int err = 0;

	if (!count || fits_without_reclaim(count * HMMGPU_BLOCK_PAGES + OVERHEAD_PAGES) ||
	    spans_fit(spans, count))
		return 0;

	for (span = spans; span < end; span++)
		smaller |= keep_only_needed(span);
	if (smaller && spans_fit(spans, count))
		return 0;

	for (span = spans; span < end; span++) {
		hmmgpu_span_fail(span, DRM_HMMGPU_FAIL_NO_MEMORY);
		if (!span->nr_faults && !pageset_empty(span->needed))
			err = -ENOMEM;
		pageset_zero(span->pages);
		pageset_zero(span->write);
	}
	return err;
}
