// SPDX-License-Identifier: MIT
/* The fixed operations */
#include <stdlib.h>

#include "internal.h"

HG_SAME_VALUE(OP_COPY);
HG_SAME_VALUE(OP_FILL);
HG_SAME_VALUE(OP_CHECKSUM);
HG_SAME_VALUE(OP_ATOMIC_ADD);

static int convert(const struct hmmgpu_op *op, struct drm_hmmgpu_op *converted)
{
	if (op->type < HMMGPU_OP_COPY || op->type > HMMGPU_OP_ATOMIC_ADD)
		return -EINVAL;
	for (size_t i = 0; i < ARRAY_SIZE(op->reserved); i++)
		if (op->reserved[i])
			return -EINVAL;

	*converted = (struct drm_hmmgpu_op) {
		.type = op->type,
		.dst = (uintptr_t)op->dst,
		.src = (uintptr_t)op->src,
		.size = op->size,
		.value = op->value,
		.repeat = op->repeat,
	};
	return 0;
}

int hmmgpu_submit(struct hmmgpu_stream *stream, const struct hmmgpu_op *ops, size_t count)
{
	struct drm_hmmgpu_op *converted;
	int err = 0;

	if (!ops || !count || count > HMMGPU_MAX_BATCH)
		return -EINVAL;
	converted = malloc(count * sizeof(*converted));
	if (!converted)
		return -ENOMEM;
	for (size_t i = 0; i < count && !err; i++)
		err = convert(&ops[i], &converted[i]);
	if (!err)
		err = hg_submit(stream, converted, count);
	free(converted);
	return err;
}

static int submit_one(struct hmmgpu_stream *stream, enum drm_hmmgpu_op_type type, void *dst,
		      const void *src, uint64_t value, size_t size)
{
	struct drm_hmmgpu_op op = {
		.type = type,
		.dst = (uintptr_t)dst,
		.src = (uintptr_t)src,
		.size = size,
		.value = value,
	};

	if (stream && !size)
		return 0;
	return hg_submit(stream, &op, 1);
}

int hmmgpu_copy(struct hmmgpu_stream *stream, void *dst, const void *src, size_t size)
{
	return submit_one(stream, DRM_HMMGPU_OP_COPY, dst, src, 0, size);
}

int hmmgpu_fill(struct hmmgpu_stream *stream, void *dst, uint64_t pattern, size_t size)
{
	return submit_one(stream, DRM_HMMGPU_OP_FILL, dst, NULL, pattern, size);
}

int hmmgpu_checksum(struct hmmgpu_stream *stream, const void *src, size_t size, uint64_t *sum)
{
	if (!size || !sum)
		return -EINVAL;
	return submit_one(stream, DRM_HMMGPU_OP_CHECKSUM, sum, src, 0, size);
}

int hmmgpu_atomic_add(struct hmmgpu_stream *stream, void *dst, uint64_t value, size_t size)
{
	return submit_one(stream, DRM_HMMGPU_OP_ATOMIC_ADD, dst, NULL, value, size);
}
