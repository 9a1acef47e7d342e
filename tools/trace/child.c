// SPDX-License-Identifier: MIT
/* The traced program. The tool outlives the signals that end it, to clean up and to report. */
#include <err.h>
#include <errno.h>
#include <signal.h>
#include <sys/signalfd.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#include "capture.h"

static sigset_t original_mask;

static void wait_and_exec(int channel, char **command)
{
	int error;
	char go;

	if (read(channel, &go, 1) != 1)
		_exit(EXIT_TOOL);
	sigprocmask(SIG_SETMASK, &original_mask, NULL);
	execvp(command[0], command);
	error = errno;
	send(channel, &error, sizeof(error), MSG_NOSIGNAL);
	_exit(EXIT_TOOL);
}

void child_create(struct child *child, char **command)
{
	static const int caught[] = { SIGCHLD, SIGHUP, SIGINT, SIGQUIT, SIGTERM, SIGUSR1, SIGUSR2 };
	int channel[2];
	sigset_t set;

	sigemptyset(&set);
	for (size_t i = 0; i < COUNT_OF(caught); i++)
		sigaddset(&set, caught[i]);
	sigprocmask(SIG_BLOCK, &set, &original_mask);
	/* If it were ignored, the kernel would discard the status. */
	signal(SIGCHLD, SIG_DFL);

	child->signals = signalfd(-1, &set, SFD_CLOEXEC | SFD_NONBLOCK);
	if (child->signals < 0 || socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, channel))
		err(EXIT_TOOL, "cannot prepare to start the program");

	child->pid = fork();
	if (child->pid < 0)
		err(EXIT_TOOL, "fork");
	if (!child->pid) {
		close(channel[0]);
		wait_and_exec(channel[1], command);
	}
	close(channel[1]);
	child->channel = channel[0];
	signal(SIGPIPE, SIG_IGN);
}

int child_release(struct child *child)
{
	int error = 0;

	if (write(child->channel, "", 1) != 1 || read(child->channel, &error, sizeof(error)) < 0)
		err(EXIT_TOOL, "cannot start the program");
	close(child->channel);
	return error;
}

bool child_has_ended(struct child *child)
{
	struct signalfd_siginfo info;
	int status;

	while (read(child->signals, &info, sizeof(info)) == sizeof(info)) {
		if (info.ssi_signo == SIGCHLD)
			continue;
		child->interrupted |= info.ssi_signo != SIGUSR1 && info.ssi_signo != SIGUSR2;
		/* A terminal has signalled the whole process group already. */
		if (info.ssi_code != SI_KERNEL)
			kill(child->pid, info.ssi_signo);
	}

	if (waitpid(child->pid, &status, WNOHANG) != child->pid)
		return false;
	child->interrupted |= WIFSIGNALED(status);
	child->status = WIFSIGNALED(status) ? 128 + WTERMSIG(status) : WEXITSTATUS(status);
	return true;
}

void child_forget(struct child *child)
{
	struct signalfd_siginfo info;

	while (read(child->signals, &info, sizeof(info)) == sizeof(info))
		;
	close(child->signals);
	sigprocmask(SIG_SETMASK, &original_mask, NULL);
}
