// SPDX-License-Identifier: MIT
/* ticket_lock: 4,096 GPU threads and 64 CPU threads share one lock on the CPU's stack. */
#include <pthread.h>
#include <unistd.h>

#include "example.h"
#include "ticket_lock.h"

/* There are more threads than cores, so one that waits must not keep its core. */
static void relax(void)
{
	usleep(20000);
}

static void *contend(void *shared)
{
	static atomic_uint next_wave;

	count_under_lock(shared, next_wave++, false);
	return NULL;
}

int main(void)
{
	struct locked_count shared = {};
	struct contend_args args = { &shared };
	pthread_t threads[CPU_THREADS];
	struct hmmgpu *gpu;

	CHECK(hmmgpu_open(0, 0, &gpu));
	for (int i = 0; i < CPU_THREADS; i++)
		CHECK(-pthread_create(&threads[i], NULL, contend, &shared));
	CHECK(HMMGPU_LAUNCH(gpu, contend, GPU_THREADS / 256, 256, &args));
	CHECK(hmmgpu_sync(gpu));
	for (int i = 0; i < CPU_THREADS; i++)
		pthread_join(threads[i], NULL);

	if (shared.count != GPU_THREADS + CPU_THREADS)
		errx(1, "the lock let updates be lost: the count is %u", shared.count);
	printf("%d GPU and %d CPU threads took the lock %u times, and it changed sides %u times.\n",
	       GPU_THREADS, CPU_THREADS, shared.count, shared.crossings);
	print_counters(gpu, stdout);
	hmmgpu_close(gpu);
	return 0;
}
