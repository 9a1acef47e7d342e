// SPDX-License-Identifier: MIT
/* Modules: the GPU code that a handle has loaded */
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include <hmmgpu_launch.h>

#include "internal.h"

static int add_kernel(struct hmmgpu_module *module, const struct hg_symbol *symbol)
{
	const struct hg_instance *instance = module->instance;
	char *entry = instance->base + symbol->offset;
	struct hmmgpu_kernel *kernel;

	kernel = reallocarray(module->kernels, module->kernel_count + 1, sizeof(*kernel));
	if (!kernel)
		return -ENOMEM;
	module->kernels = kernel;
	kernel += module->kernel_count++;
	*kernel = (struct hmmgpu_kernel) {
		.module = module,
		.name = symbol->name,
		.info = { .entry = (void *)entry, .shared_size = instance->image.shared_size },
	};
	kernel->states_info = hg_image_kernel_info(&instance->image, instance->base,
						   (uintptr_t)entry, &kernel->info);
	return 0;
}

static int list_kernels(struct hmmgpu_module *module)
{
	struct hg_instance *instance = module->instance;
	struct hg_symbol symbol;
	int err = 0;

	pthread_mutex_lock(&instance->lock);
	for (size_t i = 0; i < instance->image.symbol_count && !err; i++)
		if (hg_image_symbol(&instance->image, i, &symbol) && symbol.is_kernel)
			err = add_kernel(module, &symbol);
	pthread_mutex_unlock(&instance->lock);
	return err;
}

/*
 * Strict mode allows the image because it is managed. It is accessed-by the GPU, so
 * that running the code neither faults nor migrates anything.
 */
static int advise_image(struct hmmgpu_module *module)
{
	size_t size = module->instance->image.size;
	char *base = module->instance->base;
	struct hmmgpu *gpu = module->gpu;

	return hg_advise(gpu, base, size, DRM_HMMGPU_ADVISE_SET_MANAGED, 0) ?:
	       hg_advise(gpu, base, size, DRM_HMMGPU_ADVISE_SET_ACCESSED_BY, gpu->index);
}

static struct hmmgpu_module *module_alloc(struct hmmgpu *gpu)
{
	struct hmmgpu_module *module = calloc(1, sizeof(*module));

	if (module)
		module->gpu = gpu;
	return module;
}

static void module_free(struct hmmgpu_module *module)
{
	if (module->instance)
		hg_instance_leave(module);
	free(module->kernels);
	free(module);
}

/*
 * Finishes a module that has been given its instance, or frees one that has not
 * because of @err. The caller holds modules.lock.
 */
static int module_finish(struct hmmgpu_module *module, int err, struct hmmgpu_module **result)
{
	err = err ?: advise_image(module) ?: list_kernels(module);
	if (err) {
		module_free(module);
		return err;
	}
	LIST_INSERT_HEAD(&module->gpu->modules.list, module, link);
	*result = module;
	return 0;
}

static int load_linked(struct hmmgpu *gpu, struct hmmgpu_module **result)
{
	struct hg_modules *modules = &gpu->modules;
	int err = 0;

	pthread_mutex_lock(&modules->lock);
	if (!modules->linked) {
		struct hmmgpu_module *module = module_alloc(gpu);

		err = module ? module_finish(module, hg_instance_load_linked(module),
					     &modules->linked) : -ENOMEM;
	}
	if (!err)
		*result = modules->linked;
	pthread_mutex_unlock(&modules->lock);
	return err;
}

