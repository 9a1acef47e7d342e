/* SPDX-License-Identifier: MIT */
/* Scans and reductions over tiles and coalesced groups */
#ifndef HMMGPU_COOPERATIVE_COLLECTIVES_HPP
#define HMMGPU_COOPERATIVE_COLLECTIVES_HPP

#include <cooperative_groups/tiles.hpp>

namespace cooperative_groups {

#define __CG_OPERATOR(name, result) \
	template <class _T> struct name { \
		__CG_INLINE _T operator()(_T __a, _T __b) const { return result; } \
	}

__CG_OPERATOR(plus, __a + __b);
__CG_OPERATOR(less, __b < __a ? __b : __a);
__CG_OPERATOR(greater, __a < __b ? __b : __a);
__CG_OPERATOR(bit_and, __a & __b);
__CG_OPERATOR(bit_or, __a | __b);
__CG_OPERATOR(bit_xor, __a ^ __b);

#undef __CG_OPERATOR

template <class _Group, class _T, class _Op = plus<_T>>
__CG_INLINE _T inclusive_scan(const __detail::lane_group<_Group> &__group, _T __value, _Op __op = {})
{
	for (unsigned int __delta = 1; __delta < __group.size(); __delta *= 2) {
		_T __before = __group.shfl_up(__value, __delta);

		if (__group.thread_rank() >= __delta)
			__value = __op(__before, __value);
	}
	return __value;
}

/* The first thread gets a value-initialised result. */
template <class _Group, class _T, class _Op = plus<_T>>
__CG_INLINE _T exclusive_scan(const __detail::lane_group<_Group> &__group, _T __value, _Op __op = {})
{
	__value = __group.shfl_up(inclusive_scan(__group, __value, __op), 1);
	return __group.thread_rank() ? __value : _T();
}

namespace __detail {

template <unsigned int _Size, class _T, class _Op>
__CG_INLINE _T scan_warps(const wide_tile<_Size> &__tile, _T __value, _Op __op, bool __exclusive)
{
	narrow_tile<32> __warp(0, 1);
	unsigned int __own = __tile.thread_rank() / 32;
	_T __before = _T();

	__value = inclusive_scan(__warp, __value, __op);
	__tile.__gather(__value, [&](unsigned int __other, _T __total) {
		if (__other < __own)
			__before = __other ? __op(__before, __total) : __total;
	});
	if (__exclusive) {
		__value = __warp.shfl_up(__value, 1);
		if (!lane())
			return __before;
	}
	return __own ? __op(__before, __value) : __value;
}

}

template <unsigned int _Size, class _T, class _Op = plus<_T>>
__CG_INLINE _T inclusive_scan(const __detail::wide_tile<_Size> &__tile, _T __value, _Op __op = {})
{
	return __detail::scan_warps(__tile, __value, __op, false);
}

template <unsigned int _Size, class _T, class _Op = plus<_T>>
__CG_INLINE _T exclusive_scan(const __detail::wide_tile<_Size> &__tile, _T __value, _Op __op = {})
{
	return __detail::scan_warps(__tile, __value, __op, true);
}

/* Every thread gets the result of a reduction. */
template <unsigned int _Size, class _T, class _Op>
__CG_INLINE _T reduce(const __detail::narrow_tile<_Size> &__tile, _T __value, _Op __op)
{
	for (unsigned int __bit = _Size / 2; __bit; __bit /= 2)
		__value = __op(__value, __tile.shfl_xor(__value, __bit));
	return __value;
}

template <unsigned int _Size, class _T, class _Op>
__CG_INLINE _T reduce(const __detail::wide_tile<_Size> &__tile, _T __value, _Op __op)
{
	__tile.__gather(reduce(__detail::narrow_tile<32>(0, 1), __value, __op),
			[&](unsigned int __warp, _T __total) {
		__value = __warp ? __op(__value, __total) : __total;
	});
	return __value;
}

template <class _T, class _Op>
__CG_INLINE _T reduce(const coalesced_group &__group, _T __value, _Op __op)
{
	return __group.shfl(inclusive_scan(__group, __value, __op), __group.size() - 1);
}

}

#endif
