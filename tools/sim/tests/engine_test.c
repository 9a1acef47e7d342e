// SPDX-License-Identifier: MIT
/* What the fixed operations and the copy engine do to memory */
#include <sys/mman.h>

#include "rig.h"

#define SPAN	(4 * PAGE_BYTES)

enum {
	SYSTEM = HMMGPU_DEV_APERTURE_SYSTEM,
	LOCAL = HMMGPU_DEV_APERTURE_LOCAL,
	PEER = HMMGPU_DEV_APERTURE_PEER,
	ZERO = HMMGPU_DEV_APERTURE_ZERO,
};

#define copy(to, to_address, from, from_address, count) \
	run_copy((struct hmmgpu_dev_copy) { \
		.dst_aperture = (to), .dst_peer = 1, .dst = (to_address), .src_aperture = (from), \
		.src_peer = 1, .src = (from_address), .pages = (count) })

static unsigned int seed = 1;

static void scramble(uint8_t *bytes, size_t size)
{
	for (size_t i = 0; i < size; i++)
		bytes[i] = rand_r(&seed) >> 8;
}

/* Ends of ranges fall near the ends of pages more often than chance would have it. */
static uint64_t random_offset(uint64_t pages)
{
	uint64_t page = rand_r(&seed) % pages * PAGE_BYTES;

	return page + page_offset(rand_r(&seed) % 2 ? rand_r(&seed) : rand_r(&seed) % 19 - 9);
}

TEST(fixed_operations_match_a_bytewise_model)
{
	uint8_t *memory = map_new(VA, 2 * SPAN, PTE_ALL);
	static uint8_t model[2 * SPAN];

	for (int round = 0; round < 100; round++) {
		const uint64_t src = random_offset(2), dst = SPAN + random_offset(2);
		const uint64_t size = 1 + random_offset(2), value = 0x0123456789abcdefULL + round;
		uint64_t sum = 0;

		scramble(model, sizeof(model));
		memcpy(memory, model, sizeof(model));
		for (uint64_t i = 0; i < size; i++) {
			sum += ((uint64_t)model[src + i] << i % 8 * 8) * (i / 8 * 2 + 1);
			model[dst + i] = round % 2 ? model[src + i] : value >> i % 8 * 8;
		}

		submit(CHECKSUM, .src = VA + src, .size = size, .repeat = round % 3);
		if (round % 2)
			submit(COPY, .dst = VA + dst, .src = VA + src, .size = size);
		else
			submit(FILL, .dst = VA + dst, .size = size, .value = value);
		assert_int_equal(ends_with(HMMGPU_DEV_OK).result + ends_with(HMMGPU_DEV_OK).result,
				 sum);
		assert_memory_equal(memory, model, sizeof(model));
	}
}

TEST(atomic_adds_lose_nothing_against_each_other_or_the_cpu)
{
	enum { JOBS = 4, PASSES = 20000 };
	uint64_t *words = map_new(VA, 2 * PAGE_BYTES, PTE_ALL);
	uint64_t cpu_adds = 0;

	for (int i = 0; i < JOBS; i++)
		submit(ATOMIC_ADD, .dst = VA + PAGE_BYTES - 8, .size = 16, .value = 3,
		       .repeat = PASSES - 1);
	for (; records(HMMGPU_RING_COMPLETION) < JOBS; cpu_adds++)
		shared_add(&words[511], 1);
	assert_int_equal(words[510] | words[513], 0);
	assert_int_equal(words[511], 3 * JOBS * PASSES + cpu_adds);
	assert_int_equal(words[512], 3 * JOBS * PASSES);
}

TEST(bad_jobs_complete_with_a_status)
{
	submit_job((struct hmmgpu_dev_job) { .opcode = 99, .size = 8, .id = 5 });
	assert_int_equal(ends_with(HMMGPU_DEV_BAD_COMMAND).id, 5);
	submit(FILL, .size = 0);
	ends_with(HMMGPU_DEV_BAD_COMMAND);
	submit(FILL, .size = 8, .context = 1);
	ends_with(HMMGPU_DEV_BAD_CONTEXT);
	submit(FILL, .size = 8, .context = UINT16_MAX);
	ends_with(HMMGPU_DEV_BAD_CONTEXT);
	submit(ATOMIC_ADD, .dst = 4, .size = 8);
	ends_with(HMMGPU_DEV_MISALIGNED);
	submit(LAUNCH, .src = ram_alloc(PAGE_BYTES), .size = 64);
	ends_with(HMMGPU_DEV_BAD_LAUNCH);
	submit(LAUNCH, .size = HMMGPU_DEV_MAX_LAUNCH_SIZE + 1);
	ends_with(HMMGPU_DEV_BAD_LAUNCH);
	submit(LAUNCH, .src = RIG_RAM - 8, .size = 64);
	ends_with(HMMGPU_DEV_BUS_ERROR);
}