/* Takes over @file, which is from malloc(). */
static int load_copy(struct hmmgpu *gpu, void *file, size_t size, struct hmmgpu_module **result)
{
	struct hmmgpu_module *module = module_alloc(gpu);
	int err;

	if (!module) {
		free(file);
		return -ENOMEM;
	}
	pthread_mutex_lock(&gpu->modules.lock);
	err = module_finish(module, hg_instance_load(module, file, size), result);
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

int hmmgpu_module_share(struct hmmgpu_module *module, struct hmmgpu *gpu,
			struct hmmgpu_module **shared)
{
	struct hmmgpu_module *sibling;
	int err;

	if (!module || !gpu || !shared)
		return -EINVAL;
	if (!hg_is_owner(module->gpu))
		return -EACCES;
	sibling = module_alloc(gpu);
	if (!sibling)
		return -ENOMEM;
	hg_instance_join(sibling, module->instance);

	pthread_mutex_lock(&gpu->modules.lock);
	err = module_finish(sibling, 0, shared);
	pthread_mutex_unlock(&gpu->modules.lock);
	return err;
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
	hg_heap_put(gpu->modules.heap);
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

int hmmgpu_kernel_get_info(struct hmmgpu_kernel *kernel, struct hmmgpu_kernel_info *info)
{
	if (!kernel || !info)
		return -EINVAL;
	*info = kernel->info;
	return 0;
}

int hmmgpu_module_symbol(struct hmmgpu_module *module, const char *name, void **addr, size_t *size)
{
	struct hg_symbol symbol;
	bool found;

	if (!module || !name || !addr)
		return -EINVAL;
	pthread_mutex_lock(&module->instance->lock);
	found = hg_image_find(&module->instance->image, name, &symbol);
	pthread_mutex_unlock(&module->instance->lock);
	if (!found)
		return -ENOENT;

	*addr = module->instance->base + symbol.offset;
	if (size)
		*size = symbol.size;
	return 0;
}

int hmmgpu_set_heap_size(struct hmmgpu *gpu, size_t size)
{
	int err = 0;

	if (!gpu || size > HMMGPU_MAX_HEAP_SIZE)
		return -EINVAL;
	pthread_mutex_lock(&gpu->modules.lock);
	if (gpu->modules.heap)
		err = -EBUSY;
	else
		gpu->modules.heap_size = size;
	pthread_mutex_unlock(&gpu->modules.lock);
	return err;
}

int hg_module_provide_heap(struct hmmgpu_module *module)
{
	struct hg_modules *modules = &module->gpu->modules;
	int err = 0;

	if (!module->instance->heap_pointer || module->instance->heap)
		return 0;
	pthread_mutex_lock(&modules->lock);
	if (!modules->heap)
		err = hg_heap_create(module->gpu, modules->heap_size, &modules->heap);
	if (!err)
		hg_instance_set_heap(module->instance, modules->heap);
	pthread_mutex_unlock(&modules->lock);
	return err;
}

/* Returns the instance whose code is at @pc, with the handle's lock and its own held, or NULL. */
static struct hg_instance *lock_code(struct hmmgpu *gpu, uint64_t pc)
{
	struct hmmgpu_module *module;

	pthread_mutex_lock(&gpu->modules.lock);
	LIST_FOREACH(module, &gpu->modules.list, link) {
		struct hg_instance *instance = module->instance;

		if (pc - (uintptr_t)instance->base < instance->image.size) {
			pthread_mutex_lock(&instance->lock);
			return instance;
		}
	}
	pthread_mutex_unlock(&gpu->modules.lock);
	return NULL;
}

static void unlock_code(struct hmmgpu *gpu, struct hg_instance *instance)
{
	pthread_mutex_unlock(&instance->lock);
	pthread_mutex_unlock(&gpu->modules.lock);
}

int hmmgpu_locate(struct hmmgpu *gpu, uint64_t pc, struct hmmgpu_place *place)
{
	struct hg_instance *instance;

	if (!gpu || !place)
		return -EINVAL;
	*place = (struct hmmgpu_place) {};
	instance = lock_code(gpu, pc);
	if (!instance)
		return -ENOENT;
	hg_image_locate(&instance->image, pc - (uintptr_t)instance->base, place);
	unlock_code(gpu, instance);
	return 0;
}

/* The GPU reports a deadlock as an illegal instruction, at one of the instructions that wait. */
static bool waits_for_threads(const struct hg_instance *instance, size_t offset)
{
	uint32_t word, funct3;

	if (offset + sizeof(word) > instance->image.constant_size)
		return false;
	memcpy(&word, instance->base + offset, sizeof(word));
	funct3 = word >> 12 & 7;
	return word == HMMGPU_INSN_BARRIER ||
	       ((word & 0x7f) == HMMGPU_INSN_BARRIER && funct3 >= HMMGPU_FUNCT3_BARRIER &&
		funct3 <= HMMGPU_FUNCT3_SHUFFLE);
}

void hg_modules_describe(struct hmmgpu *gpu, uint64_t pc, FILE *out)
{
	struct hg_instance *instance = lock_code(gpu, pc);
	size_t offset;

	if (!instance)
		return;
	offset = pc - (uintptr_t)instance->base;
	if (waits_for_threads(instance, offset))
		fputs(": a barrier or a warp operation that cannot complete", out);
	hg_image_describe(&instance->image, offset, out);
	unlock_code(gpu, instance);
}

void hg_logs_flush(struct hmmgpu *gpu)
{
	struct hmmgpu_module *module;

	pthread_mutex_lock(&gpu->modules.lock);
	LIST_FOREACH(module, &gpu->modules.list, link)
		hg_instance_flush_logs(module->instance);
	pthread_mutex_unlock(&gpu->modules.lock);
}
