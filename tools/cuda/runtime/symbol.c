// SPDX-License-Identifier: MIT
/* The host's access to __device__, __constant__ and __managed__ variables */
#include "memory.h"

static cudaError_t find(const void *symbol, void **addr, size_t *size)
{
	struct context *context;

	return cudart_enter(&context) ?: cudart_variable(context, symbol, addr, size);
}

cudaError_t cudaGetSymbolAddress(void **ptr, const void *symbol)
{
	size_t size;

	return cudart_result(ptr ? find(symbol, ptr, &size) : cudaErrorInvalidValue);
}

cudaError_t cudaGetSymbolSize(size_t *size, const void *symbol)
{
	void *addr;

	return cudart_result(size ? find(symbol, &addr, size) : cudaErrorInvalidValue);
}

/* @direction says which way to copy: the program's @kind may also be neutral. */
static cudaError_t copy(const void *symbol, const void *other, size_t size, size_t offset,
			enum cudaMemcpyKind kind, enum cudaMemcpyKind direction,
			cudaStream_t stream, bool async)
{
	struct side variable = {}, rest = { .ptr = (char *)other };
	struct cudaExtent extent = { size, 1, 1 };
	size_t whole;
	void *addr;
	cudaError_t err = find(symbol, &addr, &whole);

	if (err)
		return err;
	if (offset > whole || size > whole - offset)
		return cudaErrorInvalidValue;
	if (kind != direction && kind != cudaMemcpyDeviceToDevice && kind != cudaMemcpyDefault)
		return cudaErrorInvalidMemcpyDirection;
	variable.ptr = (char *)addr + offset;
	if (direction == cudaMemcpyHostToDevice)
		return cudart_copy(variable, rest, extent, kind, stream, async);
	return cudart_copy(rest, variable, extent, kind, stream, async);
}

cudaError_t cudaMemcpyToSymbol(const void *symbol, const void *src, size_t size, size_t offset,
			       enum cudaMemcpyKind kind)
{
	return cudart_result(copy(symbol, src, size, offset, kind, cudaMemcpyHostToDevice, NULL,
				  false));
}

cudaError_t cudaMemcpyToSymbolAsync(const void *symbol, const void *src, size_t size, size_t offset,
				    enum cudaMemcpyKind kind, cudaStream_t stream)
{
	return cudart_result(copy(symbol, src, size, offset, kind, cudaMemcpyHostToDevice, stream,
				  true));
}

cudaError_t cudaMemcpyFromSymbol(void *dst, const void *symbol, size_t size, size_t offset,
				 enum cudaMemcpyKind kind)
{
	return cudart_result(copy(symbol, dst, size, offset, kind, cudaMemcpyDeviceToHost, NULL,
				  false));
}

cudaError_t cudaMemcpyFromSymbolAsync(void *dst, const void *symbol, size_t size, size_t offset,
				      enum cudaMemcpyKind kind, cudaStream_t stream)
{
	return cudart_result(copy(symbol, dst, size, offset, kind, cudaMemcpyDeviceToHost, stream,
				  true));
}
