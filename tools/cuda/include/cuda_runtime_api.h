/* SPDX-License-Identifier: MIT */
/* The C interface of the CUDA runtime. Documentation/cuda.rst says where it differs from CUDA's. */
#ifndef __CUDA_RUNTIME_API_H__
#define __CUDA_RUNTIME_API_H__

#include "builtin_types.h"
#include "runtime/unsupported.h"

#define CUDART_VERSION 12020

#ifdef __cplusplus
#define __HG_DEFAULT(value) = value
#else
#define __HG_DEFAULT(value)
#endif

/* A call that can use the default stream has a twin for which that is the thread's own stream. */
#ifdef CUDA_API_PER_THREAD_DEFAULT_STREAM
#define __HG_STREAMED(name) __asm__(#name "_ptsz")
#else
#define __HG_STREAMED(name)
#endif

#ifdef __cplusplus
extern "C" {
#endif

/* Errors and versions */
const char *cudaGetErrorName(cudaError_t error);
const char *cudaGetErrorString(cudaError_t error);
cudaError_t cudaGetLastError(void);
cudaError_t cudaPeekAtLastError(void);
cudaError_t cudaDriverGetVersion(int *version);
cudaError_t cudaRuntimeGetVersion(int *version);

/* Devices */
cudaError_t cudaGetDeviceCount(int *count);
cudaError_t cudaGetDevice(int *device);
cudaError_t cudaSetDevice(int device);
cudaError_t cudaInitDevice(int device, unsigned int deviceFlags, unsigned int flags);
cudaError_t cudaChooseDevice(int *device, const struct cudaDeviceProp *wanted);
cudaError_t cudaGetDeviceFlags(unsigned int *flags);
cudaError_t cudaSetDeviceFlags(unsigned int flags);
cudaError_t cudaGetDeviceProperties(struct cudaDeviceProp *properties, int device);
cudaError_t cudaDeviceGetAttribute(int *value, enum cudaDeviceAttr attribute, int device);
cudaError_t cudaDeviceGetPCIBusId(char *text, int size, int device);
cudaError_t cudaDeviceGetByPCIBusId(int *device, const char *text);
cudaError_t cudaDeviceGetLimit(size_t *value, enum cudaLimit limit);
cudaError_t cudaDeviceSetLimit(enum cudaLimit limit, size_t value);
cudaError_t cudaDeviceGetCacheConfig(enum cudaFuncCache *config);
cudaError_t cudaDeviceSetCacheConfig(enum cudaFuncCache config);
cudaError_t cudaDeviceGetSharedMemConfig(enum cudaSharedMemConfig *config);
cudaError_t cudaDeviceSetSharedMemConfig(enum cudaSharedMemConfig config);
cudaError_t cudaDeviceSynchronize(void);
cudaError_t cudaDeviceReset(void);

/* Older names of the last two */
cudaError_t cudaThreadSynchronize(void);
cudaError_t cudaThreadExit(void);

/* Peers */
cudaError_t cudaDeviceCanAccessPeer(int *can, int device, int peer);
cudaError_t cudaDeviceEnablePeerAccess(int peer, unsigned int flags);
cudaError_t cudaDeviceDisablePeerAccess(int peer);
cudaError_t cudaDeviceGetP2PAttribute(int *value, enum cudaDeviceP2PAttr attribute, int device,
				      int peer);

/* Streams */
cudaError_t cudaStreamCreate(cudaStream_t *stream);
cudaError_t cudaStreamCreateWithFlags(cudaStream_t *stream, unsigned int flags);
cudaError_t cudaStreamCreateWithPriority(cudaStream_t *stream, unsigned int flags, int priority);
cudaError_t cudaDeviceGetStreamPriorityRange(int *least, int *greatest);
cudaError_t cudaStreamDestroy(cudaStream_t stream);
cudaError_t cudaStreamGetFlags(cudaStream_t stream, unsigned int *flags)
	__HG_STREAMED(cudaStreamGetFlags);
cudaError_t cudaStreamGetPriority(cudaStream_t stream, int *priority)
	__HG_STREAMED(cudaStreamGetPriority);
cudaError_t cudaStreamGetDevice(cudaStream_t stream, int *device)
	__HG_STREAMED(cudaStreamGetDevice);
cudaError_t cudaStreamGetId(cudaStream_t stream, unsigned long long *id)
	__HG_STREAMED(cudaStreamGetId);
cudaError_t cudaStreamIsCapturing(cudaStream_t stream, enum cudaStreamCaptureStatus *status)
	__HG_STREAMED(cudaStreamIsCapturing);
cudaError_t cudaStreamQuery(cudaStream_t stream)
	__HG_STREAMED(cudaStreamQuery);
cudaError_t cudaStreamSynchronize(cudaStream_t stream)
	__HG_STREAMED(cudaStreamSynchronize);
cudaError_t cudaStreamWaitEvent(cudaStream_t stream, cudaEvent_t event,
				unsigned int flags __HG_DEFAULT(0))
	__HG_STREAMED(cudaStreamWaitEvent);
cudaError_t cudaStreamAddCallback(cudaStream_t stream, cudaStreamCallback_t callback, void *data,
				  unsigned int flags)
	__HG_STREAMED(cudaStreamAddCallback);
cudaError_t cudaLaunchHostFunc(cudaStream_t stream, cudaHostFn_t function, void *data)
	__HG_STREAMED(cudaLaunchHostFunc);

/* Events */
cudaError_t cudaEventCreate(cudaEvent_t *event);
cudaError_t cudaEventCreateWithFlags(cudaEvent_t *event, unsigned int flags);
cudaError_t cudaEventDestroy(cudaEvent_t event);
cudaError_t cudaEventRecord(cudaEvent_t event, cudaStream_t stream __HG_DEFAULT(0))
	__HG_STREAMED(cudaEventRecord);
cudaError_t cudaEventRecordWithFlags(cudaEvent_t event, cudaStream_t stream __HG_DEFAULT(0),
				     unsigned int flags __HG_DEFAULT(0))
	__HG_STREAMED(cudaEventRecordWithFlags);
cudaError_t cudaEventQuery(cudaEvent_t event);
cudaError_t cudaEventSynchronize(cudaEvent_t event);
cudaError_t cudaEventElapsedTime(float *milliseconds, cudaEvent_t start, cudaEvent_t end);

/* Kernels */
cudaError_t cudaLaunchKernel(const void *kernel, dim3 grid, dim3 block, void **args, size_t shared,
			     cudaStream_t stream)
	__HG_STREAMED(cudaLaunchKernel);
cudaError_t cudaLaunchKernelExC(const cudaLaunchConfig_t *config, const void *kernel, void **args)
	__HG_STREAMED(cudaLaunchKernelExC);
cudaError_t cudaLaunchCooperativeKernel(const void *kernel, dim3 grid, dim3 block, void **args,
					size_t shared, cudaStream_t stream)
	__HG_STREAMED(cudaLaunchCooperativeKernel);
cudaError_t cudaFuncGetAttributes(struct cudaFuncAttributes *attributes, const void *kernel);
cudaError_t cudaFuncSetAttribute(const void *kernel, enum cudaFuncAttribute attribute, int value);
cudaError_t cudaFuncSetCacheConfig(const void *kernel, enum cudaFuncCache config);
cudaError_t cudaFuncSetSharedMemConfig(const void *kernel, enum cudaSharedMemConfig config);
cudaError_t cudaFuncGetName(const char **name, const void *kernel);
cudaError_t cudaOccupancyMaxActiveBlocksPerMultiprocessor(
	int *blocks, const void *kernel, int threads, size_t shared);
cudaError_t cudaOccupancyMaxActiveBlocksPerMultiprocessorWithFlags(
	int *blocks, const void *kernel, int threads, size_t shared, unsigned int flags);
cudaError_t cudaOccupancyAvailableDynamicSMemPerBlock(size_t *shared, const void *kernel,
						      int blocks, int threads);

/* Allocators */
cudaError_t cudaMalloc(void **ptr, size_t size);
cudaError_t cudaMallocPitch(void **ptr, size_t *pitch, size_t width, size_t height);
cudaError_t cudaMalloc3D(struct cudaPitchedPtr *ptr, struct cudaExtent extent);
cudaError_t cudaMallocManaged(void **ptr, size_t size,
			      unsigned int flags __HG_DEFAULT(cudaMemAttachGlobal));
cudaError_t cudaFree(void *ptr);
cudaError_t cudaMallocHost(void **ptr, size_t size);
cudaError_t cudaHostAlloc(void **ptr, size_t size, unsigned int flags);
cudaError_t cudaFreeHost(void *ptr);
cudaError_t cudaHostRegister(void *ptr, size_t size, unsigned int flags);
cudaError_t cudaHostUnregister(void *ptr);
cudaError_t cudaHostGetDevicePointer(void **devicePtr, void *hostPtr, unsigned int flags);
cudaError_t cudaHostGetFlags(unsigned int *flags, void *ptr);
cudaError_t cudaMemGetInfo(size_t *available, size_t *total);
cudaError_t cudaPointerGetAttributes(struct cudaPointerAttributes *attributes, const void *ptr);

/* Pools */
cudaError_t cudaMallocAsync(void **ptr, size_t size, cudaStream_t stream)
	__HG_STREAMED(cudaMallocAsync);
cudaError_t cudaMallocFromPoolAsync(void **ptr, size_t size, cudaMemPool_t pool,
				    cudaStream_t stream)
	__HG_STREAMED(cudaMallocFromPoolAsync);
cudaError_t cudaFreeAsync(void *ptr, cudaStream_t stream)
	__HG_STREAMED(cudaFreeAsync);
cudaError_t cudaMemPoolCreate(cudaMemPool_t *pool, const struct cudaMemPoolProps *properties);
cudaError_t cudaMemPoolDestroy(cudaMemPool_t pool);
cudaError_t cudaMemPoolTrimTo(cudaMemPool_t pool, size_t keep);
cudaError_t cudaMemPoolGetAttribute(cudaMemPool_t pool, enum cudaMemPoolAttr attribute,
				    void *value);
cudaError_t cudaMemPoolSetAttribute(cudaMemPool_t pool, enum cudaMemPoolAttr attribute,
				    void *value);
cudaError_t cudaMemPoolGetAccess(enum cudaMemAccessFlags *flags, cudaMemPool_t pool,
				 struct cudaMemLocation *location);
cudaError_t cudaMemPoolSetAccess(cudaMemPool_t pool, const struct cudaMemAccessDesc *list,
				 size_t count);
cudaError_t cudaDeviceGetDefaultMemPool(cudaMemPool_t *pool, int device);
cudaError_t cudaDeviceGetMemPool(cudaMemPool_t *pool, int device);
cudaError_t cudaDeviceSetMemPool(int device, cudaMemPool_t pool);
cudaError_t cudaMemGetDefaultMemPool(cudaMemPool_t *pool, struct cudaMemLocation *location,
				     enum cudaMemAllocationType type);
cudaError_t cudaMemGetMemPool(cudaMemPool_t *pool, struct cudaMemLocation *location,
			      enum cudaMemAllocationType type);
cudaError_t cudaMemSetMemPool(struct cudaMemLocation *location, enum cudaMemAllocationType type,
			      cudaMemPool_t pool);

/* Copies and fills */
cudaError_t cudaMemcpy(void *dst, const void *src, size_t size, enum cudaMemcpyKind kind)
	__HG_STREAMED(cudaMemcpy);
cudaError_t cudaMemcpyAsync(void *dst, const void *src, size_t size, enum cudaMemcpyKind kind,
			    cudaStream_t stream __HG_DEFAULT(0))
	__HG_STREAMED(cudaMemcpyAsync);
cudaError_t cudaMemcpy2D(void *dst, size_t dstPitch, const void *src, size_t srcPitch,
			 size_t width, size_t height, enum cudaMemcpyKind kind)
	__HG_STREAMED(cudaMemcpy2D);
cudaError_t cudaMemcpy2DAsync(void *dst, size_t dstPitch, const void *src, size_t srcPitch,
			      size_t width, size_t height, enum cudaMemcpyKind kind,
			      cudaStream_t stream __HG_DEFAULT(0))
	__HG_STREAMED(cudaMemcpy2DAsync);
cudaError_t cudaMemcpy3D(const struct cudaMemcpy3DParms *copy)
	__HG_STREAMED(cudaMemcpy3D);
cudaError_t cudaMemcpy3DAsync(const struct cudaMemcpy3DParms *copy,
			      cudaStream_t stream __HG_DEFAULT(0))
	__HG_STREAMED(cudaMemcpy3DAsync);
cudaError_t cudaMemcpyPeer(void *dst, int dstDevice, const void *src, int srcDevice, size_t size)
	__HG_STREAMED(cudaMemcpyPeer);
cudaError_t cudaMemcpyPeerAsync(void *dst, int dstDevice, const void *src, int srcDevice,
				size_t size, cudaStream_t stream __HG_DEFAULT(0))
	__HG_STREAMED(cudaMemcpyPeerAsync);
cudaError_t cudaMemcpy3DPeer(const struct cudaMemcpy3DPeerParms *copy)
	__HG_STREAMED(cudaMemcpy3DPeer);
cudaError_t cudaMemcpy3DPeerAsync(const struct cudaMemcpy3DPeerParms *copy,
				  cudaStream_t stream __HG_DEFAULT(0))
	__HG_STREAMED(cudaMemcpy3DPeerAsync);
cudaError_t cudaMemcpyBatchAsync(void *const *dsts, const void *const *srcs, const size_t *sizes,
				 size_t count, struct cudaMemcpyAttributes *attributes,
				 size_t *firsts, size_t attributeCount, cudaStream_t stream)
	__HG_STREAMED(cudaMemcpyBatchAsync);
cudaError_t cudaMemset(void *ptr, int value, size_t size)
	__HG_STREAMED(cudaMemset);
cudaError_t cudaMemsetAsync(void *ptr, int value, size_t size, cudaStream_t stream __HG_DEFAULT(0))
	__HG_STREAMED(cudaMemsetAsync);
cudaError_t cudaMemset2D(void *ptr, size_t pitch, int value, size_t width, size_t height)
	__HG_STREAMED(cudaMemset2D);
cudaError_t cudaMemset2DAsync(void *ptr, size_t pitch, int value, size_t width, size_t height,
			      cudaStream_t stream __HG_DEFAULT(0))
	__HG_STREAMED(cudaMemset2DAsync);
cudaError_t cudaMemset3D(struct cudaPitchedPtr ptr, int value, struct cudaExtent extent)
	__HG_STREAMED(cudaMemset3D);
cudaError_t cudaMemset3DAsync(struct cudaPitchedPtr ptr, int value, struct cudaExtent extent,
			      cudaStream_t stream __HG_DEFAULT(0))
	__HG_STREAMED(cudaMemset3DAsync);

/* Symbols */
cudaError_t cudaGetSymbolAddress(void **ptr, const void *symbol);
cudaError_t cudaGetSymbolSize(size_t *size, const void *symbol);
cudaError_t cudaMemcpyToSymbol(const void *symbol, const void *src, size_t size,
			       size_t offset __HG_DEFAULT(0),
			       enum cudaMemcpyKind kind __HG_DEFAULT(cudaMemcpyHostToDevice))
	__HG_STREAMED(cudaMemcpyToSymbol);
cudaError_t cudaMemcpyFromSymbol(void *dst, const void *symbol, size_t size,
				 size_t offset __HG_DEFAULT(0),
				 enum cudaMemcpyKind kind __HG_DEFAULT(cudaMemcpyDeviceToHost))
	__HG_STREAMED(cudaMemcpyFromSymbol);
cudaError_t cudaMemcpyToSymbolAsync(const void *symbol, const void *src, size_t size,
				    size_t offset, enum cudaMemcpyKind kind,
				    cudaStream_t stream __HG_DEFAULT(0))
	__HG_STREAMED(cudaMemcpyToSymbolAsync);
cudaError_t cudaMemcpyFromSymbolAsync(void *dst, const void *symbol, size_t size, size_t offset,
				      enum cudaMemcpyKind kind,
				      cudaStream_t stream __HG_DEFAULT(0))
	__HG_STREAMED(cudaMemcpyFromSymbolAsync);

/* Hints. <cuda_runtime.h> gives the _v2 forms the plain names too, as CUDA 13 does. */
cudaError_t cudaMemAdvise(const void *ptr, size_t size, enum cudaMemoryAdvise advice, int device);
cudaError_t cudaMemAdvise_v2(const void *ptr, size_t size, enum cudaMemoryAdvise advice,
			     struct cudaMemLocation location);
cudaError_t cudaMemPrefetchAsync(const void *ptr, size_t size, int device,
				 cudaStream_t stream __HG_DEFAULT(0))
	__HG_STREAMED(cudaMemPrefetchAsync);
cudaError_t cudaMemPrefetchAsync_v2(const void *ptr, size_t size, struct cudaMemLocation location,
				    unsigned int flags, cudaStream_t stream __HG_DEFAULT(0))
	__HG_STREAMED(cudaMemPrefetchAsync_v2);
cudaError_t cudaMemPrefetchBatchAsync(void **ptrs, size_t *sizes, size_t count,
				      struct cudaMemLocation *locations, size_t *firsts,
				      size_t locationCount, unsigned long long flags,
				      cudaStream_t stream)
	__HG_STREAMED(cudaMemPrefetchBatchAsync);
cudaError_t cudaMemDiscardBatchAsync(void **ptrs, size_t *sizes, size_t count,
				     unsigned long long flags, cudaStream_t stream)
	__HG_STREAMED(cudaMemDiscardBatchAsync);
cudaError_t cudaMemDiscardAndPrefetchBatchAsync(void **ptrs, size_t *sizes, size_t count,
						struct cudaMemLocation *locations, size_t *firsts,
						size_t locationCount, unsigned long long flags,
						cudaStream_t stream)
	__HG_STREAMED(cudaMemDiscardAndPrefetchBatchAsync);
cudaError_t cudaStreamAttachMemAsync(cudaStream_t stream, void *ptr, size_t size __HG_DEFAULT(0),
				     unsigned int flags __HG_DEFAULT(cudaMemAttachSingle))
	__HG_STREAMED(cudaStreamAttachMemAsync);
cudaError_t cudaMemRangeGetAttribute(void *data, size_t dataSize,
				     enum cudaMemRangeAttribute attribute, const void *ptr,
				     size_t size);
cudaError_t cudaMemRangeGetAttributes(void **data, size_t *dataSizes,
				      enum cudaMemRangeAttribute *attributes, size_t count,
				      const void *ptr, size_t size);

/* The compiler turns <<<...>>> into this call, and then cudaLaunchKernel(). */
unsigned int __cudaPushCallConfiguration(dim3 grid, dim3 block, size_t shared __HG_DEFAULT(0),
					 void *stream __HG_DEFAULT(0))
	__HG_STREAMED(__cudaPushCallConfiguration);

#ifdef __cplusplus
}
#endif

#endif
