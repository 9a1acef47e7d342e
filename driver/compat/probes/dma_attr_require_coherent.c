// SPDX-License-Identifier: GPL-2.0-only
#include <linux/dma-mapping.h>

unsigned long probe = DMA_ATTR_REQUIRE_COHERENT;
