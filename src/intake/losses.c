/* Content that stood at the source, was not taken, and is there no longer. Each loss is logged once, in the
 * transaction that forgets the wait. An upload that goes on, or gets its final name, is not a loss. */
#include "state.h"

#include <fcntl.h>
#include <string.h>
#include <unistd.h>

#define OVERWRITTEN "the vendor overwrote it before it could be taken"

/* Whether the last run saw a data file here whose content had not been taken. */
static bool held_new_content(const struct item *item)
{
    const struct last_seen *seen = &item->seen;
    bool was_file = seen->size >= 0 || seen->time,
         was_taken = seen->file && seen->time && seen->file_time == seen->time;
    bool is_named_as_list = sidecar_name_of(path_base(item->result.path)).naming == NAMED_SIDECAR;
    return seen->trouble_run && was_file && !was_taken && !seen->is_list && !is_named_as_list;
}

static void describe_purge(struct intake *intake, struct item *item)
{
    struct buffer reason = { 0 };
    buffer_text(&reason, "it left the source before it could be taken");
    if (item->kept && item->kept->row.is_whole)
        buffer_format(&reason, "; a copy is kept for 30 days, in case its checksum comes: %s/%s",
                      intake->to.staging_path, staging_kept_name(item->kept->row.token).text);
    item->loss = arena_text(&intake->arena, reason.data);
    buffer_free(&reason);
}

/* NULL if the name is still there, or this run cannot tell. */
static struct item *vanished_item(struct intake *intake, const char *name)
{
    struct item *item = item_at(intake, name);
    if (item)
        return item->node->kind == NODE_ABSENT && !path_set_covers(&intake->unreadable_folders, name) ? item
                                                                                                      : NULL;
    if (path_set_covers(&intake->unreadable_folders, name) ||
        path_matches(&intake->options->run.tree.excludes, name))
        return NULL;
    item = item_add(intake, name, fetch_absent_node(intake->source.run, name));
    ledger_get_last_seen(intake->ledger, intake->feed.id, name, &item->seen, &intake->arena);
    item->non_data_event = "gone";
    item->is_selected = intake_includes(intake, name);
    return item;
}

void losses_add_vanished(struct intake *intake)
{
    struct strings names = { 0 };
    ledger_troubled_names(intake->ledger, intake->feed.id, &names, &intake->arena);
    size_t troubled = names.count;
    EACH (i, intake->copies)
        PUSH(names, intake->copies.items[i]->row.name);
    bool any = false;
    EACH (i, names) {
        struct kept_copy *copy = i < troubled ? NULL : intake->copies.items[i - troubled];
        struct item *item = vanished_item(intake, names.items[i]);
        if (!item)
            continue;
        any = item->is_gone = true;
        item->kept = copy;
    }
    free(names.items);
    struct arrivals *arrivals = any ? arrivals_find(intake) : NULL;
    for (size_t i = 0; any && i < intake->items.count; i++) {
        struct item *item = &intake->items.items[i];
        if (!item->is_gone || item->node->kind != NODE_ABSENT)
            continue;
        bool copy_was_current = item->kept && !item->kept->row.gone_at;
        /* A run that was cut off may have kept a copy, and recorded nothing else. */
        bool is_unreported = held_new_content(item) || (copy_was_current && !*item->seen.outcome);
        if (copy_was_current) {
            item->kept->row.gone_at = intake->listed_at;
            item->kept->is_changed = true;
        }
        if ((is_unreported || copy_was_current) && arrivals_explain(intake, arrivals, item)) {
            if (item->kept)
                item->kept->is_dropped = true;
            item->kept = NULL;
        } else if (is_unreported && item->is_selected) {
            describe_purge(intake, item);
        }
    }
    arrivals_free(arrivals);
}

/* Zero bytes are what an upload into a preallocated file had yet to fill. The later file may be only a head.
 */
static bool is_continuation_of(int earlier_fd, int later_fd)
{
    char earlier[16 * KIB], later[16 * KIB];
    for (off_t at = 0;;) {
        ssize_t length = pread(earlier_fd, earlier, sizeof earlier, at);
        ssize_t common = length > 0 ? pread(later_fd, later, (size_t)length, at) : length;
        if (common <= 0)
            return !common;
        for (ssize_t i = 0; i < common; i++)
            if (earlier[i] && earlier[i] != later[i])
                return false;
        at += common;
    }
}

static void lose_outdated_copy(struct intake *intake, struct item *item)
{
    const struct kept_file *copy = &item->outdated->row;
    bool was_taken = item->seen.file && copy->time && item->seen.file_time == copy->time;
    if (was_taken || !intake_includes(intake, copy->name))
        return;
    const char *place = item->seen.is_list ? NULL : kept_quarantine(intake, item->outdated, OVERWRITTEN);
    char *reason = xformat(OVERWRITTEN "%s%s", place ? "; what it held is in " : "", place ? place : "");
    if (!copy->gone_at && !item->seen.is_list) /* a purge has been notified already */
        item->loss = arena_text(&intake->arena, reason);
    free(reason);
}

void losses_compare_with_outdated(struct intake *intake, struct item *item, const char *staged)
{
    if (!item->outdated || item->outdated->is_dropped)
        return;
    int earlier = kept_open(intake, item->outdated, O_RDONLY),
        later = openat(intake->to.staging_fd, staged, O_RDONLY | O_CLOEXEC);
    bool has_shrunk = item->size >= 0 && item->size < MAX(item->outdated->row.length, item->seen.size);
    if (has_shrunk || earlier < 0 || later < 0 || !is_continuation_of(earlier, later))
        lose_outdated_copy(intake, item);
    item->outdated->is_dropped = true;
    if (earlier >= 0)
        close(earlier);
    if (later >= 0)
        close(later);
}

void losses_find_by_listing(struct intake *intake, struct item *item)
{
    const struct last_seen *seen = &item->seen;
    if (item->outdated && !item->outdated->is_dropped && outcome_is_good(item->result.outcome)) {
        lose_outdated_copy(intake, item); /* the vendor has gone back to what was taken */
        item->outdated->is_dropped = true;
    }
    bool was_waiting =
        seen->waiting_since && seen->since && span_among_nocase(span_of(seen->outcome), "waiting error");
    if (item->had_copy || item->node->kind != NODE_FILE || item->is_gone ||
        times_unchanged_since_seen(item) || !was_waiting || !held_new_content(item) ||
        upload_is_temporary_path(item->result.path))
        return;
    /* While a listed file waits, `told` stands for its digests. */
    if (*seen->told ? strcmp(seen->told, token_of(span_of(item->listed)).text) != 0
                    : seen->size > 0 && item->size <= seen->size)
        item->loss = OVERWRITTEN;
}

void losses_log(struct intake *intake, struct item *item)
{
    if (item->loss)
        outcome_log_warning(intake, "lost", item->result.path, item->loss);
    item->loss = NULL;
}
