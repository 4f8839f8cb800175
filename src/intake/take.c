/* Going through the items in order. They are recorded in batches, since every commit waits for the disk. */
#include "copy.h"

#include <string.h>

#define BATCH_FILES 2048
#define BATCH_ITEMS 16384
#define BATCH_BYTES ((int64_t)(32 * MIB))
#define BATCH_SECONDS 1.0
/* Enough to fill the lanes, and little enough to need no more room in the staging folder than one large file.
 */
#define LOOKAHEAD_FILES 64
#define LOOKAHEAD_BYTES ((int64_t)(256 * MIB))
/* Only small files gain much from sharing their round trips. */
#define ROUND_BYTES ((int64_t)MIB)

/* How far ahead, and how many, files of a list are fetched to learn how it counts records. */
#define SISTER_DISTANCE 256
#define SISTER_LIMIT 8

struct batch {
    size_t first, files;
    int64_t bytes;
    double opened_at; /* when its first file was staged */
    bool is_reading_ledger;
};

/* The transfers that were started before their turn. */
struct lookahead {
    size_t next; /* the first item that has not been considered */
    size_t files, file_limit;
    int64_t bytes, byte_limit;
    /* A server may remove what it has sent, and a handler may run for hours, or be killed with the run. So
     * all that were started are staged before a batch is closed, and only then are more started. */
    bool in_rounds;
    /* Local files are started a batch at a time, once the batch before is synced. So they are hashed side by
     * side, they are copied while that batch is recorded, and its sync does not wait for them. */
    bool in_groups;
};

/* Locking the ledger costs more than a look-up, so files that are at hand share a transaction. It must end
 * before anything that may wait, since it keeps other feeds from writing. */
static void set_reading_ledger(struct intake *intake, struct batch *batch, bool is_reading)
{
    if (is_reading && !batch->is_reading_ledger)
        ledger_begin(intake->ledger, false);
    else if (!is_reading && batch->is_reading_ledger)
        ledger_commit(intake->ledger, &(struct error){ 0 }); /* its errors are sticky */
    batch->is_reading_ledger = is_reading;
}

/* A batch is closed before a long download, so that the files in it are not held up. */
static bool batch_is_full(const struct intake *intake, const struct batch *batch, size_t next)
{
    const struct item *item = &intake->items.items[next];
    int64_t rate = intake->options->run.bytes_per_second;
    if (next - batch->first >= BATCH_ITEMS)
        return true;
    return batch->files && item->to_fetch &&
           (batch->files >= BATCH_FILES || clock_seconds() - batch->opened_at > BATCH_SECONDS ||
            batch->bytes + item->result.size > (rate ? MIN(rate, BATCH_BYTES) : BATCH_BYTES));
}

/* Files that are written side by side must not all fail on a disk that has room for some of them. */
static struct lookahead new_lookahead(const struct intake *intake)
{
    bool in_rounds = intake->options->handler && intake->source.store->is_server;
    int64_t wanted_bytes = in_rounds ? ROUND_BYTES : LOOKAHEAD_BYTES;
    bool in_groups = copies_are_local(intake);
    return (struct lookahead){ .file_limit =
                                   MIN(in_groups ? BATCH_FILES : LOOKAHEAD_FILES, os_descriptor_limit() / 8),
                               .byte_limit =
                                   MIN(wanted_bytes, destination_free_bytes(intake->to.staging_fd) / 4),
                               .in_rounds = in_rounds,
                               .in_groups = in_groups };
}

static bool is_within_round(const struct lookahead *ahead)
{
    return ahead->in_rounds && ahead->files;
}

/* Returns whether the files after it may be started too. */
static bool start_early(struct intake *intake, struct lookahead *ahead, struct item *item)
{
    /* A server must be free for the questions that go with such a file. */
    if (!download_may_start_early(intake, item))
        return !intake->source.store->is_serial;
    int64_t size = MAX(item->size, 0);
    if (ahead->files >= ahead->file_limit || ahead->bytes + size > ahead->byte_limit)
        return false;
    download_start_early(intake, item);
    ahead->files++;
    ahead->bytes += size;
    return true;
}

