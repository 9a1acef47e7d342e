/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef HMMGPU_CPU_FAULT_H
#define HMMGPU_CPU_FAULT_H

#include <linux/mm_types.h>

vm_fault_t hmmgpu_cpu_fault(struct vm_fault *vmf);

#endif /* HMMGPU_CPU_FAULT_H */
