/* SPDX-License-Identifier: MIT */
#ifndef SIM_CORE_PATHS_H
#define SIM_CORE_PATHS_H

/*
 * Lanes that are at the same place form a path. The path that is furthest behind
 * runs first (the deepest in calls, then the lowest address), so that it catches
 * up with the others and merges with them.
 */
#include "lanes.h"

struct path {
	uint64_t pc;
	uint32_t lanes;
	/* Calls less returns. It only guides the order, so it may wrap. */
	uint32_t depth;
};

/* Disjoint, non-empty paths, with the one furthest behind last */
struct paths {
	unsigned int count;
	uint32_t lanes;
	struct path path[LANES];
};

static INLINE bool path_is_behind(struct path a, struct path b)
{
	return a.depth != b.depth ? a.depth > b.depth : a.pc < b.pc;
}

static INLINE void paths_clear(struct paths *paths)
{
	paths->count = 0;
	paths->lanes = 0;
}

static INLINE void paths_add(struct paths *paths, struct path path)
{
	unsigned int at = paths->count;

	paths->lanes |= path.lanes;
	while (at && path_is_behind(paths->path[at - 1], path))
		at--;
	if (at && !path_is_behind(path, paths->path[at - 1])) {
		paths->path[at - 1].lanes |= path.lanes;
		return;
	}
	for (paths->count++; at < paths->count - 1; at++) {
		struct path moved = paths->path[at];

		paths->path[at] = path;
		path = moved;
	}
	paths->path[at] = path;
}

/*
 * Remove the path that is furthest behind among those with a lane in @wanted,
 * of which there must be one. @meet is set to where the next one ahead waits.
 */
static INLINE struct path paths_take(struct paths *paths, uint32_t wanted, uint64_t *meet)
{
	unsigned int at = paths->count - 1;
	struct path path = paths->path[at];

	while (unlikely(!(path.lanes & wanted))) {
		struct path skipped = path;

		path = paths->path[--at];
		paths->path[at] = skipped;
	}
	paths->count--;
	paths->lanes &= ~path.lanes;
	*meet = at && paths->path[at - 1].depth == path.depth ? paths->path[at - 1].pc : UINT64_MAX;
	return path;
}

#endif /* SIM_CORE_PATHS_H */
