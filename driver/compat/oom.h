/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef HMMGPU_COMPAT_OOM_H
#define HMMGPU_COMPAT_OOM_H

#include <linux/mm.h>
#include <linux/sched/coredump.h>

#ifndef HMMGPU_HAVE_MM_FLAGS_TEST
#define mm_flags_test(flag, mm) test_bit(flag, &(mm)->flags)
#endif

#endif /* HMMGPU_COMPAT_OOM_H */
