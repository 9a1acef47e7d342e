/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef SELFTESTS_HOLD_H
#define SELFTESTS_HOLD_H

#include <hmmgpu.h>

#include "check.h"

/* Hold @stream's later work, with the GPU idle, until the event that is returned is signalled. */
static inline struct hmmgpu_event *stream_hold(struct hmmgpu *gpu, struct hmmgpu_stream *stream)
{
	struct hmmgpu_event *event;

	MUST(hmmgpu_event_create(gpu, &event));
	MUST(hmmgpu_event_hold(event));
	MUST(hmmgpu_stream_wait_event(stream, event));
	return event;
}

#endif
