// SPDX-License-Identifier: MIT
/*
 * Runs each case of cases.py on every pair of some awkward values, and on random ones, and prints
 * a hash of its results. "instructions all" prints each operand and result instead, and
 * "instructions TEXT" does so for the cases whose name has TEXT.
 */
#include <cuda_bf16.h>
#include <cuda_fp16.h>
#include <stdint.h>
#include <stdio.h>
#include <string.h>

#define EDGES	32
#define THREADS	(EDGES * EDGES + 512)
#define BLOCK	64

/* A type's values. @fraction is 0 for an integer, and a pair has two values of 16 bits. */
struct domain {
	int bits, fraction;
	bool pair;
	uint64_t (*restrict_to)(uint64_t value, int bits);
};

static uint64_t mask(int bits)
{
	return ~0ULL >> (64 - bits);
}

static bool is_nan(uint64_t value, int bits, int fraction)
{
	return fraction && (value & mask(bits - 1)) > (mask(bits - 1) & ~mask(fraction));
}

/* PTX leaves a division by zero open, and the overflow of one by -1. */
static uint64_t divisor(uint64_t value, int bits) { return value && value != mask(bits) ? value : 3; }
static uint64_t count(uint64_t value, int) { return value % 7 ? value % 67 : value; }
static uint64_t byte(uint64_t value, int) { return value % 7 ? value % 67 : value % 256; }
static uint64_t lane(uint64_t value, int) { return value % 32; }
static uint64_t step(uint64_t value, int) { return (uint32_t)(value % 41 - 20); }
static uint64_t control(uint64_t value, int) { return (32 - (2 << value % 5)) << 8 | value / 5 % 2 * 31; }
static uint64_t number(uint64_t value, int bits) { return is_nan(value, bits, bits == 32 ? 23 : 52) ? 0 : value; }

#define TYPE(name, c_type, ...) \
	struct t_##name { typedef c_type type; static domain get() { return { __VA_ARGS__ }; } };
