// SPDX-License-Identifier: GPL-2.0-only
#include <fcntl.h>
#include <grp.h>
#include <limits.h>
#include <linux/mempolicy.h>
#include <setjmp.h>
#include <signal.h>
#include <spawn.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/prctl.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

#include "check.h"
#include "pattern.h"
#include "system.h"

#define MAX_SETTINGS	16

char *reserve(size_t size)
{
	char *area = mmap(NULL, size + 2 * BLOCK, PROT_NONE, PRIVATE_ANON | MAP_NORESERVE, -1, 0);

	SYS(area);
	return area + BLOCK - (uintptr_t)area % BLOCK;
}

char *map_guarded(size_t size, int prot, int flags, int fd)
{
	char *addr = reserve(size);

	SYS(mmap(addr, size, prot, flags | MAP_FIXED, fd, 0));
	return addr;
}

char *map_anon(size_t size)
{
	char *addr = map_guarded(size, PROT_RW, PRIVATE_ANON, -1);

	/* This fails only on a kernel that has no huge pages to avoid. */
	madvise(addr, size, MADV_NOHUGEPAGE);
	return addr;
}

char *map_pattern(size_t size, uint64_t pattern)
{
	char *addr = map_anon(size);

	SYS(madvise(addr, size, MADV_POPULATE_WRITE));
	cpu_write(addr, size, pattern);
	return addr;
}

char *map_shared(size_t size)
{
	return map_guarded(size, PROT_RW, MAP_SHARED | MAP_ANONYMOUS, -1);
}

char *map_staging(size_t size)
{
	char *addr = reserve(BLOCK / 2 + size) + BLOCK / 2;
	int flags = MAP_SHARED | MAP_ANONYMOUS | MAP_FIXED | MAP_POPULATE;

	SYS(mmap(addr, size, PROT_RW, flags, -1, 0));
	return addr;
}

char *map_thp(size_t size)
{
	char *addr = map_guarded(size, PROT_RW, PRIVATE_ANON, -1);

	return madvise(addr, size, MADV_HUGEPAGE) ? NULL : addr;
}

char *map_thp_pattern(size_t size, uint64_t pattern)
{
	char *addr = map_thp(size);

	if (!addr)
		return NULL;
	cpu_write(addr, size, pattern);
	return smaps_bytes(addr, "AnonHugePages:") == size ? addr : NULL;
}

char *map_hugetlb(size_t size, int flags)
{
	char *addr = reserve(size);

	setting_change("/proc/sys/vm/nr_overcommit_hugepages", 32);
	flags |= MAP_ANONYMOUS | MAP_HUGETLB | MAP_FIXED;
	return mmap(addr, size, PROT_RW, flags, -1, 0) == MAP_FAILED ? NULL : addr;
}

const char *scratch_dir(void)
{
	const char *dir = getenv("HMMGPU_SCRATCH");

	if (dir)
		return dir;
	return access("/scratch", W_OK) ? "/var/tmp" : "/scratch";
}

void file_write(int fd, size_t size, uint64_t pattern)
{
	char *data = map_pattern(size, pattern);

	CHECK(SYS(pwrite(fd, data, size, 0)) == (long)size);
	SYS(munmap(data, size));
}

int file_create_sparse(const char *dir, size_t size)
{
	char path[PATH_MAX];
	int fd;

	snprintf(path, sizeof(path), "%s/hmmgpu-test-XXXXXX", dir);
	fd = (int)SYS(mkostemp(path, O_CLOEXEC));
	SYS(unlink(path));
	SYS(ftruncate(fd, (off_t)size));
	return fd;
}

int file_create(const char *dir, size_t size, uint64_t pattern)
{
	int fd = file_create_sparse(dir, 0);

	file_write(fd, size, pattern);
	return fd;
}

size_t file_space(int fd)
{
	struct stat status;

	SYS(fstat(fd, &status));
	return status.st_blocks * 512;
}

bool file_reads(int fd, size_t size, uint64_t pattern)
{
	char *data = map_anon(size);
	bool same;

	CHECK(SYS(pread(fd, data, size, 0)) == (long)size);
	same = cpu_reads(data, size, pattern);
	SYS(munmap(data, size));
	return same;
}

int reopen_direct(int fd)
{
	char path[64];

	snprintf(path, sizeof(path), "/proc/self/fd/%d", fd);
	return (int)SYS(open(path, O_RDWR | O_DIRECT | O_CLOEXEC));
}

