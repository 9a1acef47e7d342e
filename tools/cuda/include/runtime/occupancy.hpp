/* SPDX-License-Identifier: MIT */
/* The occupancy queries that CUDA has only for C++ */
#ifndef __HG_RUNTIME_OCCUPANCY_HPP
#define __HG_RUNTIME_OCCUPANCY_HPP

#include "../cuda_runtime_api.h"

extern "C++" {

template <class T>
static inline cudaError_t cudaOccupancyMaxActiveBlocksPerMultiprocessorWithFlags(
	int *blocks, T kernel, int threads, size_t shared, unsigned int flags)
{
	return ::cudaOccupancyMaxActiveBlocksPerMultiprocessorWithFlags(
		blocks, (const void *)kernel, threads, shared, flags);
}

template <class T>
static inline cudaError_t cudaOccupancyMaxActiveBlocksPerMultiprocessor(int *blocks, T kernel,
									int threads, size_t shared)
{
	return ::cudaOccupancyMaxActiveBlocksPerMultiprocessor(blocks, (const void *)kernel, threads,
							       shared);
}

template <class T>
static inline cudaError_t cudaOccupancyAvailableDynamicSMemPerBlock(size_t *shared, T *kernel,
								    int blocks, int threads)
{
	return ::cudaOccupancyAvailableDynamicSMemPerBlock(shared, (const void *)kernel, blocks,
							   threads);
}

/* Finds the largest of the block sizes that keep the most threads on a multiprocessor. */
template <class SharedForThreads, class T>
static inline cudaError_t cudaOccupancyMaxPotentialBlockSizeVariableSMemWithFlags(
	int *minGridSize, int *blockSize, T kernel, SharedForThreads shared, int limit = 0,
	unsigned int flags = 0)
{
	int device, multiprocessors, most = 0;
	cudaFuncAttributes attributes;
	cudaError_t err;

	if (!minGridSize || !blockSize || limit < 0)
		return cudaErrorInvalidValue;
	if ((err = cudaGetDevice(&device)) ||
	    (err = cudaDeviceGetAttribute(&multiprocessors, cudaDevAttrMultiProcessorCount, device)) ||
	    (err = ::cudaFuncGetAttributes(&attributes, (const void *)kernel)))
		return err;
	if (!limit || limit > attributes.maxThreadsPerBlock)
		limit = attributes.maxThreadsPerBlock;

	*minGridSize = *blockSize = 0;
	/* After the limit itself, only whole warps are tried. */
	for (int threads = limit; threads > 0; threads = (threads - 1) / 32 * 32) {
		int blocks;

		err = ::cudaOccupancyMaxActiveBlocksPerMultiprocessorWithFlags(
			&blocks, (const void *)kernel, threads, shared(threads), flags);
		if (err)
			return err;
		if (blocks * threads > most) {
			most = blocks * threads;
			*minGridSize = blocks * multiprocessors;
			*blockSize = threads;
		}
	}
	return cudaSuccess;
}

template <class SharedForThreads, class T>
static inline cudaError_t cudaOccupancyMaxPotentialBlockSizeVariableSMem(
	int *minGridSize, int *blockSize, T kernel, SharedForThreads shared, int limit = 0)
{
	return cudaOccupancyMaxPotentialBlockSizeVariableSMemWithFlags(minGridSize, blockSize,
								       kernel, shared, limit);
}

struct __hg_fixed_shared {
	size_t bytes;

	size_t operator()(int) const { return bytes; }
};

template <class T>
static inline cudaError_t cudaOccupancyMaxPotentialBlockSizeWithFlags(
	int *minGridSize, int *blockSize, T kernel, size_t shared = 0, int limit = 0,
	unsigned int flags = 0)
{
	__hg_fixed_shared fixed = { shared };

	return cudaOccupancyMaxPotentialBlockSizeVariableSMemWithFlags(minGridSize, blockSize,
								       kernel, fixed, limit, flags);
}

template <class T>
static inline cudaError_t cudaOccupancyMaxPotentialBlockSize(int *minGridSize, int *blockSize,
							     T kernel, size_t shared = 0,
							     int limit = 0)
{
	return cudaOccupancyMaxPotentialBlockSizeWithFlags(minGridSize, blockSize, kernel, shared,
							   limit);
}

} /* extern "C++" */

#endif
