/* Deciding, from the listing, the sidecars and the ledger, what is to be fetched. */
#include "state.h"

#include <string.h>

/* The files of one step are hashed while the next is planned. */
#define ITEMS_PER_STEP 512

static void set_listed_digests(struct intake *intake, struct item *item, struct buffer *listed)
{
    buffer_cut(listed, 0);
    EACH (i, intake->verdict.checks) {
        const char *expected = intake->verdict.checks.items[i].expected;
        if (!expected)
            continue;
        buffer_text(listed, expected);
        buffer_char(listed, ' ');
        item->has_store_checksum |= intake->verdict.checks.items[i].from_store;
        item->has_strong_digest |= strlen(expected) >= 2 * (size_t)STRONG_DIGEST_BYTES;
    }
    bool as_before = !strcmp(listed->data, item->seen.listed);
    item->listed = as_before ? item->seen.listed : arena_text(&intake->arena, listed->data);
}

bool plan_allows_unlisted(const struct intake *intake, const struct item *item)
{
    return intake->options->allow_unlisted || item->needs_no_checksum;
}

/* --include '*.part' says that such names are the vendor's own. */
static bool may_be_upload(const struct intake *intake, const char *path)
{
    EACH (i, intake->options->includes) {
        const char **glob = &intake->options->includes.items[i];
        if (upload_is_temporary_name(path_base(*glob)) && path_matches(&(struct strings){ glob, 1, 1 }, path))
            return false;
    }
    return upload_is_temporary_path(path);
}

static bool needs_later_run_to_settle(const struct intake *intake, const struct item *item)
{
    return times_settle_seconds(intake) > MAX_SETTLE_SECONDS_PER_RUN && !times_unchanged_since_taken(item) &&
           times_seconds_stable(intake, item) < (double)times_settle_seconds(intake);
}

static void plan_unlisted(struct intake *intake, struct item *item, const struct map *held)
{
    if (!times_unchanged_since_taken(item) && may_be_upload(intake, item->result.path))
        outcome_set(intake, item, OUTCOME_WAITING,
                    "it has the name of an unfinished upload; if it is a file's own, name it with --include");
    else if (!plan_allows_unlisted(intake, item))
        outcome_set(intake, item, OUTCOME_WAITING, "no checksum is published for it%s",
                    item->seen.file ? "; a file of this name was taken before (see --skip-unchanged)"
                                    : " yet");
    else if (path_set_covers(held, item->result.path))
        outcome_set(intake, item, OUTCOME_WAITING, "a file that may hold its checksum cannot be read");
    else if (needs_later_run_to_settle(intake, item))
        outcome_set(intake, item, OUTCOME_WAITING,
                    "it has not kept its size and time for as long as --settle asks");
    else
        item->to_fetch = true;
}

/* The source has it no longer, but all of it was read. With no checksum, it must have been at rest by then;
 * and a folder's marker does not stand for what the vendor had removed. */
static void plan_from_kept_copy(struct intake *intake, struct item *item, const struct map *held)
{
    const struct kept_copy *copy = item->kept;
    const char *path = item->result.path;
    if (!item->is_gone || !copy || !copy->row.is_whole || item->file)
        return;
    if (!*item->listed &&
        (!intake->options->allow_unlisted || !copy->is_usable ||
         copy->row.rested < times_settle_seconds(intake) || may_be_upload(intake, path) ||
         path_set_covers(held, path) ||
         (intake->options->ready_markers.count && !ready_has_own_marker(intake, item->node))))
        return;
    if (*item->listed && item->result.outcome != OUTCOME_MISSING)
        return;
    item->result = (struct intake_result){ path, OUTCOME_KNOWN, copy->row.length };
    item->size = copy->row.size;
    item->time = copy->row.time;
    item->non_data_event = NULL;
    item->to_fetch = true;
    fetch_treat_as_data(intake->source.run, item->node);
    fetch_set_size(intake->source.run, item->node, copy->row.length);
    results_verdict(intake->source.run, item->node, "", &intake->verdict);
}

static void plan_missing(struct intake *intake, struct item *item, const char *reason)
{
    outcome_set(intake, item, OUTCOME_MISSING, "%s", reason);
    if (intake->verdict.cause == CAUSE_ENCRYPTED || intake->verdict.cause == CAUSE_GAP)
        item->result.cause = cause_name(intake->verdict.cause);
}

