// SPDX-License-Identifier: MIT
/* Peer access. The driver maps a peer's memory on demand, so enabling it only keeps count. */
#include "internal.h"

static bool reaches(const struct context *context, const struct context *peer)
{
	return context != peer && context->peers >> peer->index & 1;
}

cudaError_t cudaDeviceCanAccessPeer(int *can, int device, int peer)
{
	struct context *from, *to;
	cudaError_t err = cudart_context(device, &from) ?: cudart_context(peer, &to);

	if (err || !can)
		return cudart_result(err ?: cudaErrorInvalidValue);
	*can = reaches(from, to);
	return cudaSuccess;
}

cudaError_t cudaDeviceEnablePeerAccess(int peer, unsigned int flags)
{
	struct context *from, *to;
	cudaError_t err = cudart_enter(&from) ?: cudart_context(peer, &to);

	if (err || flags)
		return cudart_result(err ?: cudaErrorInvalidValue);
	if (!reaches(from, to))
		return cudart_result(cudaErrorPeerAccessUnsupported);
	if (atomic_fetch_or(&from->settings.enabled_peers, 1U << peer) >> peer & 1)
		return cudart_result(cudaErrorPeerAccessAlreadyEnabled);
	return cudaSuccess;
}

cudaError_t cudaDeviceDisablePeerAccess(int peer)
{
	struct context *from, *to;
	cudaError_t err = cudart_enter(&from) ?: cudart_context(peer, &to);

	if (!err && !(atomic_fetch_and(&from->settings.enabled_peers, ~(1U << peer)) >> peer & 1))
		err = cudaErrorPeerAccessNotEnabled;
	return cudart_result(err);
}

cudaError_t cudaDeviceGetP2PAttribute(int *value, enum cudaDeviceP2PAttr attribute, int device,
				      int peer)
{
	struct context *from, *to;
	cudaError_t err = cudart_context(device, &from) ?: cudart_context(peer, &to);

	if (err || from == to)
		return cudart_result(err ?: cudaErrorInvalidDevice);
	if (!value || !attribute || attribute > cudaDevP2PAttrCudaArrayAccessSupported)
		return cudart_result(cudaErrorInvalidValue);
	/* All links have the same rank, 0, and carry atomics. */
	*value = reaches(from, to) && (attribute == cudaDevP2PAttrAccessSupported ||
				       attribute == cudaDevP2PAttrNativeAtomicSupported);
	return cudaSuccess;
}
