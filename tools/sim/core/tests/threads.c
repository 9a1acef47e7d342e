// SPDX-License-Identifier: MIT
/* The thread ABI: descriptors, indices, barriers, progress, failures and isolation. */
#include <pthread.h>
#include <sched.h>
#include <string.h>

#include "check.h"

static enum core_outcome run(struct rig *rig, enum kernel kernel, uint32_t blocks, uint32_t threads,
			     struct kernel_args args)
{
	struct hmmgpu_launch_desc desc = rig_describe(rig_entry(kernel), blocks, threads);

	desc.shared_size = TEST_SHARED_SIZE;
	return rig_run(rig, desc, args);
}

static void assert_error(const struct rig *rig, enum drm_hmmgpu_failure reason,
			 enum drm_hmmgpu_access access, uint64_t address)
{
	assert_int_equal(rig->error.reason, reason);
	assert_int_equal(rig->error.access, access);
	assert_int_equal(rig->error.address, address);
}

static void descriptors_are_checked(void **state)
{
	static uint8_t bytes[DRM_HMMGPU_MAX_LAUNCH_SIZE];
	struct hmmgpu_launch_desc good = rig_describe(CODE, 1, 1), desc;
	struct rig *rig = *state;

#define ACCEPTS(change) \
	(desc = good, change, memcpy(bytes, &desc, sizeof(desc)), \
	 core_launch_init(&rig->launch, bytes, sizeof(desc) + desc.args_size))
#define LIMIT(member, most, step) \
	assert_true(ACCEPTS(desc.member = (most)) && !ACCEPTS(desc.member = (most) + (step)))

	LIMIT(version, HMMGPU_LAUNCH_VERSION_1, -1);
	LIMIT(version, HMMGPU_LAUNCH_VERSION_2, 1);
	LIMIT(reserved, 0, 1);
	LIMIT(entry, CODE, 1);
	LIMIT(args_size, HMMGPU_MAX_ARGS_SIZE, 1);
	LIMIT(shared_size, HMMGPU_MAX_SHARED_SIZE, 1);
	LIMIT(stack_size, HMMGPU_MAX_STACK_SIZE, HMMGPU_STACK_ALIGN);
	LIMIT(stack_size, 0, 8);
	for (unsigned int axis = 0; axis < 3; axis++) {
		LIMIT(grid[axis], axis ? HMMGPU_MAX_GRID_YZ : HMMGPU_MAX_GRID_X, 1U);
		LIMIT(block[axis], HMMGPU_MAX_BLOCK_THREADS, 1);
		LIMIT(grid[axis], 1, -1);
		LIMIT(block[axis], 1, -1);
	}
	good.block[0] = 32;
	LIMIT(block[2], 32, 1);
	good.grid[0] = HMMGPU_MAX_GRID_X;
	good.grid[1] = HMMGPU_MAX_GRID_YZ;
	good.grid[2] = HMMGPU_MAX_GRID_YZ;
	LIMIT(block[0], 2, 1);

	good = rig_describe(CODE, 1, 1);
	good.shared_size = 100;
	LIMIT(dynamic_size, 0, 1);
	good.version = HMMGPU_LAUNCH_VERSION_2;
	LIMIT(dynamic_size, 100, 1);
	LIMIT(stack_size, HMMGPU_MAX_STACK_SIZE_2, HMMGPU_STACK_ALIGN);
	LIMIT(reserved, 0, 1);

	assert_true(ACCEPTS(desc.args_size = 8));
	for (size_t size = 0; size < sizeof(bytes); size++)
		assert_int_equal(core_launch_init(&rig->launch, bytes, size),
				 size == sizeof(desc) + 8);
}

static void check_indices(struct rig *rig, const struct hmmgpu_launch_desc *desc, uint64_t index,
			  uint64_t (*out)[INDEX_WORDS])
{
	const uint32_t *grid = desc->grid, *size = desc->block;
	uint64_t threads = (uint64_t)size[0] * size[1] * size[2];

	rig_start(rig, *desc, (struct kernel_args){ .out = out, .n = index * threads });
	assert_true(core_block_start(rig->block, &rig->launch, index));
	memset(out, 0, (threads + 1) * sizeof(*out));
	assert_int_equal(rig_finish_block(rig), CORE_DONE);

	for (uint64_t i = 0; i < threads; i++) {
		const uint64_t expected[INDEX_WORDS] = {
			i % size[0], i / size[0] % size[1], i / size[0] / size[1],
			index % grid[0], index / grid[0] % grid[1], index / grid[0] / grid[1],
			size[0], size[1], size[2], grid[0], grid[1], grid[2],
			index * threads + i, threads * grid[0] * grid[1] * grid[2], i,
		};

		assert_memory_equal(out[i], expected, sizeof(expected));
	}
	assert_int_equal(out[threads][INDEX_WORDS - 2], 0);
}

