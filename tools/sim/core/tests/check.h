/* SPDX-License-Identifier: MIT */
#ifndef SIM_CORE_TESTS_CHECK_H
#define SIM_CORE_TESTS_CHECK_H

/* cmocka, with a rig as each test's state */
#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>

#include "rig.h"

/* A free address for a test's own instructions, and two of them */
#define CODE			0x100000
#define RET			0x00008067
#define EBREAK			0x00100073

#define ARRAY_SIZE(array)	(sizeof(array) / sizeof((array)[0]))
#define RIG_TEST(test)		cmocka_unit_test_setup_teardown(test, rig_setup, rig_teardown)

static inline enum core_outcome run_at(struct rig *rig, uint64_t entry, uint32_t threads)
{
	return rig_run(rig, rig_describe(entry, 1, threads), (struct kernel_args){});
}

static inline int rig_setup(void **state)
{
	*state = rig_create();
	return 0;
}

static inline int rig_teardown(void **state)
{
	rig_destroy(*state);
	return 0;
}

#endif /* SIM_CORE_TESTS_CHECK_H */
