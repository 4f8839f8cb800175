/* The copies that look.c makes, from one run to the next.
 *
 * A copy is recorded as soon as the files have been looked into, since it may be the only one. It is synced
 * only if it outlasts the run, and until then it counts only where a listed digest can prove it. */
#include "state.h"

#include <fcntl.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

/* For so long after a file has left the source, its checksum may still come. */
#define KEPT_SECONDS (30 * DAY)

static struct kept_copy *add_copy(struct intake *intake, const struct kept_file *row)
{
    struct kept_copy *copy = arena_alloc(&intake->arena, sizeof *copy);
    copy->row = *row;
    PUSH(intake->copies, copy);
    return copy;
}

static void add_stored_copy(void *context, const struct kept_file *row)
{
    struct intake *intake = context;
    struct kept_copy *copy = add_copy(intake, row);
    copy->row.name = arena_text(&intake->arena, row->name);
    copy->is_stored = true;
}

static bool is_intact(const struct intake *intake, const struct kept_copy *copy)
{
    struct stat status;
    char *path = path_join(intake->to.staging_path, staging_kept_name(copy->row.token).text);
    bool intact = !lstat(path, &status) && status.st_size == copy->row.length;
    free(path);
    return intact;
}

void kept_load(struct intake *intake, int64_t clock_shift)
{
    ledger_each_kept(intake->ledger, intake->feed.id, add_stored_copy, intake);
    EACH (i, intake->copies) {
        struct kept_copy *copy = intake->copies.items[i];
        struct kept_file *row = &copy->row;
        struct item *item = item_at(intake, row->name);
        bool intact = is_intact(intake, copy);
        row->is_whole &= intact;
        copy->is_usable = intact && row->is_synced;
        if (!item)
            continue;
        item->had_copy = true;
        bool same_time = times_equal(item, row->time) ||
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

int kept_create(struct intake *intake, struct item *item)
{
    /* A time that is cut to a minute stays the same through a minute of changes. */
    int64_t rested =
        (int64_t)times_seconds_stable(intake, item) - (item->exact_time ? 0 : MIN(item->precision, MINUTE));
    struct kept_file row = { item->result.path, token_random(), item->size, item->time,
                             .rested = MAX(rested, 0) };
    int fd = staging_create(&intake->to, staging_kept_name(row.token).text, item->mode, O_EXCL | O_APPEND);
    if (fd < 0)
        return -1;
    if (item->kept)
        item->kept->is_dropped = true;
    item->kept = add_copy(intake, &row);
    item->kept->is_fresh = item->kept->is_usable = true;
    return fd;
}

int kept_open(const struct intake *intake, const struct kept_copy *copy, int flags)
{
    return openat(intake->to.staging_fd, staging_kept_name(copy->row.token).text,
                  flags | O_NOFOLLOW | O_CLOEXEC);
}

void kept_drop(struct intake *intake, struct kept_copy *copy)
{
    if (copy && copy->is_stored)
        ledger_remove_kept(intake->ledger, intake->feed.id, &copy->row);
    if (copy) {
        copy->is_stored = false;
        copy->is_dropped = true;
    }
}

void kept_remove_if_dropped(struct intake *intake, const struct kept_copy *copy)
{
    if (copy && copy->is_dropped)
        unlinkat(intake->to.staging_fd, staging_kept_name(copy->row.token).text, 0);
}

const char *kept_quarantine(struct intake *intake, const struct kept_copy *copy, const char *reason)
{
    char *place = NULL;
    struct intake_result why = { copy->row.name, .reason = reason };
    bool moved =
        copy->row.is_whole &&
        staging_quarantine(&intake->to, staging_kept_name(copy->row.token).text, intake->options->feed,
                           copy->row.token.text, &why, &place, &(struct error){ 0 });
    const char *kept = moved ? arena_text(&intake->arena, place) : NULL;
    free(place);
    return kept;
}

/* No later run has a use for the copy of a plain checksum file, a marker, or content that was taken. */
static bool is_worth_storing(const struct intake *intake, const struct item *item)
{
    const struct node *node = item->node;
    return item->kept->is_usable &&
           (!node->role || node->role == ROLE_FAILED_LIST ||
            fetch_list_holds_more(intake->source.run, node)) &&
           !times_unchanged_since_taken(item) && !ready_is_marker(intake, node, item->result.path);
}

static void save_copy(struct intake *intake, struct kept_copy *copy)
{
    ledger_save_kept(intake->ledger, intake->feed.id, &copy->row);
    copy->is_stored = true;
    copy->is_changed = false;
}

void kept_adopt_download(struct intake *intake, struct item *item)
{
    bool has_copy = item->kept && item->kept->is_stored && item->kept->row.is_whole;
    int fd = has_copy ? -1 : kept_create(intake, item);
    if (fd < 0)
        return;
    close(fd);
    struct kept_file *row = &item->kept->row;
    struct staged_name name = staging_kept_name(row->token);
    if (renameat(intake->to.staging_fd, item_partial_name(item).text, intake->to.staging_fd, name.text))
        return;
    row->length = item->result.size;
    row->is_whole = true;
    save_copy(intake, item->kept);
}

bool kept_store(struct intake *intake, struct error *err)
{
    if (intake->options->dry_run || !intake->copies.count)
        return ledger_is_ok(intake->ledger, err);
    ledger_begin(intake->ledger, true);
    EACH (i, intake->copies) {
        struct kept_copy *copy = intake->copies.items[i];
        struct item *item = item_at(intake, copy->row.name);
        if (item)
            losses_log(intake, item);
        if (copy->is_dropped)
            kept_drop(intake, copy);
        else if (copy->is_stored ? copy->is_changed : item && is_worth_storing(intake, item))
            save_copy(intake, copy);
    }
    return ledger_commit(intake->ledger, err);
}

static bool needs_sync(const struct kept_copy *copy)
{
    return copy->is_stored && copy->is_usable && !copy->row.is_synced;
}

static void sync_new_copies(struct intake *intake)
{
    VECTOR(struct staged_file) files = { 0 };
    EACH (i, intake->copies)
        if (needs_sync(intake->copies.items[i]))
            PUSH(files, (struct staged_file){ staging_kept_name(intake->copies.items[i]->row.token), 0666 });
    if (!files.count)
        return;
    staging_sync_files(&intake->to, files.items, files.count);
    bool has_names = destination_sync(&intake->to, &(struct error){ 0 });
    const struct staged_file *file = files.items;
    EACH (i, intake->copies) {
        struct kept_copy *copy = intake->copies.items[i];
        if (!needs_sync(copy))
            continue;
        copy->row.is_synced = has_names && !file->errnum;
        copy->is_changed = true;
        file++;
    }
    free(files.items);
}

bool kept_review(struct intake *intake, struct error *err)
{
    if (!intake->copies.count)
        return true;
    sync_new_copies(intake);
    ledger_begin(intake->ledger, true);
    EACH (i, intake->copies) {
        struct kept_copy *copy = intake->copies.items[i];
        bool has_expired = copy->row.gone_at && intake->listed_at - copy->row.gone_at > KEPT_SECONDS;
        if (copy->is_stored && has_expired && intake_includes(intake, copy->row.name))
            kept_quarantine(intake, copy, "it left the source, and was never taken");
        if (copy->is_dropped || has_expired || (copy->row.gone_at && !copy->row.is_whole))
            kept_drop(intake, copy);
        else if (copy->is_stored && copy->is_changed)
            save_copy(intake, copy);
        struct staged_name name = staging_kept_name(copy->row.token);
        if (copy->is_stored)
            SET_ADD(&intake->keep, name.text);
    }
    return ledger_commit(intake->ledger, err);
}
