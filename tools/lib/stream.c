// SPDX-License-Identifier: MIT
/* Streams: their lifetime, submitting to them and waiting for them */
#include <stdlib.h>
#include <time.h>

#include "internal.h"

#define NSEC_PER_SEC 1000000000LL

_Static_assert(HMMGPU_MAX_BATCH <= DRM_HMMGPU_MAX_QUEUED, "a batch fits in an empty stream");

int hmmgpu_stream_create(struct hmmgpu *gpu, struct hmmgpu_stream **stream)
{
	struct drm_hmmgpu_handle create = {};
	struct hmmgpu_stream *created;
	int err;

	if (!gpu || !stream)
		return -EINVAL;
	created = calloc(1, sizeof(*created));
	if (!created)
		return -ENOMEM;
	err = hg_ioctl(gpu->fd, DRM_IOCTL_HMMGPU_STREAM_CREATE, &create);
	if (err) {
		free(created);
		return err;
	}
	created->gpu = gpu;
	created->handle = create.handle;
	pthread_mutex_init(&created->submit_lock, NULL);

	pthread_mutex_lock(&gpu->lock);
	TAILQ_INSERT_TAIL(&gpu->streams, created, link);
	pthread_mutex_unlock(&gpu->lock);
	*stream = created;
	return 0;
}

int hmmgpu_stream_destroy(struct hmmgpu_stream *stream)
{
	struct hmmgpu *gpu;
	int err;

	if (!stream || stream == stream->gpu->default_stream)
		return -EINVAL;
	gpu = stream->gpu;
	err = hg_handle_ioctl(gpu, DRM_IOCTL_HMMGPU_STREAM_DESTROY, stream->handle);
	if (err && err != -ENODEV)
		return err;

	pthread_mutex_lock(&gpu->lock);
	TAILQ_REMOVE(&gpu->streams, stream, link);
	pthread_mutex_unlock(&gpu->lock);
	free(stream);
	return 0;
}

void hg_streams_release(struct hmmgpu *gpu)
{
	struct hmmgpu_stream *stream, *next;

	for (stream = TAILQ_FIRST(&gpu->streams); stream; stream = next) {
		next = TAILQ_NEXT(stream, link);
		hg_handle_ioctl(gpu, DRM_IOCTL_HMMGPU_STREAM_DESTROY, stream->handle);
		free(stream);
	}
	TAILQ_INIT(&gpu->streams);
}

struct hmmgpu_stream *hmmgpu_default_stream(struct hmmgpu *gpu)
{
	return gpu ? gpu->default_stream : NULL;
}

int hmmgpu_stream_cancel(struct hmmgpu_stream *stream)
{
	if (!stream)
		return -EINVAL;
	return hg_handle_ioctl(stream->gpu, DRM_IOCTL_HMMGPU_STREAM_CANCEL, stream->handle);
}

/* The driver takes absolute deadlines, so that drmIoctl() can restart a wait. */
int64_t hg_deadline(int64_t timeout)
{
	struct timespec now;
	int64_t deadline;

	if (timeout <= 0)
		return timeout;
	clock_gettime(CLOCK_MONOTONIC, &now);
	if (__builtin_add_overflow(now.tv_sec * NSEC_PER_SEC + now.tv_nsec, timeout, &deadline))
		return HMMGPU_FOREVER;
	return deadline;
}

/* Waits for operation @seq, or the latest if 0, and leaves any failure in the stream. */
static int wait_quietly(struct hmmgpu *gpu, uint32_t stream, uint64_t seq, int64_t deadline)
{
	struct drm_hmmgpu_stream_wait wait = { .stream = stream, .seq = seq, .deadline = deadline };

	return hg_ioctl(gpu->fd, DRM_IOCTL_HMMGPU_STREAM_WAIT, &wait);
}

/* A stream that has been destroyed has passed everything. */
bool hg_stream_passed(struct hmmgpu *gpu, uint32_t stream, uint64_t seq)
{
	return !seq || wait_quietly(gpu, stream, seq, 0) != -ETIME;
}

