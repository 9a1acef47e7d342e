// SPDX-License-Identifier: MIT
/* Fault records, replays and refusals */
#include "rig.h"

#define WINDOW	4
#define REASON	1234

static uint64_t ticket;

static void replay_and_wait(void)
{
	admin_ok(REPLAY, .value = ++ticket);
	wait_until(shared_load(&regs->contexts[0].replayed) == ticket);
}

static void refuse(struct hmmgpu_dev_fault fault)
{
	admin_ok(REFUSE, .address = fault.address, .access = fault.access, .value = fault.serial,
		 .reason = REASON);
}

TEST(a_fault_is_served_by_a_replay)
{
	struct hmmgpu_dev_fault fault;
	const uint8_t *page;

	create_context(200);
	submit(FILL, .context = 200, .id = 9, .dst = VA + 5, .size = 1, .value = 42);
	fault = next_fault();
	assert_int_equal(fault.context, 200);
	assert_int_equal(fault.tag, TAG(200));
	assert_int_equal(fault.address, VA + 5);
	assert_int_equal(fault.access, HMMGPU_DEV_ACCESS_WRITE);
	wait_until(interrupts(HMMGPU_VECTOR_EVENT));

	page = map_new(VA, PAGE_BYTES, PTE_RW);
	admin_ok(REPLAY, .context = 0);
	wait_idle();
	assert_int_equal(page[5], 0);
	admin_ok(REPLAY, .context = 200);
	assert_int_equal(ends_with(HMMGPU_DEV_OK).id, 9);
	assert_int_equal(page[5], 42);
}

TEST(a_window_of_pages_faults_with_one_interrupt)
{
	map_new(VA + PAGE_BYTES, PAGE_BYTES, PTE_RW);
	submit(COPY, .src = VA, .dst = VA + CHUNK_BYTES, .size = 100 * PAGE_BYTES);
	wait_until(records(HMMGPU_RING_FAULT));
	wait_idle();
	assert_int_equal(records(HMMGPU_RING_FAULT), 2 * WINDOW - 1);
	assert_int_equal(interrupts(HMMGPU_VECTOR_EVENT), 1);
	assert_false(*pte_of(VA + PAGE_BYTES, PAGE_BYTES) & HMMGPU_PTE_ACCESSED);
}

TEST(the_window_ends_with_the_range)
{
	submit(CHECKSUM, .src = VA + 1, .size = 2 * PAGE_BYTES - 1);
	assert_int_equal(next_fault().address, VA + 1);
	assert_int_equal(next_fault().address, VA + PAGE_BYTES);
	wait_idle();
	assert_int_equal(records(HMMGPU_RING_FAULT), 0);
}

TEST(an_access_keeps_its_serial)
{
	uint64_t serial;

	submit(CHECKSUM, .src = VA, .size = 8);
	serial = next_fault().serial;
	replay_and_wait();
	assert_int_equal(records(HMMGPU_RING_FAULT), 1);
	assert_int_equal(next_fault().serial, serial);
	submit(CHECKSUM, .src = VA + PAGE_BYTES, .size = 8);
	assert_true(next_fault().serial > serial);
}

TEST(a_ticket_waits_for_the_retry)
{
	uint64_t *word;

	replay_and_wait();
	submit(ATOMIC_ADD, .dst = VA, .size = 8, .value = 1);
	next_fault();
	word = map_new(VA, PAGE_BYTES, PTE_ALL);
	admin_ok(PAUSE);
	admin_ok(REPLAY, .value = ++ticket);
	assert_int_equal(shared_load(&regs->contexts[0].replayed), ticket - 1);
	admin_ok(RESUME);
	wait_until(shared_load(&regs->contexts[0].replayed) == ticket);
	assert_int_equal(shared_load(word), 1);
}

TEST(a_refusal_ends_the_job_that_it_names)
{
	struct hmmgpu_dev_completion completion;
	struct hmmgpu_dev_fault fault, other;

	submit(FILL, .id = 1, .dst = VA + 77, .size = 8);
	fault = next_fault();
	submit(CHECKSUM, .id = 2, .src = VA, .size = 8);
	next_fault();

	other = fault;
	other.address += WINDOW * PAGE_BYTES;
	refuse(other);
	other = fault;
	other.access = HMMGPU_DEV_ACCESS_ATOMIC;
	refuse(other);
	assert_int_equal(records(HMMGPU_RING_COMPLETION), 0);

	fault.address = VA;
	fault.serial = UINT64_MAX;
	refuse(fault);
	completion = ends_with(HMMGPU_DEV_REFUSED);
	assert_int_equal(completion.id, 1);
	assert_int_equal(completion.reason, REASON);
	assert_int_equal(completion.address, VA + 77);
	assert_int_equal(completion.access, HMMGPU_DEV_ACCESS_WRITE);
	assert_int_equal(records(HMMGPU_RING_COMPLETION), 0);
}

