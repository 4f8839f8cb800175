/* Running --exec on a delivered file. */
#include "job.h"

#include <string.h>
#include <sys/wait.h>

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
    pid_t pid = child_start(&child, &err);
    int status = 0;
    if (pid)
        child_wait(pid, -1, &status);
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
    if (!job->options->handler) {
        row->stage = row->stage == STAGE_STAGED ? STAGE_DELIVERED : row->stage;
        conclude(job, item, OUTCOME_FAILED, "its handler has yet to succeed, and this run has no --exec");
        return commit_outcome(job, item, err);
    }
    row->stage = STAGE_RUNNING;
    row->has_handler = true;
    ledger_save(job->ledger, job->feed.id, row);
    if (!ledger_is_sound(job->ledger, err))
        return false;
    execute(job, item);
    return commit_outcome(job, item, err);
}
