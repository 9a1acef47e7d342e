/* SPDX-License-Identifier: MIT */
#ifndef HG_NODE_H
#define HG_NODE_H

#include <stdint.h>

#include <hmmgpu.h>
#include <hmmgpu_drm.h>

/* These return 0 or a negative errno, except that hg_node_open() returns a descriptor. */
int hg_ioctl(int fd, unsigned long request, void *arg);
int hg_node_attribute(int fd, enum drm_hmmgpu_attribute which, uint64_t *value);
int hg_pin(int fd, const void *addr, size_t size, unsigned int flags, uint32_t *handle);
int hg_node_open(int index);

#endif
