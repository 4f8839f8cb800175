/* Running --exec on a delivered file. */
#include "state.h"

#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <sys/file.h>
#include <sys/wait.h>
#include <unistd.h>

/* Above the numbers that shell scripts use. */
#define LOCK_FD (CHILD_FD_COUNT - 1)

void handler_set_in_doubt(struct intake *intake, struct item *item, const char *why)
{
    outcome_set(intake, item, OUTCOME_IN_DOUBT,
                "%s; find out whether it was processed, and say so with sumsight ledger resolve", why);
}

/* A shell reports a command that a signal ended with 128 more than the signal's number. */
static int ending_signal(int status)
{
    if (WIFSIGNALED(status))
        return WTERMSIG(status);
    return WEXITSTATUS(status) > 128 && WEXITSTATUS(status) < 160 ? WEXITSTATUS(status) - 128 : 0;
}

bool handler_is_running(const struct intake *intake, const struct ledger_file *row)
{
    char *path = path_join(intake->to.staging_path, staging_running_name(row->token).text);
    int fd = open(path, O_RDONLY | O_NOFOLLOW | O_CLOEXEC);
    bool is_locked = fd >= 0 && flock(fd, LOCK_SH | LOCK_NB) && errno == EWOULDBLOCK;
    if (fd >= 0)
        close(fd);
    free(path);
    return is_locked;
}

/* The handler and its children inherit a lock, which outlasts a run that is killed. A disk that is too full
 * for it must not stop the handler, which may be what makes room. */
static pid_t start_with_lock(struct intake *intake, const struct ledger_file *row, struct child *child,
                             struct error *err)
{
    int fd = staging_create(&intake->to, staging_running_name(row->token).text, 0600, 0);
    if (fd >= 0 && !flock(fd, LOCK_EX | LOCK_NB))
        child->fds[LOCK_FD] = fd;
    pid_t pid = child_start(child, err);
    if (fd >= 0)
        close(fd);
    return pid;
}

static void execute(struct intake *intake, struct item *item)
{
    struct ledger_file *row = item->row;
    struct child child = child_shell(intake->options->handler);
    struct error err;
    child_set_variable(&child, "SUMSIGHT_FILE", row->delivered_as);
    child_set_variable(&child, "SUMSIGHT_NAME", row->name);
    child_set_variable(&child, "SUMSIGHT_ID", row->token);
    child_set_variable(&child, "SUMSIGHT_FEED", intake->options->feed);
    child_set_variable(&child, "SUMSIGHT_SHA256", row->digests[COLUMN_SHA256]);
    pid_t pid = start_with_lock(intake, row, &child, &err);
    int status = 0;
    if (pid)
        child_wait(pid, -1, &status);
    if (!ending_signal(status))
        unlinkat(intake->to.staging_fd, staging_running_name(row->token).text, 0);
    row->stage = ending_signal(status) ? STAGE_RUNNING : !pid || status ? STAGE_FAILED : STAGE_DONE;
    if (!pid) {
        outcome_set(intake, item, OUTCOME_FAILED, "%s", err.text);
    } else if (ending_signal(status)) {
        error_set(&err, 0, "the handler was cut off by signal %d", ending_signal(status));
        handler_set_in_doubt(intake, item, err.text);
    } else if (status) {
        outcome_set(intake, item, OUTCOME_FAILED, "the handler exited with status %d", WEXITSTATUS(status));
    }
}

bool handler_run(struct intake *intake, struct item *item, struct error *err)
{
    struct ledger_file *row = item->row;
    bool must_wait = ledger_other_versions(intake->ledger, intake->feed.id, row).earlier_is_unfinished;
    if (must_wait || !intake->options->handler) {
        row->stage = row->stage == STAGE_STAGED ? STAGE_DELIVERED : row->stage;
        if (must_wait)
            outcome_set(intake, item, OUTCOME_WAITING,
                        "it is delivered, and is handled once the earlier version of this name has been");
        else
            outcome_set(intake, item, OUTCOME_FAILED,
                        "its handler has yet to succeed, and this run has no --exec");
        return outcome_commit(intake, item, err);
    }
    repeats_record_run(intake);
    row->stage = STAGE_RUNNING;
    row->has_handler = true;
    ledger_save(intake->ledger, intake->feed.id, row);
    if (!ledger_is_ok(intake->ledger, err))
        return false;
    execute(intake, item);
    return outcome_commit(intake, item, err);
}
