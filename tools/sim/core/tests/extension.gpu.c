// SPDX-License-Identifier: MIT
/* Kernels for the instructions and CSRs that version 1.1 of the interface added */
#include <hmmgpu_intrinsics.h>

#include "image.h"

#define local_id()	__hmmgpu_csr(HMMGPU_CSR_LOCAL_ID)
#define result(args)	(((uint64_t *)(args)->out)[local_id()])
#define ALL		UINT32_MAX

static inline __attribute__((always_inline)) uint64_t operate(uint64_t operation,
							      const struct lane_plan *plan)
{
#define CASE(name) case name: return __hmmgpu_warp(name, plan->mask, plan->value)
	switch (operation) {
	CASE(HMMGPU_WARP_BALLOT);
	CASE(HMMGPU_WARP_MATCH);
	CASE(HMMGPU_WARP_ADD);
	CASE(HMMGPU_WARP_MIN);
	CASE(HMMGPU_WARP_MAX);
	CASE(HMMGPU_WARP_MINU);
	CASE(HMMGPU_WARP_MAXU);
	CASE(HMMGPU_WARP_AND);
	CASE(HMMGPU_WARP_OR);
	CASE(HMMGPU_WARP_XOR);
	default:
		return __hmmgpu_shuffle(plan->mask, plan->value, plan->source);
	}
}

static __attribute__((noipa)) uint64_t operate_elsewhere(uint64_t operation, struct lane_plan plan)
{
	return ~operate(operation, &plan);
}

/* Each lane follows its plan, with operation n. */
void follow_plan(const struct kernel_args *args)
{
	const struct lane_plan *plan = (struct lane_plan *)args->in + local_id();

	for (unsigned int i = 0; i < plan->pauses; i++)
		__hmmgpu_pause();
	if (!plan->ends)
		result(args) = plan->elsewhere ? ~operate_elsewhere(args->n, *plan) :
						 operate(args->n, plan);
}

/* Warp w hands n numbers to warp w + 1, one at a time, through barriers 2w and 2w + 1. */
void relay(const struct kernel_args *args)
{
	volatile uint64_t *slot = (uint64_t *)__hmmgpu_shared(0) + local_id();
	unsigned int warp = __hmmgpu_warp_id(), last = __hmmgpu_block_dim(0) / 32 - 1;

	for (uint64_t number = 1; number <= args->n; number++) {
		uint64_t value = number;

		if (warp) {
			__hmmgpu_barrier_sync(2 * warp - 2, 64, 0);
			value = slot[-32] + 1;
			__hmmgpu_barrier_arrive(2 * warp - 1, 64);
		}
		result(args) = result(args) * 100 + value;
		if (warp < last) {
			*slot = value;
			__hmmgpu_barrier_arrive(2 * warp, 64);
			__hmmgpu_barrier_sync(2 * warp + 1, 64, 0);
		}
	}
}

/* The first n threads count their multiples of 3 at barrier 7, which is for step threads. */
void count_at_barrier(const struct kernel_args *args)
{
	if (local_id() < args->n)
		result(args) = __hmmgpu_barrier_sync(7, args->step, local_id() % 3 == 0);
}

void get_stuck(const struct kernel_args *args)
{
	unsigned int id = local_id();

	switch (args->n) {
	case STUCK_AT_TWO_BARRIERS:
		__hmmgpu_barrier_sync(id / 32, 0, 0);
		break;
	case STUCK_AT_TWO_OPERATIONS:
		if (id % 2)
			__hmmgpu_syncwarp(ALL);
		else
			__hmmgpu_match_any(ALL, 0);
		break;
	case STUCK_WITH_TWO_MASKS:
		__hmmgpu_syncwarp(id % 32 ? ALL : 3);
		break;
	case STUCK_AT_BARRIER_AND_OPERATION:
		if (id)
			__hmmgpu_syncwarp(ALL);
		__hmmgpu_syncthreads();
		break;
	case STUCK_AT_NO_BARRIER:
		__hmmgpu_barrier_sync(HMMGPU_BARRIERS, 0, 0);
		break;
	default:
		__hmmgpu_barrier_sync(0, HMMGPU_MAX_BLOCK_THREADS + 1, 0);
	}
}

void read_new_csrs(const struct kernel_args *args)
{
	struct new_csrs *out = args->out;

	if (local_id() % 4 != 1)
		return;
	*out = (struct new_csrs){
		__hmmgpu_shared_size(), __hmmgpu_dynamic_shared_size(),
		(uintptr_t)__hmmgpu_dynamic_shared(), __hmmgpu_sm_id(), __hmmgpu_sm_count(),
		__hmmgpu_active_mask(), __hmmgpu_clock(),
	};
}

/* Adds to a double and a float, and keeps the sum of what they were. */
void add_floats(const struct kernel_args *args)
{
	((double *)args->out)[local_id()] = __hmmgpu_atomic_add_f64(args->in, 0.25) +
					    __hmmgpu_atomic_add_f32(args->in + 8, 0.5f);
}

/* Takes 16 bytes by way of the stack and shared memory, and swaps their halves. */
void swap_pair(const struct kernel_args *args)
{
	uint64_t low, high, local[2] __attribute__((aligned(16)));

	__hmmgpu_load_pair(args->in + local_id() * args->step, &low, &high);
	__hmmgpu_store_pair(local, low, high);
	__hmmgpu_load_pair(local, &low, &high);
	__hmmgpu_store_pair(__hmmgpu_shared(local_id() * 16), low, high);
	__hmmgpu_load_pair(__hmmgpu_shared(local_id() * 16), &low, &high);
	__hmmgpu_store_pair(args->out + local_id() * args->step, high, low);
}
