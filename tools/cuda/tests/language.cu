// SPDX-License-Identifier: MIT
/* C++ on the GPU, the kinds of variables, and the C library */
#include <cassert>

#include "table.cuh"

template <int N> __device__ int power(int x)
{
	if constexpr (N == 0)
		return 1;
	else
		return x * power<N - 1>(x);
}

template <class... T> __device__ auto sum(T... terms)
{
	return (terms + ...);
}

template <class F> static __device__ __noinline__ int twice(F function, int x)
{
	return function(function(x));
}

static __device__ int fibonacci(int n)
{
	return n < 2 ? n : fibonacci(n - 1) + fibonacci(n - 2);
}

static __device__ __noinline__ int halve(int x) { return x / 2; }
static __device__ __noinline__ int negate(int x) { return -x; }
static __device__ int (*functions[])(int) = { halve, negate, fibonacci };

struct Shape {
	int *destroyed;

	__device__ explicit Shape(int *destroyed) : destroyed(destroyed) {}
	__device__ virtual ~Shape() { *destroyed += 1; }
	__device__ virtual float area() const = 0;
};

struct Sided {
	__device__ virtual int sides() const { return 0; }
};

struct Square : Shape, Sided {
	int side;

	__device__ Square(int *destroyed, int side) : Shape(destroyed), side(side) {}
	__device__ ~Square() override { *destroyed += 10; }
	__device__ float area() const override { return side * side; }
	__device__ int sides() const override { return 4; }
};

struct Disc : Shape, Sided {
	__device__ explicit Disc(int *destroyed) : Shape(destroyed) {}
	__device__ float area() const override { return 3.25f; }
};

struct Mixed {
	char c;
	double d;
	short s[3];
	float f;
};

static __device__ __noinline__ Mixed advance(Mixed mixed, signed char step)
{
	mixed.c += step;
	mixed.d *= step;
	mixed.s[step & 1] = step;
	return mixed;
}

static __device__ __noinline__ int choose(int x)
{
	switch (x) {
	case 0: return halve(90);
	case 1: return negate(x);
	case 2:
	case 3: return fibonacci(x + 4);
	case 4: return 17;
	case 6: return halve(x);
	default: return -5;
	}
}

static __global__ void language(Row *rows)
{
	int t = threadIdx.x, calls = 0, destroyed = 0, local[8];
	Square square(&destroyed, t);
	Disc disc(&destroyed);
	const Sided *sided = t % 3 ? (Sided *)&square : &disc;
	Shape *shape = t % 2 ? (Shape *)new Square(&destroyed, t) : new Disc(&destroyed);
	Mixed mixed = advance({ 'a', 1.5, { 1, 2, 3 }, 0.25f }, -t);

	ROW(power<3>(t)); ROW(sum(t, 0.5, 2LL));
	ROW(twice([t](int x) { return x * t; }, 3));
	ROW(twice([&](auto x) { return x + ++calls; }, t)); ROW(calls);
	ROW(fibonacci(t + 3)); ROW(functions[t % 3](t + 4)); ROW(choose(t));
	ROW(shape->area()); ROW(sided->sides());
	delete shape;
	ROW(destroyed);
	ROW((int)mixed.c); ROW(mixed.d); ROW(mixed.s[0] + 100 * mixed.s[1]); ROW(mixed.f);
	for (int i = 0; i < 8; i++)
		local[(i + t) % 8] = i;
	ROW(local[functions[0](t)]);
}

template <class F> static __global__ void apply(Row *rows, F function)
{
	ROW(function(threadIdx.x));
}

static __global__ void call_through(Row *rows, int (*function)(int))
{
	ROW(function(threadIdx.x));
}

PROBE(language)
{
	int (*table[3])(int), offset = 40;
	auto lambda = [=] __device__ (int x) { return x + offset; };

	tabulate(language, 8);
	tabulate(apply<decltype(lambda)>, 4, lambda);
	MUST(cudaMemcpyFromSymbol(table, functions, sizeof(table)));
	tabulate(call_through, 4, table[1]);
}

struct Large {
	int word[900];
};

struct Empty {};

static __global__ void arguments(Row *rows, signed char c, Mixed mixed, bool flag, Empty, float4 v,
				 unsigned short s, Large large, double d)
{
	ROW(c); ROW((int)mixed.c); ROW(mixed.d); ROW(mixed.s[threadIdx.x % 3]); ROW(flag);
	ROW(v.x + v.w); ROW(s); ROW(large.word[899 - threadIdx.x]); ROW(d);
	/* Each thread changes a copy of its own. */
	large.word[threadIdx.x] = -1;
	__syncthreads();
	ROW(large.word[threadIdx.x / 2 * 2]);
}

