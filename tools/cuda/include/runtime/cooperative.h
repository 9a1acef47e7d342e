/* SPDX-License-Identifier: MIT */
/* What cudaLaunchCooperativeKernel() and <cooperative_groups.h> agree on */
#ifndef HMMGPU_RUNTIME_COOPERATIVE_H
#define HMMGPU_RUNTIME_COOPERATIVE_H

/*
 * The last 8 bytes of the GPU's window of arguments. In a cooperative launch, they point
 * to a 64-bit counter that starts as zero. In another, the GPU has zeroed them.
 */
#define __HMMGPU_GRID_COUNTER 0x4000000000000ff8

#endif
