// SPDX-License-Identifier: MIT
/* What the driver costs when no page is moving */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#include "bench.h"
#include "figure.h"
#include "reader.h"

#define CHURN_BYTES	(16 * MIB)
#define CHURN_PAIRS	4
#define MIRRORED	GIB
/* The kernel frees some memory only after a grace period, and sums its statistics each second. */
#define SETTLE_US	1500000

struct churn {
	size_t size;
	bool with_gpu;
};

static void touch_and_unmap(size_t size)
{
	char *data = (char *)SYS(mmap(NULL, size, PROT_READ | PROT_WRITE,
				      MAP_PRIVATE | MAP_ANONYMOUS, -1, 0));

	for (size_t offset = 0; offset < size; offset += PAGE)
		data[offset] = 1;
	SYS(munmap(data, size));
}

/* A GPU that is in use nearby, with advice: every notifier that the driver has is in place. */
static struct hmmgpu *open_and_use(void)
{
	struct reader reader = reader_open();
	struct buffer used = buffer_marked(BLOCK, false);

	MUST(hmmgpu_advise(reader.gpu, used.data, PAGE, HMMGPU_ADVISE_SET_PREFERRED_LOCATION,
			   HMMGPU_HOST));
	read_all(&reader, used, ORDER_UP);
	return reader.gpu;
}

static struct times churn_once(const void *arg)
{
	const struct churn *churn = arg;
	double start;

	if (churn->with_gpu)
		open_and_use();
	touch_and_unmap(churn->size);
	start = now_us();
	for (size_t done = 0; done < CHURN_BYTES; done += churn->size)
		touch_and_unmap(churn->size);
	return (struct times){ { now_us() - start } };
}

/* The difference is small, so each sample takes turns several times. */
static void record_churn(size_t size)
{
	double ratios[CHURN_PAIRS];

	for (int pair = 0; pair < CHURN_PAIRS; pair++) {
		double times[2];

		for (int turn = 0; turn < 2; turn++) {
			const struct churn churn = { size, (pair + turn) % 2 };

			times[churn.with_gpu] = time_in_child(churn_once, &churn).us[0];
		}
		ratios[pair] = times[true] / times[false];
	}
	record(median(ratios, CHURN_PAIRS), "x with no GPU", AT_MOST(1.05),
	       "mmap, touch, munmap of %zu KiB: cost", size / KIB);
}

static void unused_memory(const void *arg)
{
	(void)arg;
	record_churn(64 * KIB);
	record_churn(MIB);
}

static void unused_commands(const void *arg)
{
	struct hmmgpu *gpu = open_and_use();
	uint64_t before = gpu_attribute(gpu, HMMGPU_ATTR_COMMANDS);

	(void)arg;
	for (size_t size = PAGE; size <= 64 * MIB; size *= 2)
		touch_and_unmap(size);
	record((double)(gpu_attribute(gpu, HMMGPU_ATTR_COMMANDS) - before), "commands", AT_MOST(0),
	       "mmap, touch, munmap: device commands");
}

/* Slab and vmalloc memory, which leaves out page tables, by the kernel's own count */
static double kernel_bytes(void)
{
	double kib = 0;
	char line[128];
	FILE *meminfo;

	usleep(SETTLE_US);
	meminfo = fopen("/proc/meminfo", "r");
	if (!meminfo)
		die("cannot read /proc/meminfo");
	while (fgets(line, sizeof(line), meminfo))
		if (strstr(line, "SUnreclaim:") || strstr(line, "VmallocUsed:"))
			kib += strtod(strchr(line, ':') + 1, NULL);
	fclose(meminfo);
	return kib * KIB;
}

static void check_mapped(struct hmmgpu *gpu, struct buffer buffer)
{
	struct hmmgpu_page_info pages[BLOCK / PAGE];

	for (size_t offset = 0; offset < buffer.size; offset += BLOCK) {
		MUST(hmmgpu_query_pages(gpu, buffer.data + offset, BLOCK, pages));
		for (size_t i = 0; i < ARRAY_SIZE(pages); i++)
			if (!pages[i].mapped_by)
				die("the GPU does not map every page");
	}
}

static void large_mapping(const void *arg)
{
	struct hmmgpu *gpu = open_and_use();
	struct buffer buffer = buffer_map(MIRRORED, false);
	struct hmmgpu_counters start = gpu_counters(gpu), mapped, end;
	double kernel_start = kernel_bytes(), kernel_mapped;

	(void)arg;
	gpu_fill(gpu, buffer);
	check_mapped(gpu, buffer);
	kernel_mapped = kernel_bytes();
	mapped = gpu_counters(gpu);
	buffer_unmap(buffer);
	end = gpu_counters(gpu);

	record((double)(end.tlb_flushes - mapped.tlb_flushes), "TLB flushes", AT_MOST(4),
	       "munmap of 1 GiB that the GPU maps");
	record(per_page(kernel_mapped - kernel_start, MIRRORED), "bytes a page", AT_MOST(16),
	       "Kernel memory for a mirror of 1 GiB");
	record(per_page(kernel_bytes() - kernel_start, MIRRORED), "bytes a page", NO_TARGET,
	       "Kernel memory left after munmap");
	record((double)gpu_counters(gpu).mirror_bytes - (double)start.mirror_bytes, "bytes",
	       AT_MOST(0), "Mirror memory left, by the driver's count");
}

const struct benchmark overhead_benchmarks[] = {
	{ "unused-memory", unused_memory },
	{ "unused-commands", unused_commands, .counts = true },
	{ "large-mapping", large_mapping, .counts = true },
	{}
};
