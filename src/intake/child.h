/* Starting other programs: ssh, the handler and the notifier. */
#ifndef SUMSIGHT_INTAKE_CHILD_H
#define SUMSIGHT_INTAKE_CHILD_H

#include "sumsight/base.h"

struct child {
    struct strings words, variables;
    struct arena text;
    int fds[3]; /* its standard input, output and error; -1 for /dev/null */
    bool own_session;
};

void child_word(struct child *child, const char *format, ...) PRINTF_LIKE(2, 3);
void child_variable(struct child *child, const char *name, const char *value);
/* `sh -c COMMAND`, with its output going to standard error, since standard output is for the results. */
struct child child_shell(const char *command, int input);
/* Frees the description, and returns 0 on failure. The password is not inherited. */
pid_t child_start(struct child *child, struct error *err);
/* False if it is still running after that long. A negative time is no limit. */
bool child_wait(pid_t pid, double seconds, int *status);
/* Kills a child that has its own session, with all that it started. */
void child_end(pid_t pid);

#endif