TEST(a_stale_refusal_ends_nothing_and_hides_nothing)
{
	struct hmmgpu_dev_fault stale, fresh;

	submit(CHECKSUM, .id = 1, .src = VA, .size = 8);
	stale = next_fault();
	admin_ok(CANCEL, .value = 1);
	ends_with(HMMGPU_DEV_CANCELLED);
	submit(CHECKSUM, .id = 2, .src = VA, .size = 8);
	wait_until(consumed(HMMGPU_RING_COMPUTE));
	wait_idle();
	assert_int_equal(records(HMMGPU_RING_FAULT), 0);

	refuse(stale);
	fresh = next_fault();
	assert_true(fresh.serial > stale.serial);
	assert_int_equal(records(HMMGPU_RING_COMPLETION), 0);
	refuse(fresh);
	assert_int_equal(ends_with(HMMGPU_DEV_REFUSED).id, 2);
}

TEST(an_access_that_has_succeeded_cannot_be_refused)
{
	struct hmmgpu_dev_fault fault;

	submit(CHECKSUM, .src = VA, .size = 8, .repeat = UINT32_MAX);
	fault = next_fault();
	map_new(VA, PAGE_BYTES, PTE_RO);
	replay_and_wait();
	refuse(fault);
	admin_ok(CANCEL);
	ends_with(HMMGPU_DEV_CANCELLED);
}

TEST(a_full_fault_ring_loses_nothing)
{
	enum { JOBS = 16, PAGES = JOBS * WINDOW };
	const uint64_t memory = ram_alloc(PAGES * PAGE_BYTES);

	control("fault-ring 0 1");
	for (unsigned int i = 0; i < JOBS; i++)
		submit(FILL, .dst = VA + i * WINDOW * PAGE_BYTES, .size = WINDOW * PAGE_BYTES,
		       .value = UINT64_MAX);
	wait_until(shared_load(&regs->fault_drops) == PAGES - 1);
	assert_int_equal(shared_load(&regs->contexts[0].fault_drops), PAGES - 1);

	while (records(HMMGPU_RING_COMPLETION) < JOBS) {
		uint64_t address;

		assert_int_equal(records(HMMGPU_RING_FAULT), 1);
		admin_ok(PAUSE);
		address = next_fault().address;
		map_page(address, PTE_RW | PTE_AT(memory + (address - VA)));
		admin_ok(REPLAY, .value = ++ticket);
		admin_ok(RESUME);
		wait_until(shared_load(&regs->contexts[0].replayed) == ticket &&
			   (records(HMMGPU_RING_FAULT) || records(HMMGPU_RING_COMPLETION) == JOBS));
	}
	for (unsigned int i = 0; i < JOBS; i++)
		ends_with(HMMGPU_DEV_OK);
	assert_null(memchr(ram(memory), 0, PAGES * PAGE_BYTES));
}

/* The driver is as unhelpful as it can be: it keeps only the last page that was asked for. */
TEST(a_copy_gets_by_with_one_page_at_a_time)
{
	const uint64_t size = 5 * PAGE_BYTES, src = 100, dst = 8 * PAGE_BYTES + 3001;
	const uint64_t memory = ram_alloc(16 * PAGE_BYTES);
	uint64_t mapped = VA;

	for (uint64_t i = 0; i < size; i++)
		*(uint8_t *)ram(memory + src + i) = i % 251;
	submit(COPY, .src = VA + src, .dst = VA + dst, .size = size);
	for (int round = 0; ; round++) {
		assert_true(round < 100);
		wait_until(records(HMMGPU_RING_FAULT) || records(HMMGPU_RING_COMPLETION));
		if (records(HMMGPU_RING_COMPLETION))
			break;
		map_page(mapped, 0);
		admin_ok(INVALIDATE, .value = UINT64_MAX);
		while (records(HMMGPU_RING_FAULT))
			mapped = page_start(next_fault().address);
		map_page(mapped, PTE_RW | PTE_AT(memory + (mapped - VA)));
		admin_ok(REPLAY);
	}
	ends_with(HMMGPU_DEV_OK);
	assert_memory_equal(ram(memory + dst), ram(memory + src), size);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		RIG_TEST(a_fault_is_served_by_a_replay),
		RIG_TEST(a_window_of_pages_faults_with_one_interrupt),
		RIG_TEST(the_window_ends_with_the_range),
		RIG_TEST(an_access_keeps_its_serial),
		RIG_TEST(a_ticket_waits_for_the_retry),
		RIG_TEST(a_refusal_ends_the_job_that_it_names),
		RIG_TEST(a_stale_refusal_ends_nothing_and_hides_nothing),
		RIG_TEST(an_access_that_has_succeeded_cannot_be_refused),
		RIG_TEST(a_full_fault_ring_loses_nothing),
		RIG_TEST(a_copy_gets_by_with_one_page_at_a_time),
	};

	return cmocka_run_group_tests_name("sim faults", tests, NULL, NULL);
}
