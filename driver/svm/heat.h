/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef HMMGPU_HEAT_H
#define HMMGPU_HEAT_H

#include <linux/types.h>

struct hmmgpu_context;

/* The arguments of hmmgpu_report_hot() */
struct hmmgpu_heat_report {
	u64 address;
	u64 clock;
};

void hmmgpu_heat_serve(struct hmmgpu_context *context, const struct hmmgpu_heat_report *reports,
		       unsigned int count);

#endif /* HMMGPU_HEAT_H */
