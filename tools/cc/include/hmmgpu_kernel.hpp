/* SPDX-License-Identifier: MIT */
/* The part of <hmmgpu_kernel.h> that only C++ sees. Include that, not this. */

/* For decltype() alone */
template <typename T> T __hmmgpu_value_of(const volatile T *);

/* Placement new, where the GPU's compiler has no C++ library to declare it */
#if __has_include(<new>)
#include <new>
#else
inline void *operator new(size_t, void *place) noexcept
{
	return place;
}
#endif
