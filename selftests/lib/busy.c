// SPDX-License-Identifier: GPL-2.0-only
#include "busy.h"
#include "check.h"
#include "gpu.h"
#include "pattern.h"
#include "system.h"

/* Each operation is long beside the gap before the next, and short beside a test. */
#define BYTES_PER_OP	MIB

static void *adder_run(void *data)
{
	struct adder *adder = data;
	struct hmmgpu_stream *stream = gpu_stream(adder->gpu);

	while (!adder->stop) {
		MUST(hmmgpu_submit(stream, &adder->op, 1));
		stream_finish(stream);
		adder->passes += adder->op.repeat + 1;
	}
	MUST(hmmgpu_stream_destroy(stream));
	return NULL;
}

struct adder *adder_start(struct hmmgpu *gpu, void *addr, size_t size)
{
	struct adder *adder = (struct adder *)map_anon(PAGE);

	adder->gpu = gpu;
	adder->op = (struct hmmgpu_op){
		.type = HMMGPU_OP_ATOMIC_ADD,
		.repeat = BYTES_PER_OP / size,
		.dst = addr,
		.size = size,
		.value = 1,
	};
	MUST(pthread_create(&adder->thread, NULL, adder_run, adder));
	WAIT_FOR(adder->passes);
	return adder;
}

void adder_wait(struct adder *adder)
{
	unsigned long target = adder->passes + 2 * (adder->op.repeat + 1UL);

	WAIT_FOR(adder->passes >= target);
}

uint64_t adder_stop(struct adder *adder)
{
	uint64_t added;

	adder_wait(adder);
	adder->stop = true;
	MUST(pthread_join(adder->thread, NULL));
	added = adder->passes;
	SYS(munmap(adder, PAGE));
	return added;
}

static struct hmmgpu_stream *copy_for_ever(struct hmmgpu *gpu, void *dst, const void *src,
					   size_t size)
{
	struct hmmgpu_stream *stream = gpu_stream(gpu);
	const struct hmmgpu_op op = {
		.type = HMMGPU_OP_COPY,
		.repeat = UINT32_MAX,
		.dst = dst,
		.src = src,
		.size = size,
	};

	MUST(hmmgpu_submit(stream, &op, 1));
	return stream;
}

struct reader reader_start(struct hmmgpu *gpu, const void *addr, size_t size, uint64_t pattern)
{
	struct reader reader = { .seen = map_staging(size), .size = size };

	reader.stream = copy_for_ever(gpu, reader.seen, addr, size);
	reader_wait(&reader, 0, size, pattern);
	return reader;
}

void reader_wait(struct reader *reader, size_t offset, size_t size, uint64_t pattern)
{
	uint64_t expected = pattern_checksum(pattern, size);
	int64_t deadline = now() + PATIENCE;

	memset(reader->seen + offset, 0xa5, size);
	while (checksum(reader->seen + offset, size) != expected) {
		int err = hmmgpu_stream_wait(reader->stream, MSEC);

		if (err != -ETIME || now() > deadline) {
			cpu_reads(reader->seen + offset, size, pattern);
			die("the GPU never read the expected data: %s", strerror(-err));
		}
	}
}

struct hmmgpu_stream *writer_start(struct hmmgpu *gpu, void *addr, size_t size, uint64_t pattern)
{
	char *source = map_staging(size);
	struct hmmgpu_stream *stream;

	cpu_write(source, size, pattern);
	gpu_copy(gpu, addr, source, size);
	/* The CPU would disturb the range by looking, so watch the source being mapped anew. */
	SYS(madvise(source, size, MADV_DONTNEED));
	stream = copy_for_ever(gpu, addr, source, size);
	WAIT_FOR(page_info(gpu, source + size - 1).mapped_by);
	return stream;
}

struct hmmgpu_stream *blocked_stream(struct hmmgpu *gpu)
{
	return reader_start(gpu, map_shared(16 * PAGE), 16 * PAGE, ZEROS).stream;
}

void endless_stop(struct hmmgpu_stream *stream)
{
	CHECK(hmmgpu_stream_query(stream) == -EAGAIN);
	MUST(hmmgpu_stream_cancel(stream));
	CHECK(hmmgpu_stream_wait(stream, PATIENCE) == -ECANCELED);
	MUST(hmmgpu_stream_destroy(stream));
}
