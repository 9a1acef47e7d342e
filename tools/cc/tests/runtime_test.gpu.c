// SPDX-License-Identifier: MIT
#include <errno.h>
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

HMMGPU_KERNEL void exchange(const struct args *a)
{
	HMMGPU_SHARED uint32_t mail[32];
	struct exchanged *got = (struct exchanged *)a->data + hmmgpu_local_id();
	int id = hmmgpu_local_id(), lane = hmmgpu_lane_id();
	const uint32_t all = HMMGPU_ALL_LANES;

	got->ballot = hmmgpu_ballot(all, id % 4 ? got : NULL);
	got->any = hmmgpu_any(all, id == 40);
	got->all = hmmgpu_all(all, id != 40);
	got->match = hmmgpu_match(all, lane / 8 * 0.25);
	got->sum = hmmgpu_warp_reduce(HMMGPU_WARP_ADD, lane < 4 ? 0xf : ~0xfU, lane);
	got->lowest = hmmgpu_warp_reduce(HMMGPU_WARP_MIN, all, -id);
	got->shuffled = hmmgpu_shuffle(all, id + 0.5, 31 - lane);
	got->up = hmmgpu_shuffle_up(all, id * 1.5f, 2);
	got->down = hmmgpu_shuffle_down(all, (int16_t)-id, 3);
	got->across = hmmgpu_shuffle_xor(all, got, 1);
	hmmgpu_warp_sync(all);
	got->active = hmmgpu_active_mask();
	got->counted = hmmgpu_barrier_count(id % 8 == 0);
	if (id >= 32) {
		mail[lane] = id;
		hmmgpu_barrier_arrive(3, 64);
	} else {
		hmmgpu_barrier_sync(3, 64);
		got->relayed = mail[lane];
	}
}

/* Sums the indices of the dynamic words, and three static bytes that must not overlap them. */
HMMGPU_KERNEL void use_dynamic(const struct args *a)
{
	HMMGPU_SHARED volatile char fixed[3];
	size_t count = hmmgpu_dynamic_shared_size() / sizeof(uint32_t);
	uint32_t *words = hmmgpu_dynamic_shared();

	assert((uintptr_t)words % 16 == 0);
	fixed[hmmgpu_local_id() % 3] = 1;
	for (size_t i = hmmgpu_local_id(); i < count + a->count; i += hmmgpu_block_dim().x)
		words[i] += i;
	hmmgpu_barrier();
	if (hmmgpu_local_id())
		return;
	for (size_t i = 0; i < count; i++)
		*(uint64_t *)a->data += words[i];
	*(uint64_t *)a->data += fixed[0] + fixed[1] + fixed[2];
}

HMMGPU_KERNEL void draw(const struct args *a)
{
	struct drawn *drawn = (struct drawn *)a->data + hmmgpu_global_id();

	drawn->unseeded = rand();
	drawn->random = random();
	drawn->fraction = drand48();
	srand(hmmgpu_global_id() % 2);
	srand48(hmmgpu_global_id());
	errno = 0;
	strtol(hmmgpu_global_id() % 2 ? "99999999999999999999" : "9", NULL, 10);
	hmmgpu_barrier();
	drawn->seeded[0] = rand();
	drawn->seeded[1] = rand();
	drawn->posix = lrand48();
	drawn->error = errno;
}

/* Each thread replaces its block with one of @count bytes, which it fills with its id. */
HMMGPU_KERNEL void reallocate(const struct args *a)
{
	char **block = (char **)a->data + hmmgpu_global_id();

	free(*block);
	*block = a->count ? malloc(a->count) : NULL;
	if (*block)
		memset(*block, hmmgpu_global_id(), a->count);
}

long counter;

HMMGPU_KERNEL void count(void)
{
	__atomic_fetch_add(&counter, 1, __ATOMIC_RELAXED);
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

static __attribute__((noipa)) void poke(int *pointer)
{
#line 4000
	*pointer = 1;
}

HMMGPU_KERNEL void poke_by_call(const struct args *a)
{
	poke((int *)a->count);
}

HMMGPU_KERNEL void wait_in_vain(void)
{
#line 5000
	hmmgpu_barrier_sync(hmmgpu_local_id() / 32, 0);
}

HMMGPU_KERNEL void give_up(void)
{
	abort();
}
