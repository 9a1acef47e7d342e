// SPDX-License-Identifier: GPL-2.0-only
/*
 * The record of advice. It has no gaps: a range without advice has a node too,
 * so a change of any size needs at most two new nodes.
 */

#include <linux/slab.h>

#include "advice.h"
#include "space.h"

static const struct hmmgpu_advice no_advice = {
	.preferred = DRM_HMMGPU_NONE,
	.last_prefetch = DRM_HMMGPU_NONE,
};

static bool same_placement(const struct hmmgpu_advice *a, const struct hmmgpu_advice *b)
{
	return a->preferred == b->preferred && a->accessed_by == b->accessed_by &&
	       a->accessed_by_host == b->accessed_by_host && a->read_mostly == b->read_mostly &&
	       a->managed == b->managed;
}

static bool same_advice(const struct hmmgpu_advice *a, const struct hmmgpu_advice *b)
{
	return same_placement(a, b) && a->last_prefetch == b->last_prefetch;
}

bool hmmgpu_advice_says_anything(const struct hmmgpu_advice_range *range)
{
	return !same_advice(&range->advice, &no_advice);
}

static struct hmmgpu_advice changed(struct hmmgpu_advice advice, u32 change, int location)
{
	bool set = change == DRM_HMMGPU_ADVISE_SET_ACCESSED_BY;

	switch (change) {
	case DRM_HMMGPU_ADVISE_SET_READ_MOSTLY:
	case DRM_HMMGPU_ADVISE_UNSET_READ_MOSTLY:
		advice.read_mostly = change == DRM_HMMGPU_ADVISE_SET_READ_MOSTLY;
		break;
	case DRM_HMMGPU_ADVISE_SET_PREFERRED_LOCATION:
		advice.preferred = location;
		break;
	case DRM_HMMGPU_ADVISE_UNSET_PREFERRED_LOCATION:
		advice.preferred = DRM_HMMGPU_NONE;
		break;
	case DRM_HMMGPU_ADVISE_SET_ACCESSED_BY:
	case DRM_HMMGPU_ADVISE_UNSET_ACCESSED_BY:
		if (!hmmgpu_is_gpu(location))
			advice.accessed_by_host = set;
		else if (set)
			advice.accessed_by |= BIT(location);
		else
			advice.accessed_by &= ~BIT(location);
		break;
	case DRM_HMMGPU_ADVISE_SET_MANAGED:
		advice.managed = true;
		break;
	case HMMGPU_ADVISE_LAST_PREFETCH:
		advice.last_prefetch = location;
		break;
	case HMMGPU_ADVISE_FORGET:
		return no_advice;
	}
	return advice;
}

static struct hmmgpu_advice_range *to_range(struct rb_node *rb)
{
	return rb_entry_safe(rb, struct hmmgpu_advice_range, node.rb);
}

struct hmmgpu_advice_range *hmmgpu_advice_find(struct hmmgpu_space *space, unsigned long addr)
{
	lockdep_assert_held(&space->lock);
	return to_range(&interval_tree_iter_first(&space->advice.root, addr, addr)->rb);
}

struct hmmgpu_advice_range *hmmgpu_advice_next(struct hmmgpu_advice_range *range)
{
	return to_range(rb_next(&range->node.rb));
}

static struct hmmgpu_advice_range *advice_prev(struct hmmgpu_advice_range *range)
{
	return to_range(rb_prev(&range->node.rb));
}

static void link_range(struct hmmgpu_advice_tree *tree, struct hmmgpu_advice_range *range,
		       unsigned long start, unsigned long last)
{
	range->node.start = start;
	range->node.last = last;
	interval_tree_insert(&range->node, &tree->root);
	tree->nr_advised += hmmgpu_advice_says_anything(range);
}

static void unlink_range(struct hmmgpu_advice_tree *tree, struct hmmgpu_advice_range *range)
{
	interval_tree_remove(&range->node, &tree->root);
	tree->nr_advised -= hmmgpu_advice_says_anything(range);
}

static void add_spare(struct hmmgpu_advice_tree *tree, struct hmmgpu_advice_range *range)
{
	if (tree->nr_spares < HMMGPU_ADVICE_SPARES)
		tree->spares[tree->nr_spares++] = range;
	else
		kfree(range);
}

/* The range that @addr would cut in two, if the change means anything to it */
static struct hmmgpu_advice_range *to_split(struct hmmgpu_space *space, unsigned long addr,
					    u32 change, int location)
{
	struct hmmgpu_advice_range *range = hmmgpu_advice_find(space, addr);
	struct hmmgpu_advice after = changed(range->advice, change, location);

	return range->node.start == addr || same_advice(&after, &range->advice) ? NULL : range;
}

static void split(struct hmmgpu_advice_tree *tree, struct hmmgpu_advice_range *range,
		  unsigned long addr)
{
	struct hmmgpu_advice_range *tail = tree->spares[--tree->nr_spares];

	tail->advice = range->advice;
	unlink_range(tree, range);
	link_range(tree, tail, addr, range->node.last);
	link_range(tree, range, range->node.start, addr - 1);
}

/* Change every range that overlaps, whole, and join the ones that become equal. */
static void apply(struct hmmgpu_space *space, unsigned long start, unsigned long end, u32 change,
		  int location)
{
	struct hmmgpu_advice_tree *tree = &space->advice;
	struct hmmgpu_advice_range *range = hmmgpu_advice_find(space, start);
	bool last = false;

	for (; range && !last; range = hmmgpu_advice_next(range)) {
		struct hmmgpu_advice_range *prev = advice_prev(range);

		last = range->node.start >= end;
		if (!last) {
			tree->nr_advised -= hmmgpu_advice_says_anything(range);
			range->advice = changed(range->advice, change, location);
			tree->nr_advised += hmmgpu_advice_says_anything(range);
		}
		if (prev && same_advice(&prev->advice, &range->advice)) {
			unlink_range(tree, prev);
			unlink_range(tree, range);
			link_range(tree, range, prev->node.start, range->node.last);
			add_spare(tree, prev);
		}
	}
}

