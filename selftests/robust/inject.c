// SPDX-License-Identifier: GPL-2.0-only
#include <stdio.h>
#include <stdlib.h>

#include "inject.h"
#include "lib/check.h"
#include "lib/system.h"

void inject_set(const char *setting, long value)
{
	char path[128], text[32];

	snprintf(text, sizeof(text), "%ld", value);
	snprintf(path, sizeof(path), FAIL_SLAB "%s", setting);
	CHECK(write_text(path, text));
	snprintf(path, sizeof(path), FAIL_PAGES "%s", setting);
	CHECK(write_text(path, text));
}

bool inject_reset(void)
{
	if (!getenv("HMMGPU_VM") || !write_text(FAIL_PAGES "ignore-gfp-highmem", "0"))
		return false;
	inject_set("probability", 0);
	inject_set("verbose", 0);
	inject_set("ignore-gfp-wait", 0);
	inject_set("task-filter", 1);
	return write_text(FAIL_PAGES "min-order", "0");
}

bool finishes_unstarved(struct hmmgpu_stream *stream)
{
	int err = hmmgpu_stream_wait(stream, PATIENCE);
	struct hmmgpu_error error;

	if (!err)
		return true;
	MUST(hmmgpu_stream_error(stream, &error));
	if (error.reason != HMMGPU_FAIL_NO_MEMORY)
		die("the wait gave %d, for reason %d", err, error.reason);
	return false;
}
