#include "sumsight/child.h"

#include "sumsight/os.h"

#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <spawn.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

void child_add_argument(struct child *child, const char *format, ...)
{
    struct buffer argument = { 0 };
    va_list args;
    va_start(args, format);
    buffer_vformat(&argument, format, args);
    va_end(args);
    PUSH(child->arguments, arena_text(&child->text, argument.data));
    buffer_free(&argument);
}

void child_set_variable(struct child *child, const char *name, const char *value)
{
    char *setting = xformat("%s=%s", name, value);
    PUSH(child->variables, arena_text(&child->text, setting));
    free(setting);
}

struct child child_shell(const char *command)
{
    struct child child = { .fds = { 0, STDERR_FILENO, STDERR_FILENO } };
    child_add_argument(&child, "/bin/sh");
    child_add_argument(&child, "-c");
    child_add_argument(&child, "%s", command);
    return child;
}

static void inherit_environment(struct strings *variables)
{
    size_t own = variables->count;
    for (char **setting = environ; *setting; setting++) {
        size_t length = strcspn(*setting, "=") + 1;
        bool hidden = !strncmp(*setting, PASSWORD_VARIABLE "=", length) ||
                      !strncmp(*setting, HEADER_VARIABLE "=", length);
        for (size_t i = 0; i < own; i++)
            hidden |= !strncmp(*setting, variables->items[i], length);
        if (!hidden)
            PUSH(*variables, *setting);
    }
    PUSH(*variables, NULL);
}

static void child_free(struct child *child)
{
    free(child->arguments.items);
    free(child->variables.items);
    arena_free(&child->text);
}

static int unused_number_above(const int *fds, int number)
{
    for (int i = 0; i < CHILD_FD_COUNT; i++)
        if (fds[i] == number + 1)
            return unused_number_above(fds, number + 1);
    return number + 1;
}

/* Each descriptor is first copied to a high number, since one may now have the number that another is to get.
 * Returns an errno. */
static int arrange_descriptors(posix_spawn_file_actions_t *actions, const int *fds)
{
    int copies[CHILD_FD_COUNT] = { 0 }, failure = 0;
    for (int i = 0, number = CHILD_FD_COUNT - 1; !failure && i < CHILD_FD_COUNT; i++) {
        if (fds[i]) {
            copies[i] = number = unused_number_above(fds, number);
            failure = posix_spawn_file_actions_adddup2(actions, fds[i], copies[i]);
        }
    }
    for (int i = 0; !failure && i < CHILD_FD_COUNT; i++) {
        if (fds[i])
            failure = posix_spawn_file_actions_adddup2(actions, copies[i], i);
        else if (i <= STDERR_FILENO)
            failure = posix_spawn_file_actions_addopen(actions, i, "/dev/null", O_RDWR, 0);
        else
            failure = posix_spawn_file_actions_addclose(actions, i);
    }
    return failure ? failure : os_spawn_close_from(actions, CHILD_FD_COUNT);
}

pid_t child_start(struct child *child, struct error *err)
{
    posix_spawn_file_actions_t actions;
    posix_spawnattr_t attributes;
    sigset_t none, ignored_here;
    sigemptyset(&none);
    sigemptyset(&ignored_here);
    sigaddset(&ignored_here, SIGXFSZ);
    short flags = (short)(POSIX_SPAWN_SETSIGDEF | POSIX_SPAWN_SETSIGMASK |
                          (child->own_session ? POSIX_SPAWN_SETSID : 0));
    if (posix_spawn_file_actions_init(&actions) || posix_spawnattr_init(&attributes) ||
        posix_spawnattr_setsigdefault(&attributes, &ignored_here) ||
        posix_spawnattr_setsigmask(&attributes, &none) || posix_spawnattr_setflags(&attributes, flags))
        memory_exhausted();
    int failure = arrange_descriptors(&actions, child->fds);
    inherit_environment(&child->variables);
    PUSH(child->arguments, NULL);
    pid_t pid = 0;
    if (failure || (failure = posix_spawnp(&pid, child->arguments.items[0], &actions, &attributes,
                                           (char **)child->arguments.items, (char **)child->variables.items)))
        error_set(err, failure, "cannot start %s", child->arguments.items[0]);
    posix_spawn_file_actions_destroy(&actions);
    posix_spawnattr_destroy(&attributes);
    child_free(child);
    return failure ? 0 : pid;
}

bool child_wait(pid_t pid, double seconds, int *status)
{
    *status = SIGKILL; /* if waitpid fails, the child counts as killed */
    for (double start = clock_seconds();;) {
        pid_t ended = waitpid(pid, status, seconds < 0 ? 0 : WNOHANG);
        double waited = clock_seconds() - start;
        if (ended > 0 || (ended < 0 && errno != EINTR))
            return true;
        if (seconds >= 0 && waited >= seconds)
            return false;
        clock_sleep(MIN(0.001 + waited / 10, 0.1));
    }
}

void child_kill(pid_t pid)
{
    kill(-pid, SIGKILL);
    child_wait(pid, -1, &(int){ 0 });
}

int child_capture(struct child *child, double seconds, struct buffer *printed, struct error *err)
{
    int fd = os_memory_file(), status = 0;
    if (fd < 0) {
        error_set(err, errno, "cannot start %s", child->arguments.items[0]);
        child_free(child);
        return -1;
    }
    child->fds[STDOUT_FILENO] = child->fds[STDERR_FILENO] = fd;
    child->own_session = true;
    error_set(err, 0, "%s did not finish", child->arguments.items[0]);
    pid_t pid = child_start(child, err);
    bool ended = pid && child_wait(pid, seconds, &status);
    if (pid && !ended)
        child_kill(pid);
    char block[4 * KIB];
    ssize_t got;
    for (off_t at = 0; (got = pread(fd, block, sizeof block, at)) > 0; at += got)
        buffer_add(printed, block, (size_t)got);
    close(fd);
    return ended && !got && WIFEXITED(status) ? WEXITSTATUS(status) : -1;
}
