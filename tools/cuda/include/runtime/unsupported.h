/* SPDX-License-Identifier: MIT */
/*
 * Parts of CUDA that hmmgpu lacks. They are declared, because headers such as CUB's mention them,
 * and a call that reaches the object file is refused by name.
 */
#ifndef __HG_RUNTIME_UNSUPPORTED_H
#define __HG_RUNTIME_UNSUPPORTED_H

#include "../driver_types.h"

#define __HG_LACKS(what) __attribute__((__error__("hmmgpu does not support " what)))

#ifdef __cplusplus
extern "C" {
#endif

typedef unsigned long long cudaTextureObject_t;
typedef unsigned long long cudaSurfaceObject_t;

enum cudaChannelFormatKind {
	cudaChannelFormatKindSigned,
	cudaChannelFormatKindUnsigned,
	cudaChannelFormatKindFloat,
	cudaChannelFormatKindNone,
};

enum cudaResourceType {
	cudaResourceTypeArray,
	cudaResourceTypeMipmappedArray,
	cudaResourceTypeLinear,
	cudaResourceTypePitch2D,
};

enum cudaTextureAddressMode {
	cudaAddressModeWrap,
	cudaAddressModeClamp,
	cudaAddressModeMirror,
	cudaAddressModeBorder,
};

enum cudaTextureFilterMode { cudaFilterModePoint, cudaFilterModeLinear };
enum cudaTextureReadMode { cudaReadModeElementType, cudaReadModeNormalizedFloat };

struct cudaChannelFormatDesc {
	int x, y, z, w;
	enum cudaChannelFormatKind f;
};

struct cudaResourceDesc {
	enum cudaResourceType resType;
	union {
		struct {
			cudaArray_t array;
		} array;
		struct {
			void *devPtr;
			struct cudaChannelFormatDesc desc;
			size_t sizeInBytes, width, height, pitchInBytes;
		} linear, pitch2D;
	} res;
};

struct cudaTextureDesc {
	enum cudaTextureAddressMode addressMode[3];
	enum cudaTextureFilterMode filterMode;
	enum cudaTextureReadMode readMode;
	int normalizedCoords;
};

__HG_LACKS("textures")
struct cudaChannelFormatDesc cudaCreateChannelDesc(int x, int y, int z, int w,
						   enum cudaChannelFormatKind kind);
__HG_LACKS("textures")
cudaError_t cudaCreateTextureObject(cudaTextureObject_t *texture,
				    const struct cudaResourceDesc *resource,
				    const struct cudaTextureDesc *sampling, const void *view);
__HG_LACKS("textures")
cudaError_t cudaDestroyTextureObject(cudaTextureObject_t texture);
__HG_LACKS("surfaces")
cudaError_t cudaCreateSurfaceObject(cudaSurfaceObject_t *surface,
				    const struct cudaResourceDesc *resource);
__HG_LACKS("texture arrays")
cudaError_t cudaMallocArray(cudaArray_t *array, const struct cudaChannelFormatDesc *format, ...);
__HG_LACKS("texture arrays")
cudaError_t cudaMalloc3DArray(cudaArray_t *array, const struct cudaChannelFormatDesc *format, ...);
__HG_LACKS("texture arrays")
cudaError_t cudaFreeArray(cudaArray_t array);

typedef struct CUgraph_st *cudaGraph_t;
typedef struct CUgraphExec_st *cudaGraphExec_t;

enum cudaStreamCaptureMode {
	cudaStreamCaptureModeGlobal,
	cudaStreamCaptureModeThreadLocal,
	cudaStreamCaptureModeRelaxed,
};

__HG_LACKS("graphs")
cudaError_t cudaGraphCreate(cudaGraph_t *graph, unsigned int flags);
__HG_LACKS("graphs")
cudaError_t cudaStreamBeginCapture(cudaStream_t stream, enum cudaStreamCaptureMode mode);

#ifdef __cplusplus
}

template <class T> __HG_LACKS("textures") cudaChannelFormatDesc cudaCreateChannelDesc(void);
#endif

#endif
