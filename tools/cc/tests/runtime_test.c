// SPDX-License-Identifier: MIT
/* What <hmmgpu_kernel.h> promises to GPU code */
#include <errno.h>
#include <math.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#include "image_format.h"
#include "runtime_test.h"
#include "unit.h"

/* What the latest run_aloud() wrote to standard output and standard error */
static char output[2 * MIB];

static int run_aloud(struct hmmgpu *gpu, const char *kernel, uint32_t blocks, uint32_t threads,
		     struct args args)
{
	int out = dup(STDOUT_FILENO), error = dup(STDERR_FILENO), file = memfd_create("output", 0);
	ssize_t size;
	int result;

	fflush(stdout);
	dup2(file, STDOUT_FILENO);
	dup2(file, STDERR_FILENO);
	result = hmmgpu_launch_named(hmmgpu_default_stream(gpu), kernel, blocks, threads, &args,
				     sizeof(args)) ?: hmmgpu_sync(gpu);
	dup2(out, STDOUT_FILENO);
	dup2(error, STDERR_FILENO);

	size = pread(file, output, sizeof(output) - 1, 0);
	assert_true(size >= 0);
	output[size] = '\0';
	close(file);
	close(error);
	close(out);
	return result;
}

static void threads_know_their_positions(void **state)
{
	struct hmmgpu_dim grid = { 2, 3, 2 }, block = { 5, 4, 3 };
	static struct position got[12 * 60];
	struct args args = { .data = got };
	struct hmmgpu_module *module;
	struct hmmgpu_kernel *kernel;

	assert_ok(hmmgpu_module_load(*state, NULL, &module));
	assert_ok(hmmgpu_module_kernel(module, "locate", &kernel));
	assert_ok(hmmgpu_launch(hmmgpu_default_stream(*state), kernel, grid, block, &args,
				sizeof(args)));
	assert_ok(hmmgpu_sync(*state));

	for (uint32_t i = 0; i < 12 * 60; i++) {
		struct position expected = {
			{ i % 5, i / 5 % 4, i / 20 % 3 }, { i / 60 % 2, i / 120 % 3, i / 360 },
			{ 5, 4, 3 }, { 2, 3, 2 },
		};

		assert_memory_equal(&got[i], &expected, sizeof(expected));
	}
}

static void atomics_work_at_every_width(void **state)
{
	struct tallies t = { .guard = 0x5a, .and16 = 0xffff };
	struct args args = { .data = &t };

	assert_ok(RUN(*state, tally, 7, 143, &args));
	assert_int_equal(t.add8, 1001 % 256);
	assert_int_equal(t.sub8, 256 - 1001 % 256);
	assert_int_equal(t.xor8, 1000 % 256);
	assert_int_equal(t.guard, 0x5a);
	assert_int_equal(t.add16, 100100 % 65536);
	assert_int_equal(t.cas16, 1001);
	assert_int_equal(t.or16, 0x7fff);
	assert_int_equal(t.and16, 0x8000);
	assert_int_equal(t.exchanged_sum, 3 * 1000);
	assert_int_equal(t.add32, 500500);
	assert_int_equal(t.add64, 1001UL << 32);
	assert_int_equal(t.min8, -99);
	assert_int_equal(t.min32, -1000);
	assert_int_equal(t.max64, (1UL << 63) + 1000);
	assert_true(t.max_double == 500 && t.add_float == 500.5 && t.add_double == 250.25);

	/* 1,001 is a multiple of 7, so both have just wrapped. */
	assert_ok(RUN(*state, tally, 1, 2, &args));
	assert_int_equal(t.inc32, 2);
	assert_int_equal(t.dec32, 5);
}

static void blocks_have_zeroed_shared_memory_and_barriers(void **state)
{
	uint64_t sums[100] = {};
	struct args args = { .data = sums };

	assert_ok(RUN(*state, reduce, 100, 256, &args));
	for (uint64_t block = 0; block < 100; block++)
		assert_int_equal(sums[block], block * 256 * 256 + 255 * 128);
}

