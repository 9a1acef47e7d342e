// SPDX-License-Identifier: GPL-2.0-only
#include <linux/migrate.h>

const int probe = MIGRATE_VMA_SELECT_COMPOUND;
