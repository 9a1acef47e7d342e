/* SPDX-License-Identifier: MIT */
/* CUDA's error codes */
#ifndef __HG_RUNTIME_ERRORS_H
#define __HG_RUNTIME_ERRORS_H

#define __HG_ERRORS(each) \
	each(cudaSuccess, 0) \
	each(cudaErrorInvalidValue, 1) \
	each(cudaErrorMemoryAllocation, 2) \
	each(cudaErrorInitializationError, 3) \
	each(cudaErrorCudartUnloading, 4) \
	each(cudaErrorProfilerDisabled, 5) \
	each(cudaErrorProfilerNotInitialized, 6) \
	each(cudaErrorProfilerAlreadyStarted, 7) \
	each(cudaErrorProfilerAlreadyStopped, 8) \
	each(cudaErrorInvalidConfiguration, 9) \
	each(cudaErrorInvalidPitchValue, 12) \
	each(cudaErrorInvalidSymbol, 13) \
	each(cudaErrorInvalidHostPointer, 16) \
	each(cudaErrorInvalidDevicePointer, 17) \
	each(cudaErrorInvalidTexture, 18) \
	each(cudaErrorInvalidTextureBinding, 19) \
	each(cudaErrorInvalidChannelDescriptor, 20) \
	each(cudaErrorInvalidMemcpyDirection, 21) \
	each(cudaErrorAddressOfConstant, 22) \
	each(cudaErrorTextureFetchFailed, 23) \
	each(cudaErrorTextureNotBound, 24) \
	each(cudaErrorSynchronizationError, 25) \
	each(cudaErrorInvalidFilterSetting, 26) \
	each(cudaErrorInvalidNormSetting, 27) \
	each(cudaErrorMixedDeviceExecution, 28) \
	each(cudaErrorNotYetImplemented, 31) \
	each(cudaErrorMemoryValueTooLarge, 32) \
	each(cudaErrorStubLibrary, 34) \
	each(cudaErrorInsufficientDriver, 35) \
	each(cudaErrorCallRequiresNewerDriver, 36) \
	each(cudaErrorInvalidSurface, 37) \
	each(cudaErrorDuplicateVariableName, 43) \
	each(cudaErrorDuplicateTextureName, 44) \
	each(cudaErrorDuplicateSurfaceName, 45) \
	each(cudaErrorDevicesUnavailable, 46) \
	each(cudaErrorIncompatibleDriverContext, 49) \
	each(cudaErrorMissingConfiguration, 52) \
	each(cudaErrorPriorLaunchFailure, 53) \
	each(cudaErrorLaunchMaxDepthExceeded, 65) \
	each(cudaErrorLaunchFileScopedTex, 66) \
	each(cudaErrorLaunchFileScopedSurf, 67) \
	each(cudaErrorSyncDepthExceeded, 68) \
	each(cudaErrorLaunchPendingCountExceeded, 69) \
	each(cudaErrorInvalidDeviceFunction, 98) \
	each(cudaErrorNoDevice, 100) \
	each(cudaErrorInvalidDevice, 101) \
	each(cudaErrorDeviceNotLicensed, 102) \
	each(cudaErrorSoftwareValidityNotEstablished, 103) \
	each(cudaErrorStartupFailure, 127) \
	each(cudaErrorInvalidKernelImage, 200) \
	each(cudaErrorDeviceUninitialized, 201) \
	each(cudaErrorMapBufferObjectFailed, 205) \
	each(cudaErrorUnmapBufferObjectFailed, 206) \
	each(cudaErrorArrayIsMapped, 207) \
	each(cudaErrorAlreadyMapped, 208) \
	each(cudaErrorNoKernelImageForDevice, 209) \
	each(cudaErrorAlreadyAcquired, 210) \
	each(cudaErrorNotMapped, 211) \
	each(cudaErrorNotMappedAsArray, 212) \
	each(cudaErrorNotMappedAsPointer, 213) \
	each(cudaErrorECCUncorrectable, 214) \
	each(cudaErrorUnsupportedLimit, 215) \
	each(cudaErrorDeviceAlreadyInUse, 216) \
	each(cudaErrorPeerAccessUnsupported, 217) \
	each(cudaErrorInvalidPtx, 218) \
	each(cudaErrorInvalidGraphicsContext, 219) \
	each(cudaErrorNvlinkUncorrectable, 220) \
	each(cudaErrorJitCompilerNotFound, 221) \
	each(cudaErrorUnsupportedPtxVersion, 222) \
	each(cudaErrorJitCompilationDisabled, 223) \
	each(cudaErrorUnsupportedExecAffinity, 224) \
	each(cudaErrorInvalidSource, 300) \
	each(cudaErrorFileNotFound, 301) \
	each(cudaErrorSharedObjectSymbolNotFound, 302) \
	each(cudaErrorSharedObjectInitFailed, 303) \
	each(cudaErrorOperatingSystem, 304) \
	each(cudaErrorInvalidResourceHandle, 400) \
	each(cudaErrorIllegalState, 401) \
	each(cudaErrorSymbolNotFound, 500) \
	each(cudaErrorNotReady, 600) \
	each(cudaErrorIllegalAddress, 700) \
	each(cudaErrorLaunchOutOfResources, 701) \
	each(cudaErrorLaunchTimeout, 702) \
	each(cudaErrorLaunchIncompatibleTexturing, 703) \
	each(cudaErrorPeerAccessAlreadyEnabled, 704) \
	each(cudaErrorPeerAccessNotEnabled, 705) \
	each(cudaErrorSetOnActiveProcess, 708) \
	each(cudaErrorContextIsDestroyed, 709) \
	each(cudaErrorAssert, 710) \
	each(cudaErrorTooManyPeers, 711) \
	each(cudaErrorHostMemoryAlreadyRegistered, 712) \
	each(cudaErrorHostMemoryNotRegistered, 713) \
	each(cudaErrorHardwareStackError, 714) \
	each(cudaErrorIllegalInstruction, 715) \
	each(cudaErrorMisalignedAddress, 716) \
	each(cudaErrorInvalidAddressSpace, 717) \
	each(cudaErrorInvalidPc, 718) \
	each(cudaErrorLaunchFailure, 719) \
	each(cudaErrorCooperativeLaunchTooLarge, 720) \
	each(cudaErrorNotPermitted, 800) \
	each(cudaErrorNotSupported, 801) \
	each(cudaErrorSystemNotReady, 802) \
	each(cudaErrorSystemDriverMismatch, 803) \
	each(cudaErrorCompatNotSupportedOnDevice, 804) \
	each(cudaErrorStreamCaptureUnsupported, 900) \
	each(cudaErrorStreamCaptureInvalidated, 901) \
	each(cudaErrorStreamCaptureMerge, 902) \
	each(cudaErrorStreamCaptureUnmatched, 903) \
	each(cudaErrorStreamCaptureUnjoined, 904) \
	each(cudaErrorStreamCaptureIsolation, 905) \
	each(cudaErrorStreamCaptureImplicit, 906) \
	each(cudaErrorCapturedEvent, 907) \
	each(cudaErrorStreamCaptureWrongThread, 908) \
	each(cudaErrorTimeout, 909) \
	each(cudaErrorGraphExecUpdateFailure, 910) \
	each(cudaErrorExternalDevice, 911) \
	each(cudaErrorInvalidClusterSize, 912) \
	each(cudaErrorUnknown, 999) \
	each(cudaErrorApiFailureBase, 10000)

#define __HG_ENUMERATOR(name, value) name = (value),

typedef enum cudaError {
	__HG_ERRORS(__HG_ENUMERATOR)
} cudaError_t;

#endif