static void lanes_and_warps_exchange_values(void **state)
{
	struct exchanged got[64] = {};
	struct args args = { .data = got };

	assert_ok(RUN(*state, exchange, 1, 64, &args));
	for (int id = 0; id < 64; id++) {
		int lane = id % 32;

		assert_int_equal(got[id].ballot, 0xeeeeeeee);
		assert_int_equal(got[id].any, id >= 32);
		assert_int_equal(got[id].all, id < 32);
		assert_int_equal(got[id].match, 0xffU << lane / 8 * 8);
		assert_int_equal(got[id].sum, lane < 4 ? 6 : 490);
		assert_int_equal(got[id].lowest, -(id | 31));
		assert_true(got[id].shuffled == (id ^ 31) + 0.5);
		assert_true(got[id].up == (lane < 2 ? id : id - 2) * 1.5f);
		assert_int_equal(got[id].down, lane > 28 ? -id : -id - 3);
		assert_ptr_equal(got[id].across, &got[id ^ 1]);
		assert_true(got[id].active >> lane & 1);
		assert_int_equal(got[id].counted, 8);
		assert_int_equal(got[id].relayed, id < 32 ? id + 32 : 0);
	}
}

static int run_with(struct hmmgpu *gpu, const char *name, struct args args,
		    struct hmmgpu_launch_config config)
{
	struct hmmgpu_module *module;
	struct hmmgpu_kernel *kernel;

	config.grid.x = 1;
	config.args = &args;
	config.args_size = sizeof(args);
	return hmmgpu_module_load(gpu, NULL, &module) ?:
	       hmmgpu_module_kernel(module, name, &kernel) ?:
	       hmmgpu_launch_with(hmmgpu_default_stream(gpu), kernel, &config, NULL) ?:
	       hmmgpu_sync(gpu);
}

static void dynamic_shared_memory_has_the_size_asked_for(void **state)
{
	struct hmmgpu_launch_config config = { .block = { 64 }, .dynamic_shared_size = 80000 };
	uint64_t sum = 0;

	assert_ok(run_with(*state, "use_dynamic", (struct args) { &sum, 0 }, config));
	assert_int_equal(sum, 19999 * 10000 + 3);
	assert_int_equal(run_with(*state, "use_dynamic", (struct args) { &sum, 1 }, config), -EFAULT);
	config.dynamic_shared_size = 96 << 10;
	assert_int_equal(run_with(*state, "use_dynamic", (struct args) { &sum, 0 }, config), -EINVAL);
}

static void each_thread_has_its_own_random_numbers_and_errno(void **state)
{
	struct drawn drawn[128];
	struct args args = { .data = drawn };

	/* The second launch must not repeat the first one's numbers. */
	assert_ok(RUN(*state, draw, 1, 64, &args));
	args.data = drawn + 64;
	assert_ok(RUN(*state, draw, 1, 64, &args));
	for (int i = 0; i < 128; i++) {
		for (int other = 0; other < i; other++)
			assert_true(drawn[i].unseeded != drawn[other].unseeded &&
				    drawn[i].random != drawn[other].random &&
				    drawn[i].fraction != drawn[other].fraction);
		assert_true(drawn[i].unseeded >= 0 && drawn[i].fraction >= 0 && drawn[i].fraction < 1);
		assert_memory_equal(drawn[i].seeded, drawn[i % 2].seeded, sizeof(drawn[i].seeded));
		assert_int_not_equal(drawn[i].seeded[0], drawn[i].seeded[1]);
		assert_int_not_equal(drawn[i].seeded[0], drawn[i ^ 1].seeded[0]);
		srand48(i % 64);
		assert_int_equal(drawn[i].posix, lrand48());
		assert_int_equal(drawn[i].error, i % 2 ? ERANGE : 0);
	}
}

/* Returns how many of 256 threads got @size bytes that are theirs alone. */
static int reallocate(struct hmmgpu *gpu, unsigned char **blocks, size_t size)
{
	struct args args = { blocks, size };
	int count = 0;

	assert_ok(RUN(gpu, reallocate, 4, 64, &args));
	for (int i = 0; i < 256; i++) {
		count += !!blocks[i];
		assert_int_equal((uintptr_t)blocks[i] % 16, 0);
		for (size_t at = 0; blocks[i] && at < size; at++)
			assert_int_equal(blocks[i][at], i);
	}
	return count;
}

static void the_heap_has_the_size_asked_for_and_is_reused(void **state)
{
	unsigned char *blocks[256] = {};

	assert_ok(hmmgpu_set_heap_size(*state, 128 << 10));
	for (size_t size = 1; size < 200; size += 33)
		assert_int_equal(reallocate(*state, blocks, size), 256);
	assert_int_equal(reallocate(*state, blocks, 0), 0);
	assert_in_range(reallocate(*state, blocks, 1000), 100, 128);
	assert_int_equal(hmmgpu_set_heap_size(*state, MIB), -EBUSY);

	/* The second free() of a block is a trap. */
	for (int i = 0; i < 256; i++)
		blocks[0] = blocks[0] ?: blocks[i];
	blocks[1] = blocks[0];
	assert_int_equal(RUN(*state, reallocate, 1, 2, &(struct args) { blocks }), -EDOM);
}