static void threads_know_their_place(void **state)
{
	static const uint32_t shapes[][3] = {
		{ 1, 1, 1 }, { 33, 1, 1 }, { 1024, 1, 1 }, { 64, 3, 5 }, { 7, 5, 3 }, { 1, 1, 70 },
	};
	struct rig *rig = *state;
	void *out = rig_alloc(rig, sizeof(uint64_t[HMMGPU_MAX_BLOCK_THREADS + 1][INDEX_WORDS]));
	struct hmmgpu_launch_desc desc = rig_describe(rig_entry(KERNEL_indices), 2000000011, 1);

	desc.grid[1] = 7;
	desc.grid[2] = 3;
	for (size_t i = 0; i < ARRAY_SIZE(shapes); i++) {
		memcpy(desc.block, shapes[i], sizeof(desc.block));
		check_indices(rig, &desc, 0, out);
		check_indices(rig, &desc, 2000000011ULL * 20 + 5, out);
	}
}

static void barriers_wait_for_live_threads(void **state)
{
	static const uint32_t cases[][2] = { { 2, 2 }, { 100, 100 }, { 1024, 1024 }, { 256, 70 } };
	struct rig *rig = *state;
	uint64_t *words = rig_alloc(rig, 1024 * sizeof(*words));

	for (size_t c = 0; c < ARRAY_SIZE(cases); c++) {
		struct kernel_args args = { .out = words, .n = cases[c][1], .step = 3 };

		for (uint64_t i = 0; i < args.n; i++)
			words[i] = i;
		assert_int_equal(run(rig, KERNEL_reverse, 1, cases[c][0], args), CORE_DONE);
		for (uint64_t i = 0; i < args.n; i++)
			assert_int_equal(words[i], args.n - 1 - i);
	}
}

static void a_lock_holder_is_never_starved(void **state)
{
	static const enum kernel kernels[] = {
		KERNEL_ticket_lock, KERNEL_swap_lock, KERNEL_counting_lock,
	};
	struct rig *rig = *state;
	struct lock *lock = rig_alloc(rig, sizeof(*lock));

	for (size_t i = 0; i < ARRAY_SIZE(kernels); i++) {
		*lock = (struct lock){};
		assert_int_equal(run(rig, kernels[i], 2, 100, (struct kernel_args){ .out = lock }),
				 CORE_DONE);
		assert_int_equal(lock->protected, 200);
	}
}

#define CONTENDERS	3
#define ROUNDS		500

static void *contend(void *argument)
{
	const struct region *shared = argument;
	struct kernel_args args = { .out = shared->host, .n = ROUNDS };
	struct rig *rig = rig_create();
	enum core_outcome outcome;

	rig->regions[rig->region_count++] = *shared;
	run(rig, KERNEL_count, 1, 64, args);
	args.out = shared->host + 64;
	rig_start(rig, rig_describe(rig_entry(KERNEL_ticket_lock), 1, 64), args);
	while ((outcome = rig_quantum(rig)) == CORE_YIELD || outcome == CORE_SPINNING)
		sched_yield();
	rig->region_count--;
	rig_destroy(rig);
	return NULL;
}

static void cores_and_the_host_agree_on_atomics(void **state)
{
	struct region *shared = rig_map(*state, 0, CORE_PAGE_SIZE);
	uint64_t *counter = (uint64_t *)shared->host;
	pthread_t threads[CONTENDERS];

	for (unsigned int i = 0; i < CONTENDERS; i++)
		assert_int_equal(pthread_create(&threads[i], NULL, contend, shared), 0);
	for (unsigned int i = 0; i < 100000; i++)
		__atomic_fetch_add(counter, 1, __ATOMIC_RELAXED);
	for (unsigned int i = 0; i < CONTENDERS; i++)
		pthread_join(threads[i], NULL);
	assert_int_equal(*counter, 100000 + CONTENDERS * 64 * ROUNDS);
	assert_int_equal(((struct lock *)(shared->host + 64))->protected, CONTENDERS * 64);
}

