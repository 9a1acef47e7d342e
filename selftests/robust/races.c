// SPDX-License-Identifier: GPL-2.0-only
/* Two races that random steps would seldom run into. */
#include <hmmgpu_drm.h>
#include <pthread.h>
#include <sys/ioctl.h>
#include <unistd.h>

#include "lib/check.h"
#include "lib/gpu.h"
#include "lib/pattern.h"
#include "lib/system.h"
#include "stress.h"
#include "support.h"

#define CROWD		8
#define CROWD_ROUNDS	30
#define CHURNERS	3
#define CHURN_SIZE	(16 * PAGE)

struct crowd {
	pthread_barrier_t barrier;
	uint64_t *page;
};

static void *join_crowd(void *data)
{
	struct crowd *crowd = data;

	for (int round = 0; round < CROWD_ROUNDS; round++) {
		pthread_barrier_wait(&crowd->barrier);
		for (size_t i = 0; i < PAGE / 8; i++)
			__atomic_fetch_add(&crowd->page[i], 1, __ATOMIC_RELAXED);
		pthread_barrier_wait(&crowd->barrier);
	}
	return NULL;
}

/* Many threads, and at times a child, fault on one device page at once. */
void run_crowd(uint64_t random, struct totals *totals)
{
	struct hmmgpu *gpu = gpu_open((int)random_below(&random, hmmgpu_device_count()));
	size_t size = random_below(&random, 3) ? PAGE : BLOCK;
	struct crowd crowd = { .page = (uint64_t *)(map_thp(size) ?: map_anon(size)) };
	pthread_t threads[CROWD];
	uint64_t expected = 0;

	memset(crowd.page, 0, size);
	MUST(pthread_barrier_init(&crowd.barrier, NULL, CROWD + 1));
	for (int i = 0; i < CROWD; i++)
		MUST(pthread_create(&threads[i], NULL, join_crowd, &crowd));

	for (int round = 0; round < CROWD_ROUNDS; round++) {
		pid_t child = -1;

		gpu_prefetch(gpu, crowd.page, size, gpu_index(gpu));
		gpu_add(gpu, crowd.page, PAGE, 1);
		expected++;
		totals->crowded_pages += page_info(gpu, crowd.page).location == gpu_index(gpu);
		if (!random_below(&random, 8))
			child = child_start();
		if (!child)
			_exit(!cpu_reads_word(crowd.page, PAGE, expected));

		pthread_barrier_wait(&crowd.barrier);
		pthread_barrier_wait(&crowd.barrier);
		expected += CROWD;
		CHECK(cpu_reads_word(crowd.page, PAGE, expected));
		CHECK(child < 0 || child_passed(child));
	}
	for (int i = 0; i < CROWD; i++)
		MUST(pthread_join(threads[i], NULL));
}

struct churner {
	uint64_t random;
	struct totals *totals;
	/* A descriptor that all threads use, and whose file each keeps replacing */
	int contested;
	atomic_bool started;
};

static void use_contested(int fd)
{
	struct drm_hmmgpu_handle stream = {};
	struct drm_hmmgpu_attach attach = {};

	CHECK(!ioctl(fd, DRM_IOCTL_HMMGPU_ATTACH, &attach) || errno == EBUSY);
	CHECK(!ioctl(fd, DRM_IOCTL_HMMGPU_STREAM_CREATE, &stream) || errno == ENXIO);
}

static void *churn(void *data)
{
	struct churner *churner = data;
	char *kept = map_anon(CHURN_SIZE), *scratch = map_anon(CHURN_SIZE);
	const struct hmmgpu_op endless = {
		.type = HMMGPU_OP_FILL, .repeat = UINT32_MAX, .dst = scratch, .size = CHURN_SIZE,
	};

	for (uint64_t word = 1;; word++) {
		int index = (int)random_below(&churner->random, hmmgpu_device_count());
		struct hmmgpu *gpu = gpu_open(index);
		int fd = open_unattached(gpu);

		churner->totals->opens++;
		churner->started = true;
		gpu_fill(gpu, kept, CHURN_SIZE, word);
		if (random_below(&churner->random, 2))
			MUST(hmmgpu_submit(gpu_stream(gpu), &endless, 1));
		SYS(dup2(fd, churner->contested));
		close(fd);
		if (random_below(&churner->random, 2))
			use_contested(churner->contested);
		hmmgpu_close(gpu);
		CHECK(cpu_reads_word(kept, CHURN_SIZE, word));
	}
	return NULL;
}

/* Threads open and close the GPUs until the process exits, or execs, under them. */
void run_churn(uint64_t random, struct totals *totals)
{
	int contested = (int)SYS(dup(STDERR_FILENO));
	struct churner churners[CHURNERS];
	pthread_t thread;

	for (int i = 0; i < CHURNERS; i++) {
		churners[i] = (struct churner){ seed_for(random, i), totals, contested };
		MUST(pthread_create(&thread, NULL, churn, &churners[i]));
	}
	WAIT_FOR(churners->started);
	usleep(random_below(&random, 1UL << (10 + random_below(&random, 11))));
	totals->exits++;
	if (!random_below(&random, 4))
		SYS(execlp("true", "true", NULL));
	_exit(0);
}
