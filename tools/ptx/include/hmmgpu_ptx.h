/* SPDX-License-Identifier: MIT */
/*
 * What translated PTX is compiled with: the operations that C lacks, or leaves
 * undefined where PTX does not.
 *
 * Whatever can fault or wait is a macro, so that it has the user's line in the
 * debugging information. Most avoid branches, which would part a warp's lanes.
 */
#ifndef HMMGPU_PTX_H
#define HMMGPU_PTX_H

#include "ptx/types.h"
#include "ptx/integer.h"
#include "ptx/float.h"
#include "ptx/memory.h"
#include "ptx/warp.h"

#endif
