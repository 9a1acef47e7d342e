/* SPDX-License-Identifier: GPL-2.0-only */
/* Every kind of memory that a process can have, behind one description. */
#ifndef SELFTESTS_KINDS_H
#define SELFTESTS_KINDS_H

#include <hmmgpu.h>
#include <stdbool.h>

struct region {
	/* Page-aligned; NULL if this machine cannot provide the kind */
	char *addr;
	size_t size;
	/* The least that can be unmapped */
	size_t grain;
	/* The file behind it, or -1 */
	int fd;
	/* The pattern that it holds at first, and after MADV_DONTNEED if it is private */
	uint64_t initial, pristine;
};

struct kind {
	void (*create)(struct region *region);
	/* Why it is used in place, if it always is */
	enum hmmgpu_stay stay;
	/* Why it is used in place until it is written */
	enum hmmgpu_stay stay_unwritten;
	/* Its pages come from a fault handler, and may stay where that put them. */
	bool supplied;
	bool shared;
};

#define FOR_EACH_FILE_KIND(X, arg) \
	X(arg, memfd) X(arg, tmpfs) X(arg, file_shared) X(arg, file_private) X(arg, hugetlb_shared)

#define FOR_EACH_KIND(X, arg) \
	X(arg, malloc) X(arg, brk) X(arg, main_stack) X(arg, thread_stack) X(arg, data_section) \
	X(arg, bss_section) X(arg, tls) X(arg, untouched) X(arg, thp) X(arg, hugetlb) \
	X(arg, mlocked) X(arg, ksm) X(arg, userfaultfd) X(arg, io_uring) X(arg, shared_anon) \
	X(arg, sysv) FOR_EACH_FILE_KIND(X, arg)

#define DECLARE_KIND(unused, name) extern const struct kind kind_##name;
FOR_EACH_KIND(DECLARE_KIND, 0)

/* FOR_EACH_KIND(KIND_VARIANT, fixture) gives a fixture one variant for each kind. */
#define KIND_VARIANT(fixture, name) FIXTURE_VARIANT_ADD(fixture, name) { .kind = &kind_##name };

#define REQUIRE_REGION(region) \
	REQUIRE((region).addr, "this machine or user cannot have that kind of memory")

#define REQUIRE_ATOMICS_ON(gpu, kind) \
	REQUIRE(has_atomics_on(gpu, kind), "the GPU has no atomics on that kind of memory")

/* At most one of each kind in a process. It lasts until the process ends. */
struct region region_create(const struct kind *kind);
bool has_atomics_on(struct hmmgpu *gpu, const struct kind *kind);
/* Whether written pages of @kind are where a GPU that wants them should have left them */
bool pages_settled(struct hmmgpu *gpu, const struct kind *kind, const void *addr, size_t size);

#endif