static void mathematics_agrees_with_the_cpu(void **state)
{
	double values[64];
	struct args args = { .data = values };

	for (int i = 0; i < 64; i++)
		values[i] = i * 0.37;
	assert_ok(RUN(*state, calculate, 1, 64, &args));
	for (int i = 0; i < 64; i++) {
		double x = i * 0.37;
		double expected = sin(x) + exp(x / 10) + log(x + 1) + sqrt(x) + pow(x, 1.5) +
				  atan2f(x, 2);

		assert_true(fabs(values[i] - expected) < 1e-6);
	}
}

static void strings_work_and_char_is_signed(void **state)
{
	char text[32] = "ba\xff";
	struct args args = { text, sizeof(text) };

	assert_ok(RUN(*state, edit_text, 1, 1, &args));
	assert_string_equal(text, "bba\xff 1 -1");
}

static void cxx_has_templates_lambdas_and_virtual_calls(void **state)
{
	uint32_t area = 0;
	struct args args = { .data = &area };

	assert_ok(RUN(*state, largest_area, 1, 64, &args));
	assert_int_equal(area, 62 * 3);
}

static void stdio_reaches_standard_output(void **state)
{
	assert_ok(run_aloud(*state, "greet", 1, 1, (struct args) {}));
	assert_string_equal(output, "formats  3.14 0x10000000000 !\nputs\nc-1\n");
}

/* Returns what follows @lines whole lines of @length bytes, each with another id. */
static const char *assert_distinct_lines(size_t lines, size_t length)
{
	bool seen[2048] = {};
	char *line = output, *end;

	for (; lines--; line += length) {
		size_t id = strtoul(line, &end, 10);

		assert_ptr_equal(end, line + length - 1);
		assert_true(*end == '\n' && id < 2048 && !seen[id]);
		seen[id] = true;
	}
	return line;
}

static void *symbol(struct hmmgpu *gpu, const char *name)
{
	struct hmmgpu_module *module;
	void *addr = NULL;

	assert_ok(hmmgpu_module_load(gpu, NULL, &module));
	assert_ok(hmmgpu_module_symbol(module, name, &addr, NULL));
	return addr;
}

static void a_global_is_one_variable_for_all_gpus(void **state)
{
	struct hmmgpu *gpus[2] = { *state };
	long *counter;

	assert_ok(hmmgpu_open(1, 0, &gpus[1]));
	counter = symbol(gpus[0], "counter");
	assert_ptr_equal(symbol(gpus[1], "counter"), counter);
	*counter = 5;
	for (int i = 0; i < 20; i++)
		assert_ok(hmmgpu_launch_named(hmmgpu_default_stream(gpus[i % 2]), "count", 10, 100,
					      NULL, 0));
	assert_ok(hmmgpu_sync(gpus[0]) ?: hmmgpu_sync(gpus[1]));
	assert_int_equal(*counter, 20005);

	/* It outlives the handle that loaded it, and either handle passes on what is printed. */
	hmmgpu_close(gpus[0]);
	*state = gpus[1];
	assert_ok(run_aloud(gpus[1], "count", 1, 1, (struct args) {}));
	assert_int_equal(*counter, 20006);
	assert_ok(run_aloud(gpus[1], "print_id", 1, 1, (struct args) { .count = 2 }));
	assert_string_equal(output, "0\n");
}

static void messages_do_not_mix_and_none_is_lost(void **state)
{
	struct hmmgpu_log *log = symbol(*state, "hmmgpu_log");

	assert_ok(run_aloud(*state, "print_id", 8, 128, (struct args) { .count = 7 }));
	assert_string_equal(assert_distinct_lines(1024, 7), "");

	/* More than 1 MiB, which also goes round the end of the ring */
	log->head = HMMGPU_LOG_SIZE - 10000;
	log->tail = log->head;
	assert_ok(run_aloud(*state, "print_id", 1, 260, (struct args) { .count = 4096 }));
	assert_string_equal(assert_distinct_lines(260, 4096), "");
}

