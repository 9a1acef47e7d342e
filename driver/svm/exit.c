// SPDX-License-Identifier: GPL-2.0-only
/*
 * A process's end. A worker that serves it holds its mm, whose mappings of device
 * memory hold its files. So neither the mm's release nor a file's need ever come,
 * least of all while that worker waits for the memory that the mm would free.
 */

#include <linux/oom.h>

#include "compat/oom.h"
#include "context.h"
#include "exit.h"
#include "mirror.h"
#include "svm.h"

/* Lets a reaper end its pass first: it skips every VMA for which it finds the lock taken. */
#define REAP_DELAY	msecs_to_jiffies(20)

/* The OOM reaper cannot free what a GPU maps, or the GPU's page tables. */
static void unmap_everything(struct hmmgpu_space *space)
{
	mutex_lock(&space->lock);
	hmmgpu_mirror_drop_all(space, 0, TASK_SIZE_MAX, HMMGPU_DROP_ALL, HMMGPU_CAUSE_CLOSE);
	hmmgpu_blocks_forget(space, 0, TASK_SIZE_MAX);
	mutex_unlock(&space->lock);
}

/* End the space's work on every GPU, and wait for its workers. */
void hmmgpu_space_stop(struct hmmgpu_space *space)
{
	mutex_lock(&space->setup_lock);
	for (int gpu = 0; gpu < DRM_HMMGPU_MAX_GPUS; gpu++)
		if (space->contexts[gpu])
			hmmgpu_context_stop(space->contexts[gpu]);
	mutex_unlock(&space->setup_lock);
}

/* Is the caller the space's process, and has all of that exited or called exec? */
static bool has_left(struct hmmgpu_space *space)
{
	if (space->tgid != current->tgid || space->mm == current->mm)
		return false;
	return current->mm || !atomic_read(&current->signal->live);
}

/* Take the mm back from the workers, so that it is gone by the time the process is. */
void hmmgpu_space_stop_if_left(struct hmmgpu_space *space)
{
	bool held;

	if (!has_left(space))
		return;

	/* Counted like a worker's, or the process would pass for alive meanwhile. */
	spin_lock(&space->visit_lock);
	held = mmget_not_zero(space->mm);
	space->visits += held;
	spin_unlock(&space->visit_lock);
	if (!held)
		return;

	unmap_everything(space);
	hmmgpu_space_stop(space);

	/* With its contexts stopped, only an evictor could still be misled, and harmlessly. */
	spin_lock(&space->visit_lock);
	space->visits--;
	spin_unlock(&space->visit_lock);
	mmput(space->mm);
}

/*
 * Has the OOM killer chosen it, or process_mrelease() begun on it? From then on no GPU
 * may map anything, as one page would make the reaper skip its VMA.
 */
bool hmmgpu_space_awaits_reaper(struct hmmgpu_space *space)
{
	return mm_flags_test(MMF_OOM_REAP_QUEUED, space->mm) ||
	       mm_flags_test(MMF_UNSTABLE, space->mm);
}

void hmmgpu_space_reap_work(struct work_struct *work)
{
	unmap_everything(container_of(work, struct hmmgpu_space, reap_work.work));
}

/* A reaper was turned away. Make its next try succeed, even if the process cannot exit. */
void hmmgpu_space_make_reapable(struct hmmgpu_space *space)
{
	lockdep_assert_held(&space->lock);
	queue_delayed_work(hmmgpu_cleanup_wq, &space->reap_work, REAP_DELAY);
}

/*
 * The OOM killer waits for a victim's memory only while the task exists, and then
 * kills the next. A worker can hold the mm for longer, so make it wait for the
 * reaper, which always ends by setting MMF_OOM_SKIP.
 */
static int await_victims(struct notifier_block *notifier, unsigned long unused, void *data)
{
	struct hmmgpu_context *context;
	unsigned long *freed = data;
	unsigned long id;

	for_each_context(context, id) {
		struct hmmgpu_space *space = context->space;

		if (!mm_flags_test(MMF_OOM_REAP_QUEUED, space->mm) ||
		    mm_flags_test(MMF_OOM_SKIP, space->mm))
			continue;
		/*
		 * Here, since a worker may not start without memory. Only once, since
		 * the reaper gives up if it keeps finding the lock taken.
		 */
		if (!xchg(&space->unmapped_for_reaper, true))
			unmap_everything(space);
		++*freed;
	}
	return NOTIFY_OK;
}

static struct notifier_block oom_notifier = {
	.notifier_call = await_victims,
};

void hmmgpu_oom_init(void)
{
	register_oom_notifier(&oom_notifier);
}

void hmmgpu_oom_exit(void)
{
	unregister_oom_notifier(&oom_notifier);
}
