// SPDX-License-Identifier: MIT
/* Images in the process's memory, each of which the modules of several handles can share */
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/param.h>
#include <unistd.h>

#include "pool.h"

/* Zeroed globals up to this size are made present at once, so that they cause no faults. */
#define POPULATED_SIZE (256UL << 10)

/* The linked-in code, while a handle has it. An instance's lock is taken inside this one. */
static pthread_mutex_t linked_lock = PTHREAD_MUTEX_INITIALIZER;
static struct hg_instance *linked;

/* The memory is not executable, since that is how the driver knows the CPU's code. */
static int map_image(struct hg_instance *instance)
{
	const struct hg_image *image = &instance->image;
	char *base;
	int err;

	base = hg_pools_map(image->size);
	if (base == MAP_FAILED)
		return -ENOMEM;
	instance->base = base;

	err = hg_image_place(image, base);
	if (err)
		return err;
	madvise(base + image->constant_size,
		MIN(image->size - image->constant_size, POPULATED_SIZE), MADV_POPULATE_WRITE);
	return mprotect(base, image->constant_size, PROT_READ) ? -errno : 0;
}

static bool is_writable_words(const struct hg_image *image, const struct hg_symbol *symbol)
{
	return symbol->offset >= image->constant_size &&
	       (symbol->offset | symbol->size) % sizeof(uint64_t) == 0;
}

static int find_log(struct hg_instance *instance, enum hg_log_kind kind, const char *name)
{
	struct hg_symbol symbol;

	if (!hg_image_find(&instance->image, name, &symbol))
		return 0;
	if (!is_writable_words(&instance->image, &symbol) ||
	    symbol.size <= sizeof(struct hmmgpu_log))
		return -ENOEXEC;
	instance->logs[kind] = (struct hg_log) {
		.ring = (void *)(instance->base + symbol.offset),
		.size = symbol.size - sizeof(struct hmmgpu_log),
	};
	return 0;
}

/* The names that version 2 added mean nothing in an older image. */
static int find_runtime(struct hg_instance *instance)
{
	const struct hg_image *image = &instance->image;
	int err = find_log(instance, HG_LOG_TEXT, "hmmgpu_log");
	struct hg_symbol symbol;

	if (err || image->version < 2)
		return err;
	if (hg_image_find(image, "hmmgpu_heap", &symbol)) {
		if (!is_writable_words(image, &symbol) || !symbol.size)
			return -ENOEXEC;
		instance->heap_pointer = (void *)(instance->base + symbol.offset);
	}
	if (image->private_section) {
		if (!hg_image_find(image, "hmmgpu_thread_start", &symbol))
			return -ENOEXEC;
		instance->thread_start = (uintptr_t)instance->base + symbol.offset;
	}
	return find_log(instance, HG_LOG_MESSAGES, "hmmgpu_messages");
}

static void instance_free(struct hg_instance *instance)
{
	if (instance->base)
		munmap(instance->base, instance->image.size);
	hg_heap_put(instance->heap);
	hg_image_forget_places(&instance->image);
	hg_image_close(&instance->image);
	free(instance->file);
	free(instance);
}

static int instance_create(const void *file, size_t size, struct hg_instance **result)
{
	struct hg_instance *instance = malloc(sizeof(*instance));
	int err;

	if (!instance)
		return -ENOMEM;
	*instance = (struct hg_instance) { .owner = getpid(), .lock = PTHREAD_MUTEX_INITIALIZER };
	err = hg_image_open(&instance->image, file, size) ?: map_image(instance) ?:
	      find_runtime(instance);
	if (err)
		instance_free(instance);
	else
		*result = instance;
	return err;
}

void hg_instance_join(struct hmmgpu_module *module, struct hg_instance *instance)
{
	module->instance = instance;
	pthread_mutex_lock(&instance->lock);
	LIST_INSERT_HEAD(&instance->modules, module, sibling);
	pthread_mutex_unlock(&instance->lock);
}

/* Takes over @file, which is from malloc(). */
int hg_instance_load(struct hmmgpu_module *module, void *file, size_t size)
{
	struct hg_instance *instance;
	int err = instance_create(file, size, &instance);

	if (err) {
		free(file);
		return err;
	}
	instance->file = file;
	hg_instance_join(module, instance);
	return 0;
}

/* A forked child that opens a GPU starts with globals of its own. */
static void forget_linked(void)
{
	pthread_mutex_init(&linked_lock, NULL);
	linked = NULL;
}

static void watch_forks(void)
{
	pthread_atfork(NULL, NULL, forget_linked);
}

int hg_instance_load_linked(struct hmmgpu_module *module)
{
	static pthread_once_t once = PTHREAD_ONCE_INIT;
	const struct hg_linked_image *image = &hmmgpu_linked_image;
	int err = 0;

	if (!image)
		return -ENOENT;
	pthread_once(&once, watch_forks);
	pthread_mutex_lock(&linked_lock);
	if (!linked)
		err = instance_create(image->file, image->size, &linked);
	if (!err)
		hg_instance_join(module, linked);
	pthread_mutex_unlock(&linked_lock);
	return err;
}

/* The last module to leave frees the instance. */
void hg_instance_leave(struct hmmgpu_module *module)
{
	struct hg_instance *instance = module->instance;
	/* In a forked child, the locks may be held by threads that it does not have. */
	bool inherited = instance->owner != getpid(), unused;

	if (!inherited) {
		pthread_mutex_lock(&linked_lock);
		pthread_mutex_lock(&instance->lock);
	}
	LIST_REMOVE(module, sibling);
	unused = LIST_EMPTY(&instance->modules);
	if (!inherited) {
		if (unused && instance == linked)
			linked = NULL;
		pthread_mutex_unlock(&instance->lock);
		pthread_mutex_unlock(&linked_lock);
	}
	if (unused)
		instance_free(instance);
}

/* An instance keeps the first heap that it is given. */
void hg_instance_set_heap(struct hg_instance *instance, struct hg_heap *heap)
{
	pthread_mutex_lock(&instance->lock);
	if (!instance->heap) {
		*instance->heap_pointer = hg_heap_get(heap);
		instance->heap = heap;
	}
	pthread_mutex_unlock(&instance->lock);
}

static bool is_idle(struct hg_instance *instance)
{
	struct hmmgpu_module *module;

	LIST_FOREACH(module, &instance->modules, sibling)
		if (hg_wait_idle(module->gpu, 0))
			return false;
	return true;
}

void hg_instance_flush_logs(struct hg_instance *instance)
{
	pthread_mutex_lock(&instance->lock);
	for (enum hg_log_kind kind = 0; kind < HG_LOG_KINDS; kind++) {
		const struct hg_log *log = &instance->logs[kind];
		uint64_t head;

		if (!log->ring || !hg_log_read_head(log, &head))
			continue;
		if (head != log->ring->tail)
			hg_log_print(log, kind, head, is_idle(instance));
		hg_log_report_dropped(log);
	}
	pthread_mutex_unlock(&instance->lock);
}