PROBE(arguments)
{
	Large large;

	for (int i = 0; i < 900; i++)
		large.word[i] = i * 3;
	tabulate(arguments, 4, (signed char)-7, Mixed{ 'x', -0.75, { 4, -5, 6 }, 1 }, true, Empty{},
		 make_float4(1, 2, 3, 4), (unsigned short)65000, large, 1e100);
}

static __global__ void indices(Row *rows)
{
	dim3 block = blockDim;

	ROW(threadIdx.x); ROW(threadIdx.y); ROW(threadIdx.z);
	ROW(block.x * 100 + block.y * 10 + block.z); ROW(warpSize);
}

static __global__ void place_blocks(int *places)
{
	places[(blockIdx.z * gridDim.y + blockIdx.y) * gridDim.x + blockIdx.x] =
		gridDim.z * 1000 + blockIdx.z * 100 + blockIdx.y * 10 + blockIdx.x;
}

PROBE(indices)
{
	int *places = pinned_array<int>(12);

	tabulate(indices, dim3(5, 4, 2));
	place_blocks<<<dim3(2, 3, 2), 1>>>(places);
	MUST(cudaDeviceSynchronize());
	for (int i = 0; i < 12; i++)
		printf("%d%c", places[i], i < 11 ? ' ' : '\n');
}

__device__ int counter = 5;
__device__ int *to_counter = &counter;
__device__ Mixed initialised = { 'q', 2.5, { 7, 8, 9 }, -1 };
__device__ long long zeroed[4];
__constant__ float weights[4] = { 0.5f, 1, 2, 4 };
__constant__ int uploaded[4];

static __device__ int next_ticket()
{
	static int tickets = 100;

	return atomicAdd(&tickets, 1);
}

static __global__ void variables(Row *rows)
{
	int t = threadIdx.x, local = 0;
	__shared__ int shared;

	ROW(*to_counter); ROW(initialised.s[t % 3] * initialised.d); ROW(zeroed[t]++);
	ROW(weights[t]); ROW(uploaded[t]); ROW((next_ticket() - 100) / 4); ROW((int)"text"[t]);
	ROW(__isGlobal(&counter) + 2 * __isShared(&shared) + 4 * __isLocal(&local));
	ROW(__isGlobal(&shared) + __isShared(&local) + __isLocal(&counter));
	__syncthreads();
	atomicAdd(&counter, t);
}

PROBE(variables)
{
	int values[4] = { 9, 8, 7, 6 }, value;

	tabulate(variables, 4);
	MUST(cudaMemcpyToSymbol(uploaded, values, sizeof(values)));
	tabulate(variables, 4);
	MUST(cudaMemcpyFromSymbol(&value, counter, sizeof(value)));
	VALUE(value);
}

extern __shared__ int dynamic_words[];
extern __shared__ unsigned char dynamic_bytes[];

static __device__ __noinline__ int reverse(int value)
{
	__shared__ int passed[8];

	passed[threadIdx.x] = value;
	__syncthreads();
	return passed[7 - threadIdx.x];
}

/* The instances together have more shared memory than a block can. */
template <int WORDS> static __global__ void shared_memory(Row *rows, int dynamic)
{
	__shared__ int words[WORDS];
	__shared__ char odd[3];
	int t = threadIdx.x, total = 0;

	for (int i = t; i < WORDS; i += 8)
		words[i] = i;
	for (int i = t; i < dynamic; i += 8)
		dynamic_words[i] = -i;
	if (t < 3)
		odd[t] = t + 1;
	ROW(reverse(t * t));
	for (int i = 7 - t; i < WORDS; i += 8)
		total += words[i];
	ROW(total); ROW((int)odd[t % 3]); ROW(dynamic_words[dynamic - 1 - t]);
	ROW(dynamic_bytes[4 + t]); ROW((size_t)dynamic_words % 16);
}

PROBE(shared_memory)
{
	void (*kernels[])(Row *, int) = {
		shared_memory<10000>, shared_memory<10001>, shared_memory<11000>,
	};

	for (auto kernel : kernels) {
		Row *rows = pinned_array<Row>(8);

		kernel<<<1, 8, 4000>>>(rows, 1000);
		MUST(cudaDeviceSynchronize());
		print_table(rows, 8);
	}
}

