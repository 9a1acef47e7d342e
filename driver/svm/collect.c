// SPDX-License-Identifier: GPL-2.0-only
/*
 * Before Linux 7.0, migrate_vma_setup() takes a reference on a huge page, tries its lock,
 * and forgets the reference if that fails. The page is then never freed. So the driver's
 * own calls take turns, and none is made for a huge page that someone else has.
 */

#include <linux/hash.h>
#include <linux/mutex.h>

#include "collect.h"
#include "pageset.h"
#include "pgtable.h"

#define LOCK_BITS	6

/* By address alone, since processes share huge pages after fork() */
static struct mutex locks[BIT(LOCK_BITS)];

static struct mutex *lock_of(unsigned long addr)
{
	return &locks[hash_long(addr >> HMMGPU_BLOCK_SHIFT, LOCK_BITS)];
}

void hmmgpu_collect_init(void)
{
	for (int i = 0; i < ARRAY_SIZE(locks); i++)
		mutex_init(&locks[i]);
}

void hmmgpu_collect_lock(unsigned long addr)
{
	mutex_lock(lock_of(addr));
}

void hmmgpu_collect_unlock(unsigned long addr)
{
	mutex_unlock(lock_of(addr));
}

/* Older kernels lock and split a huge host page even when only device pages are asked for. */
bool hmmgpu_collect_is_safe(const struct migrate_vma *args)
{
	bool busy;

	return !hmmgpu_find_huge_page(args->vma, args->start, &busy) ||
	       (!busy && (args->flags & MIGRATE_VMA_SELECT_SYSTEM));
}
