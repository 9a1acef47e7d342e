// SPDX-License-Identifier: MIT
/* The calls on streams */
#include "internal.h"

cudaError_t cudaStreamCreateWithFlags(cudaStream_t *stream, unsigned int flags)
{
	struct context *context;
	cudaStream_t created;
	cudaError_t err;

	if (!stream || flags & ~cudaStreamNonBlocking)
		return cudart_result(cudaErrorInvalidValue);
	err = cudart_enter(&context) ?: cudart_stream_new(context, flags, &created);
	if (err)
		return cudart_result(err);
	err = cudart_handle_add(&created->handle, HANDLE_STREAM, context);
	if (err)
		cudart_stream_retire(created);
	else
		*stream = created;
	return cudart_result(err);
}

cudaError_t cudaStreamCreate(cudaStream_t *stream)
{
	return cudaStreamCreateWithFlags(stream, cudaStreamDefault);
}

/* CUDA clamps a priority to the device's range, which here is 0 alone. */
cudaError_t cudaStreamCreateWithPriority(cudaStream_t *stream, unsigned int flags, int priority)
{
	(void)priority;
	return cudaStreamCreateWithFlags(stream, flags);
}

cudaError_t cudaDeviceGetStreamPriorityRange(int *least, int *greatest)
{
	struct context *context;

	if (least)
		*least = 0;
	if (greatest)
		*greatest = 0;
	return cudart_result(cudart_enter(&context));
}

cudaError_t cudaStreamDestroy(cudaStream_t stream)
{
	cudaStream_t found = stream;
	cudaError_t err = cudart_stream(&found);

	if (err)
		return cudart_result(err);
	if (!cudart_handle_remove(stream, HANDLE_STREAM))
		return cudart_result(cudaErrorInvalidResourceHandle);
	cudart_stream_retire(stream);
	return cudaSuccess;
}

cudaError_t cudaStreamSynchronize(cudaStream_t stream)
{
	return cudart_result(cudart_stream(&stream) ?: cudart_wait(stream, HMMGPU_FOREVER));
}

cudaError_t cudaStreamQuery(cudaStream_t stream)
{
	return cudart_result(cudart_stream(&stream) ?: cudart_wait(stream, 0));
}

static cudaError_t ask(cudaStream_t *stream, const void *answer)
{
	return cudart_result(answer ? cudart_stream(stream) : cudaErrorInvalidValue);
}

cudaError_t cudaStreamGetFlags(cudaStream_t stream, unsigned int *flags)
{
	cudaError_t err = ask(&stream, flags);

	if (!err)
		*flags = stream->flags;
	return err;
}

cudaError_t cudaStreamGetPriority(cudaStream_t stream, int *priority)
{
	cudaError_t err = ask(&stream, priority);

	if (!err)
		*priority = 0;
	return err;
}

cudaError_t cudaStreamGetDevice(cudaStream_t stream, int *device)
{
	cudaError_t err = ask(&stream, device);

	if (!err)
		*device = stream->handle.context->ordinal;
	return err;
}

cudaError_t cudaStreamGetId(cudaStream_t stream, unsigned long long *id)
{
	cudaError_t err = ask(&stream, id);

	if (!err)
		*id = stream->id;
	return err;
}

cudaError_t cudaStreamIsCapturing(cudaStream_t stream, enum cudaStreamCaptureStatus *status)
{
	cudaError_t err = ask(&stream, status);

	if (!err)
		*status = cudaStreamCaptureStatusNone;
	return err;
}
