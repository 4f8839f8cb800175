/* The one place that starts other programs, and decides what they inherit: the environment without the
 * password and the header, no blocked signal, and only the descriptors that they are given. Any thread may
 * call. */
#ifndef SUMSIGHT_CHILD_H
#define SUMSIGHT_CHILD_H

#include "sumsight/base.h"

#define PASSWORD_VARIABLE "SUMSIGHT_PASSWORD"
#define HEADER_VARIABLE "SUMSIGHT_HEADER"
#define CHILD_FD_COUNT 20

struct child {
    struct strings arguments, variables;
    struct arena text;
    /* fds[n] becomes the child's descriptor n. If it is 0, a standard descriptor is /dev/null and any other
     * is closed. */
    int fds[CHILD_FD_COUNT];
    bool own_session;
};

void child_add_argument(struct child *child, const char *format, ...) PRINTF_LIKE(2, 3);
void child_set_variable(struct child *child, const char *name, const char *value);
/* `sh -c COMMAND`, with its output going to standard error, since standard output is for the results. */
struct child child_shell(const char *command);
/* Frees what *child holds. Returns the process id, or 0 on failure. */
pid_t child_start(struct child *child, struct error *err);
/* False if it is still running after that long. A negative time is no limit. */
bool child_wait(pid_t pid, double seconds, int *status);
/* Kills a child that has its own session, with all that it started. */
void child_kill(pid_t pid);
/* Runs it in its own session, and adds what it prints on either stream. Returns its exit status, or -1 if it
 * could not be started or did not end in time. */
int child_capture(struct child *child, double seconds, struct buffer *printed, struct error *err);

#endif
