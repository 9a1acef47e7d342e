/* SPDX-License-Identifier: GPL-2.0-only */
/* Cgroups that are emptied and removed when the program ends, however its tests ended. */
#ifndef SELFTESTS_CGROUP_H
#define SELFTESTS_CGROUP_H

#include <stdbool.h>
#include <stddef.h>
#include <sys/types.h>

struct cgroup {
	char path[96];
};

/* Whether the caller can make cgroups that have this controller. Ask before making one. */
bool have_controller(const char *name);
struct cgroup cgroup_create(void);

void cgroup_set(const struct cgroup *cgroup, const char *file, long value);
/* As read_number() does */
long cgroup_number(const struct cgroup *cgroup, const char *file, const char *key);

/* Move the calling process there. */
void cgroup_enter(const struct cgroup *cgroup);
/* Like child_start(), into the cgroup */
pid_t cgroup_start(const struct cgroup *cgroup);

/* Once its processes have gone: whether all their pages, but for cached files, are free again */
bool cgroup_leaks_nothing(const struct cgroup *cgroup);

#endif
