/* The copies that look.c makes, from one run to the next.
 *
 * A copy is recorded as soon as the files have been looked into, since it may be the only one. It is synced
 * only if it outlasts the run, and until then it counts only where a listed digest can prove it. */
#include "job.h"

#include <fcntl.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

/* For so long after a file has left the source, its checksum may still come. */
#define KEPT_SECONDS (30 * DAY)

static struct kept_copy *add_copy(struct job *job, const struct kept *row)
{
    struct kept_copy *copy = arena_alloc(&job->arena, sizeof *copy);
    copy->row = *row;
    PUSH(job->copies, copy);
    return copy;
}

static void add_stored_copy(void *context, const struct kept *row)
{
    struct job *job = context;
    struct kept_copy *copy = add_copy(job, row);
    copy->row.name = arena_text(&job->arena, row->name);
    copy->is_stored = true;
}

static bool is_intact(const struct job *job, const struct kept_copy *copy)
{
    struct stat status;
    char *path = path_join(job->to.staging_path, kept_name(copy->row.token).text);
    bool intact = !lstat(path, &status) && status.st_size == copy->row.length;
    free(path);
    return intact;
}

void load_kept_copies(struct job *job, int64_t clock_shift)
{
    ledger_each_kept(job->ledger, job->feed.id, add_stored_copy, job);
    EACH (i, job->copies) {
        struct kept_copy *copy = job->copies.items[i];
        struct kept *row = &copy->row;
        struct item *item = item_at(job, row->name);
        bool intact = is_intact(job, copy);
        row->is_whole &= intact;
        copy->is_usable = intact && row->is_synced;
        if (!item)
            continue;
        item->had_copy = true;
        bool same_time = time_is_same(item, row->time) ||
                         (clock_shift && item->time > 0 && row->time > 0 &&
                          llabs(item->time - row->time - clock_shift) < MAX(item->precision, 1));
        bool same_exact_time =
            !item->exact_time || !item->seen.exact_time || item->exact_time == item->seen.exact_time;
        if (row->size != item->size || !same_time || !same_exact_time) {
            item->outdated = copy;
            copy->is_changed = same_time; /* so that no later run takes it for current */
            row->size = same_time ? INT64_MAX : row->size;
            continue;
        }
        item->kept = copy;
        copy->is_changed = row->time != item->time || row->gone_at;
        row->time = item->time;
        row->gone_at = 0;
    }
}

int kept_create(struct job *job, struct item *item)
{
    /* A time that is cut to a minute stays the same through a minute of changes. */
    int64_t rested =
        (int64_t)seconds_at_rest(job, item) - (item->exact_time ? 0 : MIN(item->precision, MINUTE));
    struct kept row = { item->result.path, token_random(), item->size, item->time, .rested = MAX(rested, 0) };
    int fd = staging_create(&job->to, kept_name(row.token).text, item->mode, O_EXCL | O_APPEND);
    if (fd < 0)
        return -1;
    if (item->kept)
        item->kept->is_dropped = true;
    item->kept = add_copy(job, &row);
    item->kept->is_fresh = item->kept->is_usable = true;
    return fd;
}

int kept_open(const struct job *job, const struct kept_copy *copy, int flags)
{
    return openat(job->to.staging_fd, kept_name(copy->row.token).text, flags | O_NOFOLLOW | O_CLOEXEC);
}

void kept_drop(struct job *job, struct kept_copy *copy)
{
    if (copy && copy->is_stored)
        ledger_remove_kept(job->ledger, job->feed.id, &copy->row);
    if (copy) {
        copy->is_stored = false;
        copy->is_dropped = true;
    }
}

void kept_remove_if_dropped(struct job *job, const struct kept_copy *copy)
{
    if (copy && copy->is_dropped)
        unlinkat(job->to.staging_fd, kept_name(copy->row.token).text, 0);
}

const char *kept_quarantine(struct job *job, const struct kept_copy *copy, const char *reason)
{
    char *place = NULL;
    struct intake_result why = { copy->row.name, .reason = reason };
    bool moved = copy->row.is_whole &&
                 staging_quarantine(&job->to, kept_name(copy->row.token).text, job->options->feed,
                                    copy->row.token.text, &why, &place, &(struct error){ 0 });
    const char *kept = moved ? arena_text(&job->arena, place) : NULL;
    free(place);
    return kept;
}

/* No later run has a use for the copy of a plain checksum file, a marker, or content that was taken. */
static bool is_worth_storing(const struct job *job, const struct item *item)
{
    const struct node *node = item->node;
    return item->kept->is_usable &&
           (!node->role || node->role == ROLE_FAILED_LIST || survey_holds_more(node)) &&
           !looks_as_taken(item) && !is_ready_marker(job, node, item->result.path);
}

static void save_copy(struct job *job, struct kept_copy *copy)
{
    ledger_save_kept(job->ledger, job->feed.id, &copy->row);
    copy->is_stored = true;
    copy->is_changed = false;
}

bool store_kept_copies(struct job *job, struct error *err)
{
    if (job->options->dry_run || !job->copies.count)
        return ledger_is_sound(job->ledger, err);
    ledger_begin(job->ledger, true);
    EACH (i, job->copies) {
        struct kept_copy *copy = job->copies.items[i];
        struct item *item = item_at(job, copy->row.name);
        if (item)
            log_loss(job, item);
        if (copy->is_dropped)
            kept_drop(job, copy);
        else if (copy->is_stored ? copy->is_changed : item && is_worth_storing(job, item))
            save_copy(job, copy);
    }
    return ledger_commit(job->ledger, err);
}

struct kept_sync {
    struct kept_copy *copy;
    int errnum;
};

static void sync_copy(void *to, void *task, size_t count)
{
    (void)count;
    struct kept_sync *sync = task;
    sync->errnum = staging_sync_file(to, kept_name(sync->copy->row.token).text, 0666);
}

static void sync_new_copies(struct job *job)
{
    VECTOR(struct kept_sync) syncs = { 0 };
    EACH (i, job->copies) {
        struct kept_copy *copy = job->copies.items[i];
        if (copy->is_stored && copy->is_usable && !copy->row.is_synced)
            PUSH(syncs, (struct kept_sync){ copy });
    }
    EACH (i, syncs)
        crew_add(job->syncers, sync_copy, &job->to, &syncs.items[i], 1);
    crew_wait(job->syncers);
    bool has_names = syncs.count && destination_sync(&job->to, &(struct error){ 0 });
    EACH (i, syncs) {
        syncs.items[i].copy->row.is_synced = has_names && !syncs.items[i].errnum;
        syncs.items[i].copy->is_changed = true;
    }
    free(syncs.items);
}

bool review_kept_copies(struct job *job, struct error *err)
{
    if (!job->copies.count)
        return true;
    sync_new_copies(job);
    ledger_begin(job->ledger, true);
    EACH (i, job->copies) {
        struct kept_copy *copy = job->copies.items[i];
        bool has_expired = copy->row.gone_at && job->listed_at - copy->row.gone_at > KEPT_SECONDS;
        if (copy->is_stored && has_expired && is_included(job, copy->row.name))
            kept_quarantine(job, copy, "it left the source, and was never taken");
        if (copy->is_dropped || has_expired || (copy->row.gone_at && !copy->row.is_whole))
            kept_drop(job, copy);
        else if (copy->is_stored && copy->is_changed)
            save_copy(job, copy);
        struct staged_name name = kept_name(copy->row.token);
        if (copy->is_stored)
            SET_ADD(&job->keep, name.text);
    }
    return ledger_commit(job->ledger, err);
}
