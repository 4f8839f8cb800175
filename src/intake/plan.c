/* Deciding, from the listing, the sidecars and the ledger, what is to be fetched. */
#include "job.h"

#include <string.h>

static void note_listed(struct job *job, struct item *item, struct buffer *listed)
{
    buffer_cut(listed, 0);
    EACH (i, job->verdict.checks) {
        const char *expected = job->verdict.checks.items[i].expected;
        if (!expected)
            continue;
        buffer_text(listed, expected);
        buffer_char(listed, ' ');
        item->identified |= strlen(expected) >= 2 * (size_t)STRONG_DIGEST_BYTES;
    }
    bool as_before = !strcmp(listed->data, item->seen.listed);
    item->listed = as_before ? item->seen.listed : arena_text(&job->arena, listed->data);
}

bool may_take_unlisted(const struct job *job, const struct item *item)
{
    return job->options->allow_unlisted || item->needs_no_checksum;
}

/* --include '*.part' says that such names are the vendor's own. */
static bool may_be_upload(const struct job *job, const char *path)
{
    EACH (i, job->options->includes) {
        const char **glob = &job->options->includes.items[i];
        if (is_upload_name(path_base(*glob)) && path_matches(&(struct strings){ glob, 1, 1 }, path))
            return false;
    }
    return is_upload_path(path);
}

static bool needs_later_run_to_settle(const struct job *job, const struct item *item)
{
    return settle_seconds(job) > LONGEST_SETTLING_IN_A_RUN && !looks_as_taken(item) &&
           seconds_at_rest(job, item) < (double)settle_seconds(job);
}

static void plan_unlisted(struct job *job, struct item *item, const struct map *held)
{
    if (may_be_upload(job, item->result.path) && !looks_as_taken(item))
        conclude(job, item, OUTCOME_WAITING,
                 "it has the name of an unfinished upload; if it is a file's own, name it with --include");
    else if (!may_take_unlisted(job, item))
        conclude(job, item, OUTCOME_WAITING, "no checksum is published for it%s",
                 item->seen.file ? "; a file of this name was taken before (see --skip-unchanged)" : " yet");
    else if (path_set_covers(held, item->result.path))
        conclude(job, item, OUTCOME_WAITING, "a file that may hold its checksum cannot be read");
    else if (needs_later_run_to_settle(job, item))
        conclude(job, item, OUTCOME_WAITING,
                 "it has not kept its size and time for as long as --settle asks");
    else
        item->to_fetch = true;
}

/* The source has it no longer, but all of it was read. With no checksum, it must have been at rest by then;
 * and a folder's marker does not stand for what the vendor had removed. */
static void plan_from_kept_copy(struct job *job, struct item *item, const struct map *held)
{
    const struct kept_copy *copy = item->kept;
    const char *path = item->result.path;
    if (!item->is_gone || !copy || !copy->row.is_whole || item->file)
        return;
    if (!*item->listed &&
        (!job->options->allow_unlisted || !copy->is_usable || copy->row.rested < settle_seconds(job) ||
         may_be_upload(job, path) || path_set_covers(held, path) ||
         (job->options->ready_markers.count && !has_own_marker(job, item->node))))
        return;
    if (*item->listed && item->result.outcome != OUTCOME_MISSING)
        return;
    item->result = (struct intake_result){ path, OUTCOME_KNOWN, copy->row.length };
    item->size = copy->row.size;
    item->time = copy->row.time;
    item->aside = NULL;
    item->to_fetch = true;
    survey_treat_as_data(job->survey, item->node);
    survey_set_size(job->survey, item->node, copy->row.length);
    survey_verdict(job->survey, item->node, &job->verdict);
}

static void plan_item(struct job *job, struct item *item, const struct taken *row, const struct map *held)
{
    const struct verdict *verdict = &job->verdict;
    const struct node *node = item->node;
    const char *reason = verdict->reason ? verdict->reason : "it cannot be judged";
    const char *unready =
        node->kind == NODE_FOLDER || node->kind == NODE_FAULTY ? NULL : why_not_ready(job, node);
    if (verdict->status == STATUS_MISSING ? was_taken_before_purge(job, item, row)
                                          : is_known_unread(job, item, row))
        item->file = item->seen.file;
    else if (item->is_changing)
        conclude(job, item, OUTCOME_WAITING, STILL_CHANGING);
    else if (unready)
        conclude(job, item, OUTCOME_WAITING, "%s", unready);
    else if (node->role == ROLE_DAMAGED_LIST && verdict->status != STATUS_ERROR)
        conclude(job, item, OUTCOME_ERROR, "%s", node_sidecar(node)->problem);
    else if (verdict->status == STATUS_MISSING)
        conclude(job, item, OUTCOME_MISSING, "%s", reason);
    else if (verdict->status == STATUS_ERROR || node->kind != NODE_FILE)
        conclude(job, item, OUTCOME_ERROR, "%s", reason);
    else if (span_starts(span_of(node->name), OWN_PREFIX))
        conclude(job, item, OUTCOME_ERROR, "names that start with " OWN_PREFIX " are not delivered");
    else if (verdict->status == STATUS_UNLISTED)
        plan_unlisted(job, item, held);
    else
        item->to_fetch = true;
}

