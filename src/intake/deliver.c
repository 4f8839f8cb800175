/* Moving staged files into place. */
#include "state.h"

#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <sys/stat.h>

#define MOVE_TRIES 100
#define EXTENSION_LIMIT 16

/* "orders~2.csv.gz" sorts after "orders.csv.gz", and is still found by its extensions. */
static void add_numbered(struct buffer *out, const char *path, int64_t number)
{
    struct span name = span_of(path_base(path));
    size_t stem = name.length > EXTENSION_LIMIT ? name.length - EXTENSION_LIMIT : 1;
    stem += span_index(span_from(name, stem), '.');
    char mark[24];
    size_t room = NAME_LIMIT - (size_t)snprintf(mark, sizeof mark, "~%lld", (long long)number);
    buffer_add(out, path, (size_t)(name.at - path));
    staging_add_short_name(out, span_to(name, stem), room - (name.length - stem));
    buffer_format(out, "%s%s", mark, name.at + stem);
}

/* 0 if the name is free, or an errno. */
static int check_name_is_free(struct intake *intake, int folder, const char *path)
{
    struct stat status;
    if (SET_HAS(&intake->batch_names, path) ||
        !fstatat(folder, path_base(path), &status, AT_SYMLINK_NOFOLLOW))
        return EEXIST;
    return errno == ENOENT ? 0 : errno;
}

bool deliver_choose_name(struct intake *intake, struct item *item)
{
    struct error err;
    const char *wanted = item->result.path;
    int folder = destination_folder(&intake->to, wanted, &err), errnum = 0;
    struct buffer path = { 0 };
    buffer_text(&path, wanted);
    for (int64_t number = 2;
         folder >= 0 && (errnum = check_name_is_free(intake, folder, path.data)) == EEXIST; number++) {
        buffer_cut(&path, 0);
        add_numbered(&path, wanted, number);
    }
    char *whole = path_join(intake->to.path, path.data);
    if (errnum)
        error_set(&err, errnum, "cannot write %s", whole);
    if (errnum || folder < 0) {
        outcome_set(intake, item, OUTCOME_ERROR, "%s", err.text);
    } else {
        SET_ADD(&intake->batch_names, path.data);
        item->result.file = item->row->delivered_as = arena_text(&intake->batch_arena, whole);
    }
    free(whole);
    buffer_free(&path);
    return item->to_deliver;
}

/* 0 or an errno; -1 if the item has been given its outcome. */
static int try_move(struct intake *intake, struct item *item)
{
    struct error err;
    int errnum = destination_move_in(&intake->to, staging_ready_name(item->row->token).text,
                                     item->result.path, path_base(item->row->delivered_as), &err);
    if (errnum < 0)
        outcome_set(intake, item, OUTCOME_ERROR, "%s", err.text);
    return errnum;
}

/* The rename failed, yet the file has left. On NFS that may be a success; or someone took it away. */
static void resolve_failed_move(struct intake *intake, struct item *item)
{
    struct error err;
    if (recover_find_content(intake, item->row->delivered_as, item->row, &err) == CONTENT_THERE)
        return;
    item->row->staging = NULL;
    handler_set_in_doubt(intake, item, "it vanished from the staging folder while it was being delivered");
}

/* Step 3. A name is in the ledger before it is used, so that a handler finds the file after a crash. */
static bool move(struct intake *intake, struct item *item, struct error *err)
{
    int errnum;
    repeats_record_run(intake);
    for (int tries = 1; (errnum = try_move(intake, item)) > 0; tries++) {
        if (staging_stat(&intake->to, staging_ready_name(item->row->token).text) == ENOENT) {
            resolve_failed_move(intake, item);
            break;
        }
        if (tries == MOVE_TRIES || (errnum != EEXIST && errnum != ENOENT)) {
            struct error cause;
            error_set(&cause, errnum, "cannot write %s", item->row->delivered_as);
            outcome_set(intake, item, OUTCOME_ERROR, "%s", cause.text);
            break;
        }
        destination_leave_folder(&intake->to); /* a consumer may have removed it */
        if (errnum == EEXIST && !deliver_choose_name(intake, item))
            break;
        if (errnum == EEXIST)
            ledger_save(intake->ledger, intake->feed.id, item->row);
        if (!ledger_is_ok(intake->ledger, err))
            return false;
    }
    if (item->to_deliver)
        return true;
    item->result.file = NULL;
    return outcome_commit(intake, item, err);
}

bool deliver_items(struct intake *intake, struct item *items, size_t count, struct error *err)
{
    size_t moved = 0;
    for (size_t i = 0; i < count; i++) {
        if (items[i].to_deliver && !move(intake, &items[i], err))
            return false;
        moved += items[i].to_deliver;
    }
    if (!moved)
        return true;
    struct error cause;
    bool durable = destination_sync(&intake->to, &cause);
    if (durable && items->to_deliver && items->row->has_handler)
        return handler_run(intake, items, err);
    ledger_begin(intake->ledger, true);
    for (struct item *item = items; item < items + count; item++) {
        if (!item->to_deliver)
            continue;
        if (durable)
            item->row->stage = STAGE_DONE;
        else
            outcome_set(intake, item, OUTCOME_ERROR, "%s; the next run will finish its delivery", cause.text);
        ledger_save_stage(intake->ledger, item->row);
        outcome_log(intake, item, !durable);
    }
    return ledger_commit(intake->ledger, err);
}
