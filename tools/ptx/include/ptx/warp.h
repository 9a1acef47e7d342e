/* SPDX-License-Identifier: MIT */
#ifndef HMMGPU_PTX_WARP_H
#define HMMGPU_PTX_WARP_H

#include "types.h"

#define ptx_barrier(number) ({				\
	if (__builtin_constant_p(number) && !(number))	\
		__hmmgpu_syncthreads();			\
	else						\
		__hmmgpu_barrier_sync(number, 0, 0);	\
})

/*
 * The lane that a shuffle reads, or -1 if it is out of range. @control holds the
 * bits that select a segment of the warp, and below them the last lane in one.
 */
#define PTX_SHFL_SOURCE(mode, source, in_range)					\
__hmmgpu_inline s32 ptx_shfl_source_##mode(u32 operand, u32 control)		\
{										\
	s32 lane = __hmmgpu_lane_id(), given = operand & 31, segment = control >> 8 & 31; \
	s32 limit = (lane & segment) | (control & 31 & ~segment);		\
										\
	return (source) | -!((source) in_range limit);				\
}

PTX_SHFL_SOURCE(up, lane - given, >=)
PTX_SHFL_SOURCE(down, lane + given, <=)
PTX_SHFL_SOURCE(bfly, lane ^ given, <=)
PTX_SHFL_SOURCE(idx, (lane & segment) | (given & ~segment), <=)

/* In place of -1, a lane reads itself. */
#define ptx_shfl(mode, mask, value, operand, control) ({				\
	s32 _source = ptx_shfl_source_##mode(operand, control);				\
	__hmmgpu_shuffle(mask, (s32)(value), _source & (__hmmgpu_lane_id() | ~(_source >> 31))); \
})

#define ptx_vote_any(mask, vote)	(__hmmgpu_ballot(mask, vote) != 0)
#define ptx_vote_all(mask, vote)	(__hmmgpu_ballot(mask, !(vote)) == 0)
#define ptx_vote_uni(mask, vote)	(ptx_vote_all(mask, vote) | !ptx_vote_any(mask, vote))

#define ptx_match_all(mask, value) ({			\
	u32 _alike = __hmmgpu_match_any(mask, value);	\
	_alike == __hmmgpu_ballot(mask, 1) ? _alike : 0; \
})

#endif