/* Returns -ENOMEM, having changed nothing, if there are too few spares. */
static int try_change(struct hmmgpu_space *space, unsigned long start, unsigned long end,
		      u32 change, int location)
{
	struct hmmgpu_advice_tree *tree = &space->advice;
	struct hmmgpu_advice_range *head = to_split(space, start, change, location);
	struct hmmgpu_advice_range *tail = to_split(space, end, change, location);
	unsigned int splits = !!head + !!tail;

	if (splits && tree->nr_advised >= DRM_HMMGPU_MAX_ADVICE_RANGES)
		return -ENOSPC;
	if (splits > tree->nr_spares)
		return -ENOMEM;

	/* The tail first: if they are one range, that leaves @head the right half to cut. */
	if (tail)
		split(tree, tail, end);
	if (head)
		split(tree, head, start);
	apply(space, start, end, change, location);
	return 0;
}

/**
 * hmmgpu_advice_change() - Record advice
 * @space: The space. Its mmap lock is held, so that no unmap is missed.
 * @start: The first page.
 * @end: The end of the last.
 * @change: An &enum drm_hmmgpu_advice, or HMMGPU_ADVISE_LAST_PREFETCH.
 * @location: A valid one, if the change needs it.
 *
 * Return: 0, or -ENOMEM or -ENOSPC with nothing changed.
 */
int hmmgpu_advice_change(struct hmmgpu_space *space, unsigned long start, unsigned long end,
			 u32 change, int location)
{
	struct hmmgpu_advice_tree *tree = &space->advice;
	int err;

	lockdep_assert_held(&space->mm->mmap_lock);
	mutex_lock(&space->lock);
	while ((err = try_change(space, start, end, change, location)) == -ENOMEM) {
		struct hmmgpu_advice_range *spare;

		mutex_unlock(&space->lock);
		spare = kmalloc(sizeof(*spare), GFP_KERNEL_ACCOUNT);
		if (!spare)
			return -ENOMEM;
		mutex_lock(&space->lock);
		add_spare(tree, spare);
	}
	mutex_unlock(&space->lock);
	return err;
}

/* Advice ends with its mapping. This cannot fail, but may forget more than the range. */
void hmmgpu_advice_unmapped(struct hmmgpu_space *space, unsigned long start, unsigned long end)
{
	struct hmmgpu_advice_tree *tree = &space->advice;
	int err;

	lockdep_assert_held(&space->lock);
	if (!tree->nr_advised)
		return;

	while ((err = try_change(space, start, end, HMMGPU_ADVISE_FORGET, 0)) == -ENOMEM) {
		struct hmmgpu_advice_range *spare;

		spare = kmalloc(sizeof(*spare), GFP_NOWAIT | __GFP_ACCOUNT | __GFP_NOWARN);
		if (!spare)
			break;
		add_spare(tree, spare);
	}
	if (err) {
		apply(space, start, end, HMMGPU_ADVISE_FORGET, 0);
		tree->dropped++;
	}
}

/* The advice at @addr. Narrows @start and @end to where it places pages alike. */
struct hmmgpu_advice hmmgpu_advice_at(struct hmmgpu_space *space, unsigned long addr,
				      unsigned long *start, unsigned long *end)
{
	struct hmmgpu_advice_range *here = hmmgpu_advice_find(space, addr);
	struct hmmgpu_advice_range *range;

	for (range = here; range->node.start > *start; range = advice_prev(range)) {
		if (!same_placement(&advice_prev(range)->advice, &here->advice)) {
			*start = range->node.start;
			break;
		}
	}
	for (range = here; range->node.last < *end - 1; range = hmmgpu_advice_next(range)) {
		if (!same_placement(&hmmgpu_advice_next(range)->advice, &here->advice)) {
			*end = range->node.last + 1;
			break;
		}
	}
	return here->advice;
}

/* The advice that every page of a range has */
struct hmmgpu_advice hmmgpu_advice_common(struct hmmgpu_space *space, unsigned long start,
					  unsigned long end)
{
	struct hmmgpu_advice_range *range = hmmgpu_advice_find(space, start);
	struct hmmgpu_advice common = range->advice;

	while (range->node.last < end - 1) {
		range = hmmgpu_advice_next(range);
		if (common.preferred != range->advice.preferred)
			common.preferred = DRM_HMMGPU_NONE;
		if (common.last_prefetch != range->advice.last_prefetch)
			common.last_prefetch = DRM_HMMGPU_NONE;
		common.accessed_by &= range->advice.accessed_by;
		common.accessed_by_host &= range->advice.accessed_by_host;
		common.read_mostly &= range->advice.read_mostly;
		common.managed &= range->advice.managed;
	}
	return common;
}

int hmmgpu_advice_init(struct hmmgpu_advice_tree *tree)
{
	struct hmmgpu_advice_range *all = kmalloc(sizeof(*all), GFP_KERNEL_ACCOUNT);

	if (!all)
		return -ENOMEM;
	tree->root = RB_ROOT_CACHED;
	all->advice = no_advice;
	link_range(tree, all, 0, ULONG_MAX);
	return 0;
}

void hmmgpu_advice_fini(struct hmmgpu_advice_tree *tree)
{
	struct hmmgpu_advice_range *range, *next;

	rbtree_postorder_for_each_entry_safe(range, next, &tree->root.rb_root, node.rb)
		kfree(range);
	while (tree->nr_spares)
		kfree(tree->spares[--tree->nr_spares]);
}
