// SPDX-License-Identifier: MIT
/* What went wrong in a mapping, and what would help. See Documentation/placement.rst. */
#include <string.h>

#include "output.h"

/* Fewer faults than this are not worth a prefetch. */
#define MANY_FAULTS 16

static const struct hint read_by_both = {
	"read-mostly", 0, "returned to a GPU after the CPU took it, and only reads faulted",
	"If it is seldom written, HMMGPU_ADVISE_SET_READ_MOSTLY gives each side a copy.",
};

static const struct hint returns[DEPARTURES] = {
	[LEFT_FOR_CPU] = {
		"prefer-host", 0, "returned to a GPU after the CPU took it, with writes",
		"Keep the CPU's data on pages of its own, or do its step on the GPU. If the GPU uses little of it, HMMGPU_ADVISE_SET_PREFERRED_LOCATION on the host stops the moves.",
	},
	[LEFT_FOR_PEER] = {
		"prefer-gpu", 0, "returned to a GPU after another GPU took it",
		"Give each part to one GPU with HMMGPU_ADVISE_SET_PREFERRED_LOCATION, or use HMMGPU_ADVISE_SET_READ_MOSTLY if it is seldom written.",
	},
	[LEFT_EVICTED] = {
		"tile", 0, "returned to a GPU after it was evicted",
		"Work in parts that fit in VRAM, and hmmgpu_discard() what is no longer needed.",
	},
	[LEFT_COPY_WRITTEN] = {
		"not-read-mostly", 0, "was copied again after a write dropped its read copy",
		"Use HMMGPU_ADVISE_UNSET_READ_MOSTLY on the part that is written.",
	},
	[LEFT_ON_REQUEST] = { "requested", 0, "returned after the program moved it away", NULL },
};

/* The id is the driver's reason. */
static const struct hint stays[] = {
	{ "file-backed", 0, "could not move: it belongs to a file or to shared memory",
	  "If the GPU reads it more than once, copy it to malloc() or device memory. If not, HMMGPU_ADVISE_SET_ACCESSED_BY saves the faults." },
	{ "hugetlb", 0, "could not move: it is in hugetlb pages",
	  "Transparent huge pages (MADV_HUGEPAGE) can move." },
	{ "pinned", 0, "could not move: it is registered, or pinned for I/O",
	  "If the GPU uses it more than once, hmmgpu_unregister() it or let the I/O end first." },
	{ "locked", 0, "could not move: it is under mlock()", "munlock() it to let it move." },
	{ "executable", 0, "could not move: the CPU may execute it",
	  "Keep data in mappings without PROT_EXEC." },
	{ "merged", 0, "could not move: KSM may merge it", "MADV_UNMERGEABLE lets it move." },
	{ "unwritten", 0, "stayed in place: it was read before anyone wrote it",
	  "If the GPU reads it often or writes it next, hmmgpu_prefetch() it." },
	{ "advice", 0, "stayed in place, as advised", NULL },
	{ "thrashing", 0, "was held in place: several processors wanted it at once",
	  "Give each processor's data its own pages. If it must be shared, HMMGPU_ADVISE_SET_PREFERRED_LOCATION settles it from the start." },
	{ "no-vram", 0, "could not move: VRAM was full",
	  "hmmgpu_prefetch() each part before its use, which evicts older pages, or free VRAM." },
	{ "busy", 0, "could not move: the kernel was using it, or its copy failed",
	  "hmmgpu_prefetch() tries again." },
	{ "no-migration", 0, "could not move: the driver only mirrors",
	  "Migration needs a kernel with CONFIG_DEVICE_PRIVATE, and no migrate=0." },
	{ "none", 0, "was used in place, though nothing kept it there",
	  "If the GPU uses it often, hmmgpu_prefetch() moves it." },
};

static const struct hint gpu_faults = {
	"prefetch", 0, "reached a GPU through faults",
	"hmmgpu_prefetch() it to the GPU before the launch.",
};

static const struct hint cpu_faults = {
	"prefetch-host", 0, "came back through CPU faults",
	"hmmgpu_prefetch() it to HMMGPU_HOST before the CPU reads it.",
};

static size_t add_hint(struct hint *hints, size_t count, const struct hint *hint, uint64_t bytes)
{
	if (!bytes || count == MAX_HINTS)
		return count;
	hints[count] = *hint;
	hints[count].bytes = bytes;
	return count + 1;
}

/* Read-ahead from a neighbour bounces a few pages at the edges of almost any mapping. */
bool ping_pong_matters(const struct usage *usage)
{
	return 32 * usage_ping_pong(usage) > usage->to_gpu + usage->between_gpus;
}

size_t find_hints(const struct mapping *mapping, struct hint hints[MAX_HINTS])
{
	const struct usage *usage = &mapping->usage;
	size_t count = 0;

	if (!strcmp(mapping->name, GPU_CODE))
		return 0;

	for (int why = LEFT_FOR_CPU; why < DEPARTURES && ping_pong_matters(usage); why++)
		count = add_hint(hints, count, why == LEFT_FOR_CPU && !usage->write_faults ?
				 &read_by_both : &returns[why], usage->ping_pong[why]);

	array_for_each(stay, &usage->stays) {
		struct hint hint = { stay->reason, 0, "could not move", NULL };

		for (size_t i = 0; i < COUNT_OF(stays); i++)
			if (!strcmp(stays[i].id, stay->reason))
				hint = stays[i];
		count = add_hint(hints, count, &hint, stay->bytes);
	}

	/* Where most of the traffic is ping-pong, a prefetch would only make it go faster. */
	if (2 * usage_ping_pong(usage) >= usage->faulted_to_gpu && usage_ping_pong(usage))
		return count;
	if (usage->gpu_faults >= MANY_FAULTS)
		count = add_hint(hints, count, &gpu_faults, usage->faulted_to_gpu);
	if (usage->cpu_faults >= MANY_FAULTS)
		count = add_hint(hints, count, &cpu_faults, usage->faulted_to_host);
	return count;
}