static void polling_gives_up_the_core(void **state)
{
	struct rig *rig = *state;
	struct region *flag = rig_map(rig, 0, sizeof(uint64_t));

	flag->remote = true;
	rig_start(rig, rig_describe(rig_entry(KERNEL_wait_for_flag), 1, 128),
		  (struct kernel_args){ .in = flag->host });
	assert_int_equal(core_run(rig->core, rig->block, &rig_ops, rig, 10000000000, &rig->error),
			 CORE_SPINNING);
	/* Each warp looked a few times. */
	assert_in_range(rig->remote_bytes / CORE_SECTOR_SIZE, 4, 4 * 4);
	*flag->host = 1;
	assert_int_equal(rig_finish_block(rig), CORE_DONE);
}

static void endless_work_yields_and_moves_between_cores(void **state)
{
	struct rig *rig = *state;
	uint64_t *counts = rig_alloc(rig, 128 * sizeof(*counts));
	struct core *cores[] = { rig->core, core_create() };

	rig_start(rig, rig_describe(rig_entry(KERNEL_count), 1, 128),
		  (struct kernel_args){ .out = counts, .n = UINT64_MAX, .step = 8 });
	/* The shortest quantum is one warp's turn. */
	for (unsigned int i = 0; i < 4; i++)
		assert_int_equal(core_run(cores[i % 2], rig->block, &rig_ops, rig, 0, &rig->error),
				 CORE_YIELD);
	for (unsigned int i = 0; i < 128; i++)
		assert_true(counts[i] > 0);
	assert_int_equal(rig_quantum(rig), CORE_YIELD);
	core_destroy(cores[1]);
}

static void lanes_merge_after_parting(void **state)
{
	struct rig *rig = *state;
	struct region *word = rig_map(rig, 0, sizeof(uint64_t));
	struct kernel_args args = { .in = word->host, .out = rig_alloc(rig, CORE_PAGE_SIZE) };

	word->remote = true;
	assert_int_equal(run(rig, KERNEL_reconverge, 1, 32, args), CORE_DONE);
	assert_int_equal(rig->remote_bytes, CORE_SECTOR_SIZE);
}

static void stacks_are_private_and_bounded(void **state)
{
	struct rig *rig = *state;
	uint64_t *sums = rig_alloc(rig, 64 * sizeof(*sums));
	struct kernel_args args = { .out = sums, .n = 1000 };
	struct hmmgpu_launch_desc desc = rig_describe(rig_entry(KERNEL_recurse), 1, 64);

	assert_int_equal(rig_run(rig, desc, args), CORE_DONE);
	for (uint64_t i = 0; i < 64; i++)
		assert_int_equal(sums[i], (1000 + i) * (1001 + i) / 2);

	desc.stack_size = 1040;
	assert_int_equal(rig_run(rig, desc, args), CORE_FAILED);
	assert_int_equal(rig->error.reason, DRM_HMMGPU_FAIL_STACK_OVERFLOW);
	assert_in_range(HMMGPU_STACK_TOP - rig->error.address, 1041, 1040 + 64);
}

