// SPDX-License-Identifier: GPL-2.0-only
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>

#include "lib/check.h"
#include "lib/gpu.h"
#include "support.h"

uint64_t option(const char *name, uint64_t otherwise)
{
	char variable[64], *end;
	const char *text;
	uint64_t value;

	snprintf(variable, sizeof(variable), "HMMGPU_%s", name);
	text = getenv(variable);
	if (!text)
		return otherwise;
	value = strtoull(text, &end, 0);
	if (end == text || *end)
		die("%s=%s is not a number", variable, text);
	return value;
}

uint64_t seed_for(uint64_t seed, uint64_t index)
{
	uint64_t mixed = (seed * 0x9e3779b97f4a7c15ULL + index) * 0xd1342543de82ef95ULL;

	return mixed ^ mixed >> 29;
}

size_t vram_size(struct hmmgpu *gpu)
{
	return gpu_attribute(gpu, HMMGPU_ATTR_VRAM_TOTAL);
}

void leave_vram(struct hmmgpu *gpu, size_t size)
{
	gpu_alloc(gpu, HMMGPU_MEMORY_DEVICE, vram_size(gpu) - size);
}

void await_empty_vram(void)
{
	for (int i = 0; i < hmmgpu_device_count(); i++) {
		struct hmmgpu *gpu = gpu_open(i);

		WAIT_FOR(gpu_attribute(gpu, HMMGPU_ATTR_VRAM_FREE) == vram_size(gpu));
		hmmgpu_close(gpu);
	}
}

int open_unattached(struct hmmgpu *gpu)
{
	char path[64];

	snprintf(path, sizeof(path), "/proc/self/fd/%d", hmmgpu_fd(gpu));
	return (int)SYS(open(path, O_RDWR | O_CLOEXEC));
}

char *remote_address(unsigned int index)
{
	/* The kernel hands addresses out from the top down, and never gets this far. */
	return (char *)(1UL << 44) + ((size_t)index << 30);
}