static void plan_item(struct intake *intake, struct item *item, const struct ledger_file *row,
                      const struct map *held)
{
    const struct verdict *verdict = &intake->verdict;
    const struct node *node = item->node;
    const char *reason = verdict->reason ? verdict->reason : "it cannot be judged";
    bool is_missing = verdict->status == STATUS_MISSING || split_lacks_parts(item);
    bool is_unreadable = node->kind == NODE_FOLDER || (node->kind == NODE_FAULTY && !is_missing);
    const char *unready = is_unreadable ? NULL : split_why_not_ready(intake, item);
    bool may_be_purged = is_missing || (row && split_is_partly_purged(item, row->size));
    if (may_be_purged ? dedupe_was_taken_before_purge(intake, item, row) : dedupe_is_known(intake, item, row))
        item->file = item->seen.file;
    else if (item->is_changing)
        outcome_set(intake, item, OUTCOME_WAITING, STILL_CHANGING);
    else if (unready)
        outcome_set(intake, item, OUTCOME_WAITING, "%s", unready);
    else if (node->role == ROLE_DAMAGED_LIST && verdict->status != STATUS_ERROR)
        outcome_set(intake, item, OUTCOME_ERROR, "%s", results_sidecar(intake->source.run, node).problem);
    else if (is_missing)
        plan_missing(intake, item, reason);
    else if (verdict->status == STATUS_ERROR || node->kind != NODE_FILE)
        outcome_set(intake, item, OUTCOME_ERROR, "%s", reason);
    else if (span_starts_nocase(span_of(node->name), OWN_PREFIX))
        outcome_set(intake, item, OUTCOME_ERROR, "names that start with " OWN_PREFIX " are not delivered");
    else if (verdict->status == STATUS_UNLISTED || (verdict->status == STATUS_PENDING && !*item->listed))
        plan_unlisted(intake, item, held);
    else
        item->to_fetch = true;
}

/* A checksum file that another one lists is validated too, once: if it were cut short, files could go missing
 * unnoticed. */
static void plan_non_data(struct intake *intake, struct item *item, struct buffer *listed)
{
    const struct last_seen *seen = &item->seen;
    if (item->node->kind != NODE_FILE || !item->node->claims || item->whole ||
        item->node->role == ROLE_IGNORED_LIST || intake->options->dry_run ||
        split_why_not_ready(intake, item))
        return;
    results_verdict(intake->source.run, item->node, "", &intake->verdict);
    set_listed_digests(intake, item, listed);
    bool was_validated = !strcmp(seen->listed, item->listed) && !strcmp(seen->outcome, item->non_data_event);
    if (was_validated && split_is_partly_purged(item, seen->size))
        return;
    item->to_fetch =
        *item->listed && (intake->options->refetch || !times_unchanged_since_seen(item) || !was_validated);
}

/* What keeps an unlisted file waiting elsewhere does so in a bucket too. Returns a problem, or NULL. */
static const char *publish_store_checksums(struct intake *intake, const struct item *item,
                                           const struct map *held)
{
    bool may_wait = intake->source.store->ops->checksums && !fetch_is_listed(intake->source.run, item->node);
    if (may_wait && (may_be_upload(intake, item->result.path) || path_set_covers(held, item->result.path)) &&
        !times_unchanged_since_taken(item))
        return NULL;
    return fetch_publish_store_checksums(intake->source.run, item->node);
}

static void plan_data(struct intake *intake, struct item *item, const struct map *held, struct buffer *listed)
{
    const struct ledger_file *row =
        item->seen.file ? ledger_get(intake->ledger, item->seen.file, &intake->batch_arena) : NULL;
    if (row && row->digests[COLUMN_SHA256])
        item->taken_sha256 = arena_text(&intake->arena, row->digests[COLUMN_SHA256]);
    if (!item->non_data_event) {
        const char *problem = publish_store_checksums(intake, item, held);
        results_verdict(intake->source.run, item->node, "", &intake->verdict);
        set_listed_digests(intake, item, listed);
        item->is_changing |= problem && !strcmp(problem, STORE_FILE_CHANGED);
        if (problem && !item->is_changing)
            outcome_set(intake, item, OUTCOME_ERROR, "%s", problem);
        else
            plan_item(intake, item, row, held);
    }
    plan_from_kept_copy(intake, item, held);
    if (item->to_fetch && intake->options->dry_run)
        dedupe_predict(intake, item, row);
    item->has_listed_count = item->node->claims && verdict_count_check(&intake->verdict);
    item->has_finished_row = row && row->stage == STAGE_DONE && dedupe_row_is_complete(row);
    if (item->file && item->has_listed_count)
        fetch_mark_as_taken(intake->source.run, item->node);
    if (item->file)
        item->result.sha256 = item->taken_sha256;
    if (item->file && row && item->size < 0 && item->node->kind == NODE_FILE)
        fetch_set_size(intake->source.run, item->node, item->result.size = row->size);
    arena_reset(&intake->batch_arena);
}

