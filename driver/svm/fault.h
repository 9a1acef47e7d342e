/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef HMMGPU_FAULT_H
#define HMMGPU_FAULT_H

#include <linux/spinlock.h>
#include <linux/workqueue.h>

struct hmmgpu_batch;
struct hmmgpu_workspace;

/**
 * struct hmmgpu_fault_queue - A context's reports, and the worker that serves them
 * @lock: Protects the next five. Reports come from interrupts.
 * @filling: Takes new reports.
 * @done: Jobs that ended behind them.
 * @nr_jobs: Jobs on the device.
 * @busy: The worker is queued or running.
 * @interrupted: One of @done has failed, so the worker may be waiting in vain.
 * @serving: The worker's batch.
 * @workspace: Its memory, so that a fault does not wait for that.
 * @work: The worker. Each context has its own, so one's slow fault delays no other.
 */
struct hmmgpu_fault_queue {
	spinlock_t lock; /* see above */
	struct hmmgpu_batch *filling;
	struct list_head done;
	unsigned int nr_jobs;
	bool busy;
	bool interrupted;

	struct hmmgpu_batch *serving;
	struct hmmgpu_workspace *workspace;
	struct work_struct work;
};

int hmmgpu_fault_queue_init(struct hmmgpu_fault_queue *queue);
void hmmgpu_fault_queue_fini(struct hmmgpu_fault_queue *queue);
void hmmgpu_fault_queue_interrupt(struct hmmgpu_fault_queue *queue);
void hmmgpu_fault_queue_expect(struct hmmgpu_fault_queue *queue, int jobs);

#endif /* HMMGPU_FAULT_H */
