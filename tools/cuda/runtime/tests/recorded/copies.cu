// SPDX-License-Identifier: MIT
/* Copies, fills and symbols */
#include <vector>

#include "../probe.cuh"

#define H2D cudaMemcpyHostToDevice
#define D2H cudaMemcpyDeviceToHost
#define D2D cudaMemcpyDeviceToDevice

static uint32_t hash(const void *data, size_t size)
{
	std::vector<unsigned char> bytes(size);
	uint32_t sum = 0;

	MUST(cudaMemcpy(bytes.data(), data, size, cudaMemcpyDefault));
	for (unsigned char byte : bytes)
		sum = sum * 31 + byte;
	return sum;
}

static std::vector<char> pattern(size_t size)
{
	std::vector<char> bytes(size);

	for (size_t i = 0; i < size; i++)
		bytes[i] = i + i / 251;
	return bytes;
}

PROBE(copies)
{
	const size_t large = (9 << 20) + 5;
	char *device = device_array<char>(1024), *other = device_array<char>(1024);
	char *pinned = pinned_array<char>(1024), *big = device_array<char>(large);
	std::vector<char> data = pattern(large), back(large);
	char plain[2048] = "plain", text[8] = "";
	cudaStream_t stream = new_stream();
	Gate gate;

	SHOW(cudaMemcpy(NULL, NULL, 0, H2D));
	SHOW(cudaMemcpy(NULL, plain, 1, H2D));
	SHOW(cudaMemcpy(device, NULL, 1, H2D));
	SHOW(cudaMemcpy(NULL, device, 1, D2H));
	SHOW(cudaMemcpy(device, plain, 1, (cudaMemcpyKind)7));
	SHOW(cudaMemcpy(device, plain, 1025, H2D));
	SHOW(cudaMemcpy(plain, device + 1000, 25, D2H));
	SHOW(cudaMemcpy(big, pinned, 1025, H2D));
	SHOW(cudaMemcpy(device, plain, 8, D2H));
	SHOW(cudaMemcpy(plain + 8, device, 8, H2D));
	SHOW(cudaMemcpy(other, device, 8, H2D));
	SHOW(cudaMemcpy(other, device, 8, D2H));
	SHOW(cudaMemcpy(other, pinned, 8, D2D));
	SHOW(cudaMemcpy(device, plain, 8, cudaMemcpyHostToHost));
	SHOW(cudaMemcpy(device, device, 8, D2D));
	SHOW(cudaMemset(device, 0, 1025));
	SHOW(cudaMemset(NULL, 0, 0));
	SHOW(cudaMemset(NULL, 0, 1));
	SHOW(cudaMemcpyPeer(other, 99, device, 0, 8));

	MUST(cudaMemcpy(device + 1, plain, 6, H2D));
	MUST(cudaMemcpyPeer(other + 3, 0, device + 1, 0, 6));
	MUST(cudaMemset(other + 4, 0x100 | '-', 3));
	MUST(cudaMemcpy(pinned, other + 3, 6, cudaMemcpyDefault));
	MUST(cudaMemset(pinned, 'P', 1));
	MUST(cudaMemcpy(text, pinned, 6, cudaMemcpyHostToHost));
	puts(text);

	/* Pageable memory may be changed, or used, as soon as the call returns. */
	SHOW(cudaMemcpyAsync(big, data.data(), large, H2D, stream));
	data.assign(large, 0);
	SHOW(cudaMemcpyAsync(back.data(), big, large, D2H, stream));
	VALUE(back == pattern(large));

	/* A small pageable copy does not wait for its stream. Pinned memory is read in its turn. */
	gate.close(stream);
	strcpy(plain, "early");
	strcpy(pinned, "early");
	MUST(cudaMemcpyAsync(device, plain, 6, H2D, stream));
	MUST(cudaMemcpyAsync(other, pinned, 6, H2D, stream));
	strcpy(plain, "late");
	strcpy(pinned, "late");
	gate.open();
	MUST(cudaMemcpy(text, device, 6, D2H));
	printf("pageable: %s\n", text);
	MUST(cudaMemcpy(text, other, 6, D2H));
	printf("pinned: %s\n", text);

	/* Neither a fill nor a copy within the device waits. */
	gate.close(0);
	SHOW(cudaMemset(device, 1, 1024));
	SHOW(cudaMemcpy(other, device, 1024, D2D));
	gate.open();
	VALUE(hash(other, 1024));
}

