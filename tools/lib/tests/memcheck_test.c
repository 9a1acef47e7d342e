// SPDX-License-Identifier: MIT
/* A correct program is clean under Valgrind, which this runs under, and a wrong one is not. */
#include <errno.h>
#include <stdbool.h>
#include <stdlib.h>
#include <valgrind/memcheck.h>

#include "sample.h"
#include "unit.h"

#define WORDS	1024
#define SIZE	(WORDS * sizeof(uint64_t))

/* It reports no error, whatever it finds. */
static bool is_defined(const void *addr, size_t size)
{
	unsigned char undefined[SIZE] = {}, any = 0;

	assert_int_equal(VALGRIND_GET_VBITS(addr, undefined, size), 1);
	for (size_t i = 0; i < size; i++)
		any |= undefined[i];
	return !any;
}

static void fixed_operations_define_what_they_write_and_no_more(void **state)
{
	struct hmmgpu_stream *stream = hmmgpu_default_stream(*state);
	char *fresh = malloc(3 * SIZE);

	assert_ok(hmmgpu_fill(stream, fresh, 1, SIZE));
	assert_ok(hmmgpu_copy(stream, fresh + SIZE, fresh, SIZE));
	assert_ok(hmmgpu_checksum(stream, fresh, SIZE, (uint64_t *)(fresh + 2 * SIZE)));
	assert_ok(hmmgpu_sync(*state));
	assert_true(is_defined(fresh, SIZE) && is_defined(fresh + SIZE + 8, SIZE));
	assert_false(is_defined(fresh + 2 * SIZE + 8, 1));
	free(fresh);
}

static void queries_define_their_answers(void **state)
{
	struct {
		struct hmmgpu_page_info pages[2];
		struct hmmgpu_pointer_info pointer;
		struct hmmgpu_range_info range;
		struct hmmgpu_counters counters;
		struct hmmgpu_error errors[2];
		struct hmmgpu_pool_usage usage;
	} answers;
	void *memory = alloc(*state, HMMGPU_MEMORY_MANAGED, SIZE);

	assert_ok(hmmgpu_query_pages(*state, memory, SIZE, answers.pages));
	assert_ok(hmmgpu_query_pointer(*state, memory, &answers.pointer));
	assert_ok(hmmgpu_query_range(*state, memory, SIZE, &answers.range));
	assert_ok(hmmgpu_get_counters(*state, &answers.counters));
	assert_ok(hmmgpu_first_error(*state, &answers.errors[0]));
	assert_ok(hmmgpu_stream_error(hmmgpu_default_stream(*state), &answers.errors[1]));
	assert_ok(hmmgpu_pool_get_usage(hmmgpu_default_pool(*state), &answers.usage));
	assert_true(is_defined(&answers, sizeof(answers)));
}

static void reused_memory_is_defined(void **state)
{
	char *last = NULL;

	/* Enough of them that the last shares its slab */
	for (int i = 0; i < 200; i++)
		last = alloc(*state, HMMGPU_MEMORY_MANAGED, SIZE);
	(void)VALGRIND_MAKE_MEM_UNDEFINED(last, SIZE);
	assert_ok(hmmgpu_free(*state, last));
	assert_ptr_equal(alloc(*state, HMMGPU_MEMORY_MANAGED, SIZE), last);
	assert_true(is_defined(last, SIZE));
}

static void a_kernels_stores_are_defined_after_any_wait(void **state)
{
	struct hmmgpu_stream *stream = hmmgpu_default_stream(*state);
	char *unused = malloc(16 * MIB);
	struct hmmgpu_event *event;
	uint64_t on_stack[WORDS];

	assert_ok(hmmgpu_event_create(*state, &event));
	for (int way = 0; way < 4; way++) {
		uint64_t *on_heap = malloc(SIZE);
		struct word_args args = { .word = way ? on_heap : on_stack, .value = 5 };

		assert_ok(HMMGPU_LAUNCH(*state, store_each, WORDS / 32, 32, &args));
		if (way == 2)
			assert_ok(hmmgpu_event_record(event, stream) ?: hmmgpu_event_sync(event));
		else if (way == 3)
			assert_ok(hmmgpu_free(*state, alloc(*state, HMMGPU_MEMORY_DEVICE, 1)));
		else
			assert_ok(hmmgpu_sync(*state));
		assert_true(is_defined(args.word, SIZE));
		assert_int_equal(args.word[WORDS - 1], 5);
		free(on_heap);
	}
	assert_false(is_defined(unused + 8 * MIB, 1));
	free(unused);
}

static void no_call_is_an_error_or_leaks(void **state)
{
	unsigned long leaked, dubious, reachable, suppressed;
	struct hmmgpu_stream *stream;
	struct hmmgpu_pool *pool;
	char *host = malloc(SIZE);
	struct hmmgpu *gpu;
	void *addr;

	assert_ok(hmmgpu_open(0, HMMGPU_OPEN_QUIET, &gpu));
	assert_ok(hmmgpu_stream_create(gpu, &stream));
	for (int kind = HMMGPU_MEMORY_PINNED; kind <= HMMGPU_MEMORY_MANAGED; kind++) {
		assert_ok(hmmgpu_pool_create(gpu, kind, &pool));
		assert_ok(hmmgpu_pool_alloc(pool, stream, 100, &addr));
		assert_ok(hmmgpu_free_async(stream, addr));
		assert_ok(hmmgpu_free(gpu, alloc(gpu, kind, 100)));
		assert_ok(hmmgpu_copy(stream, host, alloc(gpu, kind, 100), 100));
	}
	assert_ok(hmmgpu_register(gpu, host, SIZE, 0));
	assert_ok(hmmgpu_advise(gpu, host, SIZE, HMMGPU_ADVISE_SET_READ_MOSTLY, 0));
	assert_ok(hmmgpu_prefetch(stream, host, SIZE, 0));
	assert_ok(hmmgpu_discard(stream, host, SIZE));
	assert_ok(hmmgpu_fill(stream, (void *)8, 0, 8));
	assert_int_equal(hmmgpu_sync(gpu), -EFAULT);
	hmmgpu_close(gpu);
	free(host);

	VALGRIND_DO_QUICK_LEAK_CHECK;
	VALGRIND_COUNT_LEAKS(leaked, dubious, reachable, suppressed);
	(void)reachable;
	(void)suppressed;
	assert_int_equal(leaked + dubious, 0);
	assert_int_equal(VALGRIND_COUNT_ERRORS, 0);
}

int main(void)
{
	/* Once a kernel has run, whole pages count as written, so that test comes late. */
	const struct CMUnitTest tests[] = {
		gpu_test(fixed_operations_define_what_they_write_and_no_more),
		gpu_test(queries_define_their_answers),
		gpu_test(reused_memory_is_defined),
		gpu_test(a_kernels_stores_are_defined_after_any_wait),
		cmocka_unit_test(no_call_is_an_error_or_leaks),
	};

	cmocka_set_message_output(CM_OUTPUT_TAP);
	return cmocka_run_group_tests(tests, NULL, NULL);
}
