// SPDX-License-Identifier: GPL-2.0-only

#include <linux/sched/mm.h>

#include "collect.h"
#include "oom.h"
#include "policy.h"
#include "space.h"
#include "svm.h"

struct workqueue_struct *hmmgpu_fault_wq;
struct workqueue_struct *hmmgpu_cleanup_wq;

/* Teach lockdep the order now, so that a mistake shows without memory pressure. */
static void prime_lockdep(void)
{
	struct mutex mirror_lock; /* stands for every space's */

	if (!IS_ENABLED(CONFIG_LOCKDEP) || !current->mm)
		return;

	hmmgpu_mirror_lock_init(&mirror_lock);
	mmap_read_lock(current->mm);
	fs_reclaim_acquire(GFP_KERNEL);
	might_lock(&mirror_lock);
	fs_reclaim_release(GFP_KERNEL);
	mmap_read_unlock(current->mm);
	mutex_destroy(&mirror_lock);
}

int hmmgpu_svm_init(void)
{
	int err = hmmgpu_policy_init();

	if (err)
		return err;

	prime_lockdep();
	hmmgpu_collect_init();

	/* Unbound, so that a worker that spins on a page cannot starve its holder. */
	hmmgpu_fault_wq = alloc_workqueue("hmmgpu-fault", WQ_UNBOUND | WQ_FREEZABLE, WQ_MAX_ACTIVE);
	if (!hmmgpu_fault_wq)
		return -ENOMEM;

	hmmgpu_cleanup_wq = alloc_workqueue("hmmgpu-cleanup", WQ_UNBOUND, 0);
	if (!hmmgpu_cleanup_wq) {
		destroy_workqueue(hmmgpu_fault_wq);
		return -ENOMEM;
	}

	hmmgpu_oom_init();
	return 0;
}

void hmmgpu_svm_exit(void)
{
	hmmgpu_oom_exit();
	drain_workqueue(hmmgpu_cleanup_wq);
	destroy_workqueue(hmmgpu_fault_wq);
	destroy_workqueue(hmmgpu_cleanup_wq);
}
