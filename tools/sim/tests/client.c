// SPDX-License-Identifier: MIT
#include <fcntl.h>
#include <ftw.h>
#include <limits.h>
#include <signal.h>
#include <stdio.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <sys/un.h>
#include <sys/wait.h>

#include "client.h"

#define RING_ENTRIES	64
/* Above RAM_FD and LIFELINE_FD */
#define SPARE_FDS	32

int ram_fd;
uint8_t *guest_ram;

static char directory[32];
static pid_t simulator;
static int messages, lifeline;

int client_up(void **state __attribute__((unused)))
{
	snprintf(directory, sizeof(directory), P_tmpdir "/hmmgpu-sim-XXXXXX");
	assert_non_null(mkdtemp(directory));
	messages = memfd_create("messages", MFD_CLOEXEC);
	ram_fd = memfd_create("ram", MFD_CLOEXEC);
	assert_int_equal(ftruncate(ram_fd, CLIENT_RAM), 0);
	guest_ram = mmap(NULL, CLIENT_RAM, PROT_READ | PROT_WRITE, MAP_SHARED, ram_fd, 0);
	return guest_ram == MAP_FAILED;
}

static int remove_entry(const char *path, const struct stat *status __attribute__((unused)),
			int type __attribute__((unused)), struct FTW *walk __attribute__((unused)))
{
	return remove(path);
}

/* A sanitizer's report in the simulator shows here, as its exit status. */
int client_down(void **state __attribute__((unused)))
{
	int status = 0;

	if (simulator) {
		signal_simulator(SIGTERM);
		status = simulator_status();
	}
	munmap(guest_ram, CLIENT_RAM);
	close(ram_fd);
	close(messages);
	return nftw(directory, remove_entry, 4, FTW_DEPTH | FTW_PHYS) || status;
}

static void exec_simulator(const char *arguments, int ready, int lifeline_end)
{
	char program[PATH_MAX], command[512];

	snprintf(command, sizeof(command), "exec \"$0\" --ready-fd 3 --vram 2M %s", arguments);
	if (!realpath(SIMULATOR, program) || chdir(directory))
		return;
	prctl(PR_SET_PDEATHSIG, SIGKILL);
	/* Earlier tests leave descriptors open, so these may have the numbers that are wanted. */
	ready = fcntl(ready, F_DUPFD_CLOEXEC, SPARE_FDS);
	lifeline_end = fcntl(lifeline_end, F_DUPFD_CLOEXEC, SPARE_FDS);
	ram_fd = fcntl(ram_fd, F_DUPFD_CLOEXEC, SPARE_FDS);
	dup2(messages, STDOUT_FILENO);
	dup2(messages, STDERR_FILENO);
	dup2(ram_fd, (int)strtol(RAM_FD, NULL, 10));
	dup2(lifeline_end, (int)strtol(LIFELINE_FD, NULL, 10));
	dup2(ready, 3);
	execl("/bin/sh", "sh", "-c", command, program, NULL);
}

bool start_simulator(const char *arguments)
{
	int ready[2], life[2];
	char line[8] = "";

	assert_int_equal(pipe2(ready, O_CLOEXEC) | pipe2(life, O_CLOEXEC), 0);
	simulator = fork();
	assert_true(simulator >= 0);
	if (!simulator) {
		exec_simulator(arguments, ready[1], life[0]);
		_exit(127);
	}
	close(ready[1]);
	close(life[0]);
	lifeline = life[1];
	assert_true(read(ready[0], line, sizeof(line) - 1) >= 0);
	close(ready[0]);
	return !strcmp(line, "ready\n");
}

void cut_lifeline(void)
{
	if (lifeline >= 0)
		close(lifeline);
	lifeline = -1;
}

void signal_simulator(int signal)
{
	assert_true(simulator > 0);
	kill(simulator, signal);
}

int simulator_status(void)
{
	int status = 0;

	wait_until(waitpid(simulator, &status, WNOHANG) == simulator);
	simulator = 0;
	cut_lifeline();
	return WIFEXITED(status) ? WEXITSTATUS(status) : 128 + WTERMSIG(status);
}

static bool has_said(const char *text)
{
	char said[8192] = "";

	return pread(messages, said, sizeof(said) - 1, 0) > 0 && strstr(said, text);
}

void assert_said(const char *text)
{
	wait_until(has_said(text));
}

static struct sockaddr_un address_of(const char *name)
{
	struct sockaddr_un address = { .sun_family = AF_UNIX };

	snprintf(address.sun_path, sizeof(address.sun_path), "%s/%s", directory, name);
	return address;
}

bool socket_exists(const char *name)
{
	struct sockaddr_un address = address_of(name);

	return !access(address.sun_path, F_OK);
}

int connect_to(const char *name)
{
	const struct timeval patience = { .tv_sec = PATIENCE_NS / NS_PER_S };
	struct sockaddr_un address = address_of(name);
	int fd = socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0);

	assert_int_equal(connect(fd, (struct sockaddr *)&address, sizeof(address)), 0);
	setsockopt(fd, SOL_SOCKET, SO_RCVTIMEO, &patience, sizeof(patience));
	return fd;
}

int receive(int socket, void *data, size_t size)
{
	struct cmsghdr control[2];
	struct iovec bytes = { data, size };
	struct msghdr message = {
		.msg_iov = &bytes,
		.msg_iovlen = 1,
		.msg_control = control,
		.msg_controllen = sizeof(control),
	};
	int fd = -1;

	assert_int_equal(recvmsg(socket, &message, MSG_WAITALL | MSG_CMSG_CLOEXEC), size);
	if (message.msg_controllen)
		memcpy(&fd, CMSG_DATA(control), sizeof(fd));
	return fd;
}

void assert_hung_up(int socket)
{
	char byte;
	ssize_t got = read(socket, &byte, 1);

	assert_true(!got || (got < 0 && errno == ECONNRESET));
	close(socket);
}

struct hmmgpu_dev_regs *map_regs(int fd)
{
	struct hmmgpu_dev_regs *regs;

	regs = mmap(NULL, HMMGPU_BAR_REGS_SIZE, PROT_READ | PROT_WRITE, MAP_SHARED, fd, 0);
	assert_true(regs != MAP_FAILED);
	assert_int_not_equal(ftruncate(fd, 0), 0);
	close(fd);
	assert_int_equal(regs->magic, HMMGPU_DEV_MAGIC);
	return regs;
}

void prepare_to_enable(struct hmmgpu_dev_regs *regs, uint64_t base)
{
	for (unsigned int i = 0; i < HMMGPU_RINGS; i++) {
		regs->rings[i].base = base + i * PAGE_BYTES;
		regs->rings[i].entries = RING_ENTRIES;
		regs->rings[i].wake = 1;
	}
	shared_store(&regs->enable, 1);
}

const struct hmmgpu_dev_copy *queue_copy(struct hmmgpu_dev_regs *regs, uint64_t address,
					 bool to_device)
{
	struct hmmgpu_dev_ring *ring = &regs->rings[HMMGPU_RING_COPY];
	struct hmmgpu_dev_copy *entry = (void *)(guest_ram + HMMGPU_RING_COPY * PAGE_BYTES);

	entry += ring->tail % RING_ENTRIES;
	*entry = (struct hmmgpu_dev_copy) { .pages = 1 };
	if (to_device) {
		entry->dst_aperture = HMMGPU_DEV_APERTURE_LOCAL;
		entry->src = address;
	} else {
		entry->src_aperture = HMMGPU_DEV_APERTURE_LOCAL;
		entry->dst = address;
	}
	shared_add(&ring->tail, 1);
	return entry;
}
