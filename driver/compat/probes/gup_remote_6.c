// SPDX-License-Identifier: GPL-2.0-only
#include <linux/mm.h>

const int probe = sizeof(pin_user_pages_remote(NULL, 0, 1, 0, NULL, NULL));
