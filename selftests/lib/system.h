/* SPDX-License-Identifier: GPL-2.0-only */
/* Mappings, files, child processes and kernel settings. None of this involves a GPU. */
#ifndef SELFTESTS_SYSTEM_H
#define SELFTESTS_SYSTEM_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <sys/mman.h>
#include <sys/types.h>

#ifndef MADV_DONTNEED_LOCKED
#define MADV_DONTNEED_LOCKED	24
#endif
#ifndef MADV_COLLAPSE
#define MADV_COLLAPSE		25
#endif

#define PAGEMAP_FRAME		((1ULL << 55) - 1)
#define PAGEMAP_SOFT_DIRTY	(1ULL << 55)
#define PAGEMAP_EXCLUSIVE	(1ULL << 56)
#define PAGEMAP_FILE		(1ULL << 61)
/* Also set for a page in VRAM */
#define PAGEMAP_SWAPPED		(1ULL << 62)
#define PAGEMAP_PRESENT		(1ULL << 63)

#define NOBODY		65534

#define PROT_RW		(PROT_READ | PROT_WRITE)
#define PRIVATE_ANON	(MAP_PRIVATE | MAP_ANONYMOUS)

/*
 * Each mapping starts at a multiple of 2 MiB, between PROT_NONE guards: it merges with no
 * neighbour, and no later mmap() of 2 MiB or more lands in a hole that a test makes in it.
 */
char *reserve(size_t size);
char *map_guarded(size_t size, int prot, int flags, int fd);
/* Private and anonymous, in 4 KiB pages: untouched, or written by the CPU */
char *map_anon(size_t size);
char *map_pattern(size_t size, uint64_t pattern);
char *map_shared(size_t size);
/*
 * Shared and populated, for the other side of a copy. It starts in the middle of a block, lest it
 * displace the buffer under test from a GPU's TLB, and so hide a missing flush.
 */
char *map_staging(size_t size);
/* Untouched and advised for transparent huge pages; NULL if the kernel has none */
char *map_thp(size_t size);
/* Transparent huge pages that hold @pattern; NULL if the kernel did not give them */
char *map_thp_pattern(size_t size, uint64_t pattern);
/* NULL if the pool cannot supply them */
char *map_hugetlb(size_t size, int flags);

/* $HMMGPU_SCRATCH, /scratch or /var/tmp: a directory on a disk */
const char *scratch_dir(void);
/* A nameless file in @dir that holds @pattern */
int file_create(const char *dir, size_t size, uint64_t pattern);
/* Likewise, but all one hole */
int file_create_sparse(const char *dir, size_t size);
/* The space that it takes, or will take once it is written back */
size_t file_space(int fd);
void file_write(int fd, size_t size, uint64_t pattern);
bool file_reads(int fd, size_t size, uint64_t pattern);
/* Reads past the page cache */
bool disk_reads(int fd, size_t size, uint64_t pattern);
int reopen_direct(int fd);

/* The number that follows @key in a file such as /proc/meminfo; with "", the first one */
long read_number(const char *path, const char *key);
bool kernel_has_warned(void);
/* The guest may now report "false-warning" of Documentation/linux-faults.rst without failing. */
void expect_false_warning(void);
/* A field of the mapping at @addr in /proc/self/smaps, such as "Swap:", in bytes */
size_t smaps_bytes(const void *addr, const char *key);
/* The page's frame number: 0 if it is not in RAM, or if the caller may not know */
uint64_t page_frame(const void *addr);
/* Its entry in /proc/self/pagemap */
uint64_t pagemap_entry(const void *addr);
/* The node that it is on, or -1 if the CPU maps no page of RAM there but the zero page */
int page_node(const void *addr);
bool have_soft_dirty(void);
bool have_swap(void);
bool have_device_private(void);
/* MADV_PAGEOUT, which first makes sure that no CPU is hiding a page from it */
void try_page_out(void *addr, size_t size);
/* Returns once the whole mapping is in swap. */
void swap_out(void *addr, size_t size);
bool have_node(int node);
/* Give the calling thread, or a range, a memory policy such as MPOL_BIND over a mask of nodes. */
void set_thread_policy(int mode, unsigned long nodes);
void set_range_policy(void *addr, size_t size, int mode, unsigned long nodes);
void move_to_node(void *addr, size_t size, int node);

/* Write a number to a sysfs or sysctl file, until the program ends. False if that is refused. */
bool setting_change(const char *path, long value);
/* Write to a file that has nothing to restore. */
bool write_text(const char *path, const char *text);

/* Run a program to its end, without fork(). False if it fails. */
bool program_passes(char *const arguments[]);
/* Whether the device file exists, once its module has been loaded if need be */
bool have_device(const char *path, const char *module);

/* Become the user "nobody", if the caller is root. */
void drop_privileges(void);

/* A child reports with CHECK() and ends with _exit(0). */
pid_t child_start(void);
/* Returns once it has ended, and leaves it to be reaped. */
void child_await(pid_t child);
bool child_passed(pid_t child);
bool child_killed_by(pid_t child, int signal);
/* Whether a CPU read of @addr raises @signal */
bool cpu_read_raises(const void *addr, int signal);

/* A counter that related processes share, to take turns */
struct steps;
struct steps *steps_create(void);
void step_done(struct steps *steps);
void step_wait(struct steps *steps, int count);

#endif
