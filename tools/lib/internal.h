/* SPDX-License-Identifier: MIT */
#ifndef HG_INTERNAL_H
#define HG_INTERNAL_H

#include <errno.h>
#include <pthread.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <sys/queue.h>
#include <sys/types.h>

#include "module.h"
#include "node.h"

#define ARRAY_SIZE(array)	(sizeof(array) / sizeof((array)[0]))
#define HG_HUGE_SIZE		(2UL << 20)
/* No larger size can be mapped, and rounding one this large does not overflow. */
#define HG_MAX_SIZE		(1UL << 56)

/* Asserts that a name of <hmmgpu.h> has the driver's value, so that it can be passed on. */
#define HG_SAME_VALUE(name) \
	_Static_assert((long)HMMGPU_##name == (long)DRM_HMMGPU_##name, #name)

struct hg_pool;

/*
 * Locks are taken in this order: modules.lock, pool_lock, lock. None of them is
 * held while waiting for the GPU. A stream's submit_lock is, and nests with none.
 */
struct hmmgpu {
	int fd;
	unsigned int flags;
	int index;
	pid_t owner;
	struct hmmgpu_stream *default_stream;

	pthread_mutex_t lock;			/* for what follows, up to the next lock */

	TAILQ_HEAD(, hmmgpu_stream) streams;
	LIST_HEAD(, hmmgpu_event) events;
	void *allocations;			/* tsearch() trees, by address */
	void *registrations;
	int peer_fds[HMMGPU_MAX_GPUS];		/* GPUs that only hints have named, or -1 */

	pthread_mutex_t pool_lock;
	struct hg_pool *pool;

	struct hg_modules modules;
};

struct hmmgpu_stream {
	struct hmmgpu *gpu;
	uint32_t handle;

	pthread_mutex_t submit_lock;
	atomic_uint_least64_t last_seq;		/* written under submit_lock */

	TAILQ_ENTRY(hmmgpu_stream) link;	/* under gpu->lock */
	struct hmmgpu_error error;		/* likewise */
};

/* device.c */
bool hg_is_owner(const struct hmmgpu *gpu);
bool hg_attach_peer(struct hmmgpu *gpu, int location);
int hg_handle_ioctl(struct hmmgpu *gpu, unsigned long request, uint32_t handle);

/* stream.c */
int64_t hg_deadline(int64_t timeout);
int hg_submit(struct hmmgpu_stream *stream, const struct drm_hmmgpu_op *ops, size_t count);
bool hg_stream_passed(struct hmmgpu *gpu, uint32_t stream, uint64_t seq);
int hg_wait_idle(struct hmmgpu *gpu, int64_t timeout);
void hg_streams_release(struct hmmgpu *gpu);

/* event.c */
void hg_events_release(struct hmmgpu *gpu);

/* error.c */
int hg_failure_errno(enum hmmgpu_failure reason);
void hg_report_failure(struct hmmgpu *gpu, const struct hmmgpu_error *error);

/* hint.c */
int hg_advise(struct hmmgpu *gpu, const void *addr, size_t size, enum drm_hmmgpu_advice advice,
	      int location);

/* memory.c */
int hg_compare_addresses(const void *a, const void *b);
int hg_map_managed(struct hmmgpu *gpu, size_t size, void **addr);
void hg_memory_release(struct hmmgpu *gpu);

/* pool.c */
int hg_pool_free(struct hmmgpu *gpu, void *addr, uint32_t stream, uint64_t seq);
bool hg_pool_owns(struct hmmgpu *gpu, void *addr);
void hg_pool_release(struct hmmgpu *gpu);

#endif
