// SPDX-License-Identifier: MIT
/* The explicit allocators, and registration */
#include <search.h>
#include <stdlib.h>
#include <sys/mman.h>

#include "internal.h"

HG_SAME_VALUE(REGISTER_READ_ONLY);

/* An allocation or a registration */
struct region {
	void *addr;		/* first, for hg_compare_addresses() */
	struct hmmgpu *gpu;
	size_t mapped;		/* bytes that the library mapped there */
	uint32_t pin;		/* the driver's registration, or 0 */
	bool on_device;
};

/* Orders structures that start with an address. */
int hg_compare_addresses(const void *a, const void *b)
{
	uintptr_t left = (uintptr_t)*(void *const *)a, right = (uintptr_t)*(void *const *)b;

	return (left > right) - (left < right);
}

static int map_anonymous(size_t size, size_t align, int prot, void **addr)
{
	size_t slack = align - HG_PAGE_SIZE, head;
	char *map = mmap(NULL, size + slack, prot, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);

	if (map == MAP_FAILED)
		return -ENOMEM;
	head = -(uintptr_t)map % align;
	if (head)
		munmap(map, head);
	if (slack > head)
		munmap(map + head + size, slack - head);
	*addr = map + head;
	return 0;
}

int hg_map_managed(struct hmmgpu *gpu, size_t size, void **addr)
{
	void *map;
	int err = map_anonymous(size, HG_HUGE_SIZE, PROT_READ | PROT_WRITE, &map);

	if (err)
		return err;
	err = hg_advise(gpu, map, size, DRM_HMMGPU_ADVISE_SET_MANAGED, 0);
	if (err)
		munmap(map, size);
	else
		*addr = map;
	return err;
}

/* Puts a new buffer over the reservation at @addr. The mapping alone keeps it alive. */
static int map_buffer(struct hmmgpu *gpu, void *addr, size_t size)
{
	struct drm_hmmgpu_map map = { .address = (uintptr_t)addr, .size = size };
	struct drm_hmmgpu_buffer_create create = { .size = size };
	int err = hg_ioctl(gpu->fd, DRM_IOCTL_HMMGPU_BUFFER_CREATE, &create);
	struct drm_gem_close gem = { .handle = create.handle };

	if (err)
		return err;
	if (mmap(addr, size, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_FIXED, gpu->fd,
		 (off_t)create.offset) == MAP_FAILED)
		err = -errno;
	hg_ioctl(gpu->fd, DRM_IOCTL_GEM_CLOSE, &gem);
	return err ?: hg_ioctl(gpu->fd, DRM_IOCTL_HMMGPU_MAP, &map);
}

static int pin(struct region *region, size_t size, unsigned int flags)
{
	struct drm_hmmgpu_register request = {
		.address = (uintptr_t)region->addr,
		.size = size,
		.flags = flags,
	};
	int err = hg_ioctl(region->gpu->fd, DRM_IOCTL_HMMGPU_REGISTER, &request);

	if (!err)
		region->pin = request.handle;
	return err;
}

static int allocate(struct region *region, enum hmmgpu_memory kind)
{
	size_t size = region->mapped;
	int err;

	switch (kind) {
	case HMMGPU_MEMORY_SYSTEM:
		return map_anonymous(size, HG_PAGE_SIZE, PROT_READ | PROT_WRITE, &region->addr);
	case HMMGPU_MEMORY_PINNED:
		err = map_anonymous(size, HG_PAGE_SIZE, PROT_READ | PROT_WRITE, &region->addr);
		return err ?: pin(region, size, 0);
	case HMMGPU_MEMORY_DEVICE:
		region->on_device = true;
		err = map_anonymous(size, HG_HUGE_SIZE, PROT_NONE, &region->addr);
		return err ?: map_buffer(region->gpu, region->addr, size);
	case HMMGPU_MEMORY_MANAGED:
		return hg_map_managed(region->gpu, size, &region->addr);
	}
	return -EINVAL;
}

static void region_release(void *item)
{
	struct region *region = item;
	/* fork() leaves a hole for device memory, which the child may have filled since. */
	bool gone = region->on_device && !hg_is_owner(region->gpu);

	if (region->pin)
		hg_handle_ioctl(region->gpu, DRM_IOCTL_HMMGPU_UNREGISTER, region->pin);
	if (region->addr && region->mapped && !gone)
		munmap(region->addr, region->mapped);
	free(region);
}

static int region_insert(void **tree, struct region *region)
{
	struct region **slot;
	int err = -ENOMEM;

	pthread_mutex_lock(&region->gpu->lock);
	slot = tsearch(region, tree, hg_compare_addresses);
	if (slot)
		err = *slot == region ? 0 : -EEXIST;
	pthread_mutex_unlock(&region->gpu->lock);
	return err;
}

/* Releases the region at @addr once the GPU has finished with it. */
static int region_remove(struct hmmgpu *gpu, void **tree, const void *addr)
{
	struct region **slot, *region = NULL;
	int err;

	if (!hg_is_owner(gpu))
		return -EACCES;

	pthread_mutex_lock(&gpu->lock);
	slot = tfind(&addr, tree, hg_compare_addresses);
	if (slot) {
		region = *slot;
		tdelete(&addr, tree, hg_compare_addresses);
	}
	pthread_mutex_unlock(&gpu->lock);
	if (!region)
		return -ENOENT;

	err = hg_wait_idle(gpu, HMMGPU_FOREVER);
	region_release(region);
	return err;
}

int hmmgpu_alloc(struct hmmgpu *gpu, enum hmmgpu_memory kind, size_t size, void **addr)
{
	struct region *region;
	int err;

	if (!gpu || !size || !addr)
		return -EINVAL;
	if (size > HG_MAX_SIZE)
		return -ENOMEM;
	region = malloc(sizeof(*region));
	if (!region)
		return -ENOMEM;
	*region = (struct region) { .gpu = gpu, .mapped = hg_page_align(size) };

	err = allocate(region, kind) ?: region_insert(&gpu->allocations, region);
	if (err)
		region_release(region);
	else
		*addr = region->addr;
	return err;
}

int hmmgpu_free(struct hmmgpu *gpu, void *addr)
{
	if (!gpu)
		return -EINVAL;
	if (!addr)
		return 0;
	if (hg_pool_owns(gpu, addr))
		return hg_wait_idle(gpu, HMMGPU_FOREVER) ?: hg_pool_free(gpu, addr, 0, 0);
	return region_remove(gpu, &gpu->allocations, addr);
}

int hmmgpu_register(struct hmmgpu *gpu, const void *addr, size_t size, unsigned int flags)
{
	struct region *region;
	int err;

	if (!gpu)
		return -EINVAL;
	region = malloc(sizeof(*region));
	if (!region)
		return -ENOMEM;
	*region = (struct region) { .gpu = gpu, .addr = (void *)addr };

	err = pin(region, size, flags) ?: region_insert(&gpu->registrations, region);
	if (err)
		region_release(region);
	return err;
}

int hmmgpu_unregister(struct hmmgpu *gpu, const void *addr)
{
	return gpu ? region_remove(gpu, &gpu->registrations, addr) : -EINVAL;
}

void hg_memory_release(struct hmmgpu *gpu)
{
	tdestroy(gpu->registrations, region_release);
	tdestroy(gpu->allocations, region_release);
}