/* A checksum file that another one lists is validated too, once: if it were cut short, files could go missing
 * unnoticed. */
static void plan_aside(struct job *job, struct item *item, struct buffer *listed)
{
    const struct sighting *seen = &item->seen;
    if (item->node->kind == NODE_ABSENT || !item->node->claims || item->node->role == ROLE_SET_ASIDE ||
        job->options->dry_run || why_not_ready(job, item->node))
        return;
    survey_verdict(job->survey, item->node, &job->verdict);
    note_listed(job, item, listed);
    item->to_fetch =
        *item->listed && (job->options->refetch || !looks_as_before(item) ||
                          strcmp(seen->listed, item->listed) != 0 || strcmp(seen->outcome, item->aside) != 0);
}

static void plan_data(struct job *job, struct item *item, const struct map *held, struct buffer *listed)
{
    const struct taken *row =
        item->seen.file ? ledger_get(job->ledger, item->seen.file, &job->batch_arena) : NULL;
    if (row && row->digests[COLUMN_SHA256])
        item->taken_sha256 = arena_text(&job->arena, row->digests[COLUMN_SHA256]);
    if (!item->aside) {
        survey_verdict(job->survey, item->node, &job->verdict);
        note_listed(job, item, listed);
        plan_item(job, item, row, held);
    }
    plan_from_kept_copy(job, item, held);
    if (item->to_fetch && job->options->dry_run)
        predict(job, item, row);
    if (item->file)
        item->result.sha256 = item->taken_sha256;
    if (item->file && row && item->size < 0 && item->node->kind == NODE_FILE)
        survey_set_size(job->survey, item->node, item->result.size = row->size);
    arena_reset(&job->batch_arena);
}

static void plan_some(struct job *job, struct item *items, size_t count, const struct map *held)
{
    struct buffer listed = { 0 };
    for (struct item *item = items; item < items + count; item++) {
        if (item->node->kind == NODE_ABSENT && !item->aside &&
            span_among(span_of(item->seen.outcome), "sidecar signature marker"))
            item->aside = item->seen.outcome; /* listed and purged, but never something to take */
        if (item->aside && !item->is_gone)
            plan_aside(job, item, &listed);
        else
            plan_data(job, item, held, &listed);
    }
    buffer_free(&listed);
}

/* The files have their items already. */
static void select_items(struct job *job, const struct nodes *nodes, struct map *held)
{
    struct buffer path = { 0 };
    EACH (i, *nodes) {
        struct node *node = nodes->items[i];
        if (node->kind == NODE_FOLDER && survey_status(job->survey, node) == STATUS_QUIET)
            continue;
        buffer_cut(&path, 0);
        node_path(&path, node, NULL);
        struct item *item = node->kind == NODE_FILE ? item_at(job, path.data) : NULL;
        assign_role(job, item ? item : item_add(job, path.data, node), held);
    }
    buffer_free(&path);
}

/* A bag's size is checked once its payload has been judged. */
static int by_turn(const void *first, const void *second)
{
    const struct item *a = first, *b = second;
    int order = ORDER(survey_has_payload_size(a->node), survey_has_payload_size(b->node));
    return order ? order : text_natural_order(a->result.path, b->result.path);
}

static void sort_selected_items(struct job *job)
{
    size_t count = 0;
    EACH (i, job->items)
        if (job->items.items[i].is_selected)
            job->items.items[count++] = job->items.items[i];
    job->items.count = count;
    map_free(&job->places);
    SORT(job->items, by_turn);
}

bool plan_items(struct job *job, const struct nodes *nodes, struct error *err)
{
    struct map held = { 0 };
    find_ready_markers(job);
    size_t file_count = job->items.count;
    select_items(job, nodes, &held);
    bool sound = load_sightings(job, file_count, err);
    add_vanished_items(job);
    sort_selected_items(job);
    sound = sound && ledger_is_sound(job->ledger, err);
    for (size_t at = 0; sound && at < job->items.count; at += ITEMS_A_TRANSACTION) {
        ledger_begin(job->ledger, false);
        plan_some(job, job->items.items + at, MIN(job->items.count - at, ITEMS_A_TRANSACTION), &held);
        sound = ledger_commit(job->ledger, err);
    }
    /* All at once, so that one wait serves for all. */
    for (size_t i = 0; sound && i < job->items.count; i++) {
        struct item *item = &job->items.items[i];
        if (item->to_fetch && !*item->listed && !looks_as_taken(item))
            ask_exact_time(job, item);
    }
    map_free(&held);
    return sound;
}
