// SPDX-License-Identifier: GPL-2.0-only
#include <linux/mm.h>

bool (*probe)(int flag, const struct mm_struct *mm) = mm_flags_test;
