// SPDX-License-Identifier: MIT
/* What the library adds to the ioctls. It needs two GPUs, and is built with sanitizers. */
#include <errno.h>
#include <pthread.h>
#include <stdbool.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

#include "sample.h"
#include "unit.h"

#define SAMPLE TEST_IMAGES "/sample.hmmgpu"

static const struct hmmgpu_dim one = { .x = 1 };

static struct hmmgpu_stream *new_stream(struct hmmgpu *gpu)
{
	struct hmmgpu_stream *stream;

	assert_ok(hmmgpu_stream_create(gpu, &stream));
	return stream;
}

/* Holds @stream until the word that it returns is set. */
static volatile uint64_t *close_gate(struct hmmgpu *gpu, struct hmmgpu_stream *stream)
{
	struct word_args args = { .word = alloc(gpu, HMMGPU_MEMORY_PINNED, 8) };

	assert_ok(hmmgpu_launch_named(stream, "gate", 1, 1, &args, sizeof(args)));
	return args.word;
}

static void *pool_alloc(struct hmmgpu_stream *stream, size_t size)
{
	void *addr;

	assert_ok(hmmgpu_alloc_async(stream, size, &addr));
	return addr;
}

static bool is_mapped(void *addr)
{
	return !msync(addr, 1, MS_ASYNC);
}

static void *symbol(struct hmmgpu_module *module, const char *name)
{
	void *addr;

	assert_ok(hmmgpu_module_symbol(module, name, &addr, NULL));
	return addr;
}

static int run_in(struct hmmgpu *gpu, struct hmmgpu_module *module, const char *name,
		  struct word_args args)
{
	struct hmmgpu_kernel *kernel;

	assert_ok(hmmgpu_module_kernel(module, name, &kernel));
	assert_ok(hmmgpu_launch(hmmgpu_default_stream(gpu), kernel, one, one, &args, sizeof(args)));
	return hmmgpu_sync(gpu);
}

static void each_load_has_its_own_globals(void **state)
{
	struct hmmgpu_module *first, *second;
	struct hmmgpu *gpu = *state;
	uint64_t *total;

	assert_ok(hmmgpu_module_load(gpu, SAMPLE, &first));
	assert_ok(hmmgpu_module_load(gpu, SAMPLE, &second));
	total = symbol(first, "total");
	*total += 100;
	assert_ok(run_in(gpu, first, "accumulate", (struct word_args) { .value = 2 }));
	assert_int_equal(*total, 142);
	assert_int_equal(*(uint64_t *)symbol(second, "total"), 40);

	assert_int_equal(run_in(gpu, first, "store",
				(struct word_args) { .word = symbol(first, "constant") }), -EFAULT);
	assert_ok(hmmgpu_module_unload(first));
	assert_false(is_mapped((void *)((uintptr_t)total & -4096UL)));
	assert_ok(run_in(gpu, second, "accumulate", (struct word_args) { .value = 1 }));
	assert_int_equal(*(uint64_t *)symbol(second, "total"), 41);
}

static void an_image_of_version_1_runs(void **state)
{
	struct hmmgpu_module *module;
	struct hmmgpu *gpu = *state;
	uint64_t word = 0;

	assert_ok(hmmgpu_module_load(gpu, "tools/lib/tests/version1.hmmgpu", &module));
	assert_ok(run_in(gpu, module, "accumulate", (struct word_args) { &word, 2 }));
	assert_int_equal(word, 42);
	assert_int_equal(*(uint64_t *)symbol(module, "hmmgpu_heap"), 7);
}

