/* SPDX-License-Identifier: MIT */
/* The groups that partitioning makes: tiles and coalesced groups */
#ifndef HMMGPU_COOPERATIVE_TILES_HPP
#define HMMGPU_COOPERATIVE_TILES_HPP

#include <type_traits>

#include <cooperative_groups/groups.hpp>

namespace cooperative_groups {
namespace __detail {

template <class _T> struct words {
	static_assert(std::is_trivially_copyable<_T>::value, "threads exchange values as bytes");
	unsigned int __word[(sizeof(_T) + 3) / 4];
};

template <class _T> __CG_INLINE _T shuffle(unsigned int __lanes, _T __value, unsigned int __source)
{
	words<_T> __words = {};

	__builtin_memcpy(&__words, &__value, sizeof(_T));
	for (unsigned int &__word : __words.__word)
		__word = __shfl_sync(__lanes, __word, __source);
	__builtin_memcpy((void *)&__value, &__words, sizeof(_T));
	return __value;
}

/* A part of a block, which knows its place among the parts of its parent */
class part : public thread_group {
public:
	__CG_INLINE part(thread_group __group, unsigned int __meta_rank, unsigned int __meta_size)
		: thread_group(__group), __meta_rank(__meta_rank), __meta_size(__meta_size) {}

	__CG_INLINE unsigned int size() const { return thread_group::size(); }
	__CG_INLINE unsigned int num_threads() const { return size(); }
	__CG_INLINE unsigned int thread_rank() const { return thread_group::thread_rank(); }
	__CG_INLINE unsigned int meta_group_rank() const { return __meta_rank; }
	__CG_INLINE unsigned int meta_group_size() const { return __meta_size; }

private:
	unsigned int __meta_rank, __meta_size;
};

/* Lanes of one warp. @_Group converts between their ranks and their numbers in the warp. */
template <class _Group> class lane_group : public part {
	__CG_INLINE const _Group &self() const { return static_cast<const _Group &>(*this); }

	template <class _T> __CG_INLINE _T shfl_or_own(_T __value, unsigned int __rank) const
	{
		return shfl(__value, __rank < size() ? __rank : thread_rank());
	}

public:
	__CG_INLINE lane_group(thread_group __group, unsigned int __meta_rank,
			       unsigned int __meta_size)
		: part(__group, __meta_rank, __meta_size) {}

	__CG_INLINE void sync() const { __syncwarp(__lanes); }
	__CG_INLINE int any(int __vote) const { return __any_sync(__lanes, __vote); }
	__CG_INLINE int all(int __vote) const { return __all_sync(__lanes, __vote); }

	__CG_INLINE unsigned int ballot(int __vote) const
	{
		return self().__ranks_of(__ballot_sync(__lanes, __vote));
	}

	template <class _T> __CG_INLINE unsigned int match_any(_T __value) const
	{
		return self().__ranks_of(__match_any_sync(__lanes, __value));
	}

	template <class _T> __CG_INLINE unsigned int match_all(_T __value, int &__same) const
	{
		return self().__ranks_of(__match_all_sync(__lanes, __value, &__same));
	}

	template <class _T> __CG_INLINE _T shfl(_T __value, unsigned int __rank) const
	{
		return shuffle(__lanes, __value, self().__lane_of(__rank % size()));
	}

	template <class _T> __CG_INLINE _T shfl_up(_T __value, unsigned int __delta) const
	{
		return shfl_or_own(__value, thread_rank() - __delta);
	}

	template <class _T> __CG_INLINE _T shfl_down(_T __value, unsigned int __delta) const
	{
		return shfl_or_own(__value, thread_rank() + __delta);
	}

	template <class _T> __CG_INLINE _T shfl_xor(_T __value, unsigned int __bits) const
	{
		return shfl_or_own(__value, thread_rank() ^ __bits);
	}
};

/* A tile of up to a warp */
template <unsigned int _Size> class narrow_tile : public lane_group<narrow_tile<_Size>> {
	static __CG_INLINE unsigned int first() { return lane() / _Size * _Size; }

public:
	__CG_INLINE narrow_tile(unsigned int __meta_rank, unsigned int __meta_size)
		: lane_group<narrow_tile>({ kind::lanes, _Size, lane() % _Size,
					    ~0U >> (32 - _Size) << first() },
					  __meta_rank, __meta_size) {}

	static __CG_INLINE unsigned int thread_rank() { return lane() % _Size; }
	static __CG_INLINE unsigned int __lane_of(unsigned int __rank) { return first() + __rank; }
	static __CG_INLINE unsigned int __ranks_of(unsigned int __set) { return __set >> first(); }
};

/* A tile of several warps, which exchange values through shared memory */
template <unsigned int _Size> class wide_tile : public part {
public:
	__CG_INLINE wide_tile(unsigned int __meta_rank, unsigned int __meta_size)
		: part({ kind::warps, _Size, thread_rank() }, __meta_rank, __meta_size) {}

	static __CG_INLINE unsigned int thread_rank() { return thread_in_block() % _Size; }
	static __CG_INLINE void sync() { sync_warps(_Size); }

	/* Gives every thread the value of each warp's last lane, in order, through @__take. */
	template <class _T, class _Take> static __CG_INLINE void __gather(_T __value, _Take __take)
	{
		__shared__ words<_T> __posted[32];
		unsigned int __first = (thread_in_block() - thread_rank()) / 32;

		if (lane() == 31)
			__builtin_memcpy(&__posted[thread_in_block() / 32], &__value, sizeof(_T));
		sync();
		for (unsigned int __warp = 0; __warp < _Size / 32; __warp++) {
			__builtin_memcpy((void *)&__value, &__posted[__first + __warp], sizeof(_T));
			__take(__warp, __value);
		}
		sync();
	}

	/* All threads must name the same rank. */
	template <class _T> static __CG_INLINE _T shfl(_T __value, unsigned int __rank)
	{
		__gather(shuffle(~0U, __value, __rank % 32), [&](unsigned int __warp, _T __posted) {
			if (__warp == __rank % _Size / 32)
				__value = __posted;
		});
		return __value;
	}

	static __CG_INLINE int any(int __vote)
	{
		int __found = 0;

		__gather(__any_sync(~0U, __vote), [&](unsigned int, int __in) { __found |= __in; });
		return __found;
	}

	static __CG_INLINE int all(int __vote) { return !any(!__vote); }
};

template <unsigned int _Size>
using tile = typename std::conditional<_Size <= 32, narrow_tile<_Size>, wide_tile<_Size>>::type;

}

template <unsigned int _Size, class _Parent = void> class thread_block_tile;

template <unsigned int _Size> class thread_block_tile<_Size, void> : public __detail::tile<_Size> {
	static_assert(_Size && _Size <= 1024 && !(_Size & (_Size - 1)),
		      "a tile's size is a power of two, up to 1024");

public:
	template <class _Parent> __CG_INLINE explicit thread_block_tile(const _Parent &__parent, int)
		: __detail::tile<_Size>(__parent.thread_rank() / _Size,
					(__parent.size() + _Size - 1) / _Size) {}

	static constexpr __CG_INLINE unsigned int size() { return _Size; }
	static constexpr __CG_INLINE unsigned int num_threads() { return _Size; }
};

template <unsigned int _Size, class _Parent> class thread_block_tile : public thread_block_tile<_Size> {
public:
	__CG_INLINE explicit thread_block_tile(const _Parent &__parent)
		: thread_block_tile<_Size>(__parent, 0) {}
};

class coalesced_group : public __detail::lane_group<coalesced_group> {
	static __CG_INLINE unsigned int count(unsigned int __set) { return __popc(__set); }

public:
	__CG_INLINE explicit coalesced_group(unsigned int __lanes, unsigned int __meta_rank = 0,
					     unsigned int __meta_size = 1)
		: lane_group({ __detail::kind::lanes, count(__lanes),
			       count(__lanes & ~(~0U << __detail::lane())), __lanes },
			     __meta_rank, __meta_size) {}

