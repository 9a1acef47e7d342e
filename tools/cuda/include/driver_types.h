/* SPDX-License-Identifier: MIT */
/* The types of the CUDA runtime. Libraries test this header's guard to learn that they have it. */
#ifndef __DRIVER_TYPES_H__
#define __DRIVER_TYPES_H__

#include <limits.h>
#include <stddef.h>

#include "runtime/device_properties.h"
#include "runtime/errors.h"
#include "runtime/execution_types.h"
#include "runtime/memory_types.h"

#endif