static void windows_have_exact_bounds(void **state)
{
	static const struct {
		uint64_t address;
		enum kernel kernel;
		enum drm_hmmgpu_failure reason;
		uint64_t first_bad_byte;
	} cases[] = {
		{ HMMGPU_ARGS_BASE + 4088, KERNEL_gather, 0, 0 },
		{ HMMGPU_ARGS_BASE + 4089, KERNEL_gather, DRM_HMMGPU_FAIL_UNMAPPED, 7 },
		{ HMMGPU_ARGS_BASE, KERNEL_scatter, DRM_HMMGPU_FAIL_READ_ONLY, 0 },
		{ HMMGPU_ARGS_BASE, KERNEL_count, DRM_HMMGPU_FAIL_READ_ONLY, 0 },
		{ HMMGPU_SHARED_BASE + 4092, KERNEL_scatter, 0, 0 },
		{ HMMGPU_SHARED_BASE + 4093, KERNEL_scatter, DRM_HMMGPU_FAIL_UNMAPPED, 7 },
		{ HMMGPU_SHARED_BASE + 4096, KERNEL_count, DRM_HMMGPU_FAIL_UNMAPPED, 4 },
		{ HMMGPU_SHARED_BASE + 4, KERNEL_count, DRM_HMMGPU_FAIL_MISALIGNED, 0 },
		{ HMMGPU_SHARED_BASE - 1, KERNEL_gather, DRM_HMMGPU_FAIL_UNMAPPED, 0 },
		{ HMMGPU_STACK_TOP - HMMGPU_MAX_STACK_SIZE, KERNEL_count, 0, 0 },
		{ HMMGPU_STACK_TOP - HMMGPU_MAX_STACK_SIZE - 1, KERNEL_scatter,
		  DRM_HMMGPU_FAIL_STACK_OVERFLOW, 0 },
		{ HMMGPU_STACK_TOP - 7, KERNEL_gather, DRM_HMMGPU_FAIL_UNMAPPED, 7 },
		/* Alignment is checked before the page is looked for. */
		{ 0x1004, KERNEL_count, DRM_HMMGPU_FAIL_MISALIGNED, 0 },
	};
	struct rig *rig = *state;
	void *out = rig_alloc(rig, CORE_PAGE_SIZE);

	for (size_t i = 0; i < 2 * ARRAY_SIZE(cases); i++) {
		const typeof(cases[0]) *c = &cases[i / 2];
		uint32_t threads = i % 2 ? 32 : 1;
		struct hmmgpu_launch_desc desc = rig_describe(rig_entry(c->kernel), 1, threads);
		void *target = (void *)c->address;
		bool reads = c->kernel == KERNEL_gather;
		struct kernel_args args = { .in = target, .out = reads ? out : target, .n = 1 };
		enum drm_hmmgpu_access access = c->kernel == KERNEL_count ?
			DRM_HMMGPU_ACCESS_ATOMIC : DRM_HMMGPU_ACCESS_WRITE;

		desc.shared_size = 4100;
		assert_int_equal(rig_run(rig, desc, args), c->reason ? CORE_FAILED : CORE_DONE);
		if (c->reason)
			assert_error(rig, c->reason, reads ? DRM_HMMGPU_ACCESS_READ : access,
				     c->address + c->first_bad_byte);
	}
	assert_int_equal(rig->fault_count, 0);
}

static void bad_instructions_name_their_place(void **state)
{
	static const struct {
		uint32_t code[2];
		enum drm_hmmgpu_failure reason;
	} cases[] = {
		{ { 0x13, EBREAK }, DRM_HMMGPU_FAIL_TRAP },
		{ { 0x13, 0x9002 }, DRM_HMMGPU_FAIL_TRAP },
		{ { 0x13, 0 }, DRM_HMMGPU_FAIL_ILLEGAL_INSTRUCTION },
		{ { 0x13, 0xffffffff }, DRM_HMMGPU_FAIL_ILLEGAL_INSTRUCTION },
		/* ecall; a read of mstatus, and of a fourth axis; a write to the thread's index */
		{ { 0x13, 0x00000073 }, DRM_HMMGPU_FAIL_ILLEGAL_INSTRUCTION },
		{ { 0x13, 0x30002573 }, DRM_HMMGPU_FAIL_ILLEGAL_INSTRUCTION },
		{ { 0x13, 0xcc302573 }, DRM_HMMGPU_FAIL_ILLEGAL_INSTRUCTION },
		{ { 0x13, 0xcc001573 }, DRM_HMMGPU_FAIL_ILLEGAL_INSTRUCTION },
		/* fsrmi 5, then fadd.s or fcvt.w.s in the dynamic mode */
		{ { 0x0022d073, 0x00007053 }, DRM_HMMGPU_FAIL_ILLEGAL_INSTRUCTION },
		{ { 0x0022d073, 0xc0007553 }, DRM_HMMGPU_FAIL_ILLEGAL_INSTRUCTION },
	};
	struct rig *rig = *state;
	uint8_t *code = rig_map(rig, CODE, CORE_PAGE_SIZE)->host;

	/* Each program replaces the last at the same address, on the same core. */
	for (size_t i = 0; i < ARRAY_SIZE(cases); i++) {
		memcpy(code, cases[i].code, sizeof(cases[i].code));
		assert_int_equal(run_at(rig, CODE, 40), CORE_FAILED);
		assert_error(rig, cases[i].reason, DRM_HMMGPU_ACCESS_FETCH, CODE + 4);
		assert_int_equal(rig->error.pc, CODE + 4);
	}

	memcpy(code, (uint32_t[]){ HMMGPU_INSN_PAUSE, HMMGPU_INSN_EXIT }, 8);
	assert_int_equal(run_at(rig, CODE, 40), CORE_DONE);

	assert_int_equal(run_at(rig, HMMGPU_ARGS_BASE, 1), CORE_FAILED);
	assert_error(rig, DRM_HMMGPU_FAIL_NO_ACCESS, DRM_HMMGPU_ACCESS_FETCH, HMMGPU_ARGS_BASE);
}

