// SPDX-License-Identifier: GPL-2.0-only
#include "check.h"
#include "ksm.h"
#include "system.h"

#define KSM "/sys/kernel/mm/ksm/"

bool ksm_start(long pause_ms)
{
	/* Later kernels would pass over pages that failed to merge before. */
	setting_change(KSM "smart_scan", 0);
	return setting_change(KSM "pages_to_scan", 256) &&
	       setting_change(KSM "sleep_millisecs", pause_ms) && setting_change(KSM "run", 1);
}

void ksm_settle(void)
{
	/* The scan that is under way, one that takes checksums, and one that finds them unchanged */
	long target = read_number(KSM "full_scans", "") + 3;

	WAIT_FOR(read_number(KSM "full_scans", "") >= target);
}

long ksm_pages_sharing(void)
{
	return read_number(KSM "pages_sharing", "");
}
