// SPDX-License-Identifier: GPL-2.0-only

#include <linux/oom.h>
#include <linux/ratelimit.h>

#include "compat/oom.h"
#include "context.h"
#include "exit.h"
#include "oom.h"
#include "svm.h"

/**
 * DOC: Out of memory
 *
 * The OOM killer counts on its victim's memory coming back, and kills the next
 * process if it does not. A GPU is in the way of that twice.
 *
 * The reaper, like process_mrelease(), may not wait for a GPU's TLB or for the mirror
 * lock. So the driver *abandons* a victim's space: it unmaps everything, and from then on
 * trusts no pfn and maps nothing. Such a space has no more need of invalidations.
 *
 * A worker that faults pages in holds the mm, and may be the very task that waits for
 * memory. It cannot be killed, it may not use the kernel's reserves as a victim's own
 * threads do, and the reaper frees no shared or pinned page. So the driver keeps a reserve
 * of its own. When workers hold the memory of a process that has died, in whatever way, it
 * frees that reserve and gives them a *grace* to end their steps, in which nobody is killed.
 */

/* Lets a reaper end its pass first: it skips every VMA for which it finds the lock taken. */
#define HASTEN_DELAY	msecs_to_jiffies(20)
/* Limited, since a worker may also be waiting for a FUSE server or a userfaultfd */
#define GRACE_TIME	(5 * HZ)
/* Over all processes, the killer waits for so many slices a minute at most. */
#define GRACE_SLICE	(HZ / 10)
#define GRACE_SLICES	100
/* A worker stops after the block that it is faulting in. This lets four do so. */
#define RESERVE_PAGES	(4 * HMMGPU_BLOCK_PAGES)
#define REFILL_DELAY	(HZ / 10)

static void refill_work(struct work_struct *work);
static DECLARE_DELAYED_WORK(refill, refill_work);
/* Each is taken with xchg(), and only the refill puts one back. */
static struct page *reserve[RESERVE_PAGES];

/* Only the OOM notifier uses these, under oom_lock. */
static DEFINE_RATELIMIT_STATE(grace_slices, 60 * HZ, GRACE_SLICES);
static u64 slice_end;

static bool is_victim(struct hmmgpu_space *space)
{
	return mm_flags_test(MMF_OOM_REAP_QUEUED, space->mm);
}

/* The reaper or exit_mmap() always ends this within seconds, whatever it has freed. */
static bool awaits_reaper(struct hmmgpu_space *space)
{
	return is_victim(space) && !mm_flags_test(MMF_OOM_SKIP, space->mm);
}

/* Has the OOM killer chosen it, or process_mrelease() begun on it? */
bool hmmgpu_space_doomed(struct hmmgpu_space *space)
{
	return is_victim(space) || mm_flags_test(MMF_UNSTABLE, space->mm);
}

static void free_reserve(void)
{
	for (int i = 0; i < RESERVE_PAGES; i++) {
		struct page *page = xchg(&reserve[i], NULL);

		if (page)
			__free_page(page);
	}
}

static bool fill_reserve(void)
{
	for (int i = 0; i < RESERVE_PAGES; i++) {
		struct page *page;

		if (READ_ONCE(reserve[i]))
			continue;
		page = alloc_page(GFP_KERNEL | __GFP_NORETRY | __GFP_NOWARN);
		if (!page)
			return false;
		WRITE_ONCE(reserve[i], page);
	}
	return true;
}

static bool in_grace(struct hmmgpu_space *space)
{
	lockdep_assert_held(&space->lock);
	return space->grace_end && time_before64(get_jiffies_64(), space->grace_end);
}

static bool needs_reserve(struct hmmgpu_space *space)
{
	return in_grace(space) && hmmgpu_space_visited(space);
}

static void refill_work(struct work_struct *work)
{
	struct hmmgpu_context *context;
	bool needed = false;
	unsigned long id;

	for_each_context(context, id) {
		mutex_lock(&context->space->lock);
		needed |= needs_reserve(context->space);
		mutex_unlock(&context->space->lock);
	}
	if (needed || !fill_reserve())
		queue_delayed_work(hmmgpu_cleanup_wq, &refill, REFILL_DELAY);
}

static void abandon(struct hmmgpu_space *space)
{
	lockdep_assert_held(&space->lock);
	hmmgpu_space_unmap_all(space);
	/* Pairs with hmmgpu_space_ignores(): no page is freed before its flush. */
	smp_store_release(&space->abandoned, true);
}

/* Memory is short, and the space's process has died. Returns whether it is in its grace. */
static bool hasten(struct hmmgpu_space *space)
{
	bool grace;

	mutex_lock(&space->lock);
	if (!space->abandoned && hmmgpu_space_doomed(space))
		abandon(space);
	if (!space->grace_end && hmmgpu_space_visited(space))
		space->grace_end = get_jiffies_64() + GRACE_TIME;
	if (needs_reserve(space)) {
		free_reserve();
		queue_delayed_work(hmmgpu_cleanup_wq, &refill, REFILL_DELAY);
	}
	grace = in_grace(space);
	mutex_unlock(&space->lock);
	return grace;
}

void hmmgpu_space_hasten_work(struct work_struct *work)
{
	hasten(container_of(work, struct hmmgpu_space, hasten_work.work));
}

/* A reaper was turned away. Make its next try succeed, even if the process cannot exit. */
void hmmgpu_space_hasten_soon(struct hmmgpu_space *space)
{
	lockdep_assert_held(&space->lock);
	queue_delayed_work(hmmgpu_cleanup_wq, &space->hasten_work, HASTEN_DELAY);
}

/* Before an exiting process waits for its workers */
void hmmgpu_space_hasten_if_victim(struct hmmgpu_space *space)
{
	if (is_victim(space))
		hasten(space);
}

/*
 * After that wait. If a worker was the last to let go of the mm, it is being freed
 * elsewhere, and the OOM killer waits for that only while its victim exists.
 */
void hmmgpu_space_await_reaping(struct hmmgpu_space *space)
{
	while (awaits_reaper(space))
		schedule_timeout_idle(1);
}

/* Or a user could keep the killer away for ever, with one death after another. */
static bool may_delay_killer(void)
{
	if (time_before64(get_jiffies_64(), slice_end))
		return true;
	if (!__ratelimit(&grace_slices))
		return false;
	slice_end = get_jiffies_64() + GRACE_SLICE;
	return true;
}

/* The killer chooses nobody if this reports progress. A work item may not start by now. */
static int before_kill(struct notifier_block *notifier, unsigned long unused, void *data)
{
	struct hmmgpu_context *context;
	bool reaping = false, grace = false;
	unsigned long *freed = data;
	unsigned long id;

	for_each_context(context, id) {
		if (is_victim(context->space) || !hmmgpu_space_alive(context->space))
			grace |= hasten(context->space);
		reaping |= awaits_reaper(context->space);
	}
	*freed += reaping || (grace && may_delay_killer());
	return NOTIFY_OK;
}

static struct notifier_block oom_notifier = {
	.notifier_call = before_kill,
};

void hmmgpu_oom_init(void)
{
	ratelimit_set_flags(&grace_slices, RATELIMIT_MSG_ON_RELEASE);
	refill_work(NULL);
	register_oom_notifier(&oom_notifier);
}

void hmmgpu_oom_exit(void)
{
	unregister_oom_notifier(&oom_notifier);
	cancel_delayed_work_sync(&refill);
	free_reserve();
}
