// SPDX-License-Identifier: MIT
/* What version 1.1 of the interface added: warp operations, numbered barriers and the rest */
#include <string.h>
#include <sys/param.h>

#include "../state.h"
#include "check.h"

#define SHUFFLE		(HMMGPU_WARP_XOR + 1)
#define UNTOUCHED	0x5555555555555555

static enum core_outcome run(struct rig *rig, enum kernel kernel, uint32_t threads,
			     struct kernel_args args)
{
	struct hmmgpu_launch_desc desc = rig_describe(rig_entry(kernel), 1, threads);

	desc.version = HMMGPU_LAUNCH_VERSION_2;
	desc.shared_size = TEST_SHARED_SIZE;
	desc.dynamic_size = 48;
	return rig_run(rig, desc, args);
}

static uint64_t combine(unsigned int operation, uint64_t a, uint64_t b)
{
	const uint64_t results[] = {
		[HMMGPU_WARP_ADD] = a + b,
		[HMMGPU_WARP_MIN] = MIN((int64_t)a, (int64_t)b),
		[HMMGPU_WARP_MAX] = MAX((int64_t)a, (int64_t)b),
		[HMMGPU_WARP_MINU] = MIN(a, b),
		[HMMGPU_WARP_MAXU] = MAX(a, b),
		[HMMGPU_WARP_AND] = a & b,
		[HMMGPU_WARP_OR] = a | b,
		[HMMGPU_WARP_XOR] = a ^ b,
	};

	return results[operation];
}

/* What compute.rst says that @lane gets */
static uint64_t specified(unsigned int operation, const struct lane_plan *plans, unsigned int lanes,
			  unsigned int lane)
{
	const struct lane_plan *own = &plans[lane];
	uint32_t mask = own->mask >> lane & 1 ? own->mask : 1U << lane;
	uint64_t result = operation >= HMMGPU_WARP_ADD && operation < SHUFFLE ? own->value : 0;

	for (unsigned int i = 0; i < lanes; i++) {
		if (!(mask >> i & 1) || plans[i].ends)
			continue;
		if (operation == HMMGPU_WARP_BALLOT)
			result |= (uint64_t)!!plans[i].value << i;
		else if (operation == HMMGPU_WARP_MATCH)
			result |= (uint64_t)(plans[i].value == own->value) << i;
		else if (operation == SHUFFLE)
			result |= i == own->source % 32 ? plans[i].value : 0;
		else if (i != lane)
			result = combine(operation, result, plans[i].value);
	}
	return own->ends ? UNTOUCHED : result;
}

/* Up to three groups, whose lanes come early or late, here or elsewhere, or end instead */
static void make_plans(struct lane_plan *plans, uint64_t *random)
{
	unsigned int groups = next_random(random) % 3 + 1, group_of[32];
	bool together = next_random(random) % 4 == 0;
	uint64_t values[6] = {};
	uint32_t masks[4] = {};

	for (size_t i = 1; i < ARRAY_SIZE(values); i++)
		values[i] = next_random(random) << next_random(random) % 64;
	for (unsigned int lane = 0; lane < 32; lane++) {
		group_of[lane] = together || next_random(random) % 16 ? next_random(random) % groups : 3;
		masks[group_of[lane]] |= 1U << lane;
	}
	/* The last group's lanes are not in their own mask. */
	masks[3] = masks[0];
	for (unsigned int lane = 0; lane < 32; lane++)
		plans[lane] = (struct lane_plan){
			.value = values[next_random(random) % ARRAY_SIZE(values)],
			.mask = masks[group_of[lane]],
			.source = next_random(random),
			.pauses = together ? 0 : next_random(random) % 4,
			.elsewhere = !together && next_random(random) % 2,
			.ends = !together && next_random(random) % 8 == 0,
		};
}

