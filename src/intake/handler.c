/* Running --exec on a delivered file. */
#include "job.h"

#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <sys/file.h>
#include <sys/wait.h>
#include <unistd.h>

/* Above the numbers that shell scripts use. */
#define LOCK_FD (CHILD_FD_COUNT - 1)

void conclude_in_doubt(struct job *job, struct item *item, const char *why)
{
    conclude(job, item, OUTCOME_IN_DOUBT,
             "%s; find out whether it was processed, and say so with sumsight ledger resolve", why);
}

/* A shell reports a command that a signal ended with 128 more than the signal's number. */
static int ending_signal(int status)
{
    if (WIFSIGNALED(status))
        return WTERMSIG(status);
    return WEXITSTATUS(status) > 128 && WEXITSTATUS(status) < 160 ? WEXITSTATUS(status) - 128 : 0;
}

bool handler_is_running(const struct job *job, const struct taken *row)
{
    char *path = path_join(job->to.staging_path, running_name(row->token).text);
    int fd = open(path, O_RDONLY | O_NOFOLLOW | O_CLOEXEC);
    bool is_locked = fd >= 0 && flock(fd, LOCK_SH | LOCK_NB) && errno == EWOULDBLOCK;
    if (fd >= 0)
        close(fd);
    free(path);
    return is_locked;
}

/* The handler and its children inherit a lock, which outlasts a run that is killed. A disk that is too full
 * for it must not stop the handler, which may be what makes room. */
static pid_t start_with_lock(struct job *job, const struct taken *row, struct child *child, struct error *err)
{
    int fd = staging_create(&job->to, running_name(row->token).text, 0600, 0);
    if (fd >= 0 && !flock(fd, LOCK_EX | LOCK_NB))
        child->fds[LOCK_FD] = fd;
    pid_t pid = child_start(child, err);
    if (fd >= 0)
        close(fd);
    return pid;
}

static void execute(struct job *job, struct item *item)
{
    struct taken *row = item->row;
    struct child child = child_shell(job->options->handler);
    struct error err;
    child_variable(&child, "SUMSIGHT_FILE", row->delivered_as);
    child_variable(&child, "SUMSIGHT_NAME", row->name);
    child_variable(&child, "SUMSIGHT_ID", row->token);
    child_variable(&child, "SUMSIGHT_FEED", job->options->feed);
    child_variable(&child, "SUMSIGHT_SHA256", row->digests[COLUMN_SHA256]);
    pid_t pid = start_with_lock(job, row, &child, &err);
    int status = 0;
    if (pid)
        child_wait(pid, -1, &status);
    if (!ending_signal(status))
        unlinkat(job->to.staging_fd, running_name(row->token).text, 0);
    row->stage = ending_signal(status) ? STAGE_RUNNING : !pid || status ? STAGE_FAILED : STAGE_DONE;
    if (!pid) {
        conclude(job, item, OUTCOME_FAILED, "%s", err.text);
    } else if (ending_signal(status)) {
        error_set(&err, 0, "the handler was cut off by signal %d", ending_signal(status));
        conclude_in_doubt(job, item, err.text);
    } else if (status) {
        conclude(job, item, OUTCOME_FAILED, "the handler exited with status %d", WEXITSTATUS(status));
    }
}

bool run_handler(struct job *job, struct item *item, struct error *err)
{
    struct taken *row = item->row;
    bool must_wait = ledger_other_versions(job->ledger, job->feed.id, row).earlier_is_unfinished;
    if (must_wait || !job->options->handler) {
        row->stage = row->stage == STAGE_STAGED ? STAGE_DELIVERED : row->stage;
        if (must_wait)
            conclude(job, item, OUTCOME_WAITING,
                     "it is delivered, and is handled once the earlier version of this name has been");
        else
            conclude(job, item, OUTCOME_FAILED, "its handler has yet to succeed, and this run has no --exec");
        return commit_outcome(job, item, err);
    }
    note_run_in_destination(job);
    row->stage = STAGE_RUNNING;
    row->has_handler = true;
    ledger_save(job->ledger, job->feed.id, row);
    if (!ledger_is_sound(job->ledger, err))
        return false;
    execute(job, item);
    return commit_outcome(job, item, err);
}
