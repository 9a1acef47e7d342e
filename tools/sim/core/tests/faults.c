// SPDX-License-Identifier: MIT
/* The core and the MMU: parking, replay, serials, page crossings and remote traffic. */
#include <string.h>

#include "check.h"

#define PAGE	((uint64_t)CORE_PAGE_SIZE)

static void start(struct rig *rig, enum kernel kernel, uint32_t threads, struct kernel_args args)
{
	rig_start(rig, rig_describe(rig_entry(kernel), 1, threads), args);
}

static enum core_outcome replay(struct rig *rig)
{
	assert_true(core_block_replay(rig->block));
	return rig_finish_block(rig);
}

static bool is_found(struct rig *rig, uint64_t address, uint64_t serial,
		     enum drm_hmmgpu_access access)
{
	return core_block_find_fault(rig->block, address, access, serial, &rig->error);
}

static bool outstanding(struct rig *rig, const struct rig_fault *fault)
{
	return is_found(rig, fault->address, fault->serial, fault->access);
}

static void a_warp_reports_each_missing_page_once(void **state)
{
	struct rig *rig = *state;
	struct region *data = rig_map(rig, 0, 8 * PAGE);

	data->may = CORE_MAY(DRM_HMMGPU_ACCESS_READ);
	start(rig, KERNEL_scatter, 32,
	      (struct kernel_args){ .out = data->host, .n = 1, .step = PAGE / 4 });
	assert_false(core_block_replay(rig->block));
	assert_int_equal(rig_quantum(rig), CORE_PARKED);
	assert_int_equal(rig->fault_count, 8);
	for (unsigned int i = 0; i < 8; i++) {
		assert_int_equal(rig->faults[i].address, data->address + i * PAGE);
		assert_int_equal(rig->faults[i].access, DRM_HMMGPU_ACCESS_WRITE);
	}

	/* Nothing is retried before a replay. */
	data->may = MAY_ALL;
	assert_int_equal(rig_quantum(rig), CORE_PARKED);
	assert_int_equal(data->host[0], 0);
	assert_int_equal(replay(rig), CORE_DONE);
	for (unsigned int i = 0; i < 32; i++)
		assert_int_equal(data->host[i * PAGE / 4], i + 1);
}

static void an_access_keeps_its_serial(void **state)
{
	struct rig *rig = *state;
	struct region *data = rig_map(rig, 0, PAGE);
	struct rig_fault first, other;

	data->may = CORE_MAY(DRM_HMMGPU_ACCESS_READ) | CORE_MAY(DRM_HMMGPU_ACCESS_WRITE);
	rig->last_serial = 10;
	start(rig, KERNEL_count, 32,
	      (struct kernel_args){ .out = data->host + 8, .n = UINT64_MAX });
	assert_int_equal(rig_quantum(rig), CORE_PARKED);
	assert_int_equal(replay(rig), CORE_PARKED);
	first = rig->faults[0];
	assert_int_equal(rig->fault_count, 2);
	assert_int_equal(rig->faults[1].serial, first.serial);

	other = first;
	other.address += 100;
	assert_true(outstanding(rig, &other));
	assert_int_equal(rig->error.address, data->address + 8);
	assert_int_equal(rig->error.access, DRM_HMMGPU_ACCESS_ATOMIC);
	assert_in_range(rig->error.pc, rig_entry(KERNEL_count), rig_entry(KERNEL_count) + 64);
	assert_false(is_found(rig, first.address + PAGE, 11, first.access));
	assert_false(is_found(rig, first.address, 10, first.access));
	assert_false(is_found(rig, first.address, 11, DRM_HMMGPU_ACCESS_WRITE));

	/* It is outstanding until it succeeds, and the next one to fault is another. */
	assert_true(core_block_replay(rig->block));
	assert_true(outstanding(rig, &first));
	data->may = MAY_ALL;
	assert_int_equal(rig_quantum(rig), CORE_YIELD);
	assert_false(outstanding(rig, &first));
	data->may = 0;
	assert_int_equal(rig_finish_block(rig), CORE_PARKED);
	assert_false(outstanding(rig, &first));
	assert_true(outstanding(rig, &rig->faults[2]));
}

