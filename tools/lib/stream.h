/* SPDX-License-Identifier: MIT */
#ifndef HG_STREAM_H
#define HG_STREAM_H

#include "internal.h"

/* stream.c */
struct hmmgpu_stream *hg_stream_get(struct hmmgpu_stream *stream);
void hg_stream_put(struct hmmgpu_stream *stream);
void hg_stream_unlink(struct hmmgpu_stream *stream);
struct hmmgpu_stream *hg_stream_next(struct hmmgpu *gpu, struct hmmgpu_stream *stream);
int hg_stream_submit(struct hmmgpu_stream *stream, const struct drm_hmmgpu_op *ops, size_t count,
		     uint64_t *seq);
int64_t hg_deadline(int64_t timeout);
int hg_stream_wait(struct hmmgpu_stream *stream, uint64_t seq, int64_t deadline);
bool hg_stream_passed(struct hmmgpu_stream *stream, uint64_t seq);

/* Each round holds a reference, which a break must put. */
#define hg_for_each_stream(stream, gpu) \
	for ((stream) = hg_stream_next(gpu, NULL); stream; (stream) = hg_stream_next(gpu, stream))

/* wait.c */
void hg_failure_before(struct hmmgpu_stream *stream, uint64_t seq, struct hmmgpu_error *error);

#endif
