/* SPDX-License-Identifier: MIT */
/* Kernel modules, which only a guest of hmmgpu-vm may change */
#ifndef BENCH_MODULES_H
#define BENCH_MODULES_H

void load_driver(const char *parameters);
/* The floor, if @floor is not NULL, and lib/test_hmm, if the kernel has it */
void load_references(const char *floor);

#endif
