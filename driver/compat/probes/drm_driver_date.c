// SPDX-License-Identifier: GPL-2.0-only
#include <drm/drm_drv.h>

/* The old interface, since the new one only lacks this. */
const struct drm_driver probe = { .date = "" };
