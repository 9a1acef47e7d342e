// SPDX-License-Identifier: GPL-2.0-only
/*
 * A process's end. A worker that serves it holds its mm, whose mappings of device
 * memory hold its files. So neither the mm's release nor a file's need ever come,
 * least of all while that worker waits for the memory that the mm would free.
 */

#include "context.h"
#include "exit.h"
#include "mirror.h"
#include "oom.h"

/* Free the GPUs' page tables, and let go of all that they map. */
void hmmgpu_space_unmap_all(struct hmmgpu_space *space)
{
	lockdep_assert_held(&space->lock);
	hmmgpu_mirror_drop_all(space, 0, TASK_SIZE_MAX, HMMGPU_DROP_ALL, HMMGPU_CAUSE_CLOSE);
	hmmgpu_blocks_forget(space, 0, TASK_SIZE_MAX);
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

static void take_mm_back(struct hmmgpu_space *space)
{
	bool held;

	/* Counted like a worker's, or the process would pass for alive meanwhile. */
	spin_lock(&space->visit_lock);
	held = mmget_not_zero(space->mm);
	space->visits += held;
	spin_unlock(&space->visit_lock);
	if (!held)
		return;

	mutex_lock(&space->lock);
	hmmgpu_space_unmap_all(space);
	mutex_unlock(&space->lock);
	hmmgpu_space_stop(space);

	/* With its contexts stopped, only an evictor could still be misled, and harmlessly. */
	spin_lock(&space->visit_lock);
	space->visits--;
	spin_unlock(&space->visit_lock);
	mmput(space->mm);
}

/* Take the mm back from the workers, so that it is gone by the time the process is. */
void hmmgpu_space_stop_if_left(struct hmmgpu_space *space)
{
	if (!has_left(space))
		return;
	hmmgpu_space_hasten_if_victim(space);
	take_mm_back(space);
	hmmgpu_space_await_reaping(space);
}
