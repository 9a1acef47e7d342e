/* SPDX-License-Identifier: MIT */
/* cmocka, and what the library's tests add to it */
#ifndef UNIT_H
#define UNIT_H

#include <fnmatch.h>
#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>
#include <hmmgpu.h>

#define MIB (1UL << 20)

#define assert_ok(call) assert_int_equal(call, 0)

/* @pattern is a shell's. */
#define assert_matches(text, pattern) \
	assert_string_equal(fnmatch(pattern, text, 0) ? (text) : (pattern), pattern)

/* A test whose *state is GPU 0 */
#define gpu_test(test) cmocka_unit_test_setup_teardown(test, open_gpu, close_gpu)

static inline int open_gpu(void **state)
{
	struct hmmgpu *gpu = NULL;
	int err = hmmgpu_open(0, HMMGPU_OPEN_QUIET, &gpu);

	*state = gpu;
	return err;
}

static inline int close_gpu(void **state)
{
	hmmgpu_close(*state);
	return 0;
}

static inline uint64_t attribute(struct hmmgpu *gpu, enum hmmgpu_attribute which)
{
	uint64_t value = 0;

	assert_ok(hmmgpu_get_attribute(gpu, which, &value));
	return value;
}

static inline void *alloc(struct hmmgpu *gpu, enum hmmgpu_memory kind, size_t size)
{
	void *addr = NULL;

	assert_ok(hmmgpu_alloc(gpu, kind, size, &addr));
	return addr;
}

/* Runs a linked-in kernel to its end, and yields the result. */
#define RUN(gpu, kernel, blocks, threads, args) \
	(HMMGPU_LAUNCH(gpu, kernel, blocks, threads, args) ?: hmmgpu_sync(gpu))

#endif
