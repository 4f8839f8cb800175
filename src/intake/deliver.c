/* Moving staged files into place. */
#include "job.h"

#include "sumsight/os.h"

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
    add_shortened(out, span_to(name, stem), room - (name.length - stem));
    buffer_format(out, "%s%s", mark, name.at + stem);
}

/* 0 if the name is free, or an errno. */
static int look_at(struct job *job, int folder, const char *path)
{
    struct stat status;
    if (SET_HAS(&job->batch_names, path) || !fstatat(folder, path_base(path), &status, AT_SYMLINK_NOFOLLOW))
        return EEXIST;
    return errno == ENOENT ? 0 : errno;
}

bool choose_name(struct job *job, struct item *item)
{
    struct error err;
    const char *wanted = item->result.path;
    int folder = destination_folder(&job->to, wanted, &err), errnum = 0;
    struct buffer path = { 0 };
    buffer_text(&path, wanted);
    for (int64_t number = 2; folder >= 0 && (errnum = look_at(job, folder, path.data)) == EEXIST; number++) {
        buffer_cut(&path, 0);
        add_numbered(&path, wanted, number);
    }
    char *whole = path_join(job->to.path, path.data);
    if (errnum)
        error_set(&err, errnum, "cannot write %s", whole);
    if (errnum || folder < 0) {
        conclude(job, item, OUTCOME_ERROR, "%s", err.text);
    } else {
        SET_ADD(&job->batch_names, path.data);
        item->result.file = item->row->delivered_as = arena_text(&job->batch_arena, whole);
    }
    free(whole);
    buffer_free(&path);
    return item->to_deliver;
}

/* 0 or an errno; -1 if the item was concluded. */
static int try_move(struct job *job, struct item *item)
{
    struct error err;
    int folder = destination_folder(&job->to, item->result.path, &err);
    if (folder < 0) {
        conclude(job, item, OUTCOME_ERROR, "%s", err.text);
        return -1;
    }
    job->to.folder_changed = true;
    return os_move_new(job->to.staging_fd, ready_name(item->row->token).text, folder,
                       path_base(item->row->delivered_as))
               ? errno
               : 0;
}

/* The rename failed, yet the file has left. On NFS that may be a success; or someone took it away. */
static void judge_departure(struct job *job, struct item *item)
{
    struct error err;
    if (find_content(job, item->row->delivered_as, item->row, &err) == CONTENT_THERE)
        return;
    item->row->staging = NULL;
    conclude_in_doubt(job, item, "it vanished from the staging folder while it was being delivered");
}

/* Step 3. A name is in the ledger before it is used, so that a handler finds the file after a crash. */
static bool move(struct job *job, struct item *item, struct error *err)
{
    int errnum;
    note_run_in_destination(job);
    for (int tries = 1; (errnum = try_move(job, item)) > 0; tries++) {
        if (staging_look(&job->to, ready_name(item->row->token).text) == ENOENT) {
            judge_departure(job, item);
            break;
        }
        if (tries == MOVE_TRIES || (errnum != EEXIST && errnum != ENOENT)) {
            struct error cause;
            error_set(&cause, errnum, "cannot write %s", item->row->delivered_as);
            conclude(job, item, OUTCOME_ERROR, "%s", cause.text);
            break;
        }
        destination_leave_folder(&job->to); /* a consumer may have removed it */
        if (errnum == EEXIST && !choose_name(job, item))
            break;
        if (errnum == EEXIST)
            ledger_save(job->ledger, job->feed.id, item->row);
        if (!ledger_is_sound(job->ledger, err))
            return false;
    }
    if (item->to_deliver)
        return true;
    item->result.file = NULL;
    return commit_outcome(job, item, err);
}

bool deliver(struct job *job, struct item *items, size_t count, struct error *err)
{
    size_t moved = 0;
    for (size_t i = 0; i < count; i++) {
        if (items[i].to_deliver && !move(job, &items[i], err))
            return false;
        moved += items[i].to_deliver;
    }
    if (!moved)
        return true;
    struct error cause;
    bool durable = destination_sync(&job->to, &cause);
    if (durable && items->to_deliver && items->row->has_handler)
        return run_handler(job, items, err);
    ledger_begin(job->ledger, true);
    for (struct item *item = items; item < items + count; item++) {
        if (!item->to_deliver)
            continue;
        if (durable)
            item->row->stage = STAGE_DONE;
        else
            conclude(job, item, OUTCOME_ERROR, "%s; the next run will finish its delivery", cause.text);
        ledger_save(job->ledger, job->feed.id, item->row);
        log_outcome(job, item, !durable);
    }
    return ledger_commit(job->ledger, err);
}