static void a_full_log_says_so(void **state)
{
	struct hmmgpu_log *log = symbol(*state, "hmmgpu_log");

	/* This looks like text that failed threads never wrote. */
	log->head += HMMGPU_LOG_SIZE - 60 * 7;
	assert_ok(run_aloud(*state, "print_id", 1, 64, (struct args) { .count = 7 }));
	assert_string_equal(assert_distinct_lines(60, 7),
			    "hmmgpu: 4 messages from printf() found no room\n");
}

static void assert_fails(const char *kernel, struct args args, int err, const char *message)
{
	struct hmmgpu *gpu;
	int result;

	assert_ok(hmmgpu_open(0, 0, &gpu));
	result = run_aloud(gpu, kernel, 1, 64, args);
	assert_matches(output, message);
	assert_int_equal(result, err);

	assert_ok(run_aloud(gpu, "print_id", 1, 1, (struct args) { .count = 2 }));
	assert_string_equal(output, "0\n");
	hmmgpu_close(gpu);
}

#define FAILED "hmmgpu: a launch on GPU 0 failed: "

static void a_failed_assertion_names_its_line(void **state)
{
	assert_fails("check_id", (struct args) { .count = 33 }, -EDOM,
		     "*test.gpu.c:1000: check_id: thread 33: assertion `* != a->count' failed\n"
		     FAILED "failed assertion or trap, in check_id at *test.gpu.c:1000 (pc *)\n");
	assert_fails("give_up", (struct args) {}, -EDOM, FAILED "*trap, in abort *\n");
}

static void a_bad_access_names_the_inlined_function(void **state)
{
	assert_fails("peek_inline", (struct args) { output, 8 }, -EFAULT,
		     FAILED "read of 0x8: *, in peek at *gpu.c:2000, inlined into peek_inline *\n");
}

static void a_bad_access_in_a_function_names_the_kernel_too(void **state)
{
	assert_fails("poke_by_call", (struct args) { NULL, 0x120 }, -EFAULT,
		     FAILED "write to 0x120: *, in poke at *gpu.c:4000 *the kernel poke_by_call\n");
}

static void a_deadlock_is_named(void **state)
{
	assert_fails("wait_in_vain", (struct args) {}, -EILSEQ,
		     FAILED "* cannot complete, in wait_in_vain at *gpu.c:5000 (pc *)\n");
}

static void an_illegal_instruction_is_named(void **state)
{
	assert_fails("illegal", (struct args) {}, -EILSEQ,
		     FAILED "illegal instruction, in illegal at *gpu.c:3000 (pc *)\n");
}

static void the_stack_is_deep_and_its_end_is_named(void **state)
{
	size_t depth = 0;
	struct args args = { &depth, 60 };

	assert_ok(RUN(*state, recurse, 1, 1, &args));
	assert_int_equal(depth, 60);
	assert_fails("recurse", (struct args) { &depth, 70 }, -EOVERFLOW,
		     FAILED "stack overflow, in descend at *\n");
	assert_ok(run_with(*state, "recurse", (struct args) { &depth, 900 },
			   (struct hmmgpu_launch_config) { .block = { 1 }, .stack_size = MIB }));
	assert_int_equal(depth, 900);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		gpu_test(threads_know_their_positions),
		gpu_test(atomics_work_at_every_width),
		gpu_test(blocks_have_zeroed_shared_memory_and_barriers),
		gpu_test(lanes_and_warps_exchange_values),
		gpu_test(dynamic_shared_memory_has_the_size_asked_for),
		gpu_test(each_thread_has_its_own_random_numbers_and_errno),
		gpu_test(the_heap_has_the_size_asked_for_and_is_reused),
		gpu_test(a_global_is_one_variable_for_all_gpus),
		gpu_test(mathematics_agrees_with_the_cpu),
		gpu_test(strings_work_and_char_is_signed),
		gpu_test(cxx_has_templates_lambdas_and_virtual_calls),
		gpu_test(stdio_reaches_standard_output),
		gpu_test(messages_do_not_mix_and_none_is_lost),
		gpu_test(a_full_log_says_so),
		cmocka_unit_test(a_failed_assertion_names_its_line),
		cmocka_unit_test(a_bad_access_names_the_inlined_function),
		cmocka_unit_test(a_bad_access_in_a_function_names_the_kernel_too),
		cmocka_unit_test(a_deadlock_is_named),
		cmocka_unit_test(an_illegal_instruction_is_named),
		gpu_test(the_stack_is_deep_and_its_end_is_named),
	};

	cmocka_set_message_output(CM_OUTPUT_TAP);
	return cmocka_run_group_tests(tests, NULL, NULL);
}
