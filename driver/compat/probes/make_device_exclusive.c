// SPDX-License-Identifier: GPL-2.0-only
#include <linux/rmap.h>

const int probe = sizeof(make_device_exclusive(NULL, 0, NULL, NULL));
