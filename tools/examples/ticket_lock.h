/* SPDX-License-Identifier: MIT */
/* The same code runs on both processors, each of which defines relax() for itself. */
#include <stdatomic.h>
#include <stdbool.h>

#define GPU_THREADS	4096
#define CPU_THREADS	64

struct locked_count {
	atomic_uint next_ticket;
	atomic_uint now_serving;
	/* Only the lock protects these. */
	unsigned int count;
	unsigned int crossings;		/* of the lock between the CPU and the GPU */
	bool last_on_gpu;
};

struct contend_args {
	struct locked_count *shared;
};

static void relax(void);

/*
 * Threads arrive in waves of one from the CPU and 64 from the GPU. Otherwise the
 * faster side would be done before the other began.
 */
static inline void count_under_lock(struct locked_count *shared, unsigned int wave, bool on_gpu)
{
	unsigned int ticket;

	while (atomic_load(&shared->next_ticket) < wave * (GPU_THREADS / CPU_THREADS + 1))
		relax();

	ticket = atomic_fetch_add(&shared->next_ticket, 1);
	while (atomic_load_explicit(&shared->now_serving, memory_order_acquire) != ticket)
		relax();

	shared->count++;
	shared->crossings += shared->last_on_gpu != on_gpu;
	shared->last_on_gpu = on_gpu;

	atomic_store_explicit(&shared->now_serving, ticket + 1, memory_order_release);
}
