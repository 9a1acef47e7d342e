/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef HMMGPU_EXIT_H
#define HMMGPU_EXIT_H

#include <linux/types.h>

struct hmmgpu_space;
struct work_struct;

void hmmgpu_space_stop(struct hmmgpu_space *space);
void hmmgpu_space_stop_if_left(struct hmmgpu_space *space);

bool hmmgpu_space_awaits_reaper(struct hmmgpu_space *space);
void hmmgpu_space_make_reapable(struct hmmgpu_space *space);
void hmmgpu_space_reap_work(struct work_struct *work);
void hmmgpu_oom_init(void);
void hmmgpu_oom_exit(void);

#endif /* HMMGPU_EXIT_H */
