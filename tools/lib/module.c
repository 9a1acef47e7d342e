// SPDX-License-Identifier: MIT
/* Modules: GPU images that are loaded into the process */
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/param.h>
#include <sys/stat.h>
#include <unistd.h>

#include "internal.h"

/* Zeroed globals up to this size are made present at once, so that they cause no faults. */
#define POPULATED_SIZE (256UL << 10)

static int list_kernels(struct hmmgpu_module *module)
{
	for (size_t i = 0; i < module->image.symbol_count; i++) {
		struct hmmgpu_kernel *kernels;
		struct hg_symbol symbol;

		if (!hg_image_symbol(&module->image, i, &symbol) || !symbol.is_kernel)
			continue;
		kernels = reallocarray(module->kernels, module->kernel_count + 1, sizeof(*kernels));
		if (!kernels)
			return -ENOMEM;
		module->kernels = kernels;
		kernels[module->kernel_count++] = (struct hmmgpu_kernel) {
			.module = module,
			.name = symbol.name,
			.entry = (uintptr_t)module->base + symbol.offset,
		};
	}
	return 0;
}

static int find_log(struct hmmgpu_module *module)
{
	struct hg_symbol symbol;

	if (!hg_image_find(&module->image, "hmmgpu_log", &symbol))
		return 0;
	if (symbol.size != sizeof(*module->log) || symbol.offset % sizeof(uint64_t) ||
	    symbol.offset < module->image.constant_size)
		return -ENOEXEC;
	module->log = (void *)(module->base + symbol.offset);
	return 0;
}

/*
 * The memory is not executable, since that is how the driver knows the CPU's code.
 * Strict mode allows it because it is managed. It is accessed-by the GPU, so that
 * running the code neither faults nor migrates anything.
 */
