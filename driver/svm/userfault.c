// SPDX-License-Identifier: GPL-2.0-only
/*
 * A fault on a userfaultfd range sleeps for as long as user space likes, and only
 * a signal ends that. A worker cannot take signals, so each such fault gets a
 * thread. It only makes the page present; the replay brings the fault back to the
 * ordinary path.
 */

#include <linux/kthread.h>
#include <linux/sched/signal.h>

#include "context.h"
#include "userfault.h"

static int wait_for_page(struct hmmgpu_userfault *slot)
{
	bool write = BIT(slot->fault.access) & (HMMGPU_MAY_WRITE | HMMGPU_MAY_ATOMIC);
	struct hmmgpu_space *space = slot->context->space;
	struct hmmgpu_visit visit;
	bool unlocked = false;
	int err = 0;

	if (!hmmgpu_space_visit(space, &visit))
		return -EINTR;

	mmap_read_lock(space->mm);
	err = fixup_user_fault(space->mm, slot->fault.address,
			       FAULT_FLAG_REMOTE | (write ? FAULT_FLAG_WRITE : 0), &unlocked);
	/* If the mapping changed meanwhile, the ordinary path has the better reason. */
	if (err == -EFAULT && unlocked) {
		struct vm_area_struct *vma = vma_lookup(space->mm, slot->fault.address);

		if (!vma || !(vma->vm_flags & (write ? VM_WRITE : VM_READ)))
			err = 0;
	}
	mmap_read_unlock(space->mm);
	hmmgpu_space_leave(&visit);
	return err;
}

static int userfault_thread(void *data)
{
	struct hmmgpu_userfault *slot = data;
	struct hmmgpu_context *context = slot->context;
	int err;

	allow_signal(SIGKILL);
	/* Pairs with interrupt(): either this sees the flag, or that sees the signal allowed. */
	smp_mb();
	err = READ_ONCE(slot->interrupted) ? -EINTR : wait_for_page(slot);

	if (err && err != -EINTR)
		context->ops->refuse(context->hw_context, &slot->fault, err == -ENOMEM ?
				     DRM_HMMGPU_FAIL_NO_MEMORY : DRM_HMMGPU_FAIL_USERFAULT);

	/* Before the replay, so that the faults that it raises find this slot free. */
	WRITE_ONCE(slot->done, true);
	context->ops->replay(context->hw_context, false);
	return 0;
}

static void interrupt(struct hmmgpu_userfault *slot)
{
	WRITE_ONCE(slot->interrupted, true);
	/* Pairs with userfault_thread(). */
	smp_mb();
	send_sig(SIGKILL, slot->thread, 0);
}

static void join(struct hmmgpu_userfault *slot)
{
	kthread_stop(slot->thread);
	put_task_struct(slot->thread);
	slot->thread = NULL;
}

void hmmgpu_userfaults_init(struct hmmgpu_userfaults *userfaults)
{
	mutex_init(&userfaults->lock);
}

/* Returns 0 if a replay will follow: each thread ends with one. */
int hmmgpu_userfault_start(struct hmmgpu_context *context, const struct hmmgpu_hw_fault *fault)
{
	struct hmmgpu_userfaults *userfaults = &context->userfaults;
	struct hmmgpu_userfault *slot = NULL;
	struct task_struct *thread;
	int err = 0;

	mutex_lock(&userfaults->lock);
	for (int i = 0; i < HMMGPU_USERFAULT_THREADS; i++) {
		struct hmmgpu_userfault *other = &userfaults->slots[i];

		if (other->thread && READ_ONCE(other->done))
			join(other);
		if (!other->thread)
			slot = other;
		else if (other->fault.address == fault->address)
			goto unlock;
	}
	if (!slot)
		goto unlock;

	*slot = (struct hmmgpu_userfault){ .context = context, .fault = *fault };
	thread = kthread_create(userfault_thread, slot, "hmmgpu-uffd/%d", context->space->tgid);
	err = PTR_ERR_OR_ZERO(thread);
	if (!err) {
		slot->thread = get_task_struct(thread);
		wake_up_process(thread);
	}
unlock:
	mutex_unlock(&userfaults->lock);
	return err;
}

/* Set in @pages those of the block at @base whose threads are still faulting. Only a hint. */
void hmmgpu_userfaults_pending(struct hmmgpu_userfaults *userfaults, unsigned long base,
			       unsigned long *pages)
{
	for (int i = 0; i < HMMGPU_USERFAULT_THREADS; i++) {
		struct hmmgpu_userfault *slot = &userfaults->slots[i];
		unsigned long addr = READ_ONCE(slot->fault.address);

		if (READ_ONCE(slot->thread) && !READ_ONCE(slot->done) &&
		    hmmgpu_block_start(addr) == base)
			__set_bit(hmmgpu_page_index(addr), pages);
	}
}

void hmmgpu_userfaults_interrupt(struct hmmgpu_userfaults *userfaults)
{
	mutex_lock(&userfaults->lock);
	for (int i = 0; i < HMMGPU_USERFAULT_THREADS; i++)
		if (userfaults->slots[i].thread)
			interrupt(&userfaults->slots[i]);
	mutex_unlock(&userfaults->lock);
}

/* No more can start. */
void hmmgpu_userfaults_stop(struct hmmgpu_userfaults *userfaults)
{
	hmmgpu_userfaults_interrupt(userfaults);
	mutex_lock(&userfaults->lock);
	for (int i = 0; i < HMMGPU_USERFAULT_THREADS; i++)
		if (userfaults->slots[i].thread)
			join(&userfaults->slots[i]);
	mutex_unlock(&userfaults->lock);
}