bool disk_reads(int fd, size_t size, uint64_t pattern)
{
	int direct = reopen_direct(fd);
	bool same = file_reads(direct, size, pattern);

	close(direct);
	return same;
}

/* Reads on from the file's position. */
static long find_number(FILE *file, const char *key)
{
	char line[512];

	while (fgets(line, sizeof(line), file))
		if (!strncmp(line, key, strlen(key)))
			return strtol(line + strlen(key), NULL, 10);
	die("no line starts with \"%s\"", key);
}

static FILE *open_text(const char *path)
{
	FILE *file = fopen(path, "re");

	if (!file)
		die("%s: %s", path, strerror(errno));
	return file;
}

long read_number(const char *path, const char *key)
{
	FILE *file = open_text(path);
	long number = find_number(file, key);

	fclose(file);
	return number;
}

bool kernel_has_warned(void)
{
	const long taint_warn = 1 << 9;

	return read_number("/proc/sys/kernel/tainted", "") & taint_warn;
}

void expect_false_warning(void)
{
	CHECK(!system("hmmgpu-vmctl expect warning 'mm/huge_memory.c:.* remove_migration_pmd'"));
}

size_t smaps_bytes(const void *addr, const char *key)
{
	FILE *file = open_text("/proc/self/smaps");
	char line[512], *rest;

	while (fgets(line, sizeof(line), file)) {
		uintptr_t start = strtoul(line, &rest, 16);
		size_t bytes;

		if (*rest != '-' || (uintptr_t)addr < start ||
		    (uintptr_t)addr >= strtoul(rest + 1, NULL, 16))
			continue;
		bytes = find_number(file, key) * KIB;
		fclose(file);
		return bytes;
	}
	die("nothing is mapped at %p", addr);
}

uint64_t pagemap_entry(const void *addr)
{
	int fd = (int)SYS(open("/proc/self/pagemap", O_RDONLY | O_CLOEXEC));
	uint64_t entry;

	SYS(pread(fd, &entry, sizeof(entry), (off_t)((uintptr_t)addr / PAGE * sizeof(entry))));
	close(fd);
	return entry;
}

uint64_t page_frame(const void *addr)
{
	uint64_t entry = pagemap_entry(addr);

	return entry & PAGEMAP_PRESENT ? entry & PAGEMAP_FRAME : 0;
}

int page_node(const void *addr)
{
	int node;

	SYS(syscall(SYS_move_pages, 0, 1, &addr, NULL, &node, 0));
	return node < 0 ? -1 : node;
}

bool have_soft_dirty(void)
{
	return pagemap_entry(map_pattern(PAGE, PATTERN(1))) & PAGEMAP_SOFT_DIRTY;
}

/* Device-exclusive entries are built if and only if CONFIG_DEVICE_PRIVATE is set. */
bool have_device_private(void)
{
	FILE *symbols = fopen("/proc/kallsyms", "re");
	bool found = false;
	char line[512];

	CHECK(symbols);
	while (!found && fgets(line, sizeof(line), symbols))
		found = strstr(line, " T make_device_exclusive");
	fclose(symbols);
	return found;
}

bool have_swap(void)
{
	return read_number("/proc/meminfo", "SwapFree:") > 0;
}

void try_page_out(void *addr, size_t size)
{
	int node = 0;

	/* Moving no pages still drains every CPU's batch of pages that are not yet on the LRU. */
	syscall(SYS_move_pages, 0, 0, NULL, &node, NULL, 0);
	SYS(madvise(addr, size, MADV_PAGEOUT));
}

static bool try_swap_out(void *addr, size_t size)
{
	try_page_out(addr, size);
	return smaps_bytes(addr, "Swap:") == size;
}

void swap_out(void *addr, size_t size)
{
	WAIT_FOR(try_swap_out(addr, size));
}

bool have_node(int node)
{
	char path[64];

	snprintf(path, sizeof(path), "/sys/devices/system/node/node%d", node);
	return !access(path, F_OK);
}

void set_thread_policy(int mode, unsigned long nodes)
{
	SYS(syscall(SYS_set_mempolicy, mode, &nodes, 8 * sizeof(nodes)));
}

void set_range_policy(void *addr, size_t size, int mode, unsigned long nodes)
{
	SYS(syscall(SYS_mbind, addr, size, mode, &nodes, 8 * sizeof(nodes), 0));
}