static void a_kernel_gets_what_it_states_on_every_gpu(void **state)
{
	struct hmmgpu_dim one = { 1 }, too_many = { 65 };
	struct hmmgpu_module *module, *shared;
	struct hmmgpu *gpu = *state, *other;
	struct hmmgpu_kernel *kernel;
	uint64_t word = 0;
	struct word_args args = { &word, 2 };

	assert_ok(hmmgpu_module_load(gpu, SAMPLE, &module));
	assert_ok(hmmgpu_module_kernel(module, "stated", &kernel));
	assert_int_equal(hmmgpu_launch(hmmgpu_default_stream(gpu), kernel, one, too_many, &args,
				       sizeof(args)), -EINVAL);
	assert_int_equal(hmmgpu_launch(hmmgpu_default_stream(gpu), kernel, one, one, &args, 8),
			 -EINVAL);

	assert_ok(hmmgpu_open(1, 0, &other));
	assert_ok(hmmgpu_module_share(module, other, &shared));
	assert_ok(run_in(gpu, module, "accumulate", args));
	assert_ok(hmmgpu_module_unload(module));
	assert_ok(run_in(other, shared, "accumulate", args));
	assert_int_equal(*(uint64_t *)symbol(shared, "total"), 44);
	assert_ok(run_in(other, shared, "stated", args));
	assert_int_equal(word, 40000);
	hmmgpu_close(other);
}

static void a_kernel_calls_another_modules_function(void **state)
{
	struct hmmgpu_module *module;
	struct hmmgpu *gpu = *state;
	uint64_t word = 21;
	struct word_args args = { .word = &word };

	assert_ok(hmmgpu_module_load(gpu, SAMPLE, &module));
	args.value = (uintptr_t)symbol(module, "twice");
	assert_ok(RUN(gpu, call, 1, 1, &args));
	assert_int_equal(word, 42);
}

static void code_and_globals_cause_no_faults_even_in_strict_mode(void **state)
{
	struct hmmgpu_counters counters;
	struct hmmgpu_module *module;
	struct hmmgpu *gpu;

	assert_ok(hmmgpu_open(0, HMMGPU_OPEN_STRICT, &gpu));
	assert_ok(hmmgpu_module_load(gpu, SAMPLE, &module));
	assert_ok(run_in(gpu, module, "accumulate", (struct word_args) { .value = 2 }));
	assert_int_equal(*(uint64_t *)symbol(module, "total"), 42);
	assert_ok(hmmgpu_get_counters(gpu, &counters));
	hmmgpu_close(gpu);
	assert_int_equal(counters.gpu_faults, 0);
	assert_int_equal(counters.bytes_to_device, 0);
}

static void bad_modules_are_refused(void **state)
{
	struct hmmgpu_module *module;
	struct hmmgpu_kernel *kernel;
	struct hmmgpu *gpu = *state;
	void *addr;

	assert_int_equal(hmmgpu_module_load(gpu, "/no/such/file", &module), -ENOENT);
	assert_int_equal(hmmgpu_module_load(gpu, "/", &module), -ENOEXEC);
	assert_int_equal(hmmgpu_module_load(gpu, "/dev/zero", &module), -ENOEXEC);
	assert_int_equal(hmmgpu_module_load(gpu, "/bin/true", &module), -ENOEXEC);
	assert_int_equal(hmmgpu_module_load_data(gpu, "\177ELF", 4, &module), -ENOEXEC);

	assert_ok(hmmgpu_module_load(gpu, SAMPLE, &module));
	assert_int_equal(hmmgpu_module_kernel(module, "twice", &kernel), -ENOENT);
	assert_int_equal(hmmgpu_module_symbol(module, "hidden", &addr, NULL), -ENOENT);
	assert_int_equal(HMMGPU_LAUNCH(gpu, no_such_kernel, 1, 1, &addr), -ENOENT);
}

