// SPDX-License-Identifier: GPL-2.0-only
#include <linux/memremap.h>

const struct dev_pagemap_ops probe = { .folio_free = NULL };
