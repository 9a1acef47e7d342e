/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef HMMGPU_BUDGET_H
#define HMMGPU_BUDGET_H

#include <linux/types.h>

struct hmmgpu_span;

bool hmmgpu_budget_allows(unsigned long npages);
int hmmgpu_budget(struct hmmgpu_span *spans, unsigned int count);

#endif /* HMMGPU_BUDGET_H */
