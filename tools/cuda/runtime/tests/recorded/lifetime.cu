// SPDX-License-Identifier: MIT
/* Before main() and after it, resets, and when a kernel's output appears */
#include "../probe.cuh"

static __device__ int seed = 7;
__device__ int unused[3] = { 1, 2, 3 };
__constant__ const int fixed[2] = { 4, 5 };
template <class T> __device__ T instance = T(6);

static __global__ void next_seed(int *result)
{
	*result = ++seed;
}

static __global__ void say(int number)
{
	printf("kernel %d\n", number);
}

static int draw()
{
	int *result = device_array<int>(1);

	next_seed<<<1, 1>>>(result);
	MUST(cudaGetLastError());
	return fetch(result);
}

static struct Global {
	bool wanted = !strcmp(running_probe(), "constructors");
	int *memory;

	Global()
	{
		if (wanted) {
			memory = device_array<int>(1);
			printf("before main: %d\n", draw());
		}
	}

	/* CUDA may have shut down by now, so only the program's survival is recorded. */
	~Global()
	{
		if (wanted) {
			cudaFree(memory);
			puts("after main");
		}
	}
} global;

PROBE(constructors)
{
	VALUE(draw());
}

static __device__ int twice(int value)
{
	return 2 * value;
}

__device__ int (*operation)(int) = twice;

static __global__ void apply(int (*function)(int), int *result)
{
	*result = function(fixed[*result] + instance<short>);
}

PROBE(variables)
{
	int values[3], *result = device_array<int>(1), (*function)(int);
	short small = 10;

	SHOW(cudaMemcpyFromSymbol(values, unused, sizeof(unused)));
	VALUE(values[2]);
	SHOW(cudaMemcpyFromSymbol(values, fixed, sizeof(fixed)));
	VALUE(values[1]);
	SHOW(cudaMemcpyToSymbol(instance<short>, &small, sizeof(small)));
	SHOW(cudaMemcpyFromSymbol(&function, operation, sizeof(function)));
	apply<<<1, 1>>>(function, result);
	VALUE(fetch(result));
}

PROBE(resets)
{
	int *result = device_array<int>(1), *pinned = pinned_array<int>(1);
	cudaPointerAttributes attributes;
	size_t size;

	VALUE(draw());
	VALUE(draw());
	MUST(cudaDeviceSetLimit(cudaLimitStackSize, 4096));
	VALUE(cudaSetDevice(99));
	SHOW(cudaDeviceReset());
	SHOW(cudaPointerGetAttributes(&attributes, result));
	VALUE(attributes.type);
	SHOW(cudaFreeHost(pinned));
	SHOW(cudaFree(result));
	SHOW(cudaDeviceGetLimit(&size, cudaLimitStackSize));
	VALUE(size);
	VALUE(draw());
	SHOW(cudaDeviceReset());
	SHOW(cudaDeviceReset());
}

PROBE(output)
{
	int *device = device_array<int>(1);
	cudaStream_t stream = new_stream();
	cudaEvent_t event = new_event();

	say<<<1, 1>>>(1);
	SHOW(cudaDeviceSynchronize());
	say<<<1, 1, 0, stream>>>(2);
	SHOW(cudaStreamSynchronize(stream));
	say<<<1, 1, 0, stream>>>(3);
	MUST(cudaEventRecord(event, stream));
	SHOW(cudaEventSynchronize(event));
	say<<<1, 1>>>(4);
	VALUE(fetch(device));
	say<<<1, 1, 0, stream>>>(5);
	MUST(cudaLaunchHostFunc(stream, [](void *) { puts("host function"); }, NULL));
	SHOW(cudaStreamSynchronize(stream));
	say<<<1, 1>>>(6);
	SHOW(cudaFree(device));
	say<<<1, 1>>>(7);
	SHOW(cudaDeviceReset());
}

static __global__ void say_and_fail(int *pointer)
{
	printf("last words\n");
	*pointer = 1;
}

PROBE(output_of_failure)
{
	say_and_fail<<<1, 1>>>(NULL);
	cudaDeviceSynchronize();
}

static __global__ void say_and_tell(volatile int *said)
{
	printf("nobody waited\n");
	__threadfence_system();
	*said = 1;
}

PROBE(output_at_exit)
{
	volatile int *said = pinned_array<int>(1);

	say_and_tell<<<1, 1>>>(said);
	while (!*said)
		usleep(1000);
	usleep(100000);
}

PROBE(exit_while_busy)
{
	Gate gate;

	gate.close(0);
	gate.linger();
	puts("leaving");
}