/* Content that the batch has already will close it, so it must be the last of its round. */
static bool repeats_batch_content(struct intake *intake, const struct item *item)
{
    bool repeats = SET_HAS(&intake->batch_contents, item->listed);
    SET_ADD(&intake->batch_contents, item->listed);
    return repeats;
}

/* Under a rate limit, files in parallel would only hold up the first. */
static bool may_start_ahead(struct intake *intake, const struct lookahead *ahead)
{
    if (intake->options->run.bytes_per_second || is_within_round(ahead) || ahead->next == intake->items.count)
        return false;
    return !source_has_failed(&intake->source, &(struct error){ 0 });
}

static void start_ahead(struct intake *intake, struct lookahead *ahead, size_t index)
{
    fetch_hold(intake->source.run, true);
    for (ahead->next = MAX(ahead->next, index); ahead->next < intake->items.count; ahead->next++) {
        struct item *item = &intake->items.items[ahead->next];
        if (!item->to_fetch || item->copy)
            continue;
        if (!start_early(intake, ahead, item) || (ahead->in_rounds && repeats_batch_content(intake, item)))
            break;
    }
    fetch_hold(intake->source.run, false);
}

/* Records the items before `end`. */
static bool close_batch(struct intake *intake, struct batch *batch, struct lookahead *ahead, size_t end,
                        struct error *err)
{
    set_reading_ledger(intake, batch, false);
    struct item *items = intake->items.count ? intake->items.items + batch->first : NULL;
    size_t count = end - batch->first;
    record_make_ready(intake, items, count);
    if (ahead->in_groups && may_start_ahead(intake, ahead))
        start_ahead(intake, ahead, end);
    bool ok = !count || record_batch(intake, items, count, ahead->files, err);
    *batch = (struct batch){ .first = end };
    arena_reset(&intake->batch_arena);
    map_free(&intake->batch_contents);
    map_free(&intake->batch_names);
    intake->batch_contents = intake->batch_names = (struct map){ 0 };
    return ok;
}

/* The index of the next item to fetch that the same rule counts; or 0. */
static size_t next_sister(const struct intake *intake, size_t index, size_t after)
{
    const struct item *items = intake->items.items;
    for (size_t i = after + 1; i < MIN(index + SISTER_DISTANCE, intake->items.count); i++)
        if (items[i].to_fetch &&
            fetch_shares_count_rule(intake->source.run, items[index].node, items[i].node))
            return i;
    return 0;
}

static void fetch_before_its_turn(struct intake *intake, struct lookahead *ahead, struct item *item)
{
    if (!item->to_fetch || source_has_failed(&intake->source, &(struct error){ 0 }))
        return;
    if (!item->copy) {
        ahead->files++;
        ahead->bytes += MAX(item->size, 0);
    }
    download_fetch(intake, item);
}

/* Whether the item at `last` has the content of one before it, from `first` on or in the batch. */
static bool repeats_content(const struct intake *intake, size_t first, size_t last)
{
    const struct item *items = intake->items.items;
    const char *sha256 = items[last].copy ? items[last].copy->sha256 : NULL;
    for (size_t i = first; sha256 && i < last; i++)
        if (items[i].copy && items[i].copy->sha256 && !strcmp(items[i].copy->sha256, sha256))
            return true;
    return sha256 && SET_HAS(&intake->batch_contents, sha256);
}

/* Fetches the items after *last, up to the next sister. False if there is none, or the round must end. */
static bool fetch_next_sister(struct intake *intake, struct lookahead *ahead, size_t index, size_t *last)
{
    size_t sister = next_sister(intake, index, *last);
    while (*last < sister) {
        if (ahead->in_rounds && repeats_content(intake, index, *last))
            return false;
        fetch_before_its_turn(intake, ahead, &intake->items.items[++*last]);
    }
    return sister;
}

/* One file cannot show whether it lacks a record or its list counts the header, so it waits in the staging
 * folder while its sisters are fetched. The files between are fetched too, which keeps a server's order. */
