// SPDX-License-Identifier: MIT
/*
 * A libFuzzer target. The input is a launch descriptor, followed by bytes that are
 * the program, its data and its arguments. No input may crash or hang the core.
 */
#include <stdlib.h>
#include <string.h>

#include "../decode.h"
#include "rig.h"

#define QUANTA		12
#define MAX_THREADS	96

/* Small constants reach these, and one byte more or less leaves them. */
#define DATA		0x0
#define CODE		0x2000
#define TOP_PAGE	(-(uint64_t)CORE_PAGE_SIZE)

static bool mostly_present(struct rig *rig, uint64_t page __attribute__((unused)))
{
	return next_random(&rig->present_state) % 8;
}

static struct rig *get_rig(void)
{
	/* It is kept, because a block must start cleanly from whatever the last one left. */
	static struct rig *rig;

	if (!rig) {
		rig = rig_create();
		rig_map(rig, CODE, CORE_PAGE_SIZE);
		rig_map(rig, TOP_PAGE, CORE_PAGE_SIZE)->remote = true;
		rig_map(rig, 0, CORE_PAGE_SIZE)->address = DATA;
		rig->present = mostly_present;
	}
	return rig;
}

/* Replace illegal instructions, or few programs would get past their first. */
static void make_legal(uint8_t *code, size_t size)
{
	for (size_t at = 0; at + 4 <= size; at += insn_length(code[at])) {
		struct insn insn;
		uint32_t raw;

		memcpy(&raw, code + at, sizeof(raw));
		core_decode(&insn, raw);
		if (insn.op == OP_ILLEGAL)
			memcpy(code + at, &(uint16_t){ 0x0001 }, 2);
	}
}

static struct hmmgpu_launch_desc tame(struct hmmgpu_launch_desc wild, uint64_t entry)
{
	struct hmmgpu_launch_desc desc = rig_describe(entry, wild.grid[0] % 5 + 1,
						      wild.block[0] % (MAX_THREADS / 2) + 1);

	desc.block[1] = wild.block[1] % 2 + 1;
	desc.global_pointer = wild.global_pointer;
	desc.shared_size = wild.shared_size % (HMMGPU_MAX_SHARED_SIZE / 8);
	desc.version = HMMGPU_LAUNCH_VERSION_2;
	desc.dynamic_size = wild.dynamic_size % (desc.shared_size + 1);
	desc.stack_size = wild.stack_size % HMMGPU_MAX_STACK_SIZE & -HMMGPU_STACK_ALIGN;
	return desc;
}

static void run(struct rig *rig)
{
	for (unsigned int i = 0; i < QUANTA; i++) {
		uint64_t faults = rig->fault_count;
		enum core_outcome outcome = core_run(rig->core, rig->block, &rig_ops, rig, 0,
						     &rig->error);
		const struct rig_fault *last = rig_last_fault(rig);

		if (outcome == CORE_FAILED && rig->error.reason == DRM_HMMGPU_FAIL_NONE)
			abort();
		if (outcome == CORE_DONE || outcome == CORE_FAILED)
			return;
		/* Were a reported fault not found, the driver could never refuse it. */
		if (rig->fault_count != faults &&
		    !core_block_find_fault(rig->block, last->address, last->access, last->serial,
					   &rig->error))
			abort();
		if (!core_block_replay(rig->block) && outcome == CORE_PARKED)
			abort();
	}
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	struct rig *rig = get_rig();
	struct hmmgpu_launch_desc wild;
	struct kernel_args args = {};
	size_t start;

	if (core_launch_init(&rig->launch, data, size)) {
		core_block_start(rig->block, &rig->launch, rig->launch.blocks - 1);
		run(rig);
	}
	if (size < sizeof(wild) || size - sizeof(wild) > CORE_PAGE_SIZE)
		return 0;
	memcpy(&wild, data, sizeof(wild));
	data += sizeof(wild);
	size -= sizeof(wild);

	/* The program ends with its page. */
	start = (CORE_PAGE_SIZE - size) & ~1UL;
	for (unsigned int i = 1; i < rig->region_count; i++) {
		memset(rig->regions[i].host, 0, CORE_PAGE_SIZE);
		memcpy(rig->regions[i].host + start, data, size);
	}
	if (wild.version % 8)
		make_legal(rig->regions[1].host + start, size);
	memcpy(&args, data, size < sizeof(args) ? size : sizeof(args));

	rig->present_state = wild.reserved;
	rig_start(rig, tame(wild, CODE + start), args);
	run(rig);
	return 0;
}