void move_to_node(void *addr, size_t size, int node)
{
	unsigned long mask = 1UL << node;

	/* The policy is set only to move the pages, and must not steer later faults. */
	SYS(syscall(SYS_mbind, addr, size, MPOL_BIND, &mask, 8 * sizeof(mask), MPOL_MF_MOVE));
	set_range_policy(addr, size, MPOL_DEFAULT, 0);
}

bool write_text(const char *path, const char *text)
{
	int fd = open(path, O_WRONLY | O_CLOEXEC);
	bool written;

	if (fd < 0)
		return false;
	written = write(fd, text, strlen(text)) >= 0;
	close(fd);
	return written;
}

static bool write_number(const char *path, long value)
{
	char text[32];

	snprintf(text, sizeof(text), "%ld", value);
	return write_text(path, text);
}

/* Shared with every test's process, so that the harness's can restore them after a crash. */
static struct {
	pid_t owner;
	int count;
	struct {
		char path[128];
		long value;
	} saved[MAX_SETTINGS];
} *settings;

static void __attribute__((constructor)) settings_init(void)
{
	settings = (void *)map_shared(PAGE);
	settings->owner = getpid();
}

static void __attribute__((destructor)) settings_restore(void)
{
	if (settings->owner != getpid())
		return;
	for (int i = settings->count - 1; i >= 0; i--)
		write_number(settings->saved[i].path, settings->saved[i].value);
}

bool setting_change(const char *path, long value)
{
	int i = 0;

	if (access(path, W_OK))
		return false;
	while (i < settings->count && strcmp(settings->saved[i].path, path) != 0)
		i++;
	if (i == settings->count) {
		CHECK(i < MAX_SETTINGS);
		snprintf(settings->saved[i].path, sizeof(settings->saved[i].path), "%s", path);
		settings->saved[i].value = read_number(path, "");
		settings->count++;
	}
	return write_number(path, value);
}

bool program_passes(char *const arguments[])
{
	pid_t child;

	MUST(posix_spawnp(&child, arguments[0], NULL, NULL, arguments, environ));
	return child_passed(child);
}

bool have_device(const char *path, const char *module)
{
	return !access(path, F_OK) ||
	       (program_passes((char *[]){ "/sbin/modprobe", "-q", (char *)module, NULL }) &&
		!access(path, F_OK));
}

void drop_privileges(void)
{
	if (geteuid())
		return;
	SYS(setgroups(0, NULL));
	SYS(setgid(NOBODY));
	SYS(setuid(NOBODY));
	/* Keep /proc/self readable. */
	SYS(prctl(PR_SET_DUMPABLE, 1));
}

pid_t child_start(void)
{
	pid_t child = (pid_t)SYS(fork());

	/* A failed test must not leave its child behind. */
	if (!child)
		SYS(prctl(PR_SET_PDEATHSIG, SIGKILL));
	return child;
}

static bool has_ended(pid_t child)
{
	siginfo_t info = {};

	SYS(waitid(P_PID, child, &info, WEXITED | WNOHANG | WNOWAIT));
	return info.si_pid;
}

void child_await(pid_t child)
{
	WAIT_FOR(has_ended(child));
}

bool child_killed_by(pid_t child, int signal)
{
	int status;

	SYS(waitpid(child, &status, 0));
	if (signal ? WIFSIGNALED(status) && WTERMSIG(status) == signal : !status)
		return true;
	if (WIFSIGNALED(status))
		note("the child died of \"%s\"", strsignal(WTERMSIG(status)));
	else
		note("the child exited with %d", WEXITSTATUS(status));
	return false;
}

bool child_passed(pid_t child)
{
	return child_killed_by(child, 0);
}

static sigjmp_buf after_read;

static void leave_read(int signal)
{
	siglongjmp(after_read, signal);
}

bool cpu_read_raises(const void *addr, int signal)
{
	struct sigaction action = { .sa_handler = leave_read }, saved;
	bool raised = true;

	SYS(sigaction(signal, &action, &saved));
	if (!sigsetjmp(after_read, 1)) {
		note("the CPU read %#x at %p",
		     __atomic_load_n((const unsigned char *)addr, __ATOMIC_RELAXED), addr);
		raised = false;
	}
	SYS(sigaction(signal, &saved, NULL));
	return raised;
}

struct steps {
	atomic_int done;
};

struct steps *steps_create(void)
{
	return (struct steps *)map_shared(PAGE);
}

void step_done(struct steps *steps)
{
	steps->done++;
}

void step_wait(struct steps *steps, int count)
{
	WAIT_FOR(steps->done >= count);
}