static __global__ void vectors(Row *rows, uint4 *memory)
{
	unsigned int t = threadIdx.x;
	__shared__ double2 pairs[4];

	memory[t] = make_uint4(t, 0x3f800000 + (t << 23), 0x04030201 * t, ~t);
	pairs[t] = make_double2(t, t + 0.5);
	__syncthreads();

	uint4 next = __ldg(&memory[4 + t]);
	float2 floats = ((float2 *)memory)[2 * (3 - t)];
	uchar4 bytes = ((uchar4 *)memory)[4 * (3 - t) + 2];
	short3 shorts = ((short3 *)memory)[t];
	longlong2 longs = ((longlong2 *)memory)[3 - t];

	ROW(next.x + next.w); ROW(floats.y); ROW(bytes.x + 10 * bytes.w); ROW(shorts.z);
	ROW(longs.y); ROW(pairs[3 - t].x * pairs[t ^ 1].y);
}

#define LAYOUT(type) printf(#type ": %zu, aligned to %zu\n", sizeof(type), alignof(type))

PROBE(vectors)
{
	uint4 *memory = pinned_array<uint4>(8);

	for (unsigned int i = 4; i < 8; i++)
		memory[i] = make_uint4(i, 0, 0, 100);
	tabulate(vectors, 4, memory);
	LAYOUT(char2); LAYOUT(char3); LAYOUT(uchar4); LAYOUT(short2); LAYOUT(short4); LAYOUT(int2);
	LAYOUT(int3); LAYOUT(uint4); LAYOUT(long2); LAYOUT(float2); LAYOUT(float3); LAYOUT(float4);
	LAYOUT(double2); LAYOUT(double3); LAYOUT(dim3);
}

static __global__ void print(const char *word, int *results)
{
	results[0] = printf("plain\n");
	results[1] = printf("%d %u %x %05d|%-5d|%+d %c %%\n", -1, 2U, 255, 42, 42, 42, 'z');
	printf("%ld %lld %llx %hd %o %#X\n", -1L, 1LL << 40, ~0ULL, (short)-3, 8, 171);
	printf("%f %.2f %10.3e %g %g %a\n", 1.5f, 2.345, 12345.678, 0.0001, 1e20, 0.5);
	printf("%s|%8s|%-8s|%.2s|\n", word, word, "left", word);
	printf("%p %f\n", (void *)0x1234, -INFINITY);
	printf("no newline, ");
	printf("%*d\n", 4, 7);
}

static __global__ void print_alike()
{
	assert(threadIdx.x < blockDim.x);
	if (threadIdx.x % 40 == 0)
		printf("one of %d threads in %d blocks\n", blockDim.x, gridDim.x);
}

PROBE(printf)
{
	char *word = device_array<char>(8);
	int *results = pinned_array<int>(2);

	MUST(cudaMemcpy(word, "word", 5, cudaMemcpyHostToDevice));
	print<<<1, 1>>>(word, results);
	print_alike<<<2, 64>>>();
	MUST(cudaDeviceSynchronize());
	VALUE(results[0]);
	VALUE(results[1]);
}

__device__ int *blocks[64];

static __global__ void allocate(Row *rows)
{
	int t = threadIdx.x, count = 1 + t * 5;

	blocks[t] = t % 2 ? new int[count] : (int *)malloc(count * sizeof(int));
	memset(blocks[t], 1, count * sizeof(int));
	for (int i = 1; i < count; i++)
		blocks[t][i] = t;
	ROW((size_t)blocks[t] % 16);
	ROW(malloc(1UL << 40) == nullptr);
}

/* Another thread of another launch frees each block. */
static __global__ void release(Row *rows)
{
	int t = 63 - threadIdx.x, first, wrong = 0, reused = 0;

	memcpy(&first, blocks[t], sizeof(first));
	for (int i = 1; i < 1 + t * 5; i++)
		wrong += blocks[t][i] != t;
	if (t % 2)
		delete[] blocks[t];
	else
		free(blocks[t]);
	__syncthreads();

	/* Together, these are several times the heap. */
	for (int i = 0; !t && i < 32; i++) {
		char *volatile large = (char *)malloc(1 << 20);

		reused += large != nullptr;
		free(large);
	}
	ROW(first); ROW(wrong); ROW(reused);
}

PROBE(heap)
{
	tabulate(allocate, 64);
	tabulate(release, 64);
}

static __device__ long long nanoseconds()
{
	long long now;

	asm volatile("mov.u64 %0, %%globaltimer;" : "=l"(now));
	return now;
}

static __global__ void clocks(Row *rows)
{
	long long start = clock64(), started = nanoseconds();
	clock_t short_start = clock();

	/* A sleep is allowed to be anything up to twice as long as asked for. */
	for (int i = 0; i < 50; i++)
		__nanosleep(200000);
	ROW(clock64() > start); ROW(clock() != short_start); ROW(nanoseconds() - started > 1000000);
}

PROBE(clocks)
{
	tabulate(clocks, 4);
}
