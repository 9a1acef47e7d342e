/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef HMMGPU_EXIT_H
#define HMMGPU_EXIT_H

struct hmmgpu_space;

void hmmgpu_space_unmap_all(struct hmmgpu_space *space);
void hmmgpu_space_stop(struct hmmgpu_space *space);
void hmmgpu_space_stop_if_left(struct hmmgpu_space *space);

#endif /* HMMGPU_EXIT_H */