static void warp_operations_are_as_specified(void **state)
{
	struct rig *rig = *state;
	struct lane_plan *plans = rig_alloc(rig, 32 * sizeof(*plans));
	uint64_t *out = rig_alloc(rig, 32 * sizeof(*out)), random = 1;

	for (unsigned int trial = 0; trial < 5000; trial++) {
		unsigned int operation = trial % (SHUFFLE + 1), lanes = trial % 5 ? 32 : 1 + trial % 31;

		make_plans(plans, &random);
		memset(out, (uint8_t)UNTOUCHED, 32 * sizeof(*out));
		assert_int_equal(run(rig, KERNEL_follow_plan, lanes,
				     (struct kernel_args){ plans, out, operation, 0 }), CORE_DONE);
		for (unsigned int lane = 0; lane < lanes; lane++)
			if (out[lane] != specified(operation, plans, lanes, lane))
				fail_msg("trial %u, lane %u: %#lx", trial, lane, out[lane]);
	}
}

static void a_warp_operation_waits_for_a_parked_lane(void **state)
{
	struct rig *rig = *state;
	uint64_t *out = rig_alloc(rig, 32 * sizeof(*out));
	struct region *first = rig_map(rig, TRIAL_BASE, CORE_PAGE_SIZE);
	struct region *second = rig_map(rig, TRIAL_BASE + CORE_PAGE_SIZE, CORE_PAGE_SIZE);
	struct lane_plan *plans = (struct lane_plan *)(first->host + CORE_PAGE_SIZE) - 31;
	struct kernel_args args = {
		(void *)(second->address - 31 * sizeof(*plans)), out, HMMGPU_WARP_ADD, 0,
	};

	for (unsigned int lane = 0; lane < 32; lane++)
		*(lane < 31 ? &plans[lane] : (struct lane_plan *)second->host) =
			(struct lane_plan){ .value = lane, .mask = UINT32_MAX };
	second->may = 0;
	assert_int_equal(run(rig, KERNEL_follow_plan, 32, args), CORE_PARKED);
	assert_int_equal(out[0], 0);
	second->may = MAY_ALL;
	core_block_replay(rig->block);
	assert_int_equal(rig_finish_block(rig), CORE_DONE);
	assert_int_equal(out[0], 31 * 32 / 2);
}

static void all_barriers_work_side_by_side(void **state)
{
	enum { THREADS = 32 * (HMMGPU_BARRIERS / 2 + 1) };
	struct rig *rig = *state;
	uint64_t *out = rig_alloc(rig, THREADS * sizeof(*out));

	assert_int_equal(run(rig, KERNEL_relay, THREADS, (struct kernel_args){ .out = out, .n = 4 }),
			 CORE_DONE);
	for (unsigned int i = 0; i < THREADS; i++)
		assert_int_equal(out[i], 1020304 + 1010101 * (i / 32));
}

static void a_barrier_counts_the_threads_that_it_releases(void **state)
{
	/* Threads in the block, that come, and that the barrier is for; then two warps' results */
	static const uint32_t cases[][5] = {
		{ 1024, 1024, 0, 342, 342 }, { 100, 70, 0, 24, 24 }, { 100, 70, 128, 24, 24 },
		{ 64, 64, 32, 11, 11 }, { 64, 40, 32, 11, 3 }, { 64, 40, 33, 14, 14 },
	};
	struct rig *rig = *state;
	uint64_t *out = rig_alloc(rig, 1024 * sizeof(*out));

	for (size_t c = 0; c < ARRAY_SIZE(cases); c++) {
		struct kernel_args args = { .out = out, .n = cases[c][1], .step = cases[c][2] };

		assert_int_equal(run(rig, KERNEL_count_at_barrier, cases[c][0], args), CORE_DONE);
		for (uint64_t i = 0; i < args.n; i++)
			assert_int_equal(out[i], cases[c][3 + (i >= 32)]);
	}
}

