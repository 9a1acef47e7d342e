// SPDX-License-Identifier: GPL-2.0-only
#include <linux/mm.h>

struct dev_pagemap *(*const probe)(const struct page *page) = page_pgmap;
