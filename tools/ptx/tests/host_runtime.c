// SPDX-License-Identifier: MIT
/*
 * Enough of a CUDA runtime to test the compiler without a guest. It runs each launch at once, on
 * the simulator's core, which sees this process's memory. Device code cannot print or allocate.
 */
#include <errno.h>
#include <error.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>

#include <cuda_runtime_api.h>

#include "../../cuda/fatbin_format.h"
#include "../../lib/image.h"
#include "../../sim/core/core.h"

#define MAX_SYMBOLS	4096
#define STACK_SIZE	(16 << 10)

struct binary {
	const struct hmmgpu_fatbin *fatbin;
	struct hg_image image;
	char *base;
};

/* A kernel or a variable, with its address for each processor */
struct symbol {
	struct binary *binary;
	const void *host;
	char *device;
};

struct configuration {
	dim3 grid, block;
	size_t shared;
};

static struct symbol symbols[MAX_SYMBOLS];
static size_t symbol_count;
static struct configuration pushed;

static const void *at(const struct binary *binary, uint64_t offset)
{
	return (const char *)binary->fatbin + offset;
}

struct binary *__cudaRegisterFatBinary(const struct hmmgpu_fatbin_wrapper *wrapper)
{
	struct binary *binary = calloc(1, sizeof(*binary));

