/* The system's ssh, running the SFTP subsystem of a server. It brings the user's keys, agent and
 * configuration, and is kept up to date with the rest of the system. */
#ifndef SUMSIGHT_INTAKE_SSH_H
#define SUMSIGHT_INTAKE_SSH_H

#include "remote.h"

struct ssh {
    struct source source; /* reading also sends what is queued; any failure ends the connection */
    struct remote *remote;
    pid_t pid;
    int fd, message_fd;
    struct buffer queued, messages;
};

/* Close it either way. */
bool ssh_open(struct ssh *ssh, struct remote *remote, struct error *err);
/* Sends as much of the queue as can be sent without waiting. */
void ssh_send(struct ssh *ssh);
void ssh_close(struct ssh *ssh);

#endif