static void bad_launches_are_refused_at_once(void **state)
{
	static const struct hmmgpu_dim bad[][2] = {
		{ { 0 }, { 1 } }, { { 1 }, { 0 } }, { { 1 }, { 1025 } }, { { 1 }, { 32, 32, 2 } },
		{ { 1 }, { 1 << 16, 1 << 16 } }, { { 1U << 31 }, { 1 } }, { { 1, 1 << 16 }, { 1 } },
		{ { INT32_MAX, 65535, 65535 }, { 1024 } },
	};
	struct hmmgpu_stream *stream = hmmgpu_default_stream(*state);
	static char args[HMMGPU_MAX_ARGS + 1];
	struct hmmgpu_module *module;
	struct hmmgpu_kernel *kernel;
	struct hmmgpu *other;

	assert_ok(hmmgpu_module_load(*state, SAMPLE, &module));
	assert_ok(hmmgpu_module_kernel(module, "accumulate", &kernel));
	for (size_t i = 0; i < sizeof(bad) / sizeof(bad[0]); i++)
		assert_int_equal(hmmgpu_launch(stream, kernel, bad[i][0], bad[i][1], args, 16),
				 -EINVAL);
	assert_int_equal(hmmgpu_launch(stream, kernel, one, one, NULL, 16), -EINVAL);
	assert_int_equal(hmmgpu_launch(stream, kernel, one, one, args, sizeof(args)), -E2BIG);

	assert_ok(hmmgpu_open(1, 0, &other));
	assert_int_equal(hmmgpu_launch(hmmgpu_default_stream(other), kernel, one, one, args, 16),
			 -EINVAL);
	hmmgpu_close(other);

	assert_ok(hmmgpu_launch(stream, kernel, one, one, args, HMMGPU_MAX_ARGS));
	assert_ok(hmmgpu_stream_sync(stream));
}

static void a_failure_is_described_and_reported_once(void **state)
{
	struct hmmgpu_module *module;
	struct hmmgpu *gpu = *state;
	struct hmmgpu_error error;
	char text[512], cut[8];

	assert_ok(hmmgpu_module_load(gpu, SAMPLE, &module));
	assert_int_equal(run_in(gpu, module, "store", (struct word_args) { .word = (void *)16 }),
			 -EFAULT);
	assert_ok(hmmgpu_sync(gpu));

	assert_ok(hmmgpu_stream_error(hmmgpu_default_stream(gpu), &error));
	assert_ok(hmmgpu_error_format(gpu, &error, text, sizeof(text)));
	assert_matches(text, "write to 0x10: nothing is mapped there, in store at *.c:1000 (pc *)");
	assert_ok(hmmgpu_error_format(gpu, &error, cut, sizeof(cut)));
	assert_string_equal(cut, "write t");
}

static void free_waits_for_queued_work_and_keeps_its_failure(void **state)
{
	struct hmmgpu *gpu = *state;
	struct hmmgpu_stream *stream = new_stream(gpu);
	uint64_t *memory = alloc(gpu, HMMGPU_MEMORY_MANAGED, 4 * MIB), last = 0;

	assert_ok(hmmgpu_fill(stream, (void *)8, 0, 8));
	assert_ok(hmmgpu_fill(stream, memory, 5, 4 * MIB));
	assert_ok(hmmgpu_copy(stream, &last, memory + 4 * MIB / 8 - 1, 8));
	assert_ok(hmmgpu_free(gpu, memory));
	assert_int_equal(last, 5);
	assert_int_equal(hmmgpu_free(gpu, memory), -ENOENT);
	assert_int_equal(hmmgpu_free(gpu, &last), -ENOENT);
	assert_int_equal(hmmgpu_stream_sync(stream), -EFAULT);
}

static void absurd_allocations_are_refused(void **state)
{
	struct hmmgpu_stream *stream = hmmgpu_default_stream(*state);
	void *addr;

	for (int kind = HMMGPU_MEMORY_SYSTEM; kind <= HMMGPU_MEMORY_MANAGED; kind++) {
		assert_int_equal(hmmgpu_alloc(*state, kind, SIZE_MAX, &addr), -ENOMEM);
		assert_int_equal(hmmgpu_alloc(*state, kind, 1UL << 55, &addr), -ENOMEM);
	}
	assert_int_equal(hmmgpu_alloc(*state, 99, 1, &addr), -EINVAL);
	assert_int_equal(hmmgpu_alloc_async(stream, SIZE_MAX, &addr), -ENOMEM);
	assert_int_equal(hmmgpu_alloc_async(stream, 1UL << 55, &addr), -ENOMEM);
}