	template <unsigned int _Size>
	__CG_INLINE coalesced_group(const __detail::narrow_tile<_Size> &__tile)
		: coalesced_group(__tile.__lanes, __tile.meta_group_rank(), __tile.meta_group_size()) {}

	__CG_INLINE unsigned int __lane_of(unsigned int __rank) const
	{
		return __fns(__lanes, 0, __rank + 1);
	}

	__CG_INLINE unsigned int __ranks_of(unsigned int __set) const
	{
		unsigned int __ranks = 0, __bit = 1;

		for (unsigned int __rest = __lanes; __rest; __rest &= __rest - 1, __bit <<= 1)
			if (__set & __rest & -__rest)
				__ranks |= __bit;
		return __ranks;
	}
};

__CG_INLINE coalesced_group coalesced_threads() { return coalesced_group(__activemask()); }

template <unsigned int _Size, class _Parent>
__CG_INLINE thread_block_tile<_Size, _Parent> tiled_partition(const _Parent &__parent)
{
	static_assert(!std::is_same<_Parent, coalesced_group>::value,
		      "a coalesced group's tiles take their size as an argument");
	return thread_block_tile<_Size, _Parent>(__parent);
}

__CG_INLINE thread_block_tile<1> this_thread() { return tiled_partition<1>(this_thread_block()); }

__CG_INLINE coalesced_group tiled_partition(const coalesced_group &__parent, unsigned int __size)
{
	unsigned int __tile = __parent.thread_rank() / __size, __lanes = 0, __rank = 0;

	for (unsigned int __rest = __parent.__lanes; __rest; __rest &= __rest - 1)
		if (__rank++ / __size == __tile)
			__lanes |= __rest & -__rest;
	return coalesced_group(__lanes, __tile, (__parent.size() + __size - 1) / __size);
}

/* @__size is a power of two, up to 32. */
__CG_INLINE thread_group tiled_partition(const thread_group &__parent, unsigned int __size)
{
	unsigned int __rank = __detail::lane() % __size;

	if (__size > 32 || __size & (__size - 1))
		__trap();
	if (__parent.__kind == __detail::kind::lanes)
		return tiled_partition(coalesced_group(__parent.__lanes), __size);
	return { __detail::kind::lanes, __size, __rank,
		 ~0U >> (32 - __size) << (__detail::lane() - __rank) };
}

template <class _Label>
__CG_INLINE coalesced_group labeled_partition(const coalesced_group &__parent, _Label __label)
{
	unsigned int __lanes = __match_any_sync(__parent.__lanes, (unsigned long long)__label);
	/* The first lane of each part stands for it. */
	unsigned int __first = __lanes & -__lanes;
	unsigned int __firsts = __ballot_sync(__parent.__lanes, __first == 1U << __detail::lane());

	return coalesced_group(__lanes, __popc(__firsts & (__first - 1)), __popc(__firsts));
}

__CG_INLINE coalesced_group binary_partition(const coalesced_group &__parent, bool __side)
{
	unsigned int __set = __ballot_sync(__parent.__lanes, __side);
	unsigned int __lanes = __side ? __set : __parent.__lanes & ~__set;
	bool __parted = __lanes != __parent.__lanes;

	return coalesced_group(__lanes, __parted && __side, 1 + __parted);
}

/* Wide tiles bring their own shared memory, so they need none from the program. */
template <unsigned int... _Sizes> struct block_tile_memory {};

template <unsigned int... _Sizes>
__CG_INLINE thread_block this_thread_block(block_tile_memory<_Sizes...> &) { return thread_block(); }

/* CUDA 11 has wide tiles here. */
namespace experimental {
using cooperative_groups::block_tile_memory;
using cooperative_groups::this_thread_block;
using cooperative_groups::tiled_partition;
}

}

#endif