static void memory_shows_no_earlier_block(void **state)
{
	struct rig *rig = *state;
	uint64_t *seen = rig_alloc(rig, 64 * sizeof(*seen));
	struct kernel_args args = { .out = seen, .n = 1 };
	struct hmmgpu_launch_desc desc = rig_describe(rig_entry(KERNEL_soil_memory), 1, 64);

	desc.shared_size = TEST_SHARED_SIZE;
	desc.args_size = HMMGPU_MAX_ARGS_SIZE;
	assert_int_equal(rig_run(rig, desc, args), CORE_DONE);
	memset(seen, 1, 64 * sizeof(*seen));
	assert_int_equal(run(rig, KERNEL_inspect_memory, 1, 64, args), CORE_DONE);
	for (unsigned int i = 0; i < 64; i++)
		assert_int_equal(seen[i], 0);
}

static void registers_show_no_earlier_block(void **state)
{
	struct rig *rig = *state;
	uint32_t *soil = (uint32_t *)rig_map(rig, CODE, CORE_PAGE_SIZE)->host, *dump = soil + 256;
	uint64_t *out = (uint64_t *)rig_map(rig, 0x1000, CORE_PAGE_SIZE)->host;
	struct hmmgpu_launch_desc desc = rig_describe(CODE + 1024, 1, 32);
	const uint64_t expected[66] = {
		0, HMMGPU_EXIT_ADDRESS, HMMGPU_STACK_TOP, 0x1000, HMMGPU_SHARED_BASE,
		[10] = HMMGPU_ARGS_BASE, [65] = 1,
	};

	/* lui t0, 1; lr.d t1, (t0) */
	*soil++ = 0x000012b7;
	*soil++ = 0x1002b32f;
	for (uint32_t reg = 0; reg < 64; reg++) {
		/* li xN, -1 or fmv.d.x fN, x1; and sd or fsd to 8 * reg(gp) */
		*soil++ = (reg < 32 ? 0xfff00013 : 0xf2008053) | reg % 32 << 7;
		*dump++ = (reg < 32 ? 0x0001b023 : 0x0001b027) | reg % 32 << 20 | reg / 4 << 25 |
			  reg % 4 << 10;
	}
	/* fscsr x1; and frcsr t0; sd t0, 512(gp); sc.d t0, zero, (gp); sd t0, 520(gp) */
	*soil++ = 0x00309073;
	*soil = EBREAK;
	memcpy(dump, (uint32_t[]){ 0x003022f3, 0x2051b023, 0x1801b2af, 0x2051b423, RET }, 20);

	assert_int_equal(run_at(rig, CODE, 32), CORE_FAILED);
	assert_int_equal(rig->error.reason, DRM_HMMGPU_FAIL_TRAP);
	desc.global_pointer = 0x1000;
	assert_int_equal(rig_run(rig, desc, (struct kernel_args){}), CORE_DONE);
	assert_memory_equal(out, expected, sizeof(expected));
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		RIG_TEST(descriptors_are_checked),
		RIG_TEST(threads_know_their_place),
		RIG_TEST(barriers_wait_for_live_threads),
		RIG_TEST(a_lock_holder_is_never_starved),
		RIG_TEST(cores_and_the_host_agree_on_atomics),
		RIG_TEST(polling_gives_up_the_core),
		RIG_TEST(endless_work_yields_and_moves_between_cores),
		RIG_TEST(lanes_merge_after_parting),
		RIG_TEST(stacks_are_private_and_bounded),
		RIG_TEST(windows_have_exact_bounds),
		RIG_TEST(bad_instructions_name_their_place),
		RIG_TEST(memory_shows_no_earlier_block),
		RIG_TEST(registers_show_no_earlier_block),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
