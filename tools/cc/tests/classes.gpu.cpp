// SPDX-License-Identifier: MIT
#include <hmmgpu_kernel.h>

#include "runtime_test.h"

struct Shape {
	virtual ~Shape() = default;
	virtual uint32_t area() const = 0;
};

template <uint32_t Height> struct Box : Shape {
	uint32_t width;

	explicit Box(uint32_t width) : width(width) {}
	uint32_t area() const override { return width * Height; }
};

HMMGPU_KERNEL void largest_area(const args *a)
{
	alignas(Shape) char room[sizeof(Box<2>)];
	uint32_t id = hmmgpu_global_id();
	auto build = [&]() -> Shape * {
		if (id % 2)
			return new (room) Box<2>(id);
		return new (room) Box<3>(id);
	};
	Shape *volatile shape = build();
	const uint32_t area = shape->area();

	/* Odd lanes report their neighbours' areas, by way of the heap. */
	uint32_t *volatile passed = new uint32_t(hmmgpu_shuffle_xor(HMMGPU_ALL_LANES, area, 1));

	if (id % 2)
		hmmgpu_atomic_max(static_cast<uint32_t *>(a->data), *passed);
	delete passed;
	shape->~Shape();
}
