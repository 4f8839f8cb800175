/* Finishing what earlier runs left. This needs nothing from the source. */
#include "job.h"

#include <errno.h>
#include <string.h>
#include <sys/stat.h>

enum fate {
    FATE_DECIDED, /* the item has its outcome */
    FATE_DELIVER,
    FATE_FINISH, /* it was delivered, and only the ledger does not say so */
    FATE_HANDLE,
    FATE_FETCH,
};

enum presence find_content(struct job *job, const char *path, const struct taken *row, struct error *err)
{
    struct stat status;
    if (lstat(path, &status)) {
        error_set(err, errno, "cannot read %s", path);
        return err->errnum == ENOENT || err->errnum == ENOTDIR ? CONTENT_GONE : CONTENT_UNREADABLE;
    }
    if (!S_ISREG(status.st_mode) || status.st_size != row->size)
        return CONTENT_GONE;
    struct method method = method_of(ALG_SHA256);
    struct identifier content;
    struct taken found = { 0 };
    if (!hashing_of_file(job->hashing, path, &(struct methods){ &method, 1, 1 }, &content, err))
        return err->errnum == ENOENT ? CONTENT_GONE : CONTENT_UNREADABLE;
    taken_describe(&found, &content, &job->batch_arena);
    return strcmp(found.digests[COLUMN_SHA256], row->digests[COLUMN_SHA256]) ? CONTENT_GONE : CONTENT_THERE;
}

static enum fate fate_of_error(struct job *job, struct item *item, const struct error *err)
{
    conclude(job, item, OUTCOME_ERROR, "%s", err->text);
    return FATE_DECIDED;
}

static enum fate fate_of_doubt(struct job *job, struct item *item, const char *why)
{
    conclude_in_doubt(job, item, why);
    return FATE_DECIDED;
}

static bool may_repeat(const struct job *job, const struct taken *row)
{
    return row->stage == STAGE_AGAIN ||
           (row->has_handler && job->options->handler && job->options->handler_repeatable);
}

static enum fate fate_of_delivered(struct job *job, struct item *item)
{
    struct taken *row = item->row;
    struct error err;
    if (row->stage == STAGE_RUNNING && !may_repeat(job, row))
        return fate_of_doubt(job, item, "its handler was not seen to finish");
    enum presence presence = find_content(job, row->delivered_as, row, &err);
    if (presence == CONTENT_UNREADABLE)
        return fate_of_error(job, item, &err);
    if (presence == CONTENT_THERE)
        return row->has_handler ? FATE_HANDLE : FATE_FINISH;
    if (may_repeat(job, row))
        return FATE_FETCH;
    row->stage = STAGE_RUNNING;
    return fate_of_doubt(job, item,
                         "the delivered file is gone or changed, and its handler had not succeeded");
}

/* Without its staging folder, only the delivered file itself can show that it was delivered. */
static enum fate fate_of_orphan(struct job *job, struct item *item)
{
    struct error err;
    enum presence presence = find_content(job, item->row->delivered_as, item->row, &err);
    if (presence == CONTENT_UNREADABLE)
        return fate_of_error(job, item, &err);
    if (presence == CONTENT_THERE)
        return item->row->has_handler ? FATE_HANDLE : FATE_FINISH;
    return may_repeat(job, item->row)
               ? FATE_FETCH
               : fate_of_doubt(job, item, "its delivery was cut off, and the staging folder is gone");
}

static enum fate fate_of_staged(struct job *job, struct item *item)
{
    struct taken *row = item->row;
    struct staged_name name = ready_name(row->token);
    struct error err;
    if (!row->staging || strcmp(row->staging, job->to.witness.text) != 0)
        return fate_of_orphan(job, item);
    int errnum = staging_look(&job->to, name.text);
    if (errnum == ENOENT)
        return row->has_handler ? fate_of_delivered(job, item) : FATE_FINISH;
    char *path = path_join(job->to.staging_path, name.text);
    enum presence presence = find_content(job, path, row, &err);
    free(path);
    if (errnum)
        error_set(&err, errnum, "cannot read %s", job->to.staging_path);
    if (errnum || presence == CONTENT_UNREADABLE)
        return fate_of_error(job, item, &err);
    return presence == CONTENT_THERE ? FATE_DELIVER : FATE_FETCH;
}

static enum fate fate_of(struct job *job, struct item *item)
{
    const struct taken *row = item->row;
    if (!row->token || !row->delivered_as || !row->digests[COLUMN_SHA256])
        return fate_of_doubt(job, item, "its row in the ledger is incomplete");
    if (may_repeat(job, row) && handler_is_running(job, row)) {
        conclude(job, item, OUTCOME_IN_DOUBT, "the handler that an earlier run started is still running");
        return FATE_DECIDED;
    }
    if (row->has_handler && row->stage != STAGE_AGAIN &&
        ledger_other_versions(job->ledger, job->feed.id, row).later_is_done)
        return fate_of_doubt(job, item,
                             "a later version of this name has been handled, and this one would undo it");
    return row->stage == STAGE_STAGED ? fate_of_staged(job, item) : fate_of_delivered(job, item);
}

