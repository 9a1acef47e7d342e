/* SPDX-License-Identifier: GPL-2.0-only */
/* One access that either the CPU or a GPU makes, so that a test can compare what each leaves. */
#ifndef SELFTESTS_TOUCH_H
#define SELFTESTS_TOUCH_H

#include <hmmgpu.h>

/* In place of a GPU */
#define CPU ((struct hmmgpu *)NULL)

/*
 * Checksum the range into @word, fill it with @word, or add @word to each of its words. Returns 0,
 * or the signal that the CPU took: SIGSEGV or SIGBUS. Only one thread may use the CPU at a time.
 */
int touch(struct hmmgpu *gpu, enum hmmgpu_access access, void *addr, size_t size, uint64_t *word);
int touch_write(struct hmmgpu *gpu, void *addr, size_t size, uint64_t word);
/* Waits. Returns 0, or the signal that the CPU would have taken where the stream's work failed. */
int stream_signal(struct hmmgpu_stream *stream);

#endif
