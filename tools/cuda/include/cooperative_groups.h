/* SPDX-License-Identifier: MIT */
/* Cooperative groups: grids, blocks, tiles and coalesced groups */
#ifndef _COOPERATIVE_GROUPS_H_
#define _COOPERATIVE_GROUPS_H_

#if defined(__cplusplus) && defined(__CUDACC__)
#include <cooperative_groups/groups.hpp>
#include <cooperative_groups/tiles.hpp>
#endif

#endif
