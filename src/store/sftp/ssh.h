/* The system's ssh, running the SFTP subsystem of a server. It brings the user's keys, agent and
 * configuration, and is kept up to date with the rest of the system. */
#ifndef SUMSIGHT_STORE_SSH_H
#define SUMSIGHT_STORE_SSH_H

#include "../server.h"

struct ssh {
    struct stream stream; /* reading also sends what is queued; any failure ends the connection */
    struct server *server;
    pid_t pid;
    int fd, message_fd, secret_fd;
    double hung_up_at;
    struct buffer queued, messages;
};

/* Close it either way. */
bool ssh_open(struct ssh *ssh, struct server *server, struct error *err);
/* Sends as much of the queue as can be sent without waiting. */
void ssh_send(struct ssh *ssh);
/* Sends likewise, and waits up to so long for something to read, or for the end. */
bool ssh_has_input(struct ssh *ssh, double seconds);
/* These end the connection, in good order or at once, and do not wait for the server. */
void ssh_hang_up(struct ssh *ssh);
void ssh_kill(struct ssh *ssh);
void ssh_close(struct ssh *ssh);

/* Adds the options and the host, which come last. */
void ssh_add_arguments(struct child *child, const struct server *server);

/* ssh_secret.c. Finds the kind of the server's secret, and sets *fd, which the caller closes, to a file with
 * it. */
bool ssh_secret_open(int *fd, struct server *server, struct error *err);
/* Lets ssh ask for that secret, by the one kind of prompt. */
void ssh_secret_offer(struct child *child, int fd, enum secret_kind kind);

#endif
