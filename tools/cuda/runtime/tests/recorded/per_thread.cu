// SPDX-License-Identifier: MIT
/* This file alone is compiled with --default-stream per-thread. */
#include <thread>

#include "../probe.cuh"

static __global__ void append_here(int *number, int digit)
{
	*number = *number * 10 + digit;
}

PROBE(per_thread)
{
	int *order = pinned_array<int>(1), *device = device_array<int>(1);
	cudaStream_t other = new_stream();
	Gate gate;

	gate.close(cudaStreamPerThread);
	append_here<<<1, 1>>>(order, 1);
	std::thread([=] {
		append_here<<<1, 1>>>(order, 2);
		SHOW(cudaMemcpy(device, order, sizeof(int), cudaMemcpyHostToDevice));
		SHOW(cudaStreamSynchronize(0));
	}).join();
	append_here<<<1, 1, 0, other>>>(order, 3);
	SHOW(cudaStreamSynchronize(other));
	SHOW(cudaStreamQuery(0));
	/* Stream 0 of another file is still the legacy stream. */
	append(order, 4, 0);
	gate.linger();
	gate.open();
	SHOW(cudaDeviceSynchronize());
	VALUE(*order);
	VALUE(fetch(device));
}
