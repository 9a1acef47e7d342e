// SPDX-License-Identifier: MIT
/* Finding the driver's render nodes */
#include <errno.h>
#include <fcntl.h>
#include <glob.h>
#include <stdbool.h>
#include <string.h>
#include <unistd.h>
#include <xf86drm.h>

#include "node.h"

#define RENDER_NODES DRM_DIR_NAME "/" DRM_RENDER_MINOR_NAME "*"

int hg_ioctl(int fd, unsigned long request, void *arg)
{
	return drmIoctl(fd, request, arg) ? -errno : 0;
}

int hg_node_attribute(int fd, enum drm_hmmgpu_attribute which, uint64_t *value)
{
	struct drm_hmmgpu_get_attribute get = { .which = which };
	int err = hg_ioctl(fd, DRM_IOCTL_HMMGPU_GET_ATTRIBUTE, &get);

	if (!err)
		*value = get.value;
	return err;
}

int hg_pin(int fd, const void *addr, size_t size, unsigned int flags, uint32_t *handle)
{
	struct drm_hmmgpu_register request = {
		.address = (uintptr_t)addr,
		.size = size,
		.flags = flags,
	};
	int err = hg_ioctl(fd, DRM_IOCTL_HMMGPU_REGISTER, &request);

	*handle = request.handle;
	return err;
}

/* Returns the GPU's index, or HMMGPU_NONE for another driver's node. */
static int node_index(int fd)
{
	drmVersionPtr version = drmGetVersion(fd);
	bool ours = version && version->name && !strcmp(version->name, "hmmgpu");
	uint64_t index;

	drmFreeVersion(version);
	if (!ours || hg_node_attribute(fd, DRM_HMMGPU_ATTR_INDEX, &index))
		return HMMGPU_NONE;
	return (int)index;
}

/* Opens GPU @wanted, and counts in @passed the other GPUs that it meets on the way. */
static int scan_nodes(int wanted, int *passed)
{
	int result = -ENODEV;
	glob_t nodes;

	if (glob(RENDER_NODES, 0, NULL, &nodes))
		return -ENODEV;

	for (size_t i = 0; i < nodes.gl_pathc; i++) {
		int fd = open(nodes.gl_pathv[i], O_RDWR | O_CLOEXEC);
		int index;

		if (fd < 0) {
			int err = -errno;

			/* It may be the one that is wanted, unless that is gone or never came. */
			if (err != -ENOENT && err != -ENXIO && !access("/sys/module/hmmgpu", F_OK))
				result = err;
			continue;
		}
		index = node_index(fd);
		if (index >= 0 && index == wanted) {
			result = fd;
			break;
		}
		*passed += index >= 0;
		close(fd);
	}
	globfree(&nodes);
	return result;
}

int hg_node_open(int index)
{
	int passed = 0;

	if (index < 0 || index >= HMMGPU_MAX_GPUS)
		return -ENODEV;
	return scan_nodes(index, &passed);
}

int hmmgpu_device_count(void)
{
	int count = 0;

	scan_nodes(HMMGPU_NONE, &count);
	return count;
}
