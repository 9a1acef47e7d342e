/* SPDX-License-Identifier: MIT */
/* Reductions over tiles and coalesced groups. Every thread gets the result. */
#ifndef HMMGPU_COOPERATIVE_REDUCE_H
#define HMMGPU_COOPERATIVE_REDUCE_H

#include <cooperative_groups/scan.h>

#if defined(__cplusplus) && defined(__CUDACC__)
namespace cooperative_groups {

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

#endif
