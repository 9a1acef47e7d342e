/* SPDX-License-Identifier: GPL-2.0-only */
/* Work that keeps a GPU running while a test does something to the memory under it. */
#ifndef SELFTESTS_BUSY_H
#define SELFTESTS_BUSY_H

#include <hmmgpu.h>
#include <pthread.h>
#include <stdatomic.h>

/* Adds 1 to every word of a range, over and over, and counts: one lost write shows at the end. */
struct adder {
	struct hmmgpu *gpu;
	struct hmmgpu_op op;
	pthread_t thread;
	atomic_ulong passes;
	atomic_bool stop;
};

/* Returns once the range has had a pass. */
struct adder *adder_start(struct hmmgpu *gpu, void *addr, size_t size);
/* Returns once it has had a pass that began after this call. */
void adder_wait(struct adder *adder);
/* Waits likewise, then stops. Returns how much was added to each word. */
uint64_t adder_stop(struct adder *adder);

/* One endless operation, which copies a range to shared memory where the CPU can watch. */
struct reader {
	struct hmmgpu_stream *stream;
	char *seen;
	size_t size;
};

/* Returns once the GPU has read @pattern. */
struct reader reader_start(struct hmmgpu *gpu, const void *addr, size_t size, uint64_t pattern);
/* Returns once the GPU has read @pattern in this part of the range, after this call. */
void reader_wait(struct reader *reader, size_t offset, size_t size, uint64_t pattern);

/* One endless operation that writes @pattern to a range. Returns once it has been over it. */
struct hmmgpu_stream *writer_start(struct hmmgpu *gpu, void *addr, size_t size, uint64_t pattern);

/* A new stream that is busy on memory of its own. Work queued on it never starts. */
struct hmmgpu_stream *blocked_stream(struct hmmgpu *gpu);

/* Cancel endless work, which must still be running, and destroy its stream. */
void endless_stop(struct hmmgpu_stream *stream);

#endif
