// SPDX-License-Identifier: MIT
/* The order of work in streams, events and host functions */
#include <atomic>
#include <thread>
#include <vector>

#include "../probe.cuh"

PROBE(streams)
{
	cudaStream_t a = new_stream(), b = new_stream(), free = new_stream(cudaStreamNonBlocking), s;
	int *order = pinned_array<int>(4), priority;
	cudaStreamCaptureStatus capture;
	unsigned int flags;
	Gate gate;

	SHOW(cudaStreamCreate(NULL));
	SHOW(cudaStreamCreateWithFlags(&s, 2));
	SHOW(cudaStreamGetFlags(free, &flags));
	VALUE(flags);
	SHOW(cudaStreamGetFlags(0, &flags));
	VALUE(flags);
	SHOW(cudaStreamCreateWithPriority(&s, 0, 100));
	SHOW(cudaStreamGetPriority(s, &priority));
	VALUE(priority);
	SHOW(cudaStreamIsCapturing(s, &capture));
	VALUE(capture);
	SHOW(cudaStreamDestroy(0));
	SHOW(cudaStreamDestroy(cudaStreamLegacy));
	SHOW(cudaStreamDestroy(cudaStreamPerThread));

	puts("a blocking stream is held");
	gate.close(a);
	append(&order[0], 1, a);
	append(&order[0], 2, b);
	SHOW(cudaStreamSynchronize(b));
	SHOW(cudaStreamQuery(a));
	SHOW(cudaStreamQuery(0));
	append(&order[0], 3, 0);
	append(&order[0], 4, b);
	append(&order[0], 5, free);
	SHOW(cudaStreamSynchronize(free));
	gate.linger();
	SHOW(cudaStreamQuery(b));
	gate.open();
	SHOW(cudaStreamSynchronize(b));
	VALUE(order[0]);

	puts("the legacy stream is held");
	gate.close(cudaStreamLegacy);
	append(&order[1], 1, 0);
	SHOW(cudaStreamQuery(a));
	s = new_stream();
	append(&order[1], 2, s);
	SHOW(cudaStreamDestroy(s));
	append(&order[1], 3, 0);
	append(&order[1], 4, cudaStreamPerThread);
	gate.linger();
	gate.open();
	SHOW(cudaStreamSynchronize(cudaStreamPerThread));
	VALUE(order[1]);

	puts("a non-blocking stream is held");
	gate.close(free);
	append(&order[2], 1, free);
	append(&order[2], 2, 0);
	SHOW(cudaStreamSynchronize(0));
	SHOW(cudaStreamDestroy(free));
	gate.open();
	SHOW(cudaDeviceSynchronize());
	VALUE(order[2]);

	puts("a wait for the legacy stream, with nothing in it");
	gate.close(a);
	append(&order[3], 1, a);
	std::thread opener([&] { gate.linger(), gate.open(); });
	SHOW(cudaStreamSynchronize(0));
	VALUE(order[3]);
	opener.join();
}

PROBE(events)
{
	cudaEvent_t start = new_event(), end = new_event(), e = new_event(cudaEventDisableTiming);
	cudaStream_t a = new_stream(), b = new_stream();
	int *order = pinned_array<int>(1);
	cudaEvent_t refused;
	float ms;
	Gate gate;

	SHOW(cudaEventCreateWithFlags(&refused, 0x100));
	SHOW(cudaEventCreateWithFlags(&refused, cudaEventInterprocess));
	SHOW(cudaEventRecord(NULL));
	SHOW(cudaEventQuery(NULL));
	SHOW(cudaEventDestroy(NULL));
	SHOW(cudaEventQuery(start));
	SHOW(cudaEventSynchronize(start));
	SHOW(cudaStreamWaitEvent(a, start));
	SHOW(cudaStreamWaitEvent(a, start, 8));
	SHOW(cudaEventElapsedTime(&ms, start, end));

	SHOW(cudaEventRecord(start, a));
	SHOW(cudaEventSynchronize(start));
	gate.close(a);
	append(order, 1, a);
	SHOW(cudaEventRecord(e, a));
	SHOW(cudaStreamWaitEvent(b, e));
	append(order, 2, b);
	SHOW(cudaEventRecord(e, new_stream()));
	SHOW(cudaEventSynchronize(e));
	SHOW(cudaEventElapsedTime(&ms, start, e));
	SHOW(cudaEventDestroy(e));
	SHOW(cudaEventRecord(end, 0));
	gate.linger();
	SHOW(cudaEventQuery(end));
	SHOW(cudaEventElapsedTime(&ms, start, end));
	gate.open();
	SHOW(cudaEventSynchronize(end));
	VALUE(*order);
	SHOW(cudaEventElapsedTime(NULL, start, end));
	SHOW(cudaEventElapsedTime(&ms, start, end));
	VALUE(ms >= 45 && ms < 45000);
	SHOW(cudaEventElapsedTime(&ms, end, start));
	VALUE(ms < 0);
}

