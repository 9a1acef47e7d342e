/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef SELFTESTS_KSM_H
#define SELFTESTS_KSM_H

#include <stdbool.h>

/* Run ksmd until the program ends, with this pause after each 256 pages. False if it cannot be. */
bool ksm_start(long pause_ms);
/* Returns once ksmd has seen every mergeable page often enough to merge it. */
void ksm_settle(void);
long ksm_pages_sharing(void);

#endif
