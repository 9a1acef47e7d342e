/* SPDX-License-Identifier: MIT */
#ifndef SIM_CORE_TESTS_TOOL_H
#define SIM_CORE_TESTS_TOOL_H

#include <spawn.h>
#include <stdio.h>
#include <sys/wait.h>
#include <unistd.h>

#include "check.h"

/* Run a reference tool on a temporary file, which is closed. Returns its output in another. */
static inline FILE *run_tool(const char *const argv[], FILE *input)
{
	posix_spawn_file_actions_t actions;
	FILE *output = tmpfile();
	int status;
	pid_t pid;

	assert_non_null(output);
	assert_int_equal(fseek(input, 0, SEEK_SET), 0);
	posix_spawn_file_actions_init(&actions);
	posix_spawn_file_actions_adddup2(&actions, fileno(input), STDIN_FILENO);
	posix_spawn_file_actions_adddup2(&actions, fileno(output), STDOUT_FILENO);
	status = posix_spawnp(&pid, argv[0], &actions, NULL, (char **)argv, environ);
	posix_spawn_file_actions_destroy(&actions);
	if (status)
		fail_msg("cannot run %s", argv[0]);
	assert_int_equal(waitpid(pid, &status, 0), pid);
	if (status)
		fail_msg("%s ended with wait status %#x", argv[0], status);

	fclose(input);
	assert_int_equal(fseek(output, 0, SEEK_SET), 0);
	return output;
}

#endif /* SIM_CORE_TESTS_TOOL_H */
