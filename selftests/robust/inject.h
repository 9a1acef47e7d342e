/* SPDX-License-Identifier: GPL-2.0-only */
/* The kernel's fault injection, for slab and page allocations alike. */
#ifndef SELFTESTS_ROBUST_INJECT_H
#define SELFTESTS_ROBUST_INJECT_H

#include <hmmgpu.h>
#include <stdbool.h>

#define FAIL_SLAB	"/sys/kernel/debug/failslab/"
#define FAIL_PAGES	"/sys/kernel/debug/fail_page_alloc/"

#define REQUIRE_INJECTION() \
	REQUIRE(inject_reset(), "only for root in a guest with a debug kernel")

/* Nothing fails, and any allocation can be made to. False if this machine is not for that. */
bool inject_reset(void);
void inject_set(const char *setting, long value);
/* Waits. Returns false if the work failed for want of memory, and aborts on any other error. */
bool finishes_unstarved(struct hmmgpu_stream *stream);

#endif
