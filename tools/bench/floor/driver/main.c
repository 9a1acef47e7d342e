// SPDX-License-Identifier: GPL-2.0-only
/*
 * What core mm alone charges for migration, and so the least that any driver can
 * take: migrate_vma in 2 MiB batches, with no copy, no device and no allocator.
 *
 * For benchmarks in a guest only. Pages come back with whatever was in them.
 */

#include <linux/capability.h>
#include <linux/memremap.h>
#include <linux/migrate.h>
#include <linux/miscdevice.h>
#include <linux/mm.h>
#include <linux/module.h>
#include <linux/pagemap.h>
#include <linux/sizes.h>
#include <linux/uaccess.h>

#include "floor.h"

#define BATCH_PAGES	(SZ_2M / PAGE_SIZE)

static struct dev_pagemap pagemap;

/* Guards the arrays, and the taking of device pages. */
static DEFINE_MUTEX(floor_lock);
static unsigned long src[BATCH_PAGES], dst[BATCH_PAGES];

/* This flag came with the folio interfaces. */
#ifdef MIGRATE_PFN_COMPOUND
static void floor_free(struct folio *folio) { }
#define FLOOR_FREE_OP		.folio_free = floor_free
#define floor_page_init(page)	zone_device_page_init(page, &pagemap, 0)
#else
static void floor_free(struct page *page) { }
#define FLOOR_FREE_OP		.page_free = floor_free
#define floor_page_init(page)	zone_device_page_init(page)
#endif

static vm_fault_t floor_cpu_fault(struct vm_fault *vmf)
{
	return VM_FAULT_SIGBUS;
}

static const struct dev_pagemap_ops floor_pagemap_ops = {
	FLOOR_FREE_OP,
	.migrate_to_ram = floor_cpu_fault,
};

/* These two return a locked page, or NULL. */
static struct page *device_page(unsigned long offset)
{
	struct page *page = pfn_to_page(PHYS_PFN(pagemap.range.start + offset));

	if (page_ref_count(page))
		return NULL;
	floor_page_init(page);
	return page;
}

static struct page *host_page(struct vm_area_struct *vma, unsigned long addr)
{
	struct page *page = alloc_page_vma(GFP_HIGHUSER_MOVABLE, vma, addr);

	if (page)
		lock_page(page);
	return page;
}

static long move_batch(struct migrate_vma *args, unsigned long offset, bool to_device)
{
	long moved = 0;
	int err = migrate_vma_setup(args);

	if (err)
		return err;

	for (unsigned long i = 0; i < args->npages; i++) {
		struct page *page = NULL;

		if (src[i] & MIGRATE_PFN_MIGRATE)
			page = to_device ? device_page(offset + i * PAGE_SIZE) :
					   host_page(args->vma, args->start + i * PAGE_SIZE);
		dst[i] = page ? migrate_pfn(page_to_pfn(page)) : 0;
	}
	migrate_vma_pages(args);
	for (unsigned long i = 0; i < args->npages; i++)
		moved += !!(src[i] & MIGRATE_PFN_MIGRATE);
	migrate_vma_finalize(args);
	return moved;
}

static long move_range(const struct floor_range *range, bool to_device)
{
	struct vm_area_struct *vma = vma_lookup(current->mm, range->address);
	long total = 0;

	if (!vma || !vma_is_anonymous(vma) || range->size > vma->vm_end - range->address)
		return -EFAULT;

	for (unsigned long offset = 0; offset < range->size; offset += SZ_2M) {
		struct migrate_vma args = {
			.vma = vma,
			.src = src,
			.dst = dst,
			.start = range->address + offset,
			.end = range->address + min_t(u64, offset + SZ_2M, range->size),
			.pgmap_owner = &pagemap,
			.flags = to_device ? MIGRATE_VMA_SELECT_SYSTEM :
					     MIGRATE_VMA_SELECT_DEVICE_PRIVATE,
		};
		long moved = move_batch(&args, offset, to_device);

		if (moved < 0)
			return moved;
		total += moved;
	}
	return total;
}

static long floor_ioctl(struct file *file, unsigned int command, unsigned long arg)
{
	struct floor_range range;
	long result;

	if (!capable(CAP_SYS_ADMIN))
		return -EPERM;
	if (command != FLOOR_TO_DEVICE && command != FLOOR_TO_HOST)
		return -ENOTTY;
	if (copy_from_user(&range, (void __user *)arg, sizeof(range)))
		return -EFAULT;
	if (!PAGE_ALIGNED(range.address | range.size) || range.size > FLOOR_MAX_SIZE)
		return -EINVAL;

	mutex_lock(&floor_lock);
	mmap_read_lock(current->mm);
	result = move_range(&range, command == FLOOR_TO_DEVICE);
	mmap_read_unlock(current->mm);
	mutex_unlock(&floor_lock);
	return result;
}

static const struct file_operations floor_fops = {
	.owner = THIS_MODULE,
	.unlocked_ioctl = floor_ioctl,
};

static struct miscdevice floor_device = {
	.minor = MISC_DYNAMIC_MINOR,
	.name = FLOOR_NAME,
	.fops = &floor_fops,
};

static int __init floor_init(void)
{
	struct resource *region;
	int err;

	region = request_free_mem_region(&iomem_resource, FLOOR_MAX_SIZE, FLOOR_NAME);
	if (IS_ERR(region))
		return PTR_ERR(region);

	pagemap.type = MEMORY_DEVICE_PRIVATE;
	pagemap.range = (struct range){ region->start, region->end };
	pagemap.nr_range = 1;
	pagemap.ops = &floor_pagemap_ops;
	pagemap.owner = &pagemap;
	err = PTR_ERR_OR_ZERO(memremap_pages(&pagemap, NUMA_NO_NODE));
	if (err)
		goto release;

	err = misc_register(&floor_device);
	if (!err)
		return 0;
	memunmap_pages(&pagemap);
release:
	release_mem_region(pagemap.range.start, FLOOR_MAX_SIZE);
	return err;
}
module_init(floor_init);

static void __exit floor_exit(void)
{
	misc_deregister(&floor_device);
	memunmap_pages(&pagemap);
	release_mem_region(pagemap.range.start, FLOOR_MAX_SIZE);
}
module_exit(floor_exit);

MODULE_DESCRIPTION("The cost of migrate_vma alone, for hmmgpu's benchmarks");
MODULE_LICENSE("GPL");