#define INTEGERS(bits)								\
	TYPE(b##bits, uint##bits##_t, bits, 0, false, NULL)			\
	TYPE(u##bits, unsigned INT_##bits, bits, 0, false, NULL)		\
	TYPE(s##bits, INT_##bits, bits, 0, false, NULL)				\
	TYPE(divisor_u##bits, uint##bits##_t, bits, 0, false, divisor)		\
	TYPE(divisor_s##bits, int##bits##_t, bits, 0, false, divisor)
#define INT_16 short
#define INT_32 int
#define INT_64 long long

INTEGERS(16) INTEGERS(32) INTEGERS(64)
TYPE(count, uint32_t, 32, 0, false, count)
TYPE(byte, uint32_t, 32, 0, false, byte)
TYPE(lane, uint32_t, 32, 0, false, lane)
TYPE(step, int32_t, 32, 0, false, step)
TYPE(control, uint32_t, 32, 0, false, control)
TYPE(f32, float, 32, 23, false, NULL)
TYPE(f64, double, 64, 52, false, NULL)
TYPE(number_f32, float, 32, 23, false, number)
TYPE(number_f64, double, 64, 52, false, number)
TYPE(f16, uint16_t, 16, 10, false, NULL)
TYPE(bf16, uint16_t, 16, 7, false, NULL)
TYPE(f16x2, uint32_t, 16, 10, true, NULL)
TYPE(bf16x2, uint32_t, 16, 7, true, NULL)
TYPE(half, __half, 16, 10, false, NULL)
TYPE(bfloat, __nv_bfloat16, 16, 7, false, NULL)

struct __align__(16) slot {
	uint64_t scratch[2], in[4], result;
	uint32_t odd;
};

template <class T> __device__ __forceinline__ typename T::type operand(const uint64_t *bits)
{
	return *(const typename T::type *)bits;
}

#define KERNEL_AT(line)	kernel_##line
#define KERNEL(line)	KERNEL_AT(line)

#define CASE(name, inputs, R, A, B, C, D, ...)					\
__global__ void KERNEL(__LINE__)(slot *slots)					\
{										\
	slot *mine = &slots[blockIdx.x * BLOCK + threadIdx.x];			\
	[[maybe_unused]] auto a = operand<A>(&mine->in[0]);			\
	[[maybe_unused]] auto b = operand<B>(&mine->in[1]);			\
	[[maybe_unused]] auto c = operand<C>(&mine->in[2]);			\
	[[maybe_unused]] auto d = operand<D>(&mine->in[3]);			\
	[[maybe_unused]] uint64_t *at = mine->scratch;				\
	[[maybe_unused]] uint32_t odd = mine->odd;				\
	R::type r;								\
										\
	__VA_ARGS__;								\
	*(R::type *)&mine->result = r;						\
}
#include "cases.h"
#undef CASE

static const struct test_case {
	const char *name;
	void (*kernel)(slot *slots);
	int inputs;
	domain (*result)(), (*in[4])();
} cases[] = {
#define CASE(name, inputs, R, A, B, C, D, ...) \
	{ name, KERNEL(__LINE__), inputs, R::get, { A::get, B::get, C::get, D::get } },
#include "cases.h"
};

/* SplitMix64's output function */
static uint64_t mix(uint64_t value)
{
	value = (value ^ value >> 30) * 0xbf58476d1ce4e5b9;
	value = (value ^ value >> 27) * 0x94d049bb133111eb;
	return value ^ value >> 31;
}

/* The odd ones are the negatives of the even ones. */
static uint64_t edge(const domain &type, unsigned int index)
{
	if (!type.fraction) {
		const uint64_t top = 1ULL << (type.bits - 1), edges[EDGES / 2] = {
			0, 1, 2, 7, 31, 32, 33, 127, 128, 255, 0x8000, 0x1000001, 0x80ff7f01,
			(1ULL << 53) + 1, top - 1, top,
		};

		return index & 1 ? -edges[index / 2] : edges[index / 2];
	}

	const uint64_t unit = 1ULL << type.fraction, infinity = mask(type.bits - 1) & -unit;
	const uint64_t one = infinity >> 1 & -unit, edges[EDGES / 2] = {
		0, 1, unit - 1, unit, one - unit - 1, one - unit, one, one + 1, one + unit / 2,
		one + unit + unit / 4, one + 15 * unit, one + 31 * unit, one + 63 * unit,
		infinity - 1, infinity, infinity + unit / 2,
	};

	return (edges[index / 2] & mask(type.bits - 1)) | (uint64_t)(index & 1) << (type.bits - 1);
}

static uint64_t single(const domain &type, unsigned int thread, int place)
{
	uint64_t random = mix(thread * 16 + place + 1);

	if (thread < EDGES * EDGES)
		return edge(type, (place == 0 ? thread : place == 1 ? thread / EDGES : random) % EDGES);
	if (!type.fraction)
		return (int64_t)random >> (thread & 1 ? mix(random) % 64 : 0);
	/* Three in four are of a size that an integer can have. */
	if (thread % 4)
		random = (random & (mask(type.fraction) | 1ULL << (type.bits - 1))) |
			 (edge(type, 12) + ((mix(random) % (type.fraction == 10 ? 16 : 40) - 4)
					    << type.fraction));
	return random;
}

static uint64_t input(const domain &type, unsigned int thread, int place)
{
	uint64_t value = single(type, thread, place) & mask(type.bits);

	if (type.pair)
		value |= (single(type, thread, place + 4) & mask(16)) << 16;
	return type.restrict_to ? type.restrict_to(value, type.bits) : value;
}

/* Which NaN comes out is the GPU's choice. */
static uint64_t canonical(const domain &type, uint64_t value)
{
	for (int shift = 0; shift <= 16 * type.pair; shift += 16)
		if (is_nan(value >> shift, type.bits, type.fraction))
			value |= mask(type.bits) << shift;
	return value;
}

static bool run(const test_case &test, slot *device, bool in_full)
{
	static slot slots[THREADS];
	uint64_t hash = 0;

	memset(slots, 0, sizeof(slots));
	for (unsigned int i = 0; i < THREADS; i++) {
		for (int place = 0; place < test.inputs; place++)
			slots[i].in[place] = input(test.in[place](), i, place);
		slots[i].odd = slots[i].in[test.inputs - 1] & 1;
	}
	if (cudaMemcpy(device, slots, sizeof(slots), cudaMemcpyHostToDevice))
		return false;
	test.kernel<<<THREADS / BLOCK, BLOCK>>>(device);
	if (cudaMemcpy(slots, device, sizeof(slots), cudaMemcpyDeviceToHost))
		return false;

	for (const slot &each : slots) {
		uint64_t result = canonical(test.result(), each.result);

		hash = mix(hash + 1) ^ result;
		for (int place = 0; in_full && place < test.inputs; place++)
			printf("%lx ", each.in[place]);
		if (in_full)
			printf("-> %lx\n", result);
	}
	printf("%08x %s\n", (uint32_t)mix(hash), test.name);
	return true;
}

int main(int argc, char **argv)
{
	slot *device;

	if (cudaMalloc(&device, THREADS * sizeof(slot)))
		return 1;
	for (const test_case &test : cases)
		if (argc < 2 || !strcmp(argv[1], "all") || strstr(test.name, argv[1]))
			if (!run(test, device, argc > 1))
				return 1;
	return 0;
}
