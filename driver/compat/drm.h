/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef HMMGPU_COMPAT_DRM_H
#define HMMGPU_COMPAT_DRM_H

#include <linux/fs.h>

/* Older kernels crash in the VERSION ioctl without a date. */
#ifdef HMMGPU_HAVE_DRM_DRIVER_DATE
#define HMMGPU_DRIVER_DATE	.date = "0",
#else
#define HMMGPU_DRIVER_DATE
#endif

#ifdef FOP_UNSIGNED_OFFSET
#define HMMGPU_FOP_FLAGS	.fop_flags = FOP_UNSIGNED_OFFSET,
#else
#define HMMGPU_FOP_FLAGS
#endif

#endif /* HMMGPU_COMPAT_DRM_H */
