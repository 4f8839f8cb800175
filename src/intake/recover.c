/* Finishing what earlier runs left. This needs nothing from the source. */
#include "state.h"

#include <errno.h>
#include <string.h>
#include <sys/stat.h>

enum recovery {
    RECOVERY_DECIDED, /* the item has its outcome */
    RECOVERY_DELIVER,
    RECOVERY_FINISH, /* it was delivered, and only the ledger does not say so */
    RECOVERY_HANDLE,
    RECOVERY_FETCH,
};

enum presence recover_find_content(struct intake *intake, const char *path, const struct ledger_file *row,
                                   struct error *err)
{
    struct stat status;
    if (lstat(path, &status)) {
        error_set(err, errno, "cannot read %s", path);
        return err->errnum == ENOENT || err->errnum == ENOTDIR ? CONTENT_GONE : CONTENT_UNREADABLE;
    }
    if (!S_ISREG(status.st_mode) || status.st_size != row->size)
        return CONTENT_GONE;
    struct method method = method_of(ALG_SHA256);
    struct content_id content;
    struct ledger_file found = { 0 };
    if (!digest_file(path, &(struct methods){ &method, 1, 1 }, &intake->digests, &content, err))
        return err->errnum == ENOENT ? CONTENT_GONE : CONTENT_UNREADABLE;
    ledger_file_describe(&found, &content, &intake->batch_arena);
    return strcmp(found.digests[COLUMN_SHA256], row->digests[COLUMN_SHA256]) ? CONTENT_GONE : CONTENT_THERE;
}

static enum recovery recovery_for_error(struct intake *intake, struct item *item, const struct error *err)
{
    outcome_set(intake, item, OUTCOME_ERROR, "%s", err->text);
    return RECOVERY_DECIDED;
}

static enum recovery recovery_for_doubt(struct intake *intake, struct item *item, const char *why)
{
    handler_set_in_doubt(intake, item, why);
    return RECOVERY_DECIDED;
}

static bool may_repeat(const struct intake *intake, const struct ledger_file *row)
{
    return row->stage == STAGE_AGAIN ||
           (row->has_handler && intake->options->handler && intake->options->handler_repeatable);
}

static enum recovery recovery_for_delivered(struct intake *intake, struct item *item)
{
    struct ledger_file *row = item->row;
    struct error err;
    if (row->stage == STAGE_RUNNING && !may_repeat(intake, row))
        return recovery_for_doubt(intake, item, "its handler was not seen to finish");
    enum presence presence = recover_find_content(intake, row->delivered_as, row, &err);
    if (presence == CONTENT_UNREADABLE)
        return recovery_for_error(intake, item, &err);
    if (presence == CONTENT_THERE)
        return row->has_handler ? RECOVERY_HANDLE : RECOVERY_FINISH;
    if (may_repeat(intake, row))
        return RECOVERY_FETCH;
    row->stage = STAGE_RUNNING;
    return recovery_for_doubt(intake, item,
                              "the delivered file is gone or changed, and its handler had not succeeded");
}

/* Without its staging folder, only the delivered file itself can show that it was delivered. */
static enum recovery recovery_for_orphan(struct intake *intake, struct item *item)
{
    struct error err;
    enum presence presence = recover_find_content(intake, item->row->delivered_as, item->row, &err);
    if (presence == CONTENT_UNREADABLE)
        return recovery_for_error(intake, item, &err);
    if (presence == CONTENT_THERE)
        return item->row->has_handler ? RECOVERY_HANDLE : RECOVERY_FINISH;
    return may_repeat(intake, item->row)
               ? RECOVERY_FETCH
               : recovery_for_doubt(intake, item, "its delivery was cut off, and the staging folder is gone");
}

static enum recovery recovery_for_staged(struct intake *intake, struct item *item)
{
    struct ledger_file *row = item->row;
    struct staged_name name = staging_ready_name(row->token);
    struct error err;
    if (!row->staging || strcmp(row->staging, intake->staging_id.text) != 0)
        return recovery_for_orphan(intake, item);
    int errnum = staging_stat(&intake->to, name.text);
    if (errnum == ENOENT)
        return row->has_handler ? recovery_for_delivered(intake, item) : RECOVERY_FINISH;
    char *path = path_join(intake->to.staging_path, name.text);
    enum presence presence = recover_find_content(intake, path, row, &err);
    free(path);
    if (errnum)
        error_set(&err, errnum, "cannot read %s", intake->to.staging_path);
    if (errnum || presence == CONTENT_UNREADABLE)
        return recovery_for_error(intake, item, &err);
    return presence == CONTENT_THERE ? RECOVERY_DELIVER : RECOVERY_FETCH;
}

static enum recovery recovery_for(struct intake *intake, struct item *item)
{
    const struct ledger_file *row = item->row;
    if (!row->token || !row->delivered_as || !row->digests[COLUMN_SHA256])
        return recovery_for_doubt(intake, item,
                                  "its row in the ledger is incomplete; run sumsight ledger check");
    if (may_repeat(intake, row) && handler_is_running(intake, row)) {
        outcome_set(intake, item, OUTCOME_IN_DOUBT,
                    "the handler that an earlier run started is still running");
        return RECOVERY_DECIDED;
    }
    if (row->has_handler && row->stage != STAGE_AGAIN &&
        ledger_other_versions(intake->ledger, intake->feed.id, row).later_is_done)
        return recovery_for_doubt(
            intake, item, "a later version of this name has been handled, and this one would undo it");
    return row->stage == STAGE_STAGED ? recovery_for_staged(intake, item)
                                      : recovery_for_delivered(intake, item);
}

