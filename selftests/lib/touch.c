// SPDX-License-Identifier: GPL-2.0-only
#include <setjmp.h>
#include <signal.h>

#include "check.h"
#include "pattern.h"
#include "touch.h"

static sigjmp_buf after_access;

static void leave_access(int signal)
{
	siglongjmp(after_access, signal);
}

static void cpu_access(enum hmmgpu_access access, uint64_t *words, size_t size, uint64_t *word)
{
	if (access == HMMGPU_ACCESS_READ) {
		*word = checksum(words, size);
		return;
	}
	for (size_t i = 0; i < size / 8; i++) {
		if (access == HMMGPU_ACCESS_WRITE)
			__atomic_store_n(&words[i], *word, __ATOMIC_RELAXED);
		else
			__atomic_fetch_add(&words[i], *word, __ATOMIC_RELAXED);
	}
}

static int cpu_touch(enum hmmgpu_access access, void *addr, size_t size, uint64_t *word)
{
	struct sigaction action = { .sa_handler = leave_access }, on_segv, on_bus;
	int signal;

	SYS(sigaction(SIGSEGV, &action, &on_segv));
	SYS(sigaction(SIGBUS, &action, &on_bus));
	signal = sigsetjmp(after_access, 1);
	if (!signal)
		cpu_access(access, addr, size, word);
	SYS(sigaction(SIGSEGV, &on_segv, NULL));
	SYS(sigaction(SIGBUS, &on_bus, NULL));
	return signal;
}

int stream_signal(struct hmmgpu_stream *stream)
{
	int err = hmmgpu_stream_wait(stream, PATIENCE);
	struct hmmgpu_error error;

	if (!err)
		return 0;
	MUST(hmmgpu_stream_error(stream, &error));
	switch (err == -EFAULT ? error.reason : HMMGPU_FAIL_NONE) {
	case HMMGPU_FAIL_UNMAPPED:
	case HMMGPU_FAIL_NO_ACCESS:
	case HMMGPU_FAIL_READ_ONLY:
		return SIGSEGV;
	case HMMGPU_FAIL_BUS:
		return SIGBUS;
	default:
		die("the wait gave %d (%s), for reason %d", err, strerror(-err), error.reason);
	}
}

int touch(struct hmmgpu *gpu, enum hmmgpu_access access, void *addr, size_t size, uint64_t *word)
{
	struct hmmgpu_stream *stream;

	if (gpu == CPU)
		return cpu_touch(access, addr, size, word);
	stream = hmmgpu_default_stream(gpu);
	if (access == HMMGPU_ACCESS_READ)
		MUST(hmmgpu_checksum(stream, addr, size, word));
	else if (access == HMMGPU_ACCESS_WRITE)
		MUST(hmmgpu_fill(stream, addr, *word, size));
	else
		MUST(hmmgpu_atomic_add(stream, addr, *word, size));
	return stream_signal(stream);
}

int touch_write(struct hmmgpu *gpu, void *addr, size_t size, uint64_t word)
{
	return touch(gpu, HMMGPU_ACCESS_WRITE, addr, size, &word);
}
