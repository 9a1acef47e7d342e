// SPDX-License-Identifier: MIT
/* Passing on what kernels print. image_format.h describes the ring. */
#include <inttypes.h>

#include "internal.h"

static void flush_text(struct hmmgpu *gpu, struct hmmgpu_log *log)
{
	uint64_t head = __atomic_load_n(&log->head, __ATOMIC_ACQUIRE), tail = log->tail;
	bool idle;

	if (head == tail)
		return;
	/* A kernel with a stray pointer can put anything here. */
	if (head - tail > HMMGPU_LOG_SIZE)
		tail = head - HMMGPU_LOG_SIZE;
	/* Once the GPU is idle, a gap was left by a thread that failed, and stays. */
	idle = !hg_wait_idle(gpu, 0);

	flockfile(stdout);
	for (; tail != head; tail++) {
		char *slot = &log->text[tail % HMMGPU_LOG_SIZE];
		char c = __atomic_load_n(slot, __ATOMIC_RELAXED);

		if (c)
			putchar_unlocked(c);
		else if (!idle)
			break;
		*slot = 0;
	}
	fflush(stdout);
	funlockfile(stdout);
	__atomic_store_n(&log->tail, tail, __ATOMIC_RELEASE);
}

static void report_dropped(struct hmmgpu_log *log)
{
	if (__atomic_load_n(&log->dropped, __ATOMIC_RELAXED))
		fprintf(stderr, "hmmgpu: %" PRIu64 " messages from printf() found no room\n",
			__atomic_exchange_n(&log->dropped, 0, __ATOMIC_RELAXED));
}

/* Reading a page that was lost with its GPU would raise SIGBUS. */
static bool is_lost(struct hmmgpu *gpu)
{
	uint64_t lost;

	return hg_node_attribute(gpu->fd, DRM_HMMGPU_ATTR_LOST, &lost) || lost;
}

void hg_logs_flush(struct hmmgpu *gpu)
{
	struct hmmgpu_module *module;

	pthread_mutex_lock(&gpu->modules.lock);
	LIST_FOREACH(module, &gpu->modules.list, link) {
		if (module->log && !is_lost(gpu)) {
			flush_text(gpu, module->log);
			report_dropped(module->log);
		}
	}
	pthread_mutex_unlock(&gpu->modules.lock);
}
