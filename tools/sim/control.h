/* SPDX-License-Identifier: MIT */
#ifndef SIM_CONTROL_H
#define SIM_CONTROL_H

struct device;

/* Execute one line of the control socket, overwriting it. Returns NULL, or what is wrong. */
const char *control_execute(struct device *const *devices, unsigned int count, char *line);
/* Answer a client's lines until it leaves, and close its socket. */
void control_serve(struct device *const *devices, unsigned int count, int socket);

#endif /* SIM_CONTROL_H */