static void the_pool_reuses_memory_in_stream_order(void **state)
{
	struct hmmgpu *gpu = *state;
	struct hmmgpu_stream *held = new_stream(gpu), *other = new_stream(gpu);
	volatile uint64_t *gate = close_gate(gpu, held);
	uint64_t *block = pool_alloc(held, 5000), *second;
	struct hmmgpu_pointer_info info;

	assert_ok(hmmgpu_query_pointer(gpu, block, &info));
	assert_int_equal(info.kind, HMMGPU_MEMORY_MANAGED);
	assert_ok(hmmgpu_fill(held, block, 9, 5000));
	assert_ok(hmmgpu_free_async(held, block));
	assert_int_equal(hmmgpu_free_async(held, block), -ENOENT);

	/* The fill is still to come, so only its own stream may have the block. */
	second = pool_alloc(other, 5000);
	assert_true(labs((char *)second - (char *)block) >= 5000);
	assert_ptr_equal(pool_alloc(held, 5000), block);
	assert_ok(hmmgpu_free_async(held, block));
	assert_ok(hmmgpu_pool_trim(gpu));
	assert_true(is_mapped(block));

	*gate = 1;
	assert_ok(hmmgpu_stream_sync(held));
	assert_ptr_equal(pool_alloc(other, 5000), block);
	assert_int_equal(block[0], 9);

	assert_ok(hmmgpu_free(gpu, block));
	assert_ok(hmmgpu_pool_trim(gpu));
	assert_false(is_mapped(block));
	assert_true(is_mapped(second));
}

static void handles_close_in_any_order_with_memory_pending_on_each_other(void **state)
{
	struct hmmgpu_event *event;
	struct hmmgpu *gpus[2];
	void *blocks[2];

	for (int i = 0; i < 2; i++) {
		assert_ok(hmmgpu_open(i, 0, &gpus[i]));
		close_gate(gpus[i], hmmgpu_default_stream(gpus[i]));
		blocks[i] = pool_alloc(hmmgpu_default_stream(gpus[i]), 5000);
	}
	for (int i = 0; i < 2; i++)
		assert_ok(hmmgpu_free_async(hmmgpu_default_stream(gpus[!i]), blocks[i]));
	assert_ok(hmmgpu_event_create(gpus[1], &event));
	assert_ok(hmmgpu_event_record(event, hmmgpu_default_stream(gpus[0])));

	hmmgpu_close(gpus[0]);
	assert_false(is_mapped(blocks[0]));
	assert_ok(hmmgpu_event_sync(event));
	assert_ptr_equal(pool_alloc(hmmgpu_default_stream(gpus[1]), 5000), blocks[1]);
	hmmgpu_close(gpus[1]);
}

/* Every kind and size class, freed in both ways, with the CPU checking each block's ends */
static void random_allocations_never_overlap(void **state)
{
	struct hmmgpu_stream *stream = hmmgpu_default_stream(*state);
	static struct { char *addr; size_t size; } live[4000];
	unsigned int seed = 1;

	for (int turn = 0; turn < 12000; turn++) {
		int i = rand_r(&seed) % 4000, way = rand_r(&seed);
		size_t size = 1 + rand_r(&seed) % (i % 100 ? i % 4 ? 2000 : 20000 : 3 * MIB);
		char *addr = live[i].addr;

		if (addr) {
			assert_true(addr[0] == (char)i && addr[live[i].size - 1] == (char)i);
			assert_ok(way & 1 ? hmmgpu_free(*state, addr) :
					    hmmgpu_free_async(stream, addr));
		}
		if (way % 8 < 2) {
			addr = pool_alloc(stream, size);
		} else {
			addr = alloc(*state, i % 7 == 1 ? HMMGPU_MEMORY_PINNED :
							  HMMGPU_MEMORY_MANAGED, size);
			assert_true(!addr[0] && !addr[size - 1]);
		}
		addr[0] = (char)i;
		addr[size - 1] = (char)i;
		live[i].addr = addr;
		live[i].size = size;
		if (turn % 1000 == 0)
			assert_ok(hmmgpu_pool_trim(*state));
	}
}