static void other_warps_run_while_one_is_parked(void **state)
{
	struct rig *rig = *state;
	uint64_t *counts = (uint64_t *)rig_map(rig, CODE, PAGE)->host;

	start(rig, KERNEL_count, 64,
	      (struct kernel_args){ .out = (void *)CODE - 256, .n = 5, .step = 8 });
	assert_int_equal(rig_finish_block(rig), CORE_PARKED);
	assert_int_equal(counts[31], 5);
}

static void the_shortest_quantum_retries_every_warp(void **state)
{
	struct rig *rig = *state;
	struct region *data = rig_map(rig, 0, 1024 * sizeof(uint64_t));

	data->may = 0;
	start(rig, KERNEL_count, 1024,
	      (struct kernel_args){ .out = data->host, .n = UINT64_MAX, .step = 8 });
	assert_int_equal(rig_finish_block(rig), CORE_PARKED);
	data->may = MAY_ALL;
	assert_true(core_block_replay(rig->block));
	assert_int_equal(core_run(rig->core, rig->block, &rig_ops, rig, 0, &rig->error),
			 CORE_YIELD);
	for (unsigned int i = 0; i < 1024; i++)
		assert_true(((uint64_t *)data->host)[i] > 0);
}

static bool last_faulted_page(struct rig *rig, uint64_t page)
{
	return page == rig->present_state;
}

/* The harshest driver: each replay finds one page present, be it code or data. */
static enum core_outcome run_with_one_page(struct rig *rig)
{
	enum core_outcome outcome;

	rig->present = last_faulted_page;
	rig->present_state = 1;
	while ((outcome = rig_finish_block(rig)) == CORE_PARKED) {
		assert_true(rig->fault_count < 100000 && core_block_replay(rig->block));
		rig->present_state = rig_last_fault(rig)->address & -PAGE;
	}
	return outcome;
}

static void one_page_at_a_time_is_enough(void **state)
{
	struct rig *rig = *state;
	uint8_t *data = rig_alloc(rig, 33 * PAGE);
	uint64_t *out = rig_alloc(rig, 32 * sizeof(*out));
	/* Each lane crosses a page, and most at a different byte. */
	struct kernel_args args = {
		.out = data + PAGE - 1, .n = 0x1122334455667700, .step = PAGE - 1,
	};

	start(rig, KERNEL_scatter, 32, args);
	assert_int_equal(run_with_one_page(rig), CORE_DONE);
	args.in = args.out;
	args.out = out;
	start(rig, KERNEL_gather, 32, args);
	assert_int_equal(run_with_one_page(rig), CORE_DONE);
	for (uint64_t i = 0; i < 32; i++) {
		assert_int_equal(out[i], args.n + i);
		assert_memory_equal(data + (i + 1) * (PAGE - 1), &out[i], sizeof(*out));
	}

	/* Lanes that got through are not repeated. */
	memset(data, 0, 33 * PAGE);
	start(rig, KERNEL_count, 32, (struct kernel_args){ .out = data, .n = 2, .step = PAGE });
	assert_int_equal(run_with_one_page(rig), CORE_DONE);
	for (uint64_t i = 0; i < 32; i++)
		assert_int_equal(data[i * PAGE], 2);
}

static void an_instruction_can_cross_a_page(void **state)
{
	/* jr 2(gp), which needs both its halves to find the trap */
	const uint32_t jump = 0x00218067;
	struct hmmgpu_launch_desc desc = rig_describe(CODE + PAGE - 2, 1, 32);
	struct rig *rig = *state;
	struct region *code = rig_map(rig, CODE, 2 * PAGE);

	memcpy(code->host + PAGE - 2, &jump, sizeof(jump));
	memcpy(code->host + PAGE + 8, &(uint32_t){ EBREAK }, 4);
	desc.global_pointer = CODE + PAGE + 6;
	rig_start(rig, desc, (struct kernel_args){});
	assert_int_equal(run_with_one_page(rig), CORE_FAILED);
	assert_int_equal(rig->error.reason, DRM_HMMGPU_FAIL_TRAP);
	assert_int_equal(rig->fault_count, 2);
	assert_int_equal(rig->faults[1].address, CODE + PAGE);
	assert_int_equal(rig->faults[1].access, DRM_HMMGPU_ACCESS_FETCH);
	assert_true(rig->faults[1].serial > rig->faults[0].serial);

	/* A compressed one at the very end does not ask for the next page. */
	rig->present = NULL;
	memcpy(code->host + 2 * PAGE - 2, &(uint16_t){ 0x8082 }, 2);
	assert_int_equal(run_at(rig, CODE + 2 * PAGE - 2, 32), CORE_DONE);
}