static void a_block_that_cannot_go_on_fails_where_it_waits(void **state)
{
	struct rig *rig = *state;

	for (uint64_t how = 0; how < STUCK_WAYS; how++) {
		assert_int_equal(run(rig, KERNEL_get_stuck, 64, (struct kernel_args){ .n = how }),
				 CORE_FAILED);
		assert_int_equal(rig->error.reason, DRM_HMMGPU_FAIL_ILLEGAL_INSTRUCTION);
		assert_int_equal(rig->error.address, rig->error.pc);
		assert_int_equal(rig->regions[0].host[rig->error.pc - IMAGE_BASE] & 0x7f,
				 MAJOR_CUSTOM_0);
	}
	/* The next block finds nobody at its barriers. */
	all_barriers_work_side_by_side(state);
}

static void csrs_describe_the_launch(void **state)
{
	struct rig *rig = *state;
	struct new_csrs *got = rig_alloc(rig, sizeof(*got));
	uint64_t before = core_now_ns();

	assert_int_equal(run(rig, KERNEL_read_new_csrs, 20, (struct kernel_args){ .out = got }),
			 CORE_DONE);
	assert_int_equal(got->shared_size, TEST_SHARED_SIZE);
	assert_int_equal(got->dynamic_size, 48);
	assert_int_equal(got->dynamic_base, HMMGPU_SHARED_BASE + TEST_SHARED_SIZE - 48);
	assert_true(got->sm_id < got->sm_count);
	assert_int_equal(got->active_mask, 0x22222);
	assert_in_range(got->clock, before, core_now_ns());
}

static void floats_are_added_atomically(void **state)
{
	struct rig *rig = *state;
	double *out = rig_alloc(rig, 100 * sizeof(*out)), seen = 0;
	struct {
		double twice;
		float single, guard;
	} *sums = rig_alloc(rig, sizeof(*sums));

	sums->guard = 7;
	assert_int_equal(run(rig, KERNEL_add_floats, 100, (struct kernel_args){ sums, out, 0, 0 }),
			 CORE_DONE);
	for (unsigned int i = 0; i < 100; i++)
		seen += out[i];
	assert_true(sums->twice == 25 && sums->single == 50 && sums->guard == 7);
	assert_true(seen == 0.75 * 99 * 50);
}

static void pairs_move_whole_and_must_be_aligned(void **state)
{
	struct rig *rig = *state;
	uint64_t *in = rig_alloc(rig, 2 * CORE_PAGE_SIZE);
	struct region *region = rig_map(rig, 0, 2 * CORE_PAGE_SIZE);
	struct kernel_args args = { .in = in, .out = region->host, .step = 256 };
	uint64_t *out = args.out;

	for (unsigned int i = 0; i < 1024; i++)
		in[i] = i;
	region->may = CORE_MAY(DRM_HMMGPU_ACCESS_READ);
	assert_int_equal(run(rig, KERNEL_swap_pair, 32, args), CORE_PARKED);
	assert_int_equal(rig->fault_count, 2);
	assert_int_equal(rig_last_fault(rig)->access, DRM_HMMGPU_ACCESS_WRITE);
	region->may = MAY_ALL;
	core_block_replay(rig->block);
	assert_int_equal(rig_finish_block(rig), CORE_DONE);
	for (unsigned int i = 0; i < 1024; i++)
		assert_int_equal(out[i], i % 32 < 2 ? i ^ 1 : 0);

	args.step = 8;
	assert_int_equal(run(rig, KERNEL_swap_pair, 2, args), CORE_FAILED);
	assert_int_equal(rig->error.reason, DRM_HMMGPU_FAIL_MISALIGNED);
	assert_int_equal(rig->error.address, (uintptr_t)&in[1]);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		RIG_TEST(warp_operations_are_as_specified),
		RIG_TEST(a_warp_operation_waits_for_a_parked_lane),
		RIG_TEST(all_barriers_work_side_by_side),
		RIG_TEST(a_barrier_counts_the_threads_that_it_releases),
		RIG_TEST(a_block_that_cannot_go_on_fails_where_it_waits),
		RIG_TEST(csrs_describe_the_launch),
		RIG_TEST(floats_are_added_atomically),
		RIG_TEST(pairs_move_whole_and_must_be_aligned),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
