// SPDX-License-Identifier: GPL-2.0-only
/*
 * Mapping pages in place before the GPU asks for them.
 *
 * Registered and accessed-by ranges are promised no faults. Their mappings go with
 * every invalidation like any others, and no event tells of a page that the CPU
 * has just populated. So they are looked over before each job, at a cost that
 * grows with the blocks that have pages, not with the size of the range.
 */

#include <linux/slab.h>

#include "devmem.h"
#include "pgtable.h"
#include "pin.h"
#include "premap.h"
#include "request.h"

struct premapper {
	struct hmmgpu_request request;
	/* Allocated only if there is work */
	struct hmmgpu_workspace *workspace;
};

static struct premapper premapper(struct hmmgpu_context *context, const bool *cancelled)
{
	return (struct premapper){
		.request.context = context,
		.request.cause = HMMGPU_CAUSE_MAP,
		.request.cancelled = cancelled,
	};
}

static int run(struct premapper *mapper, unsigned long start, unsigned long end)
{
	if (!mapper->workspace)
		mapper->workspace = hmmgpu_workspace_alloc();
	if (!mapper->workspace)
		return -ENOMEM;

	mapper->request.start = start;
	mapper->request.end = end;
	return hmmgpu_request_run(&mapper->request, mapper->workspace);
}

static unsigned long next_unmapped(struct hmmgpu_context *context, unsigned long addr,
				   unsigned long end)
{
	DECLARE_PAGESET(pages);

	mutex_lock(&context->space->lock);
	for (; addr < end; addr = hmmgpu_block_end(addr)) {
		pageset_of_range(pages, hmmgpu_block_start(addr), addr, end);
		if (hmmgpu_mirror_unmapped(hmmgpu_block_find(context->space, addr), context->gpu,
					   pages))
			break;
	}
	mutex_unlock(&context->space->lock);
	return addr;
}

static unsigned long next_present(struct mm_struct *mm, unsigned long addr, unsigned long end)
{
	struct vm_area_struct *vma;

	if (addr >= end || mmap_read_lock_killable(mm))
		return end;

	while (addr < end && (vma = find_vma_intersection(mm, addr, end))) {
		unsigned long limit = min(end, vma->vm_end);

		addr = max(addr, vma->vm_start);
		if (!hmmgpu_devmem_of(vma))
			addr = vma->vm_flags & VM_READ ? hmmgpu_next_populated(vma, addr, limit) :
							 limit;
		if (addr < limit)
			goto unlock;
	}
	addr = end;
unlock:
	mmap_read_unlock(mm);
	return addr;
}

static int map_present(struct premapper *mapper, unsigned long addr, unsigned long end)
{
	struct hmmgpu_context *context = mapper->request.context;
	int err = 0;

	while (!err) {
		addr = next_present(context->space->mm, next_unmapped(context, addr, end), end);
		if (addr >= end)
			break;
		err = run(mapper, addr, min(end, hmmgpu_block_end(addr)));
		addr = hmmgpu_block_end(addr);
	}
	return err;
}

/* Map what is present in a range. */
int hmmgpu_premap(struct hmmgpu_context *context, unsigned long start, unsigned long end)
{
	struct premapper mapper = premapper(context, NULL);
	int err = map_present(&mapper, start, end);

	kvfree(mapper.workspace);
	return err;
}

/* Accessed-by yields to advice that would have a fault bring the pages to this GPU. */
static bool is_standing(const struct hmmgpu_advice *advice, int gpu)
{
	return (advice->accessed_by & BIT(gpu)) && hmmgpu_advice_keeps_in_place(advice, gpu);
}

static bool next_accessed_by(struct hmmgpu_context *context, unsigned long *start,
			     unsigned long *end, unsigned long limit)
{
	struct hmmgpu_advice_range *range = hmmgpu_advice_find(context->space, *start);

	while (range && range->node.start < limit && !is_standing(&range->advice, context->gpu))
		range = hmmgpu_advice_next(range);
	if (!range || range->node.start >= limit)
		return false;
	*start = max(*start, range->node.start);
	*end = range->node.last + 1;
	return true;
}

static int map_each(struct premapper *mapper, unsigned long start, unsigned long limit, bool pins)
{
	struct hmmgpu_context *context = mapper->request.context;
	unsigned long end;
	int err = 0;

	for (; !err && start < limit; start = end) {
		bool found;

		mutex_lock(&context->space->lock);
		found = pins ? hmmgpu_pins_next(context->space, &start, &end) :
			       next_accessed_by(context, &start, &end, limit);
		mutex_unlock(&context->space->lock);
		if (!found)
			break;
		err = map_present(mapper, start, min(end, limit));
	}
	return err;
}

/* Renew the standing mappings within a range. What is left out only costs faults. */
void hmmgpu_premap_standing(struct hmmgpu_context *context, unsigned long start,
			    unsigned long end, const bool *cancelled)
{
	struct premapper mapper = premapper(context, cancelled);

	if (!map_each(&mapper, start, end, true))
		map_each(&mapper, start, end, false);
	kvfree(mapper.workspace);
}

/**
 * hmmgpu_premap_copy() - Keep a copy to or from device memory from migrating its other side
 * @context: The GPU.
 * @op: The copy.
 * @cancelled: Stops the work early.
 *
 * Return: What to hand to hmmgpu_premap_return() when the copy has ended.
 */
struct hmmgpu_loan hmmgpu_premap_copy(struct hmmgpu_context *context,
				      const struct drm_hmmgpu_op *op, const bool *cancelled)
{
	struct premapper mapper = premapper(context, cancelled);
	struct hmmgpu_space *space = context->space;
	struct hmmgpu_region dst, src;
	struct hmmgpu_loan loan = {};
	bool found;

	mmap_read_lock(space->mm);
	found = hmmgpu_region_find(&dst, space, op->dst, op->dst & PAGE_MASK, TASK_SIZE_MAX) &&
		hmmgpu_region_find(&src, space, op->src, op->src & PAGE_MASK, TASK_SIZE_MAX);
	mmap_read_unlock(space->mm);
	if (!found || !dst.devmem == !src.devmem)
		return loan;

	/* Only as much as the device memory has room for: the copy fails after that. */
	if (dst.devmem && op->size <= dst.end - op->dst && !src.pinned)
		hmmgpu_page_range(op->src, op->size, &loan.start, &loan.end);
	else if (src.devmem && op->size <= src.end - op->src && !dst.pinned)
		hmmgpu_page_range(op->dst, op->size, &loan.start, &loan.end);

	mapper.request.populate = true;
	mapper.request.write = src.devmem;
	if (loan.end)
		run(&mapper, loan.start, loan.end);
	kvfree(mapper.workspace);
	return loan;
}

/* Unmap it again, or later kernels would never fault and so never move it. */
void hmmgpu_premap_return(struct hmmgpu_context *context, struct hmmgpu_loan loan)
{
	if (!loan.end)
		return;
	mutex_lock(&context->space->lock);
	hmmgpu_mirror_drop(context, loan.start, loan.end, HMMGPU_DROP_IN_PLACE, HMMGPU_CAUSE_MAP);
	mutex_unlock(&context->space->lock);
}