PROBE(pitched)
{
	std::vector<char> data = pattern(600 * 1500), back(data.size());
	char *device = device_array<char>(512 * 1500), *pinned = pinned_array<char>(4096);
	cudaPitchedPtr volume = make_cudaPitchedPtr(device, 512, 100, 8);
	cudaMemcpy3DParms copy = {};

	SHOW(cudaMemcpy2D(device, 512, data.data(), 100, 101, 2, H2D));
	SHOW(cudaMemcpy2D(device, 100, data.data(), 512, 101, 2, H2D));
	SHOW(cudaMemcpy2D(device, 512, data.data(), 100, 100, 1501, H2D));
	SHOW(cudaMemcpy2D(device, 512, data.data(), 100, 0, 2, H2D));
	SHOW(cudaMemcpy2D(device, 512, data.data(), 100, 100, 2, (cudaMemcpyKind)7));
	SHOW(cudaMemset2D(device, 100, 0, 101, 2));
	SHOW(cudaMemset2D(device, 512, 0, 100, 1501));

	SHOW(cudaMemcpy2D(device + 3, 512, data.data() + 1, 600, 401, 1500, H2D));
	SHOW(cudaMemset2D(device + 7, 512, 9, 5, 20));
	SHOW(cudaMemcpy2DAsync(device + 450, 512, device + 5, 1024, 20, 30, D2D));
	VALUE(hash(device, 512 * 1500));
	SHOW(cudaMemcpy2D(back.data(), 500, device, 512, 499, 1500, D2H));
	VALUE(hash(back.data(), back.size()));
	SHOW(cudaMemcpy2D(pinned, 40, device, 512, 33, 100, D2H));
	VALUE(hash(pinned, 4096));

	MUST(cudaMemset(device, 0, 512 * 1500));
	copy.srcPtr = make_cudaPitchedPtr(data.data(), 60, 60, 10);
	copy.srcPos = make_cudaPos(1, 2, 3);
	copy.dstPtr = volume;
	copy.dstPos = make_cudaPos(4, 1, 2);
	copy.extent = make_cudaExtent(50, 6, 5);
	copy.kind = H2D;
	SHOW(cudaMemcpy3D(&copy));
	SHOW(cudaMemset3D(volume, 0xee, make_cudaExtent(9, 3, 4)));
	VALUE(hash(device, 512 * 64));
	copy.srcPtr = volume;
	copy.dstPtr = make_cudaPitchedPtr(pinned, 64, 64, 8);
	copy.kind = D2H;
	SHOW(cudaMemcpy3DAsync(&copy));
	VALUE(hash(pinned, 4096));
	copy.extent.height = 7;
	SHOW(cudaMemcpy3D(&copy));
	copy.extent = make_cudaExtent(61, 6, 5);
	SHOW(cudaMemcpy3D(&copy));
	copy.extent = make_cudaExtent(65, 6, 5);
	SHOW(cudaMemcpy3D(&copy));
	copy.srcPtr.ptr = NULL;
	SHOW(cudaMemcpy3D(&copy));
	SHOW(cudaMemcpy3D(NULL));
}

__device__ int counter = 7;
__constant__ int table[4] = { 1, 2, 3, 4 };
static __device__ int *indirect;

static __global__ void use_symbols()
{
	counter += table[0] + table[3];
	if (indirect)
		*indirect = counter;
}

PROBE(symbols)
{
	int value = 0, values[5] = { 100, 200 }, *device = device_array<int>(1);
	cudaStream_t stream = new_stream();
	cudaPointerAttributes attributes;
	void *address;
	size_t size;

	SHOW(cudaMemcpyFromSymbol(&value, counter, sizeof(int)));
	VALUE(value);
	use_symbols<<<1, 1>>>();
	SHOW(cudaMemcpyToSymbol(table, values, 2 * sizeof(int), 2 * sizeof(int)));
	SHOW(cudaMemcpyToSymbolAsync(indirect, &device, sizeof(device), 0, H2D, stream));
	use_symbols<<<1, 1, 0, stream>>>();
	VALUE(fetch(device));
	SHOW(cudaMemcpyToSymbol(table, device, sizeof(int), 0, D2D));
	SHOW(cudaMemcpyFromSymbolAsync(values, table, sizeof(table), 0, cudaMemcpyDefault, stream));
	MUST(cudaStreamSynchronize(stream));
	printf("%d %d %d %d\n", values[0], values[1], values[2], values[3]);

	SHOW(cudaGetSymbolSize(&size, table));
	VALUE(size);
	SHOW(cudaGetSymbolAddress(&address, counter));
	VALUE(fetch((int *)address));
	SHOW(cudaMemset(address, 0, sizeof(int)));
	VALUE(fetch((int *)address));
	SHOW(cudaPointerGetAttributes(&attributes, address));
	VALUE(attributes.type);
	SHOW(cudaFree(address));

	SHOW(cudaMemcpyToSymbol(table, values, sizeof(values)));
	SHOW(cudaMemcpyToSymbol(table, values, 4, 13));
	SHOW(cudaMemcpyToSymbol(table, values, 4, SIZE_MAX));
	SHOW(cudaMemcpyToSymbol(table, values, 4, 0, D2H));
	SHOW(cudaMemcpyFromSymbol(values, table, 4, 0, H2D));
	SHOW(cudaMemcpyToSymbol(value, values, 4));
	SHOW(cudaMemcpyToSymbol("counter", values, 4));
	SHOW(cudaGetSymbolSize(&size, value));
}
