/* SPDX-License-Identifier: MIT */
#ifndef SIM_TESTS_CLIENT_H
#define SIM_TESTS_CLIENT_H

#include "test.h"

/* hmmgpu-sim as a process in a directory of its own, seen from where QEMU stands */

#define CLIENT_RAM	(1ULL << 20)
/* The simulator's descriptors: guest RAM, and a pipe that stays open until told */
#define RAM_FD		"30"
#define LIFELINE_FD	"31"

#define CLIENT_TEST(name) cmocka_unit_test_setup_teardown(name, client_up, client_down)

extern int ram_fd;
extern uint8_t *guest_ram;

int client_up(void **state);
int client_down(void **state);

/* Start it with these words for arguments. Returns whether it got ready. */
bool start_simulator(const char *arguments);
void cut_lifeline(void);
void signal_simulator(int signal);
/* Wait for it, and return its status as a shell would. */
int simulator_status(void);
/* Wait until its messages include @text. */
void assert_said(const char *text);
bool socket_exists(const char *name);

int connect_to(const char *name);
/* Returns the descriptor that came with the bytes, or -1. */
int receive(int socket, void *data, size_t size);
void assert_hung_up(int socket);

struct hmmgpu_dev_regs *map_regs(int fd);
/* Lay the rings out in the first pages at @base, and write the enable word. */
void prepare_to_enable(struct hmmgpu_dev_regs *regs, uint64_t base);
/* Have the copy engine move a page between VRAM and @address. Returns the entry. */
const struct hmmgpu_dev_copy *queue_copy(struct hmmgpu_dev_regs *regs, uint64_t address,
					 bool to_device);

#endif /* SIM_TESTS_CLIENT_H */