/* The run that made the move may have ended before syncing it. */
static bool sync_delivery(struct job *job, struct item *item)
{
    struct error err;
    char *folder = path_folder(item->row->delivered_as);
    const char *below = path_below(job->to.path, item->row->delivered_as);
    bool is_there = below && path_is_folder(folder);
    free(folder);
    bool sound = !is_there || (job->to.folder_changed = destination_folder(&job->to, below, &err) >= 0);
    if (sound && destination_sync(&job->to, &err))
        return true;
    fate_of_error(job, item, &err);
    return false;
}

static bool deliver_staged(struct job *job, struct item *item, struct error *err)
{
    item->to_deliver = true;
    item->row->has_handler |= job->options->handler != NULL;
    if (!choose_name(job, item))
        return commit_outcome(job, item, err);
    ledger_save(job->ledger, job->feed.id, item->row);
    return ledger_is_sound(job->ledger, err) && deliver(job, item, 1, err);
}

static bool meet_fate(struct job *job, struct item *item, enum fate fate, struct error *err)
{
    if (fate == FATE_DELIVER)
        return deliver_staged(job, item, err);
    if (fate == FATE_FETCH) {
        item->row->stage = STAGE_AGAIN;
        ledger_save(job->ledger, job->feed.id, item->row);
        return ledger_is_sound(job->ledger, err);
    }
    if (fate == FATE_DECIDED || !sync_delivery(job, item))
        return commit_outcome(job, item, err);
    if (fate == FATE_HANDLE)
        return run_handler(job, item, err);
    item->row->stage = STAGE_DONE;
    return commit_outcome(job, item, err); /* the log has not heard of it yet, so there it is new */
}

static struct item item_of(struct taken *row)
{
    return (struct item){ .result = { row->name, OUTCOME_NEW, row->size, row->digests[COLUMN_SHA256],
                                      row->token, .file = row->delivered_as },
                          .row = row };
}

static bool recover_row(struct job *job, struct taken *row, struct error *err)
{
    struct item item = item_of(row);
    enum fate fate = fate_of(job, &item);
    if (!job->options->dry_run && !meet_fate(job, &item, fate, err))
        return false;
    if (fate == FATE_FETCH)
        return true;
    if (fate == FATE_FINISH && item.result.outcome == OUTCOME_NEW)
        conclude(job, &item, OUTCOME_KNOWN, "a run that was cut off had delivered it");
    else if (job->options->dry_run && fate != FATE_DECIDED)
        conclude(job, &item, OUTCOME_NEW, "what an earlier run began would be finished");
    SET_ADD(&job->recovered, row->name);
    report_result(job, &item.result);
    return true;
}

/* The caller frees the vector. */
static struct takings unfinished_rows(struct job *job)
{
    struct takings takings = { .arena = &job->arena };
    ledger_each(job->ledger, &(struct taken_filter){ .feed = job->feed.id, .unfinished = true }, takings_add,
                &takings);
    return takings;
}

bool recover_unfinished(struct job *job, struct error *err)
{
    struct takings unfinished = unfinished_rows(job);
    bool sound = ledger_is_sound(job->ledger, err);
    for (size_t i = 0; sound && i < unfinished.rows.count; i++)
        sound = recover_row(job, unfinished.rows.items[i], err);
    free(unfinished.rows.items);
    return sound;
}

static bool was_reported_as_trouble(const struct job *job, const char *name)
{
    EACH (i, job->items)
        if (!job->items.items[i].aside && !strcmp(job->items.items[i].result.path, name))
            return !outcome_is_good(job->items.items[i].result.outcome);
    return SET_HAS(&job->recovered, name);
}

bool review_unfinished(struct job *job, struct error *err)
{
    struct takings unfinished = unfinished_rows(job);
    bool sound = ledger_is_sound(job->ledger, err);
    for (size_t i = 0; sound && i < unfinished.rows.count; i++) {
        struct item item = item_of(unfinished.rows.items[i]);
        if (item.row->token) {
            struct staged_name name =
                item.row->stage == STAGE_STAGED ? ready_name(item.row->token) : running_name(item.row->token);
            SET_ADD(&job->keep, name.text);
        }
        if (item.row->stage == STAGE_AGAIN && !was_reported_as_trouble(job, item.row->name)) {
            conclude(job, &item, OUTCOME_ERROR,
                     "it is to be taken again, but this content is no longer at the source; give it up with "
                     "sumsight ledger resolve --done");
            if ((sound = commit_outcome(job, &item, err)))
                report_result(job, &item.result);
        }
    }
    if (sound)
        staging_sweep(&job->to, &job->keep, job->saw_everything);
    free(unfinished.rows.items);
    return sound;
}