TEST(copies_go_every_way_and_are_counted)
{
	const uint64_t from = ram_alloc(CHUNK_BYTES), to = ram_alloc(CHUNK_BYTES);
	static const uint8_t zeros[PAGE_BYTES];

	scramble(ram(from), CHUNK_BYTES);
	assert_int_equal(copy(LOCAL, 0, SYSTEM, from, 512), HMMGPU_DEV_OK);
	assert_int_equal(copy(PEER, PAGE_BYTES, LOCAL, 0, 4), HMMGPU_DEV_OK);
	assert_int_equal(copy(LOCAL, CHUNK_BYTES, PEER, PAGE_BYTES, 3), HMMGPU_DEV_OK);
	assert_int_equal(copy(LOCAL, CHUNK_BYTES, ZERO, 0, 1), HMMGPU_DEV_OK);
	assert_int_equal(copy(SYSTEM, to, LOCAL, CHUNK_BYTES, 2), HMMGPU_DEV_OK);

	assert_memory_equal(gpu->vram, ram(from), CHUNK_BYTES);
	assert_memory_equal(peer->vram + PAGE_BYTES, ram(from), 4 * PAGE_BYTES);
	assert_memory_equal(ram(to), zeros, PAGE_BYTES);
	assert_memory_equal(ram(to + PAGE_BYTES), ram(from + PAGE_BYTES), PAGE_BYTES);
	assert_memory_equal(ram(to + 2 * PAGE_BYTES), zeros, PAGE_BYTES);
	assert_int_equal(regs->counters.to_device, CHUNK_BYTES);
	assert_int_equal(regs->counters.peer, 7 * PAGE_BYTES);
	assert_int_equal(regs->counters.to_host, 2 * PAGE_BYTES);
	assert_int_equal(regs->counters.remote, 0);
	assert_int_equal(regs->counters.commands, 1 + 5);
}

TEST(bad_copies_fail_alone)
{
	assert_int_equal(copy(LOCAL, 0, SYSTEM, 0, 0), HMMGPU_DEV_BAD_COMMAND);
	assert_int_equal(copy(LOCAL, 0, SYSTEM, 0, 513), HMMGPU_DEV_BAD_COMMAND);
	assert_int_equal(copy(LOCAL, 8, SYSTEM, 0, 1), HMMGPU_DEV_BAD_COMMAND);
	assert_int_equal(copy(SYSTEM, 0, SYSTEM, 0, 1), HMMGPU_DEV_BAD_COMMAND);
	assert_int_equal(copy(ZERO, 0, LOCAL, 0, 1), HMMGPU_DEV_BAD_COMMAND);
	assert_int_equal(copy(LOCAL, 0, 9, 0, 1), HMMGPU_DEV_BAD_COMMAND);
	assert_int_equal(copy(LOCAL, RIG_VRAM - PAGE_BYTES, ZERO, 0, 2), HMMGPU_DEV_BUS_ERROR);
	assert_int_equal(copy(SYSTEM, RIG_RAM - PAGE_BYTES, LOCAL, 0, 2), HMMGPU_DEV_BUS_ERROR);
	assert_int_equal(copy(LOCAL, -PAGE_BYTES, ZERO, 0, 2), HMMGPU_DEV_BUS_ERROR);
	set_enable(peer, 0);
	assert_int_equal(copy(LOCAL, 0, PEER, 0, 1), HMMGPU_DEV_PEER_LOST);
	assert_int_equal(copy(LOCAL, 0, ZERO, 0, 1), HMMGPU_DEV_OK);
}

TEST(copies_fail_on_request)
{
	control("fail-copies 0 2");
	assert_int_equal(copy(LOCAL, 0, ZERO, 0, 1), HMMGPU_DEV_COPY_FAILED);
	assert_int_equal(copy(LOCAL, 0, ZERO, 0, 1), HMMGPU_DEV_COPY_FAILED);
	assert_int_equal(copy(LOCAL, 0, ZERO, 0, 1), HMMGPU_DEV_OK);
	control("fail-copies 1 all");
	assert_int_equal(copy(LOCAL, 0, ZERO, 0, 1), HMMGPU_DEV_OK);
}

TEST(vram_costs_the_host_nothing_until_it_is_used)
{
	unsigned char resident[RIG_VRAM / PAGE_BYTES];

	assert_int_equal(copy(LOCAL, 0, ZERO, 0, 1), HMMGPU_DEV_OK);
	assert_int_equal(mincore(gpu->vram, RIG_VRAM, resident), 0);
	assert_true(resident[0] & 1);
	assert_false(resident[ARRAY_SIZE(resident) / 2] & 1);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		RIG_TEST(fixed_operations_match_a_bytewise_model),
		RIG_TEST(atomic_adds_lose_nothing_against_each_other_or_the_cpu),
		RIG_TEST(bad_jobs_complete_with_a_status),
		RIG_TEST(copies_go_every_way_and_are_counted),
		RIG_TEST(bad_copies_fail_alone),
		RIG_TEST(copies_fail_on_request),
		RIG_TEST(vram_costs_the_host_nothing_until_it_is_used),
	};

	return cmocka_run_group_tests_name("sim engines", tests, NULL, NULL);
}