static void a_full_stream_waits_for_room(void **state)
{
	struct hmmgpu_stream *stream = hmmgpu_default_stream(*state);
	uint64_t *word = alloc(*state, HMMGPU_MEMORY_PINNED, 8);
	static struct hmmgpu_op ops[HMMGPU_MAX_BATCH];

	for (int i = 0; i < HMMGPU_MAX_BATCH; i++)
		ops[i] = (struct hmmgpu_op) {
			.type = HMMGPU_OP_ATOMIC_ADD, .dst = word, .size = 8, .value = 1,
		};
	assert_ok(hmmgpu_submit(stream, ops, HMMGPU_MAX_BATCH));
	assert_ok(hmmgpu_submit(stream, ops, HMMGPU_MAX_BATCH));
	assert_ok(hmmgpu_stream_sync(stream));
	assert_int_equal(*word, 2 * HMMGPU_MAX_BATCH);
}

static void a_hint_may_name_a_gpu_that_is_not_open(void **state)
{
	char *memory = memset(alloc(*state, HMMGPU_MEMORY_SYSTEM, 8192), 1, 8192);
	struct hmmgpu_stream *stream = hmmgpu_default_stream(*state);
	struct hmmgpu_page_info *pages = calloc(2, sizeof(*pages));
	int expected = attribute(*state, HMMGPU_ATTR_MIGRATION) ? 1 : HMMGPU_HOST;

	assert_int_equal(hmmgpu_prefetch(stream, memory, 8192, 7), -ENODEV);
	assert_ok(hmmgpu_prefetch(stream, memory + 4096, 4096, 1));
	assert_ok(hmmgpu_stream_sync(stream));
	assert_ok(hmmgpu_query_pages(*state, memory + 4095, 2, pages));
	assert_int_equal(pages[0].location, HMMGPU_HOST);
	assert_int_equal(pages[1].location, expected);
	assert_int_equal(pages[1].mapped_by, 1 << 1);
	free(pages);
}

static void close_releases_everything_though_a_child_shares_the_file(void **state)
{
	uint64_t vram = attribute(*state, HMMGPU_ATTR_VRAM_FREE);
	struct hmmgpu_pointer_info info;
	struct hmmgpu_event *event;
	static char registered[64];
	void *device, *pooled;
	struct hmmgpu *gpu;
	int shared;

	assert_ok(hmmgpu_open(0, 0, &gpu));
	assert_ok(hmmgpu_event_create(gpu, &event));
	assert_ok(hmmgpu_register(gpu, registered, sizeof(registered), 0));
	assert_int_equal(hmmgpu_register(gpu, registered, 1, 0), -EEXIST);
	device = alloc(gpu, HMMGPU_MEMORY_DEVICE, 4 * MIB);
	pooled = pool_alloc(hmmgpu_default_stream(gpu), 1);
	close_gate(gpu, new_stream(gpu));

	/* To the driver, this is the same as a child's copy. */
	shared = dup(hmmgpu_fd(gpu));
	hmmgpu_close(gpu);
	assert_false(is_mapped(device));
	assert_false(is_mapped(pooled));
	assert_ok(hmmgpu_query_pointer(*state, registered, &info));
	assert_int_equal(info.kind, HMMGPU_MEMORY_SYSTEM);
	assert_int_equal(attribute(*state, HMMGPU_ATTR_VRAM_FREE), vram);
	close(shared);
}

static bool child_uses_the_gpu(struct hmmgpu *inherited, void *hole)
{
	uint64_t *word = mmap(hole, 4096, PROT_READ | PROT_WRITE,
			      MAP_PRIVATE | MAP_ANONYMOUS | MAP_FIXED_NOREPLACE, -1, 0);
	struct hmmgpu *gpu;

	if (word != hole || hmmgpu_sync(inherited) != -EACCES)
		return false;
	hmmgpu_close(inherited);
	return !hmmgpu_open(0, 0, &gpu) && !hmmgpu_fill(hmmgpu_default_stream(gpu), word, 3, 8) &&
	       !hmmgpu_sync(gpu) && *word == 3;
}

