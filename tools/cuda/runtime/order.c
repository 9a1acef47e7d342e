// SPDX-License-Identifier: MIT
/*
 * The default streams, and the order between streams. Work in the legacy stream waits for all
 * that is queued in its GPU's blocking streams, and they wait for it. libhmmgpu's streams are
 * independent, so an event joins two of them whenever one has work that the other has not seen.
 *
 * A call that queues work does so between cudart_begin() and cudart_end().
 */
#include "internal.h"

_Thread_local bool cudart_per_thread_default;

struct own_stream {
	struct context *context;
	unsigned int resets;			/* the context's, when the stream was made */
	cudaStream_t stream;
};

static _Thread_local struct own_stream own_streams[HMMGPU_MAX_GPUS];
static pthread_key_t thread_exit;

static bool exists(const struct own_stream *own)
{
	return own->stream && own->resets == own->context->resets;
}

static void retire_own_streams(void *streams)
{
	struct own_stream *own = streams;

	for (int i = 0; i < HMMGPU_MAX_GPUS; i++) {
		if (exists(&own[i]))
			cudart_stream_retire(own[i].stream);
		own[i].stream = NULL;
	}
}

static void create_key(void)
{
	pthread_key_create(&thread_exit, retire_own_streams);
}

static cudaError_t per_thread_stream(struct context *context, cudaStream_t *stream)
{
	static pthread_once_t once = PTHREAD_ONCE_INIT;
	struct own_stream *own = &own_streams[context->ordinal];
	cudaError_t err = cudaSuccess;

	if (!exists(own)) {
		*own = (struct own_stream) { .context = context, .resets = context->resets };
		err = cudart_stream_new(context, cudaStreamDefault, &own->stream);
		pthread_once(&once, create_key);
		pthread_setspecific(thread_exit, own_streams);
	}
	*stream = own->stream;
	return err;
}

static cudaError_t legacy_stream(struct context *context, cudaStream_t *stream)
{
	cudaStream_t none = NULL, created;
	cudaError_t err;

	if (!context->legacy) {
		err = cudart_stream_new(context, cudaStreamDefault, &created);
		if (err)
			return err;
		if (!atomic_compare_exchange_strong(&context->legacy, &none, created))
			cudart_stream_retire(created);
	}
	*stream = context->legacy;
	return cudaSuccess;
}

/* Replaces the program's name for a stream by the stream, whose GPU has not failed. */
cudaError_t cudart_stream(cudaStream_t *stream)
{
	struct context *context;
	cudaError_t err = cudart_current(&context);

	if (err)
		return err;
	if (*stream == cudaStreamPerThread || (!*stream && cudart_per_thread_default))
		return cudart_failure(context) ?: per_thread_stream(context, stream);
	if (*stream == cudaStreamLegacy || !*stream)
		return cudart_failure(context) ?: legacy_stream(context, stream);
	if (!cudart_handle_valid(*stream, HANDLE_STREAM))
		return cudaErrorInvalidResourceHandle;
	return cudart_failure((*stream)->handle.context);
}

static bool is_blocking(cudaStream_t stream)
{
	return !(stream->flags & cudaStreamNonBlocking);
}

/* Makes @stream, which is locked, wait for what @other has queued since it was *@seen. */
static int join(cudaStream_t stream, cudaStream_t other, unsigned long *seen)
{
	unsigned long queued = other->queued;
	int err;

	if (queued == *seen || queued == other->finished)
		return 0;
	err = hmmgpu_event_record(stream->join, other->queue) ?:
	      hmmgpu_stream_wait_event(stream->queue, stream->join);
	if (!err)
		*seen = queued;
	return err;
}

/* Does as cudart_stream(), and then orders the stream behind the work that it must follow. */
cudaError_t cudart_begin(cudaStream_t *name)
{
	cudaError_t refused = cudart_stream(name);
	cudaStream_t stream = *name, legacy;
	int err = 0;

	if (refused)
		return refused;
	legacy = stream->handle.context->legacy;
	if (!legacy || !is_blocking(stream))
		return cudaSuccess;

	pthread_mutex_lock(&stream->lock);
	if (stream != legacy) {
		err = join(stream, legacy, &stream->legacy_seen);
	} else {
		for_each_stream(other, stream->handle.context)
			if (!err && other != legacy && is_blocking(other))
				err = join(legacy, other, &other->seen_by_legacy);
	}
	pthread_mutex_unlock(&stream->lock);
	return cudart_errno(err);
}

/* @err is from the libhmmgpu call that queued the work. */
cudaError_t cudart_end(cudaStream_t stream, int err)
{
	stream->queued++;
	return err ? cudart_outcome(stream->handle.context, err) : cudaSuccess;
}

static int wait_for(cudaStream_t stream, int64_t timeout)
{
	unsigned long queued = stream->queued;
	int err = hmmgpu_stream_wait(stream->queue, timeout);

	/* If two threads race here, the lower count may stay, which only costs a join. */
	if (!err)
		stream->finished = queued;
	return err;
}

/* Waits as work in the legacy stream would. */
cudaError_t cudart_wait_legacy(struct context *context, int64_t timeout)
{
	int err = 0;

	for_each_stream(stream, context)
		if (!err && is_blocking(stream) &&
		    (stream == context->legacy || stream->finished != stream->queued))
			err = wait_for(stream, timeout);
	return cudart_outcome(context, err);
}

cudaError_t cudart_wait(cudaStream_t stream, int64_t timeout)
{
	struct context *context = stream->handle.context;

	if (stream == context->legacy)
		return cudart_wait_legacy(context, timeout);
	return cudart_outcome(context, wait_for(stream, timeout));
}

static int wait_for_all(struct context *context, int64_t timeout)
{
	int err = 0;

	for_each_stream(stream, context)
		if (!err && (stream == context->legacy || stream->finished != stream->queued))
			err = wait_for(stream, timeout);
	return err;
}

cudaError_t cudart_wait_device(struct context *context)
{
	cudaError_t err = cudart_outcome(context, wait_for_all(context, HMMGPU_FOREVER));

	cudart_streams_reap(context);
	return err;
}

bool cudart_is_idle(struct context *context)
{
	return !cudart_outcome(context, wait_for_all(context, 0));
}
