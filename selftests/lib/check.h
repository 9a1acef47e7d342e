/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * Checks that work in any thread or child process, which the harness's own do not.
 *
 * Throughout this library, an action aborts the test if it fails, and a predicate (a function
 * that returns bool) prints what it saw and leaves the verdict to ASSERT_TRUE() or CHECK().
 */
#ifndef SELFTESTS_CHECK_H
#define SELFTESTS_CHECK_H

#include <errno.h>
#include <stdbool.h>
#include <stdint.h>
#include <string.h>

#define KIB		1024UL
#define MIB		(1024 * KIB)
#define PAGE		(4 * KIB)
#define BLOCK		(2 * MIB)

#define MSEC		1000000LL
#define SECOND		(1000 * MSEC)
/* How long anything may take. Only a failing test waits this long. */
#define PATIENCE	(60 * SECOND)

void note(const char *format, ...) __attribute__((format(printf, 1, 2)));
void die(const char *format, ...) __attribute__((format(printf, 1, 2), noreturn));

int64_t now(void);
void keep_waiting(int64_t deadline, const char *file, int line, const char *condition);
void check_that(bool holds, const char *file, int line, const char *condition);
void check_zero(int err, const char *file, int line, const char *call);
long check_syscall(long result, const char *file, int line, const char *call);

#define CHECK(condition)	check_that(condition, __FILE__, __LINE__, #condition)
/* For libhmmgpu and pthreads, which return 0 or an errno */
#define MUST(call)		check_zero(call, __FILE__, __LINE__, #call)
/* For system calls, which return -1 and set errno. Yields the result. */
#define SYS(call)		check_syscall((long)(call), __FILE__, __LINE__, #call)

#define WAIT_FOR(condition) do {						\
	int64_t deadline_ = now() + PATIENCE;					\
										\
	while (!(condition))							\
		keep_waiting(deadline_, __FILE__, __LINE__, #condition);	\
} while (0)

#endif
