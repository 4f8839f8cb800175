/* Going through the items in order. They are recorded in batches, since every commit waits for the disk. */
#include "state.h"

#include <string.h>

#define BATCH_FILES 512
#define BATCH_ITEMS 16384
#define BATCH_BYTES ((int64_t)(32 * MIB))
#define BATCH_SECONDS 1.0

struct batch {
    size_t first, files;
    int64_t bytes;
    double opened_at; /* when its first file was staged */
    size_t announced, in_sight;
};

/* Records the items before `end`. */
static bool close_batch(struct intake *intake, struct batch *batch, size_t end, struct error *err)
{
    bool ok = end == batch->first ||
              record_batch(intake, intake->items.items + batch->first, end - batch->first, err);
    *batch = (struct batch){ .first = end, .announced = batch->announced, .in_sight = batch->in_sight };
    arena_reset(&intake->batch_arena);
    map_free(&intake->batch_contents);
    map_free(&intake->batch_names);
    intake->batch_contents = intake->batch_names = (struct map){ 0 };
    return ok;
}

/* Files that are staged do not wait for a download that will be long. */
static bool is_due(const struct intake *intake, const struct batch *batch, size_t next)
{
    const struct item *item = &intake->items.items[next];
    int64_t rate = intake->options->access.bytes_per_second;
    if (next - batch->first >= BATCH_ITEMS)
        return true;
    return batch->files && item->to_fetch &&
           (batch->files >= BATCH_FILES || clock_seconds() - batch->opened_at > BATCH_SECONDS ||
            batch->bytes + item->result.size > (rate ? MIN(rate, BATCH_BYTES) : BATCH_BYTES));
}

/* An unlisted file must be opened only once it has had its time to settle, and one with a kept copy perhaps
 * not at all. */
static bool may_be_announced(const struct item *item)
{
    return item->to_fetch && *item->listed && !item->kept;
}

static void announce_next(struct intake *intake, struct batch *batch)
{
    for (; batch->announced < intake->items.count && batch->in_sight < SURVEY_LOOKAHEAD; batch->announced++) {
        const struct item *item = &intake->items.items[batch->announced];
        struct remote_file file = item_file(item);
        if (!may_be_announced(item))
            continue;
        remote_prefetch(&intake->remote, &file);
        batch->in_sight++;
    }
}

static bool take_item(struct intake *intake, struct batch *batch, size_t index, struct error *err)
{
    struct item *item = &intake->items.items[index];
    struct content_id content;
    announce_next(intake, batch);
    batch->in_sight -= may_be_announced(item);
    if (!fetch_item(intake, item, &content))
        return true;
    /* Its twin must be in the ledger for it to be found a duplicate. */
    if (SET_HAS(&intake->batch_contents, item->result.sha256) && !close_batch(intake, batch, index, err))
        return false;
    dedupe_classify(intake, item, &content);
    if (!item->to_deliver) {
        item_drop_part(intake, item);
    } else {
        if (intake->feed.identity != IDENTITY_NAME)
            SET_ADD(&intake->batch_contents, item->result.sha256);
        batch->opened_at = batch->files++ ? batch->opened_at : clock_seconds();
        batch->bytes += item->result.size;
    }
    return ledger_is_ok(intake->ledger, err);
}

static void find_folders_that_wait(const struct intake *intake, struct map *folders)
{
    SET_ADD(folders, "/"); /* no folder's path, so that the set shows that it is made */
    EACH (i, intake->items) {
        const struct item *item = &intake->items.items[i];
        bool waits = item->to_fetch || item->result.outcome == OUTCOME_WAITING;
        for (const struct node *node = item->node->parent; waits && *item->listed && node;
             node = node->parent)
            *map_put(folders, &node, sizeof(struct node *)) = folders;
    }
}

/* The payload has had its turn. While some of it is on its way, its size says nothing. */
static void check_payload_size(struct intake *intake, struct item *item, struct map *folders_that_wait)
{
    if (!item->non_data_event || !survey_has_payload_size(item->node) || ready_why_not(intake, item->node))
        return;
    if (!folders_that_wait->count)
        find_folders_that_wait(intake, folders_that_wait);
    const struct node *payload = node_child(item->node->parent, span_of("data"));
    if (map_get(folders_that_wait, &payload, sizeof(struct node *)))
        return;
    survey_check_payload_size(intake->survey, item->node);
    survey_verdict(intake->survey, item->node, &intake->verdict);
    if (intake->verdict.status == STATUS_MISMATCH)
        outcome_set(intake, item, OUTCOME_REJECTED, "%s", intake->verdict.reason);
}

bool take_items(struct intake *intake, struct error *err)
{
    struct batch batch = { 0 };
    int64_t untried = 0;
    struct map folders_that_wait = { 0 };
    bool ok = true;
    for (size_t i = 0; ok && i < intake->items.count; i++) {
        struct item *item = &intake->items.items[i];
        ok = !is_due(intake, &batch, i) || close_batch(intake, &batch, i, err);
        if (ok && item->to_fetch && intake->remote.given_up)
            untried++;
        else if (ok && item->to_fetch)
            ok = take_item(intake, &batch, i, err);
        if (ok && !item->to_fetch)
            check_payload_size(intake, item, &folders_that_wait);
    }
    map_free(&folders_that_wait);
    if (!ok || !close_batch(intake, &batch, intake->items.count, err))
        return false;
    return !untried || FAIL(err, 0, "%s more file%s not tried: %s", label_count(untried).text,
                            untried == 1 ? " was" : "s were", intake->remote.last_error.text);
}
