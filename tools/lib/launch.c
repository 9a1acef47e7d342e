// SPDX-License-Identifier: MIT
/* Building launch descriptors */
#include <string.h>

#include <hmmgpu_launch.h>

#include "internal.h"

struct launch {
	struct hmmgpu_launch_desc desc;
	char args[HMMGPU_MAX_ARGS];
};

_Static_assert(HMMGPU_MAX_ARGS <= HMMGPU_MAX_ARGS_SIZE, "the device takes the arguments");
_Static_assert(sizeof(struct launch) <= DRM_HMMGPU_MAX_LAUNCH_SIZE, "and so does the driver");

/* The device would refuse these too, but only when the launch runs. */
static bool is_valid_shape(const __u32 grid[3], const __u32 block[3])
{
	unsigned __int128 threads = (unsigned __int128)block[0] * block[1] * block[2];

	return threads && threads <= HMMGPU_MAX_BLOCK_THREADS &&
	       grid[0] && grid[0] <= HMMGPU_MAX_GRID_X &&
	       grid[1] <= HMMGPU_MAX_GRID_YZ && grid[2] <= HMMGPU_MAX_GRID_YZ &&
	       threads * grid[0] * grid[1] * grid[2] <= UINT64_MAX;
}

int hmmgpu_launch(struct hmmgpu_stream *stream, struct hmmgpu_kernel *kernel,
		  struct hmmgpu_dim grid, struct hmmgpu_dim block, const void *args, size_t size)
{
	struct launch launch;
	struct drm_hmmgpu_op op = {
		.type = DRM_HMMGPU_OP_LAUNCH,
		.src = (uintptr_t)&launch,
		.size = sizeof(launch.desc) + size,
	};

	if (!stream || !kernel || kernel->module->gpu != stream->gpu || (size && !args))
		return -EINVAL;
	if (size > HMMGPU_MAX_ARGS)
		return -E2BIG;

	launch.desc = (struct hmmgpu_launch_desc) {
		.version = HMMGPU_LAUNCH_VERSION,
		.args_size = size,
		.entry = kernel->entry,
		.grid = { grid.x, grid.y ?: 1, grid.z ?: 1 },
		.block = { block.x, block.y ?: 1, block.z ?: 1 },
		.shared_size = kernel->module->image.shared_size,
		.stack_size = HMMGPU_MAX_STACK_SIZE,
	};
	if (!is_valid_shape(launch.desc.grid, launch.desc.block))
		return -EINVAL;
	if (size)
		memcpy(launch.args, args, size);
	return hg_submit(stream, &op, 1);
}

int hmmgpu_launch_named(struct hmmgpu_stream *stream, const char *name, uint32_t blocks,
			uint32_t threads, const void *args, size_t size)
{
	struct hmmgpu_dim grid = { .x = blocks }, block = { .x = threads };
	struct hmmgpu_module *module;
	struct hmmgpu_kernel *kernel;

	if (!stream)
		return -EINVAL;
	return hmmgpu_module_load(stream->gpu, NULL, &module) ?:
	       hmmgpu_module_kernel(module, name, &kernel) ?:
	       hmmgpu_launch(stream, kernel, grid, block, args, size);
}
