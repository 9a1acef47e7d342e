/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef HMMGPU_COMPAT_MIGRATE_H
#define HMMGPU_COMPAT_MIGRATE_H

/* Lets the migration code compile for a kernel that cannot migrate, where it never runs. */

#include <linux/migrate.h>

#ifndef CONFIG_DEVICE_MIGRATION
#define migrate_vma_setup(args)			({ (void)(args); -EOPNOTSUPP; })
#define migrate_vma_pages(args)			((void)(args))
#define migrate_vma_finalize(args)		((void)(args))
#define migrate_device_range(src, start, n)	((void)(src))
#define migrate_device_pages(src, dst, n)	((void)(src))
#define migrate_device_finalize(src, dst, n)	((void)(src))
#endif

#ifndef CONFIG_MIGRATION
#define MIGRATE_PFN_VALID			0
#define MIGRATE_PFN_MIGRATE			0
#define MIGRATE_PFN_WRITE			0
#define MIGRATE_PFN_SHIFT			0
#define MIGRATE_VMA_SELECT_SYSTEM		0
#define MIGRATE_VMA_SELECT_DEVICE_PRIVATE	0
#define SWP_MIGRATION_READ			0
#define SWP_MIGRATION_READ_EXCLUSIVE		0
#define SWP_MIGRATION_WRITE			0

struct migrate_vma {
	struct vm_area_struct *vma;
	unsigned long *dst, *src;
	unsigned long cpages, npages, start, end, flags;
	void *pgmap_owner;
	struct page *fault_page;
};

static inline struct page *migrate_pfn_to_page(unsigned long entry)
{
	return NULL;
}

static inline unsigned long migrate_pfn(unsigned long pfn)
{
	return 0;
}
#endif

#endif /* HMMGPU_COMPAT_MIGRATE_H */
