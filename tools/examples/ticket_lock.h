/* SPDX-License-Identifier: MIT */
/* The same code runs on both processors, each of which defines relax() for itself. */
#include <stdatomic.h>
#include <stdbool.h>

#define ROUNDS 2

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

static inline void count_under_lock(struct locked_count *shared, bool on_gpu)
{
	for (int round = 0; round < ROUNDS; round++) {
		unsigned int ticket = atomic_fetch_add(&shared->next_ticket, 1);

		while (atomic_load_explicit(&shared->now_serving, memory_order_acquire) != ticket)
			relax();

		shared->count++;
		shared->crossings += shared->last_on_gpu != on_gpu;
		shared->last_on_gpu = on_gpu;

		atomic_store_explicit(&shared->now_serving, ticket + 1, memory_order_release);
	}
}
