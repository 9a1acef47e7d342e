// SPDX-License-Identifier: MIT
#include <hmmgpu_kernel.h>
#include <stdlib.h>

#include "runtime_test.h"

#define ATOMIC(member) ((_Atomic __typeof__(member) *)&(member))

HMMGPU_KERNEL void locate(const struct args *a)
{
	struct hmmgpu_dim dims[] = {
		hmmgpu_thread_idx(), hmmgpu_block_idx(), hmmgpu_block_dim(), hmmgpu_grid_dim(),
	};

	memcpy((struct position *)a->data + hmmgpu_global_id(), dims, sizeof(dims));
}

HMMGPU_KERNEL void tally(const struct args *a)
{
	struct tallies *t = a->data;
	int id = hmmgpu_global_id();
	uint16_t seen = 0;

	atomic_fetch_add(ATOMIC(t->add8), 1);
	*ATOMIC(t->sub8) -= 1;
	atomic_fetch_xor(ATOMIC(t->xor8), id);
	atomic_fetch_add(ATOMIC(t->add16), 100);
	while (!atomic_compare_exchange_weak(ATOMIC(t->cas16), &seen, seen + 1))
		;
	atomic_fetch_or(ATOMIC(t->or16), 1 << id % 15);
	atomic_fetch_and(ATOMIC(t->and16), ~(1 << id % 15));
	*ATOMIC(t->exchanged_sum) += atomic_exchange(ATOMIC(t->exchanged8), 3);
	atomic_fetch_add(ATOMIC(t->add32), id);
	atomic_fetch_add(ATOMIC(t->add64), 1UL << 32);

	hmmgpu_atomic_inc(&t->inc32, 6);
	hmmgpu_atomic_dec(ATOMIC(t->dec32), 6);
	hmmgpu_atomic_min(&t->min8, -(id % 100));
	hmmgpu_atomic_min(&t->min32, -id);
	hmmgpu_atomic_max(&t->max64, (1UL << 63) + id);
	hmmgpu_atomic_max(&t->max_double, id / 2.0);
	hmmgpu_atomic_fadd(&t->add_float, 0.5f);
	hmmgpu_atomic_fadd(&t->add_double, 0.25);
}

/* Each block sums the ids of its 256 threads. */
HMMGPU_KERNEL void reduce(const struct args *a)
{
	HMMGPU_SHARED uint64_t sums[256];
	size_t me = hmmgpu_local_id();

	sums[me] += hmmgpu_global_id();
	for (size_t half = 128; half; half /= 2) {
		hmmgpu_barrier();
		if (me < half)
			sums[me] += sums[me + half];
	}
	if (!me)
		((uint64_t *)a->data)[hmmgpu_block_idx().x] = sums[0];
}

HMMGPU_KERNEL void calculate(const struct args *a)
{
	double *value = (double *)a->data + hmmgpu_global_id(), x = *value;

	*value = sin(x) + exp(x / 10) + log(x + 1) + sqrt(x) + pow(x, 1.5) + atan2f(x, 2);
}

HMMGPU_KERNEL void edit_text(const struct args *a)
{
	char *text = a->data, copy[32];
	size_t length = strlen(text);

	memcpy(copy, text, length + 1);
	memmove(copy + 1, copy, length);
	copy[length + 1] = '\0';
	snprintf(text, a->count, "%s %d %d", copy, strcmp(text, copy) < 0, text[length - 1]);
}

HMMGPU_KERNEL void greet(void)
{
	printf("%s %5.2f %#lx %c\n", "formats", 3.14159, 1UL << 40, '!');
	puts("puts");
	putchar('c');
	fprintf(stderr, "%d\n", -1);
}

/* Prints a line of @count bytes. */
HMMGPU_KERNEL void print_id(const struct args *a)
{
	printf("%*zu\n", (int)a->count - 1, hmmgpu_global_id());
}

HMMGPU_KERNEL void check_id(const struct args *a)
{
#line 1000 /* The tests expect these numbers. */
	assert(hmmgpu_global_id() != a->count);
}

static inline __attribute__((always_inline)) int peek(const int *pointer)
{
#line 2000
	return *pointer;
}

HMMGPU_KERNEL void peek_inline(const struct args *a)
{
	*(int *)a->data = peek((int *)a->count);
}

static __attribute__((noinline)) size_t descend(size_t depth)
{
	volatile char frame[1000];

	frame[0] = 1;
	return depth ? descend(depth - 1) + frame[0] : 0;
}

HMMGPU_KERNEL void recurse(const struct args *a)
{
	*(size_t *)a->data = descend(a->count);
}

HMMGPU_KERNEL void illegal(void)
{
#line 3000
	__asm__ __volatile__("unimp");
}

HMMGPU_KERNEL void give_up(void)
{
	abort();
}
