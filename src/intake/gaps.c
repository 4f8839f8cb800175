/* Holes in a feed's dated and numbered series. A vendor may keep only its last few files, so the names that
 * were taken earlier belong to the series too. */
#include "state.h"

#include <string.h>

#define GAP "gap"

struct past_names {
    struct intake *intake;
    struct strings *names;
};

static void add_if_gone(void *context, const char *name)
{
    const struct past_names *past = context;
    if (!item_at(past->intake, name))
        PUSH(*past->names, arena_text(&past->intake->arena, name));
}

void gaps_recall_names(struct intake *intake)
{
    ledger_each_taken_name(intake->ledger, intake->feed.id, add_if_gone,
                           &(struct past_names){ intake, &intake->past_names });
    fetch_set_past_names(intake->source.run, &intake->past_names);
}

/* Whether the name is news. One that the source ever had has been reported in some other way. */
static bool mark_as_told(struct intake *intake, const char *path, bool is_folder)
{
    struct last_seen seen;
    ledger_get_last_seen(intake->ledger, intake->feed.id, path, &seen, &intake->batch_arena);
    bool is_new = !*seen.outcome && (is_folder || intake_includes(intake, path));
    seen.outcome = GAP;
    if (is_new && !intake->options->dry_run)
        ledger_save_last_seen(intake->ledger, intake->feed.id, path, &seen);
    return is_new;
}

/* The file is on its way, as day9.csv.filepart. */
static bool is_being_uploaded(const struct node *folder, const char *name)
{
    for (size_t i = node_child_bound(folder, span_of(name)); i < folder->extra->child_count; i++) {
        const char *other = folder->extra->children[i]->name;
        if (strncmp(other, name, strlen(name)) != 0)
            break;
        if (upload_is_temporary_name(other))
            return true;
    }
    return false;
}

static void report_gap(struct intake *intake, const struct gap *gap)
{
    struct notice news = { gap->topic };
    struct buffer text = { 0 };
    for (size_t i = 0; i < gap->count; i++) {
        buffer_cut(&text, 0);
        node_path_of_name(&text, gap->row->parent, gap->names[i]);
        if (!is_being_uploaded(gap->row->parent, gap->names[i]) &&
            mark_as_told(intake, text.data, gap->neighbour))
            path_tally_add(&news.tally, text.data);
    }
    if (news.tally.count)
        notice_log(intake, &news);
    path_tally_free(&news.tally);
    buffer_free(&text);
    arena_reset(&intake->batch_arena);
}

bool gaps_report(struct intake *intake, struct error *err)
{
    struct gaps gaps = { 0 };
    results_gaps(intake->source.run, NULL, &gaps);
    if (!gaps.count)
        return true;
    ledger_begin(intake->ledger, !intake->options->dry_run);
    EACH (i, gaps)
        report_gap(intake, gaps.items[i]);
    free(gaps.items);
    return ledger_commit(intake->ledger, err);
}