static void plan_some(struct intake *intake, struct item *items, size_t count, const struct map *held)
{
    struct buffer listed = { 0 };
    for (struct item *item = items; item < items + count; item++) {
        if ((item->node->kind == NODE_ABSENT || split_lacks_parts(item)) && !item->non_data_event &&
            span_among_nocase(span_of(item->seen.outcome), "sidecar signature marker " SPLIT_JOINED))
            item->non_data_event = item->seen.outcome; /* listed and purged, but never something to take */
        if (item->non_data_event && !item->is_gone)
            plan_non_data(intake, item, &listed);
        else
            plan_data(intake, item, held, &listed);
    }
    buffer_free(&listed);
}

/* The files have their items already, but for those that a list reaches through a link to a folder. */
static void select_items(struct intake *intake, struct map *held)
{
    struct buffer path = { 0 };
    struct nodes nodes = { 0 };
    results_select(intake->source.run, intake->source.tree->root, ANY_STATUS, &nodes);
    split_add_wholes(intake, &nodes);
    EACH (i, nodes) {
        struct node *node = nodes.items[i];
        if (node->kind == NODE_FOLDER && results_state(intake->source.run, node).status == STATUS_QUIET)
            continue;
        buffer_cut(&path, 0);
        node_path(&path, node, NULL);
        struct item *item = item_at(intake, path.data);
        if (!item || item->node != node)
            item = (node->kind == NODE_FILE ? item_add_file : item_add)(intake, path.data, node);
        if (!split_assign_role(item))
            role_assign(intake, item, held);
        item->has_payload_size = fetch_has_payload_size(intake->source.run, node);
    }
    free(nodes.items);
    buffer_free(&path);
}

/* A bag's size is checked once its payload has been judged. And a server may send a file only once, so parts
 * are fetched for their delivery before they are fetched to validate their whole. */
static int by_processing_order(const void *first, const void *second)
{
    const struct item *a = first, *b = second;
    int order = ORDER(a->has_payload_size, b->has_payload_size);
    order = order ? order : ORDER(split_is_only_validated(a), split_is_only_validated(b));
    return order ? order : text_natural_order(a->result.path, b->result.path);
}

static void sort_selected_items(struct intake *intake)
{
    size_t count = 0;
    EACH (i, intake->items)
        if (intake->items.items[i].is_selected)
            intake->items.items[count++] = intake->items.items[i];
    intake->items.count = count;
    map_free(&intake->item_indexes);
    SORT(intake->items, by_processing_order);
}

static bool needs_exact_time(const struct intake *intake, const struct item *item)
{
    (void)intake;
    return item->to_fetch && (*item->listed ? item->precision != 0 : !times_unchanged_since_taken(item));
}

bool plan_items(struct intake *intake, struct error *err)
{
    struct map held = { 0 };
    ready_find_markers(intake);
    size_t file_count = intake->items.count;
    select_items(intake, &held);
    bool ok = items_load_last_seen(intake, file_count, err);
    losses_add_vanished(intake);
    sort_selected_items(intake);
    ok = ok && ledger_is_ok(intake->ledger, err) && store_checksums_load(intake, err);
    for (size_t at = 0; ok && at < intake->items.count; at += ITEMS_PER_STEP) {
        size_t count = MIN(intake->items.count - at, ITEMS_PER_STEP);
        ledger_begin(intake->ledger, false);
        plan_some(intake, intake->items.items + at, count, &held);
        ok = ledger_commit(intake->ledger, err);
        unchanged_start(intake, intake->items.items + at, count);
    }
    if (ok)
        unchanged_settle(intake);
    /* All at once, so that one wait serves for all, and no question breaks off a transfer. */
    if (ok)
        times_ask_exact_where(intake, needs_exact_time);
    map_free(&held);
    return ok;
}