int hg_submit(struct hmmgpu_stream *stream, const struct drm_hmmgpu_op *ops, size_t count)
{
	struct drm_hmmgpu_submit submit = { .count = count, .ops = (uintptr_t)ops };
	uint64_t last;
	int err;

	if (!stream)
		return -EINVAL;
	submit.stream = stream->handle;

	pthread_mutex_lock(&stream->submit_lock);
	last = stream->last_seq + count;
	err = hg_ioctl(stream->gpu->fd, DRM_IOCTL_HMMGPU_SUBMIT, &submit);
	if (err == -ENOSPC && last > DRM_HMMGPU_MAX_QUEUED) {
		/* Wait no longer than needed: later work may be waiting for this thread. */
		err = wait_quietly(stream->gpu, stream->handle, last - DRM_HMMGPU_MAX_QUEUED,
				   HMMGPU_FOREVER);
		if (!err)
			err = hg_ioctl(stream->gpu->fd, DRM_IOCTL_HMMGPU_SUBMIT, &submit);
	}
	if (!err)
		stream->last_seq = submit.seq;
	pthread_mutex_unlock(&stream->submit_lock);
	return err;
}

/* Waits name streams by handle, since another thread may destroy one meanwhile. */
static size_t list_streams(struct hmmgpu *gpu, uint32_t handles[DRM_HMMGPU_MAX_STREAMS])
{
	struct hmmgpu_stream *stream;
	size_t count = 0;

	pthread_mutex_lock(&gpu->lock);
	TAILQ_FOREACH(stream, &gpu->streams, link)
		if (count < DRM_HMMGPU_MAX_STREAMS)
			handles[count++] = stream->handle;
	pthread_mutex_unlock(&gpu->lock);
	return count;
}

static void keep_error(struct hmmgpu *gpu, uint32_t handle, const struct hmmgpu_error *error)
{
	struct hmmgpu_stream *stream;

	pthread_mutex_lock(&gpu->lock);
	TAILQ_FOREACH(stream, &gpu->streams, link)
		if (stream->handle == handle)
			stream->error = *error;
	pthread_mutex_unlock(&gpu->lock);
}

/* Waits for all of a handle's work, and leaves failures in their streams. */
int hg_wait_idle(struct hmmgpu *gpu, int64_t timeout)
{
	uint32_t handles[DRM_HMMGPU_MAX_STREAMS];
	size_t count = list_streams(gpu, handles);
	int64_t deadline = hg_deadline(timeout);

	for (size_t i = 0; i < count; i++) {
		int err = wait_quietly(gpu, handles[i], 0, deadline);

		if (err && err != -ENOENT && err != -ENODEV)
			return err;
	}
	return 0;
}

static int wait_and_report(struct hmmgpu *gpu, uint32_t handle, int64_t timeout)
{
	struct drm_hmmgpu_stream_wait wait = {
		.stream = handle,
		.flags = DRM_HMMGPU_WAIT_TAKE_ERROR,
		.deadline = hg_deadline(timeout),
	};
	int err = hg_ioctl(gpu->fd, DRM_IOCTL_HMMGPU_STREAM_WAIT, &wait);
	struct hmmgpu_error error = {
		.address = wait.error.address,
		.pc = wait.error.pc,
		.access = wait.error.access,
		.reason = wait.error.reason,
		.seq = wait.error.seq,
	};

	if (!err || err == -ETIME)
		hg_logs_flush(gpu);
	if (err || error.reason == HMMGPU_FAIL_NONE)
		return err;

	keep_error(gpu, handle, &error);
	hg_report_failure(gpu, &error);
	return hg_failure_errno(error.reason);
}

int hmmgpu_stream_wait(struct hmmgpu_stream *stream, int64_t timeout)
{
	return stream ? wait_and_report(stream->gpu, stream->handle, timeout) : -EINVAL;
}

int hmmgpu_stream_sync(struct hmmgpu_stream *stream)
{
	return hmmgpu_stream_wait(stream, HMMGPU_FOREVER);
}

int hmmgpu_stream_query(struct hmmgpu_stream *stream)
{
	int err = hmmgpu_stream_wait(stream, 0);

	return err == -ETIME ? -EAGAIN : err;
}

int hmmgpu_sync(struct hmmgpu *gpu)
{
	uint32_t handles[DRM_HMMGPU_MAX_STREAMS];
	int first = 0;
	size_t count;

	if (!gpu)
		return -EINVAL;
	count = list_streams(gpu, handles);
	for (size_t i = 0; i < count; i++) {
		int err = wait_and_report(gpu, handles[i], HMMGPU_FOREVER);

		if (!first && err != -ENOENT)
			first = err;
	}
	return first;
}

int hmmgpu_stream_error(struct hmmgpu_stream *stream, struct hmmgpu_error *error)
{
	if (!stream || !error)
		return -EINVAL;
	pthread_mutex_lock(&stream->gpu->lock);
	*error = stream->error;
	pthread_mutex_unlock(&stream->gpu->lock);
	return 0;
}
