/* Deciding, from the listing, the sidecars and the ledger, what is to be fetched. */
#include "job.h"

#include <string.h>
#include <time.h>

#define LONGEST_SETTLING_IN_A_RUN 60
#define ITEMS_A_TRANSACTION 4096

static bool is_faulty_sidecar(struct job *job, struct node *node)
{
    if (node->role == ROLE_DAMAGED_LIST)
        return true;
    return node->kind != NODE_FOLDER && node->kind != NODE_ABSENT &&
           (node->role == ROLE_FAILED_LIST || sidecar_name_of(node->name).naming) &&
           survey_status(job->survey, node) == STATUS_ERROR;
}

/* A list need not be named like one, and this file could not be looked into. Unless that was by accident, or
 * it was a list the last time, it is taken for data, so that one bad file does not stop a feed. */
static bool may_be_unread_sidecar(struct job *job, struct node *node, const char *path)
{
    struct sighting seen;
    if (!job->options->allow_unlisted || node->kind != NODE_FILE || node->claims ||
        survey_status(job->survey, node) != STATUS_ERROR)
        return false;
    ledger_get_sighting(job->ledger, job->feed.id, path, &seen, &job->arena);
    return SET_HAS(&job->broken_off, path) || !strcmp(seen.outcome, "sidecar");
}

/* A file must not pass for unlisted because its checksum could not be read. */
static void hold_what_it_may_cover(const struct node *sidecar, struct map *held)
{
    struct span subject = span_to(span_of(sidecar->name), sidecar_name_of(sidecar->name).subject_length);
    const struct node *named =
        subject.length < strlen(sidecar->name) ? node_child(sidecar->parent, subject) : NULL;
    struct buffer path = { 0 };
    node_path(&path, named ? named : sidecar->parent, NULL);
    buffer_string(&path);
    SET_ADD(held, path.data);
    buffer_free(&path);
}

/* The event under which a file that is not data is logged. */
static const char *aside_of(struct job *job, struct node *node, const char *path)
{
    if (is_ready_marker(job, node, path))
        return "marker";
    if (node->role == ROLE_SIGNATURE)
        return "signature";
    if (node->role == ROLE_LIST || node->role == ROLE_BAG_TAG || node->role == ROLE_SET_ASIDE)
        return "sidecar";
    bool is_odd = node->kind == NODE_SPECIAL || span_starts(span_of(node->name), OWN_PREFIX);
    return is_odd && !node->claims ? "ignored" : NULL;
}

static void add_item(struct job *job, struct node *node, struct buffer *path, struct map *held)
{
    const struct strings *includes = &job->options->includes;
    if (node->kind == NODE_FOLDER && survey_status(job->survey, node) == STATUS_QUIET)
        return;
    buffer_cut(path, 0);
    node_path(path, node, NULL);
    bool faulty = is_faulty_sidecar(job, node) || may_be_unread_sidecar(job, node, path->data);
    if (faulty)
        hold_what_it_may_cover(node, held);
    const char *aside = faulty ? NULL : aside_of(job, node, path->data);
    if (includes->count && !aside && !faulty && node->kind != NODE_FOLDER &&
        !path_matches(includes, path->data))
        return;
    PUSH(job->items, (struct item){ .result = { arena_text(&job->arena, path->data), OUTCOME_KNOWN,
                                                node->kind == NODE_FILE ? node->size : -1 },
                                    .node = node,
                                    .time = (int64_t)node->stamp,
                                    .listed = "",
                                    .aside = aside });
}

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

static bool needs_later_run_to_settle(const struct job *job, const struct item *item)
{
    const struct sighting *seen = &item->seen;
    bool as_before = seen->size == item->result.size && seen->time == item->time;
    return settle_seconds(job) > LONGEST_SETTLING_IN_A_RUN &&
           !(as_before && (time(NULL) - seen->since > settle_seconds(job) ||
                           (seen->file && seen->file_time == item->time)));
}

static void plan_unlisted(struct job *job, struct item *item, const struct map *held)
{
    if (!job->options->allow_unlisted)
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

static void plan_item(struct job *job, struct item *item, const struct taken *row, const struct map *held)
{
    const struct verdict *verdict = &job->verdict;
    const struct node *node = item->node;
    const char *reason = verdict->reason ? verdict->reason : "it cannot be judged";
    if (verdict->status == STATUS_MISSING ? was_taken_before_purge(job, item, row)
                                          : is_known_unread(job, item, row))
        item->file = item->seen.file;
    else if (SET_HAS(&job->changing, item->result.path))
        conclude(job, item, OUTCOME_WAITING, STILL_CHANGING);
    else if (node->kind != NODE_FOLDER && node->kind != NODE_FAULTY && !folder_is_ready(job, node))
        conclude(job, item, OUTCOME_WAITING, "its folder has no ready marker yet");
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
        job->options->dry_run || !folder_is_ready(job, item->node))
        return;
    survey_verdict(job->survey, item->node, &job->verdict);
    note_listed(job, item, listed);
    item->to_fetch = *item->listed &&
                     (job->options->refetch || seen->size != item->result.size || seen->time != item->time ||
                      strcmp(seen->listed, item->listed) != 0 || strcmp(seen->outcome, item->aside) != 0);
}

static void plan_some(struct job *job, struct item *items, size_t count, const struct map *held)
{
    struct buffer listed = { 0 };
    for (struct item *item = items; item < items + count; item++) {
        ledger_get_sighting(job->ledger, job->feed.id, item->result.path, &item->seen, &job->arena);
        if (item->node->kind == NODE_ABSENT &&
            span_among(span_of(item->seen.outcome), "sidecar signature marker"))
            item->aside = item->seen.outcome; /* listed and purged, but never something to take */
        if (item->aside) {
            plan_aside(job, item, &listed);
            continue;
        }
        const struct taken *row =
            item->seen.file ? ledger_get(job->ledger, item->seen.file, &job->batch_arena) : NULL;
        survey_verdict(job->survey, item->node, &job->verdict);
        note_listed(job, item, &listed);
        plan_item(job, item, row, held);
        if (item->to_fetch && job->options->dry_run)
            predict(job, item, row);
        if (item->file && row && row->digests[COLUMN_SHA256])
            item->result.sha256 = arena_text(&job->arena, row->digests[COLUMN_SHA256]);
        arena_reset(&job->batch_arena);
    }
    buffer_free(&listed);
}

static int by_path(const void *a, const void *b)
{
    return text_natural_order(((const struct item *)a)->result.path, ((const struct item *)b)->result.path);
}

bool plan_items(struct job *job, const struct nodes *nodes, struct error *err)
{
    struct map held = { 0 };
    struct buffer path = { 0 };
    find_ready_folders(job);
    EACH (i, *nodes)
        add_item(job, nodes->items[i], &path, &held);
    SORT(job->items, by_path);
    bool sound = ledger_is_sound(job->ledger, err);
    for (size_t at = 0; sound && at < job->items.count; at += ITEMS_A_TRANSACTION) {
        ledger_begin(job->ledger, false);
        plan_some(job, job->items.items + at, MIN(job->items.count - at, ITEMS_A_TRANSACTION), &held);
        sound = ledger_commit(job->ledger, err);
    }
    buffer_free(&path);
    map_free(&held);
    return sound;
}
