// SPDX-License-Identifier: GPL-2.0-only
#include <linux/memremap.h>

void (*const probe)(struct page *page, unsigned int order) = zone_device_page_init;
