/* SPDX-License-Identifier: MIT */
/* A probe makes CUDA calls and prints what they did, in terms that hold for any GPU. */
#ifndef PROBE_CUH
#define PROBE_CUH

#include <cstdint>
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <unistd.h>

struct Probe {
	const char *name;
	void (*run)();
	Probe *next;

	Probe(const char *name, void (*run)());
};

#define PROBE(name) \
	static void probe_##name(); \
	static Probe entry_##name(#name, probe_##name); \
	static void probe_##name()

/* The program's argument, which a constructor too can ask for */
const char *running_probe();

/* Prints a call's result, and the last error too if the call left another. */
void show(const char *text, cudaError_t result);
#define SHOW(...) show(#__VA_ARGS__, (__VA_ARGS__))
#define LAUNCH(...) ((__VA_ARGS__), show(#__VA_ARGS__, cudaPeekAtLastError()))
#define VALUE(...) printf("%s = %lld\n", #__VA_ARGS__, (long long)(__VA_ARGS__))
/* For a call that only prepares, and must succeed */
#define MUST(...) \
	do { \
		if (cudaError_t err_ = (__VA_ARGS__)) { \
			show(#__VA_ARGS__, err_); \
			exit(1); \
		} \
	} while (0)

template <class T> T *device_array(size_t count)
{
	T *array;

	MUST(cudaMalloc(&array, count * sizeof(T)));
	MUST(cudaMemset(array, 0, count * sizeof(T)));
	MUST(cudaDeviceSynchronize());
	return array;
}

template <class T> T *pinned_array(size_t count)
{
	T *array;

	MUST(cudaMallocHost(&array, count * sizeof(T)));
	memset(array, 0, count * sizeof(T));
	return array;
}

template <class T> T fetch(const T *device)
{
	T value;

	MUST(cudaMemcpy(&value, device, sizeof(T), cudaMemcpyDeviceToHost));
	return value;
}

inline cudaStream_t new_stream(unsigned int flags = cudaStreamDefault)
{
	cudaStream_t stream;

	MUST(cudaStreamCreateWithFlags(&stream, flags));
	return stream;
}

inline cudaEvent_t new_event(unsigned int flags = cudaEventDefault)
{
	cudaEvent_t event;

	MUST(cudaEventCreateWithFlags(&event, flags));
	return event;
}

/* Holds a stream with a kernel that runs until open() */
struct Gate {
	volatile int *flag = pinned_array<int>(1);

	void close(cudaStream_t stream);
	/* Work that is wrongly not held gets time to show itself. */
	void linger() { usleep(50000); }
	void open() { *flag = 1; }
};

/* Appends a decimal digit to *number, which so shows the order in which work ran. */
void append(int *number, int digit, cudaStream_t stream);

#endif
