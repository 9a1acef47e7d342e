// SPDX-License-Identifier: MIT
/* Events */
#include "internal.h"

struct CUevent_st {
	struct handle handle;
	struct hmmgpu_event *event;
	unsigned int flags;
};

static cudaError_t check(cudaEvent_t event)
{
	struct context *context;
	cudaError_t err = cudart_current(&context);

	if (err)
		return err;
	if (!cudart_handle_valid(event, HANDLE_EVENT))
		return cudaErrorInvalidResourceHandle;
	return cudart_failure(event->handle.context);
}

static cudaError_t create(cudaEvent_t *event, unsigned int flags)
{
	const unsigned int shared = cudaEventInterprocess | cudaEventDisableTiming;
	struct context *context;
	cudaEvent_t created;
	cudaError_t err;

	if (!event || flags & ~(cudaEventBlockingSync | shared))
		return cudaErrorInvalidValue;
	if (flags & cudaEventInterprocess)
		return (flags & shared) == shared ? cudaErrorNotSupported : cudaErrorInvalidValue;
	err = cudart_enter(&context);
	if (err)
		return err;
	created = calloc(1, sizeof(*created));
	if (!created)
		return cudaErrorMemoryAllocation;
	created->flags = flags;
	err = cudart_errno(hmmgpu_event_create(context->gpu, &created->event)) ?:
	      cudart_handle_add(&created->handle, HANDLE_EVENT, context);
	if (err) {
		hmmgpu_event_destroy(created->event);
		free(created);
		return err;
	}
	*event = created;
	return cudaSuccess;
}

cudaError_t cudaEventCreateWithFlags(cudaEvent_t *event, unsigned int flags)
{
	return cudart_result(create(event, flags));
}

cudaError_t cudaEventCreate(cudaEvent_t *event)
{
	return cudaEventCreateWithFlags(event, cudaEventDefault);
}

cudaError_t cudaEventDestroy(cudaEvent_t event)
{
	cudaError_t err = check(event);

	if (!err && cudart_handle_remove(event, HANDLE_EVENT)) {
		hmmgpu_event_destroy(event->event);
		free(event);
	}
	return cudart_result(err);
}

cudaError_t cudaEventRecordWithFlags(cudaEvent_t event, cudaStream_t stream, unsigned int flags)
{
	cudaError_t err = flags ? cudaErrorInvalidValue : check(event) ?: cudart_begin(&stream);

	if (!err && stream->handle.context != event->handle.context)
		err = cudaErrorInvalidResourceHandle;
	return cudart_result(err ?: cudart_end(stream,
					       hmmgpu_event_record(event->event, stream->queue)));
}

cudaError_t cudaEventRecord(cudaEvent_t event, cudaStream_t stream)
{
	return cudaEventRecordWithFlags(event, stream, cudaEventRecordDefault);
}

cudaError_t cudaStreamWaitEvent(cudaStream_t stream, cudaEvent_t event, unsigned int flags)
{
	cudaError_t err = flags ? cudaErrorInvalidValue : check(event) ?: cudart_begin(&stream);

	if (!err)
		err = cudart_end(stream, hmmgpu_stream_wait_event(stream->queue, event->event));
	return cudart_result(err);
}

static cudaError_t wait_for(cudaEvent_t event, int64_t timeout)
{
	return check(event) ?:
	       cudart_outcome(event->handle.context, hmmgpu_event_wait(event->event, timeout));
}

cudaError_t cudaEventSynchronize(cudaEvent_t event)
{
	return cudart_result(wait_for(event, HMMGPU_FOREVER));
}

cudaError_t cudaEventQuery(cudaEvent_t event)
{
	return cudart_result(wait_for(event, 0));
}

cudaError_t cudaEventElapsedTime(float *milliseconds, cudaEvent_t start, cudaEvent_t end)
{
	cudaError_t refused = milliseconds ? check(start) ?: check(end) : cudaErrorInvalidValue;
	int64_t nanoseconds;
	int err;

	if (refused)
		return cudart_result(refused);
	if ((start->flags | end->flags) & cudaEventDisableTiming ||
	    start->handle.context != end->handle.context)
		return cudart_result(cudaErrorInvalidResourceHandle);
	err = hmmgpu_event_elapsed(start->event, end->event, &nanoseconds);
	if (!err)
		*milliseconds = (double)nanoseconds / 1e6;
	return cudart_result(err == -EINVAL ? cudaErrorInvalidResourceHandle : cudart_errno(err));
}
