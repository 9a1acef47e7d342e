// SPDX-License-Identifier: GPL-2.0-only
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <time.h>
#include <unistd.h>

#include "check.h"

static void __attribute__((format(printf, 1, 0))) vnote(const char *format, va_list args)
{
	char text[512];

	vsnprintf(text, sizeof(text), format, args);
	dprintf(STDERR_FILENO, "# %s\n", text);
}

void note(const char *format, ...)
{
	va_list args;

	va_start(args, format);
	vnote(format, args);
	va_end(args);
}

void die(const char *format, ...)
{
	va_list args;

	va_start(args, format);
	vnote(format, args);
	va_end(args);
	abort();
}

int64_t now(void)
{
	struct timespec time;

	clock_gettime(CLOCK_MONOTONIC, &time);
	return time.tv_sec * SECOND + time.tv_nsec;
}

void keep_waiting(int64_t deadline, const char *file, int line, const char *condition)
{
	if (now() > deadline)
		die("%s:%d: gave up waiting for %s", file, line, condition);
	usleep(500);
}

void check_that(bool holds, const char *file, int line, const char *condition)
{
	if (!holds)
		die("%s:%d: expected %s", file, line, condition);
}

void check_zero(int err, const char *file, int line, const char *call)
{
	if (err)
		die("%s:%d: %s: %s", file, line, call, strerror(abs(err)));
}

long check_syscall(long result, const char *file, int line, const char *call)
{
	if (result == -1)
		die("%s:%d: %s: %s", file, line, call, strerror(errno));
	return result;
}