static std::atomic<bool> released;
static cudaStream_t called_for;

static void slowly_append_2(void *number)
{
	while (!released)
		usleep(1000);
	*(int *)number = *(int *)number * 10 + 2;
}

static void append_4(cudaStream_t stream, cudaError_t status, void *number)
{
	called_for = stream;
	*(int *)number = *(int *)number * 10 + 4 + status;
}

static void call_cuda(void *result)
{
	void *ptr;

	*(cudaError_t *)result = cudaMalloc(&ptr, 1);
}

PROBE(host_functions)
{
	cudaStream_t a = new_stream(), b = new_stream();
	int *order = pinned_array<int>(2);
	cudaError_t result;
	Gate gate;

	SHOW(cudaLaunchHostFunc(a, NULL, NULL));
	SHOW(cudaStreamAddCallback(a, append_4, order, 1));

	append(order, 1, a);
	SHOW(cudaLaunchHostFunc(a, slowly_append_2, order));
	append(order, 3, a);
	SHOW(cudaStreamAddCallback(0, append_4, order, 0));
	append(order, 5, b);
	gate.linger();
	SHOW(cudaStreamQuery(a));
	released = true;
	SHOW(cudaStreamSynchronize(b));
	VALUE(*order);
	VALUE(called_for == 0);

	/* One stream's function does not wait for another's that is not yet due. */
	gate.close(a);
	SHOW(cudaLaunchHostFunc(a, slowly_append_2, order + 1));
	SHOW(cudaStreamAddCallback(b, append_4, order + 1, 0));
	SHOW(cudaStreamSynchronize(b));
	VALUE(called_for == b);
	SHOW(cudaStreamDestroy(a));
	gate.open();
	SHOW(cudaDeviceSynchronize());
	VALUE(order[1]);

	SHOW(cudaLaunchHostFunc(b, call_cuda, &result));
	SHOW(cudaStreamSynchronize(b));
	puts(cudaGetErrorName(result));
}

static __global__ void add(int *sum, int value)
{
	atomicAdd(sum, value);
}

PROBE(many)
{
	std::vector<std::thread> threads;
	std::vector<cudaStream_t> streams;
	int *sum = device_array<int>(1);
	std::vector<int *> blocks;
	Gate gate;

	/* More launches than a stream holds */
	gate.close(0);
	std::thread opener([&] { usleep(500000), gate.open(); });
	for (int i = 0; i < 1100; i++)
		add<<<1, 1>>>(sum, 1);
	opener.join();
	VALUE(fetch(sum));

	for (int i = 0; i < 200; i++) {
		streams.push_back(new_stream());
		add<<<1, 1, 0, streams.back()>>>(sum, 1);
	}
	VALUE(fetch(sum));
	for (cudaStream_t stream : streams)
		MUST(cudaStreamDestroy(stream));
	for (int i = 0; i < 5000; i++) {
		new_event();
		MUST(cudaMalloc(&blocks.emplace_back(), sizeof(int)));
	}

	for (int t = 1; t <= 4; t++)
		threads.emplace_back([=] {
			for (int i = 0; i < 20; i++) {
				cudaStream_t stream = i % 2 ? new_stream() : cudaStreamPerThread;
				int *block = blocks[t * 20 + i];

				MUST(cudaMemcpyAsync(block, &t, sizeof(t), cudaMemcpyDefault, stream));
				add<<<1, 1, 0, stream>>>(block, 100);
				add<<<1, 1, 0, stream>>>(sum, fetch(block));
				if (i % 2)
					MUST(cudaStreamDestroy(stream));
			}
		});
	for (std::thread &thread : threads)
		thread.join();
	VALUE(fetch(sum));
}
