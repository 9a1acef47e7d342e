// SPDX-License-Identifier: MIT
/* Events */
#include <stdlib.h>

#include "internal.h"

struct hmmgpu_event {
	struct hmmgpu *gpu;
	uint32_t handle;

	LIST_ENTRY(hmmgpu_event) link;	/* under gpu->lock */
};

int hmmgpu_event_create(struct hmmgpu *gpu, struct hmmgpu_event **event)
{
	struct drm_hmmgpu_handle create = {};
	struct hmmgpu_event *created;
	int err;

	if (!gpu || !event)
		return -EINVAL;
	created = malloc(sizeof(*created));
	if (!created)
		return -ENOMEM;
	err = hg_ioctl(gpu->fd, DRM_IOCTL_HMMGPU_EVENT_CREATE, &create);
	if (err) {
		free(created);
		return err;
	}
	created->gpu = gpu;
	created->handle = create.handle;

	pthread_mutex_lock(&gpu->lock);
	LIST_INSERT_HEAD(&gpu->events, created, link);
	pthread_mutex_unlock(&gpu->lock);
	*event = created;
	return 0;
}

int hmmgpu_event_destroy(struct hmmgpu_event *event)
{
	int err;

	if (!event)
		return -EINVAL;
	err = hg_handle_ioctl(event->gpu, DRM_IOCTL_HMMGPU_EVENT_DESTROY, event->handle);
	if (err && err != -ENODEV)
		return err;

	pthread_mutex_lock(&event->gpu->lock);
	LIST_REMOVE(event, link);
	pthread_mutex_unlock(&event->gpu->lock);
	free(event);
	return 0;
}

void hg_events_release(struct hmmgpu *gpu)
{
	struct hmmgpu_event *event, *next;

	for (event = LIST_FIRST(&gpu->events); event; event = next) {
		next = LIST_NEXT(event, link);
		hg_handle_ioctl(gpu, DRM_IOCTL_HMMGPU_EVENT_DESTROY, event->handle);
		free(event);
	}
}

static int submit_event(struct hmmgpu_stream *stream, enum drm_hmmgpu_op_type type,
			const struct hmmgpu_event *event)
{
	struct drm_hmmgpu_op op = { .type = type };

	if (!event)
		return -EINVAL;
	op.value = event->handle;
	return hg_submit(stream, &op, 1);
}

int hmmgpu_event_record(struct hmmgpu_event *event, struct hmmgpu_stream *stream)
{
	return submit_event(stream, DRM_HMMGPU_OP_RECORD, event);
}

int hmmgpu_stream_wait_event(struct hmmgpu_stream *stream, struct hmmgpu_event *event)
{
	return submit_event(stream, DRM_HMMGPU_OP_WAIT, event);
}

static int wait_for_time(const struct hmmgpu_event *event, int64_t timeout, uint64_t *time)
{
	struct drm_hmmgpu_event_wait wait = { .deadline = hg_deadline(timeout) };
	int err;

	if (!event)
		return -EINVAL;
	wait.event = event->handle;
	err = hg_ioctl(event->gpu->fd, DRM_IOCTL_HMMGPU_EVENT_WAIT, &wait);
	*time = wait.time;
	return err;
}

int hmmgpu_event_wait(struct hmmgpu_event *event, int64_t timeout)
{
	uint64_t time;
	int err = wait_for_time(event, timeout, &time);

	if (!err)
		hg_logs_flush(event->gpu);
	return err;
}

int hmmgpu_event_sync(struct hmmgpu_event *event)
{
	return hmmgpu_event_wait(event, HMMGPU_FOREVER);
}

int hmmgpu_event_query(struct hmmgpu_event *event)
{
	int err = hmmgpu_event_wait(event, 0);

	return err == -ETIME ? -EAGAIN : err;
}

int hmmgpu_event_elapsed(struct hmmgpu_event *start, struct hmmgpu_event *end,
			 int64_t *nanoseconds)
{
	uint64_t from, to;
	int err;

	if (!nanoseconds)
		return -EINVAL;
	err = wait_for_time(start, 0, &from);
	if (!err)
		err = wait_for_time(end, 0, &to);
	if (err)
		return err == -ETIME ? -EAGAIN : err;
	if (!from || !to)
		return -EINVAL;
	*nanoseconds = (int64_t)(to - from);
	return 0;
}