static void a_child_closes_the_parents_handle_and_opens_its_own(void **state)
{
	struct hmmgpu_stream *stream = hmmgpu_default_stream(*state);
	void *device = alloc(*state, HMMGPU_MEMORY_DEVICE, 4096);
	uint64_t word = 0;
	int status = -1;
	pid_t child;

	assert_ok(hmmgpu_fill(stream, device, 6, 8));
	child = fork();
	if (!child)
		_exit(!child_uses_the_gpu(*state, device));
	waitpid(child, &status, 0);
	assert_int_equal(status, 0);

	assert_ok(hmmgpu_copy(stream, &word, device, 8));
	assert_ok(hmmgpu_stream_sync(stream));
	assert_int_equal(word, 6);
}

static int churn_once(struct hmmgpu *gpu, uint64_t value)
{
	struct hmmgpu_stream *stream;
	struct hmmgpu_module *module;
	void *pooled, *pinned;
	int err;

	err = hmmgpu_stream_create(gpu, &stream) ?: hmmgpu_module_load(gpu, SAMPLE, &module) ?:
	      hmmgpu_alloc(gpu, HMMGPU_MEMORY_PINNED, 8, &pinned) ?:
	      hmmgpu_alloc_async(stream, 8, &pooled) ?: hmmgpu_fill(stream, pooled, value, 8) ?:
	      hmmgpu_copy(stream, pinned, pooled, 8) ?: hmmgpu_free_async(stream, pooled) ?:
	      hmmgpu_sync(gpu);
	if (err || *(uint64_t *)pinned != value)
		return err ?: -EILSEQ;
	return hmmgpu_stream_destroy(stream) ?: hmmgpu_module_unload(module) ?:
	       hmmgpu_free(gpu, pinned);
}

static void *churn(void *gpu)
{
	long err = 0;

	for (int round = 0; round < 10 && !err; round++)
		err = churn_once(gpu, pthread_self() + round);
	return (void *)err;
}

static void threads_share_a_handle(void **state)
{
	pthread_t threads[4];
	void *results[4];

	for (int i = 0; i < 4; i++)
		assert_ok(pthread_create(&threads[i], NULL, churn, *state));
	for (int i = 0; i < 4; i++)
		pthread_join(threads[i], &results[i]);
	for (int i = 0; i < 4; i++)
		assert_ok((long)results[i]);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		gpu_test(each_load_has_its_own_globals),
		gpu_test(an_image_of_version_1_runs),
		gpu_test(a_kernel_gets_what_it_states_on_every_gpu),
		gpu_test(a_kernel_calls_another_modules_function),
		cmocka_unit_test(code_and_globals_cause_no_faults_even_in_strict_mode),
		gpu_test(bad_modules_are_refused),
		gpu_test(bad_launches_are_refused_at_once),
		gpu_test(a_failure_is_described_and_reported_once),
		gpu_test(free_waits_for_queued_work_and_keeps_its_failure),
		gpu_test(absurd_allocations_are_refused),
		gpu_test(the_pool_reuses_memory_in_stream_order),
		gpu_test(handles_close_in_any_order_with_memory_pending_on_each_other),
		gpu_test(random_allocations_never_overlap),
		gpu_test(a_full_stream_waits_for_room),
		gpu_test(a_hint_may_name_a_gpu_that_is_not_open),
		gpu_test(close_releases_everything_though_a_child_shares_the_file),
		gpu_test(a_child_closes_the_parents_handle_and_opens_its_own),
		gpu_test(threads_share_a_handle),
	};

	cmocka_set_message_output(CM_OUTPUT_TAP);
	return cmocka_run_group_tests(tests, NULL, NULL);
}
