/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef HMMGPU_OOM_H
#define HMMGPU_OOM_H

#include <linux/types.h>

struct hmmgpu_space;
struct work_struct;

bool hmmgpu_space_doomed(struct hmmgpu_space *space);
void hmmgpu_space_hasten_soon(struct hmmgpu_space *space);
void hmmgpu_space_hasten_work(struct work_struct *work);
void hmmgpu_space_hasten_if_victim(struct hmmgpu_space *space);
void hmmgpu_space_await_reaping(struct hmmgpu_space *space);

void hmmgpu_oom_init(void);
void hmmgpu_oom_exit(void);

#endif /* HMMGPU_OOM_H */
