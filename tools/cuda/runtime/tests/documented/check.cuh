/* SPDX-License-Identifier: MIT */
/*
 * The probes in this directory follow CUDA's documentation, and were not run on a real GPU. They
 * print nothing unless a check fails. Through libhmmgpu, they also see where pages are.
 */
#ifndef CHECK_CUH
#define CHECK_CUH

#include <hmmgpu.h>
#include <vector>

#include "../probe.cuh"

/* An error that was expected does not stay as the last error. */
#define EXPECT(actual, expected) \
	do { \
		long long actual_ = (long long)(actual); \
		if (actual_ != (long long)(expected)) { \
			printf("%s:%d: %s is %lld, not %s\n", __FILE__, __LINE__, #actual, actual_, \
			       #expected); \
			exit(1); \
		} \
		cudaGetLastError(); \
	} while (0)

inline hmmgpu *library()
{
	static hmmgpu *gpu;

	if (!gpu)
		EXPECT(hmmgpu_open(0, 0, &gpu), 0);
	return gpu;
}

inline uint64_t offers(hmmgpu_attribute which)
{
	uint64_t value;

	EXPECT(hmmgpu_get_attribute(library(), which, &value), 0);
	return value;
}

/* Where pages go that are sent to @device. A driver that only mirrors leaves them. */
inline int destination(int device)
{
	return offers(HMMGPU_ATTR_MIGRATION) ? device : HMMGPU_HOST;
}

/* Where all pages of a range are, or HMMGPU_NONE */
inline int residence(const void *ptr, size_t size)
{
	std::vector<hmmgpu_page_info> pages(((uintptr_t)ptr % 4096 + size + 4095) / 4096);

	EXPECT(hmmgpu_query_pages(library(), ptr, size, pages.data()), 0);
	for (const hmmgpu_page_info &page : pages)
		if (page.location != pages[0].location)
			return HMMGPU_NONE;
	return pages[0].location;
}

#endif