/* The run that made the move may have ended before syncing it. */
static bool sync_delivery(struct intake *intake, struct item *item)
{
    struct error err;
    char *folder = path_folder(item->row->delivered_as);
    const char *below = path_below(intake->to.path, item->row->delivered_as);
    bool is_there = below && path_is_folder(folder);
    free(folder);
    bool ok = !is_there || (intake->to.folder_changed = destination_folder(&intake->to, below, &err) >= 0);
    if (ok && destination_sync(&intake->to, &err))
        return true;
    recovery_for_error(intake, item, &err);
    return false;
}

static bool deliver_staged(struct intake *intake, struct item *item, struct error *err)
{
    item->to_deliver = true;
    item->row->has_handler |= intake->options->handler != NULL;
    if (!deliver_choose_name(intake, item))
        return outcome_commit(intake, item, err);
    ledger_save(intake->ledger, intake->feed.id, item->row);
    return ledger_is_ok(intake->ledger, err) && deliver_items(intake, item, 1, err);
}

static bool apply_recovery(struct intake *intake, struct item *item, enum recovery recovery,
                           struct error *err)
{
    if (recovery == RECOVERY_DELIVER)
        return deliver_staged(intake, item, err);
    if (recovery == RECOVERY_FETCH) {
        item->row->stage = STAGE_AGAIN;
        ledger_save(intake->ledger, intake->feed.id, item->row);
        return ledger_is_ok(intake->ledger, err);
    }
    if (recovery == RECOVERY_DECIDED || !sync_delivery(intake, item))
        return outcome_commit(intake, item, err);
    if (recovery == RECOVERY_HANDLE)
        return handler_run(intake, item, err);
    item->row->stage = STAGE_DONE;
    return outcome_commit(intake, item, err); /* it is not in the log yet, so it is logged as new */
}

static struct item item_of(struct ledger_file *row)
{
    return (struct item){ .result = { row->name, OUTCOME_NEW, row->size, row->digests[COLUMN_SHA256],
                                      row->token, .file = row->delivered_as },
                          .row = row };
}

static bool recover_row(struct intake *intake, struct ledger_file *row, struct error *err)
{
    struct item item = item_of(row);
    enum recovery recovery = recovery_for(intake, &item);
    if (!intake->options->dry_run && !apply_recovery(intake, &item, recovery, err))
        return false;
    intake->has_rows_to_take_again |= row->stage == STAGE_AGAIN;
    if (recovery == RECOVERY_FETCH)
        return true;
    if (recovery == RECOVERY_FINISH && item.result.outcome == OUTCOME_NEW)
        outcome_set(intake, &item, OUTCOME_KNOWN, "a run that was cut off had delivered it");
    else if (intake->options->dry_run && recovery != RECOVERY_DECIDED)
        outcome_set(intake, &item, OUTCOME_NEW, "what an earlier run began would be finished");
    SET_ADD(&intake->recovered, row->name);
    outcome_report(intake, &item.result);
    intake->options->flush(intake->options->context);
    return true;
}

/* The caller frees the vector. */
static struct ledger_files unfinished_rows(struct intake *intake)
{
    struct ledger_files takings = { .arena = &intake->arena };
    ledger_each(intake->ledger, &(struct ledger_file_filter){ .feed = intake->feed.id, .unfinished = true },
                ledger_files_add, &takings);
    return takings;
}

bool recover_unfinished(struct intake *intake, struct error *err)
{
    struct ledger_files unfinished = unfinished_rows(intake);
    bool ok = ledger_is_ok(intake->ledger, err);
    for (size_t i = 0; ok && i < unfinished.rows.count; i++)
        ok = recover_row(intake, unfinished.rows.items[i], err);
    free(unfinished.rows.items);
    return ok;
}

static bool was_reported_as_problem(const struct intake *intake, const char *name)
{
    EACH (i, intake->items)
        if (!intake->items.items[i].non_data_event && !strcmp(intake->items.items[i].result.path, name))
            return !outcome_is_good(intake->items.items[i].result.outcome);
    return SET_HAS(&intake->recovered, name);
}

bool recover_review_unfinished(struct intake *intake, struct error *err)
{
    struct ledger_files unfinished = unfinished_rows(intake);
    bool ok = ledger_is_ok(intake->ledger, err);
    for (size_t i = 0; ok && i < unfinished.rows.count; i++) {
        struct item item = item_of(unfinished.rows.items[i]);
        if (item.row->token) {
            struct staged_name name = item.row->stage == STAGE_STAGED ? staging_ready_name(item.row->token)
                                                                      : staging_running_name(item.row->token);
            SET_ADD(&intake->keep, name.text);
        }
        if (item.row->stage == STAGE_AGAIN && !was_reported_as_problem(intake, item.row->name)) {
            outcome_set(
                intake, &item, OUTCOME_ERROR,
                "it is to be taken again, but this content is no longer at the source; give it up with "
                "sumsight ledger resolve --done");
            if ((ok = outcome_commit(intake, &item, err)))
                outcome_report(intake, &item.result);
        }
    }
    intake->options->flush(intake->options->context);
    if (ok)
        staging_sweep(&intake->to, &intake->keep, intake->listed_every_folder);
    free(unfinished.rows.items);
    return ok;
}
