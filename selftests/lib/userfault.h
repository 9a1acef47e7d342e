/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef SELFTESTS_USERFAULT_H
#define SELFTESTS_USERFAULT_H

#include <linux/userfaultfd.h>
#include <stddef.h>
#include <stdint.h>

/* Returns a new userfaultfd that watches the range, or -1 if the kernel refuses. */
int userfault_register(void *addr, size_t size, int flags, uint64_t mode);
/* Waits for the next fault. */
struct uffd_msg userfault_next(int fd);
/* Supplies a missing page. */
void userfault_supply(int fd, void *page, uint64_t pattern);
/* Starts a thread that supplies the missing pages of @pattern at @addr, for good. */
void userfault_serve(int fd, void *addr, uint64_t pattern);

#endif