static void wild_addresses_go_to_the_mmu(void **state)
{
	static const uint64_t addresses[] = { 0, UINT64_MAX, 1ULL << 63, HMMGPU_EXIT_ADDRESS };
	struct rig *rig = *state;

	for (size_t i = 0; i < ARRAY_SIZE(addresses); i++) {
		start(rig, KERNEL_scatter, 32, (struct kernel_args){ .out = (void *)addresses[i] });
		assert_int_equal(rig_quantum(rig), CORE_PARKED);
		assert_int_equal(rig->faults[i].address, addresses[i]);
	}
	assert_int_equal(run_at(rig, 0, 1), CORE_PARKED);
	assert_true(is_found(rig, 0, UINT64_MAX, DRM_HMMGPU_ACCESS_FETCH));
}

static void remote_sectors_are_coalesced(void **state)
{
	static const struct {
		uint32_t threads;
		uint64_t offset, step, sectors;
	} cases[] = {
		{ 32, 0, 8, 8 }, { 32, 8, 8, 9 }, { 32, PAGE - 128, 8, 8 }, { 32, PAGE - 4, 8, 9 },
		{ 32, 0, 0, 1 }, { 32, 28, 0, 2 }, { 64, 0, 0, 2 }, { 1, 0, 0, 1 }, { 5, 0, 8, 2 },
		{ 32, 0, 16, 16 }, { 32, 0, 64, 32 }, { 32, 28, 64, 64 }, { 32, 248, -8, 8 },
		{ 1024, 0, 2 * PAGE, 1024 },
	};
	struct rig *rig = *state;
	struct region *data = rig_map(rig, 0, 2048 * PAGE);
	void *local = rig_alloc(rig, 1024 * sizeof(uint64_t));

	/* Fetches are not counted. */
	rig->regions[0].remote = true;
	data->remote = true;
	for (size_t i = 0; i < 2 * ARRAY_SIZE(cases); i++) {
		const typeof(cases[0]) *c = &cases[i / 2];
		void *first = data->host + c->offset;

		rig->remote_bytes = 0;
		start(rig, i % 2 ? KERNEL_scatter : KERNEL_gather, c->threads,
		      (struct kernel_args){ first, i % 2 ? first : local, 0, c->step });
		assert_int_equal(rig_finish_block(rig), CORE_DONE);
		assert_int_equal(rig->remote_bytes, c->sectors * CORE_SECTOR_SIZE);
	}

	rig->remote_bytes = 0;
	start(rig, KERNEL_count, 32,
	      (struct kernel_args){ .out = data->host + 5 * PAGE, .n = 3, .step = 8 });
	assert_int_equal(rig_finish_block(rig), CORE_DONE);
	assert_int_equal(rig->remote_bytes, 3 * 8 * CORE_SECTOR_SIZE);
	assert_int_equal(rig->last_remote_page, data->address + 5 * PAGE);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		RIG_TEST(a_warp_reports_each_missing_page_once),
		RIG_TEST(an_access_keeps_its_serial),
		RIG_TEST(other_warps_run_while_one_is_parked),
		RIG_TEST(the_shortest_quantum_retries_every_warp),
		RIG_TEST(one_page_at_a_time_is_enough),
		RIG_TEST(an_instruction_can_cross_a_page),
		RIG_TEST(wild_addresses_go_to_the_mmu),
		RIG_TEST(remote_sectors_are_coalesced),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
