/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef HMMGPU_COMPAT_HW_H
#define HMMGPU_COMPAT_HW_H

#include <linux/dma-mapping.h>

#ifndef HMMGPU_HAVE_DMA_ATTR_REQUIRE_COHERENT
#define DMA_ATTR_REQUIRE_COHERENT 0
#endif

#endif /* HMMGPU_COMPAT_HW_H */