static void settle_count_rule(struct intake *intake, struct lookahead *ahead, size_t index)
{
    struct run *run = intake->source.run;
    struct node *node = intake->items.items[index].node;
    size_t last = index;
    for (size_t sisters = 0; sisters < SISTER_LIMIT && fetch_awaits_count_rule(run, node); sisters++)
        if (!fetch_next_sister(intake, ahead, index, &last))
            break;
    if (!fetch_awaits_count_rule(run, node) || source_has_failed(&intake->source, &(struct error){ 0 }) ||
        !source_wait(&intake->source, &(struct error){ 0 }))
        return;
    int64_t received = fetch_bytes_received(run);
    fetch_settle_count_rule(run, node);
    source_wait(&intake->source, &(struct error){ 0 });
    intake->summary->bytes_fetched += fetch_bytes_received(run) - received;
}

static bool take_item(struct intake *intake, struct batch *batch, struct lookahead *ahead, size_t index,
                      struct error *err)
{
    struct item *item = &intake->items.items[index];
    struct content_id content;
    if (!(ahead->in_groups && ahead->files) && may_start_ahead(intake, ahead)) {
        set_reading_ledger(intake, batch, false);
        start_ahead(intake, ahead, index);
    }
    set_reading_ledger(intake, batch, download_is_at_hand(intake, item));
    if (item->copy) {
        ahead->files--;
        ahead->bytes -= MAX(item->size, 0);
    }
    if (download_fetch(intake, item))
        settle_count_rule(intake, ahead, index);
    if (!download_accept(intake, item, &content))
        return true;
    /* An earlier file with the same content must be in the ledger for this one to be found a duplicate. */
    if (SET_HAS(&intake->batch_contents, item->result.sha256) &&
        !close_batch(intake, batch, ahead, index, err))
        return false;
    bool was_reading = batch->is_reading_ledger;
    set_reading_ledger(intake, batch, true);
    dedupe_classify(intake, item, &content);
    set_reading_ledger(intake, batch, was_reading);
    if (!item->to_deliver) {
        item_drop_partial(intake, item);
    } else {
        if (intake->feed.identity != IDENTITY_NAME)
            SET_ADD(&intake->batch_contents, item->result.sha256);
        batch->opened_at = batch->files++ ? batch->opened_at : clock_seconds();
        batch->bytes += item->result.size;
    }
    return ledger_is_ok(intake->ledger, err);
}

static void find_waiting_folders(const struct intake *intake, struct map *folders)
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

/* A bag's Payload-Oxum is checked after its payload, and not while some of that still waits. */
static void check_payload_size(struct intake *intake, struct item *item, struct map *waiting_folders)
{
    if (!item->non_data_event || !item->has_payload_size || ready_why_not(intake, item->node))
        return;
    if (!waiting_folders->count)
        find_waiting_folders(intake, waiting_folders);
    const struct node *payload = node_child(item->node->parent, span_of("data"));
    if (map_get(waiting_folders, &payload, sizeof(struct node *)))
        return;
    fetch_check_payload_size(intake->source.run, item->node);
    results_verdict(intake->source.run, item->node, "", &intake->verdict);
    if (intake->verdict.status == STATUS_MISMATCH)
        outcome_set(intake, item, OUTCOME_REJECTED, "%s", intake->verdict.reason);
}

bool take_items(struct intake *intake, struct error *err)
{
    struct batch batch = { 0 };
    struct lookahead ahead = new_lookahead(intake);
    struct error failure = { 0 };
    int64_t untried = 0;
    struct map waiting_folders = { 0 };
    bool ok = true;
    for (size_t i = 0; ok && i < intake->items.count; i++) {
        struct item *item = &intake->items.items[i];
        if (!is_within_round(&ahead) && batch_is_full(intake, &batch, i))
            ok = close_batch(intake, &batch, &ahead, i, err);
        /* A transfer may have ended well before the server failed. */
        bool may_fetch =
            (item->copy && !intake->source.is_lost) || !source_has_failed(&intake->source, &failure);
        if (ok && item->to_fetch && may_fetch)
            ok = take_item(intake, &batch, &ahead, i, err);
        untried += item->to_fetch;
        if (ok && !item->to_fetch)
            check_payload_size(intake, item, &waiting_folders);
    }
    map_free(&waiting_folders);
    set_reading_ledger(intake, &batch, false);
    if (!ok || !close_batch(intake, &batch, &ahead, intake->items.count, err))
        return false;
    source_has_failed(&intake->source, &failure);
    return !untried || FAIL(err, 0, "%s more file%s not tried: %s", label_count(untried).text,
                            untried == 1 ? " was" : "s were", failure.text);
}