static int map_image(struct hmmgpu_module *module)
{
	const struct hg_image *image = &module->image;
	struct hmmgpu *gpu = module->gpu;
	char *base;
	int err;

	base = mmap(NULL, image->size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
	if (base == MAP_FAILED)
		return -ENOMEM;
	module->base = base;

	err = hg_image_place(image, base);
	if (err)
		return err;
	madvise(base + image->constant_size,
		MIN(image->size - image->constant_size, POPULATED_SIZE), MADV_POPULATE_WRITE);
	if (mprotect(base, image->constant_size, PROT_READ))
		return -errno;
	return hg_advise(gpu, base, image->size, DRM_HMMGPU_ADVISE_SET_MANAGED, 0) ?:
	       hg_advise(gpu, base, image->size, DRM_HMMGPU_ADVISE_SET_ACCESSED_BY, gpu->index);
}

static void module_free(struct hmmgpu_module *module)
{
	if (module->base)
		munmap(module->base, module->image.size);
	hg_image_close(&module->image);
	free(module->kernels);
	free(module->file);
	free(module);
}

/* The caller holds modules.lock. */
static int module_create(struct hmmgpu *gpu, const void *file, size_t size,
			 struct hmmgpu_module **result)
{
	struct hmmgpu_module *module = calloc(1, sizeof(*module));
	int err;

	if (!module)
		return -ENOMEM;
	module->gpu = gpu;
	err = hg_image_open(&module->image, file, size) ?: map_image(module) ?:
	      list_kernels(module) ?: find_log(module);
	if (err) {
		module_free(module);
		return err;
	}
	LIST_INSERT_HEAD(&gpu->modules.list, module, link);
	*result = module;
	return 0;
}

static int load_linked(struct hmmgpu *gpu, struct hmmgpu_module **module)
{
	const struct hg_linked_image *linked = &hmmgpu_linked_image;
	int err = 0;

	if (!linked)
		return -ENOENT;
	pthread_mutex_lock(&gpu->modules.lock);
	if (!gpu->modules.linked)
		err = module_create(gpu, linked->file, linked->size, &gpu->modules.linked);
	if (!err)
		*module = gpu->modules.linked;
	pthread_mutex_unlock(&gpu->modules.lock);
	return err;
}

/* Takes over @file, which is from malloc(). */
static int load_copy(struct hmmgpu *gpu, void *file, size_t size, struct hmmgpu_module **module)
{
	int err;

	pthread_mutex_lock(&gpu->modules.lock);
	err = module_create(gpu, file, size, module);
	if (err)
		free(file);
	else
		(*module)->file = file;
	pthread_mutex_unlock(&gpu->modules.lock);
	return err;
}

static int load_file(struct hmmgpu *gpu, int fd, struct hmmgpu_module **module)
{
	struct stat status;
	size_t size = 0;
	ssize_t got;
	char *file;

	if (fstat(fd, &status))
		return -errno;
	if (!S_ISREG(status.st_mode) || !status.st_size)
		return -ENOEXEC;
	file = malloc(status.st_size);
	if (!file)
		return -ENOMEM;

	while ((got = TEMP_FAILURE_RETRY(read(fd, file + size, status.st_size - size))) > 0)
		size += got;
	if (got < 0) {
		int err = -errno;

		free(file);
		return err;
	}
	return load_copy(gpu, file, size, module);
}

int hmmgpu_module_load(struct hmmgpu *gpu, const char *path, struct hmmgpu_module **module)
{
	int fd, err;

	if (!gpu || !module)
		return -EINVAL;
	if (!path)
		return load_linked(gpu, module);

	/* Without O_NONBLOCK, a FIFO would be waited for instead of refused. */
	fd = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
	if (fd < 0)
		return -errno;
	err = load_file(gpu, fd, module);
	close(fd);
	return err;
}

int hmmgpu_module_load_data(struct hmmgpu *gpu, const void *image, size_t size,
			    struct hmmgpu_module **module)
{
	void *file;

	if (!gpu || !image || !module)
		return -EINVAL;
	if (!size)
		return -ENOEXEC;
	file = malloc(size);
	if (!file)
		return -ENOMEM;
	return load_copy(gpu, memcpy(file, image, size), size, module);
}

int hmmgpu_module_unload(struct hmmgpu_module *module)
{
	struct hmmgpu *gpu;
	int err;

	if (!module)
		return -EINVAL;
	gpu = module->gpu;
	err = hg_wait_idle(gpu, HMMGPU_FOREVER);
	if (err)
		return err;
	hg_logs_flush(gpu);

	pthread_mutex_lock(&gpu->modules.lock);
	if (module != gpu->modules.linked) {
		LIST_REMOVE(module, link);
		module_free(module);
	}
	pthread_mutex_unlock(&gpu->modules.lock);
	return 0;
}

void hg_modules_release(struct hmmgpu *gpu)
{
	struct hmmgpu_module *module, *next;

	for (module = LIST_FIRST(&gpu->modules.list); module; module = next) {
		next = LIST_NEXT(module, link);
		module_free(module);
	}
}

int hmmgpu_module_kernel(struct hmmgpu_module *module, const char *name,
			 struct hmmgpu_kernel **kernel)
{
	if (!module || !name || !kernel)
		return -EINVAL;
	for (size_t i = 0; i < module->kernel_count; i++) {
		if (!strcmp(module->kernels[i].name, name)) {
			*kernel = &module->kernels[i];
			return 0;
		}
	}
	return -ENOENT;
}

int hmmgpu_module_symbol(struct hmmgpu_module *module, const char *name, void **addr, size_t *size)
{
	struct hg_symbol symbol;
	bool found;

	if (!module || !name || !addr)
		return -EINVAL;
	/* libelf does no locking of its own. */
	pthread_mutex_lock(&module->gpu->modules.lock);
	found = hg_image_find(&module->image, name, &symbol);
	pthread_mutex_unlock(&module->gpu->modules.lock);
	if (!found)
		return -ENOENT;

	*addr = module->base + symbol.offset;
	if (size)
		*size = symbol.size;
	return 0;
}

void hg_modules_describe(struct hmmgpu *gpu, uint64_t pc, FILE *out)
{
	struct hmmgpu_module *module;

	pthread_mutex_lock(&gpu->modules.lock);
	LIST_FOREACH(module, &gpu->modules.list, link)
		if (pc - (uintptr_t)module->base < module->image.size)
			hg_image_describe(&module->image, pc - (uintptr_t)module->base, out);
	pthread_mutex_unlock(&gpu->modules.lock);
}
