/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef HMMGPU_EXIT_H
#define HMMGPU_EXIT_H

struct hmmgpu_space;

void hmmgpu_exit_watch(struct hmmgpu_space *space);
void hmmgpu_exit_unwatch(struct hmmgpu_space *space);
void hmmgpu_space_stop_soon(struct hmmgpu_space *space);
void hmmgpu_space_stop_if_left(struct hmmgpu_space *space);
void hmmgpu_space_abandon_soon(struct hmmgpu_space *space);

#endif /* HMMGPU_EXIT_H */