	binary->fatbin = wrapper->fatbin;
	if (!binary->fatbin->image_size)
		return binary;
	if (hg_image_open(&binary->image, at(binary, binary->fatbin->image),
			  binary->fatbin->image_size))
		error(1, 0, "the image is invalid");
	binary->base = mmap(NULL, binary->image.size, PROT_READ | PROT_WRITE,
			    MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
	if (binary->base == MAP_FAILED || hg_image_place(&binary->image, binary->base))
		error(1, errno, "cannot place the image");
	return binary;
}

void __cudaRegisterFatBinaryEnd(struct binary *binary)
{
	(void)binary;
}

void __cudaUnregisterFatBinary(struct binary *binary)
{
	(void)binary;
}

void __cudaRegisterFunction(struct binary *binary, const void *host, const char *name)
{
	struct hg_symbol found;

	if (symbol_count == MAX_SYMBOLS)
		error(1, 0, "too many symbols");
	if (binary->base && hg_image_find(&binary->image, name, &found))
		symbols[symbol_count++] = (struct symbol) { binary, host, binary->base + found.offset };
}

static const struct symbol *find(const void *host)
{
	for (size_t i = 0; i < symbol_count; i++)
		if (symbols[i].host == host)
			return &symbols[i];
	error(1, 0, "the image lacks a symbol that the host uses");
	return NULL;
}

void __cudaRegisterVar(struct binary *binary, void *host, const char *name)
{
	const struct hmmgpu_fatbin_variable *variable = at(binary, binary->fatbin->variables);

	__cudaRegisterFunction(binary, host, name);
	for (uint32_t i = 0; i < binary->fatbin->variable_count; i++, variable++) {
		if (!(variable->flags & HMMGPU_FATBIN_MANAGED) ||
		    strcmp(at(binary, variable->name), name) != 0)
			continue;
		memcpy(find(host)->device, (const void *)&host, sizeof(host));
		if (variable->initial)
			memcpy(host, at(binary, variable->initial), variable->size);
	}
}

unsigned int __cudaPushCallConfiguration(dim3 grid, dim3 block, size_t shared, void *stream)
{
	(void)stream;
	pushed = (struct configuration) { grid, block, shared };
	return 0;
}

int __cudaPopCallConfiguration(dim3 *grid, dim3 *block, size_t *shared, cudaStream_t *stream)
{
	*grid = pushed.grid;
	*block = pushed.block;
	*shared = pushed.shared;
	*stream = NULL;
	return 0;
}

static bool translate(void *mmu, uint64_t address, enum drm_hmmgpu_access access,
		      struct core_page *page)
{
	(void)mmu;
	(void)access;
	*page = (struct core_page) { .host = (void *)address, .may = ~0U };
	return address;
}

static uint64_t fault(void *mmu, uint64_t address, enum drm_hmmgpu_access access, uint64_t serial)
{
	(void)serial;
	*(struct drm_hmmgpu_error *)mmu = (struct drm_hmmgpu_error) {
		.address = address, .access = access,
	};
	return 1;
}

static void run(struct binary *binary, const struct core_launch *launch)
{
	static const struct core_mmu_ops ops = { .translate = translate, .fault = fault };
	static struct core_block *block;
	static struct core *core;
	struct drm_hmmgpu_error failure = {};
	enum core_outcome outcome = CORE_DONE;

	core = core ?: core_create();
	block = block ?: core_block_create();
	for (uint64_t i = 0; i < launch->blocks && outcome == CORE_DONE; i++) {
		if (!core || !block || !core_block_start(block, launch, i))
			error(1, ENOMEM, "cannot start a block");
		do {
			outcome = core_run(core, block, &ops, &failure, CORE_QUANTUM_NS, &failure);
		} while (outcome == CORE_YIELD || outcome == CORE_SPINNING);
	}
	if (outcome == CORE_DONE)
		return;
	if (outcome == CORE_PARKED)
		core_block_find_fault(block, failure.address, failure.access, 1, &failure);
	fputs("the kernel failed", stderr);
	hg_image_describe(&binary->image, failure.pc - (uintptr_t)binary->base, stderr);
	fputc('\n', stderr);
	exit(1);
}

cudaError_t cudaLaunchKernel(const void *kernel, dim3 grid, dim3 block, void **args,
			     size_t shared, cudaStream_t stream)
{
	const struct symbol *symbol = find(kernel);
	struct binary *binary = symbol->binary;
	struct hmmgpu_kernel_info info;
	struct core_launch launch;
	struct hg_symbol start;
	struct {
		struct hmmgpu_launch_desc desc;
		char args[HMMGPU_MAX_ARGS_SIZE];
	} whole = {};

	(void)stream;
	if (!hg_image_kernel_info(&binary->image, binary->base, (uintptr_t)symbol->device, &info))
		error(1, 0, "the image does not state the kernel's needs");
	whole.desc = (struct hmmgpu_launch_desc) {
		.version = HMMGPU_LAUNCH_VERSION_2,
		.args_size = info.args_size,
		.entry = (uintptr_t)symbol->device,
		.grid = { grid.x, grid.y, grid.z },
		.block = { block.x, block.y, block.z },
		.shared_size = (info.shared_size + 15) / 16 * 16 + shared,
		.dynamic_size = shared,
		.stack_size = STACK_SIZE + info.stack_size,
	};
	if (binary->image.private_section &&
	    hg_image_find(&binary->image, "hmmgpu_thread_start", &start)) {
		whole.desc.global_pointer = whole.desc.entry;
		whole.desc.entry = (uintptr_t)binary->base + start.offset;
	}
	for (uint32_t i = 0; i < info.parameter_count; i++)
		memcpy(whole.args + info.parameters[i].offset, args[i], info.parameters[i].size);
	if (!core_launch_init(&launch, &whole, sizeof(whole.desc) + info.args_size))
		error(1, 0, "the launch is invalid");
	run(binary, &launch);
	return cudaSuccess;
}

cudaError_t cudaMalloc(void **ptr, size_t size)
{
	return posix_memalign(ptr, 256, size) ? cudaErrorMemoryAllocation : cudaSuccess;
}

cudaError_t cudaMemcpy(void *dst, const void *src, size_t size, enum cudaMemcpyKind kind)
{
	(void)kind;
	memcpy(dst, src, size);
	return cudaSuccess;
}

cudaError_t cudaGetSymbolAddress(void **ptr, const void *symbol)
{
	*ptr = find(symbol)->device;
	return cudaSuccess;
}
