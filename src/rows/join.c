#include "join.h"

#include "sumsight/parallel.h"

#include <stdlib.h>

#define FIRST_LOAD_BYTES (8 * MIB)
#define ROWS_AHEAD 8

struct indexed_row {
    const char *entry;
    struct span key;
    uint32_t hash;
    bool matched, is_repeated;
};

/* One bin of one side, found by key. */
struct key_index {
    struct buffer bytes;
    VECTOR(struct indexed_row) rows;
    uint32_t *slots; /* a row's number plus one */
    size_t slot_count;
};

struct duplicate {
    bool found;
    int64_t first, second;
};

struct join {
    struct side *sides[2];
    const struct sheet_options *options;
    struct join_result *result;
    atomic_size_t next_bin;
    atomic_bool failed;

    pthread_mutex_t lock; /* guards the result and the fields below */
    struct duplicate duplicates[2];
    struct error *err;
};

enum { OLD, NEW };

struct join_worker {
    struct key_index indexes[2];
    struct duplicate duplicates[2];
    VECTOR(struct difference) upserts, deletes;
    struct change_counts counts;
    bool is_ambiguous;
    struct error error;
};

/* The slot that holds this key, or the empty one where it belongs. */
static uint32_t *find_slot(const struct key_index *index, const struct indexed_row *wanted)
{
    for (size_t i = wanted->hash;; i++) {
        uint32_t *slot = &index->slots[i & (index->slot_count - 1)];
        if (!*slot)
            return slot;
        const struct indexed_row *row = &index->rows.items[*slot - 1];
        if (row->hash == wanted->hash && span_equal(row->key, wanted->key))
            return slot;
    }
}

/* Where the search starts for a row that comes later, or for the last one. */
static const uint32_t *slot_ahead(const struct key_index *index, const struct key_index *from, size_t row)
{
    return &index->slots[from->rows.items[MIN(row, from->rows.count - 1)].hash & (index->slot_count - 1)];
}

/* A lookup reads a slot, then a row, then an entry. At 20 million rows a bin outgrows the cache, and those
 * three misses took a sixth of the whole run, so each is prefetched some rows ahead. */
static inline __attribute__((always_inline)) void prefetch_searches(const struct key_index *index,
                                                                    const struct key_index *from, size_t row)
{
    __builtin_prefetch(slot_ahead(index, from, row + 3 * ROWS_AHEAD));
    uint32_t later = *slot_ahead(index, from, row + 2 * ROWS_AHEAD),
             sooner = *slot_ahead(index, from, row + ROWS_AHEAD);
    if (later)
        __builtin_prefetch(&index->rows.items[later - 1].hash);
    if (sooner)
        __builtin_prefetch(index->rows.items[sooner - 1].key.at);
}

static struct duplicate index_loaded(struct key_index *index, const struct entries *entries)
{
    index->rows.count = 0;
    struct span rest = { index->bytes.data, index->bytes.length }, key;
    for (const char *entry = rest.at; key_take(&rest, OFFSET_BYTES + ROW_DIGEST_BYTES, &key); entry = rest.at)
        PUSH(index->rows, (struct indexed_row){ entry, key, (uint32_t)key_hash(entries, key), false, false });
    for (index->slot_count = 16; index->slot_count < 3 * index->rows.count;)
        index->slot_count *= 2;
    index->slots = xrealloc(index->slots, index->slot_count, sizeof *index->slots);
    memset(index->slots, 0, index->slot_count * sizeof *index->slots);
    EACH (i, index->rows) {
        __builtin_prefetch(slot_ahead(index, index, i + 2 * ROWS_AHEAD));
        uint32_t *slot = find_slot(index, &index->rows.items[i]);
        if (!*slot)
            *slot = (uint32_t)i + 1;
        else if (entries->keys_may_repeat)
            index->rows.items[*slot - 1].is_repeated = true;
        else
            return (struct duplicate){ true, offset_get(index->rows.items[*slot - 1].entry),
                                       offset_get(index->rows.items[i].entry) };
    }
    return (struct duplicate){ 0 };
}

/* A heavily repeated key can put most of a table in one bin. So a large bin is loaded in growing parts, and
 * the duplicate is found before all of it is in memory. */
static bool index_bin(struct key_index *index, const struct entries *entries, size_t bin,
                      struct duplicate *duplicate, struct error *err)
{
    size_t size = bins_size(&entries->bins, bin);
    for (size_t stage = FIRST_LOAD_BYTES;; stage *= 4) {
        if (!bins_load(&entries->bins, bin, MIN(stage, size), &index->bytes, err))
            return false;
        *duplicate = index_loaded(index, entries);
        if (duplicate->found || stage >= size)
            return true;
    }
}

static void match_rows(struct join_worker *worker)
{
    struct key_index *old = &worker->indexes[OLD];
    EACH (i, worker->indexes[NEW].rows) {
        const struct indexed_row *row = &worker->indexes[NEW].rows.items[i];
        prefetch_searches(old, &worker->indexes[NEW], i);
        uint32_t number = *find_slot(old, row);
        if (!number) {
            PUSH(worker->upserts, (struct difference){ offset_get(row->entry), NO_OFFSET });
            worker->counts.added++;
            continue;
        }
        struct indexed_row *before = &old->rows.items[number - 1];
        before->matched = true;
        worker->is_ambiguous |= before->is_repeated;
        if (!memcmp(before->entry + OFFSET_BYTES, row->entry + OFFSET_BYTES, ROW_DIGEST_BYTES)) {
            worker->counts.unchanged++;
            continue;
        }
        PUSH(worker->upserts, (struct difference){ offset_get(row->entry), offset_get(before->entry) });
        worker->counts.changed++;
    }
    EACH (i, old->rows)
        if (!old->rows.items[i].matched)
            PUSH(worker->deletes, (struct difference){ offset_get(old->rows.items[i].entry), NO_OFFSET });
}

/* Called with the lock held. Of all duplicates the earliest is kept, so that every run reports the same. */
static bool record_bin(struct join *join, const struct join_worker *worker)
{
    for (size_t side = OLD; side <= NEW; side++) {
        struct duplicate *kept = &join->duplicates[side], found = worker->duplicates[side];
        if (found.found && (!kept->found || found.second < kept->second))
            *kept = found;
    }
    struct join_result *result = join->result;
    result->is_ambiguous |= worker->is_ambiguous;
    result->counts.added += worker->counts.added;
    result->counts.changed += worker->counts.changed;
    result->counts.unchanged += worker->counts.unchanged;
    result->counts.deleted += (int64_t)worker->deletes.count;
    return differences_add(&result->upserts, worker->upserts.items, worker->upserts.count, join->err) &&
           differences_add(&result->deletes, worker->deletes.items, worker->deletes.count, join->err);
}

static bool join_bin(const struct join *join, struct join_worker *worker, size_t bin)
{
    worker->upserts.count = worker->deletes.count = 0;
    worker->counts = (struct change_counts){ 0 };
    const struct entries *old = &join->sides[OLD]->entries, *new = &join->sides[NEW]->entries;
    if (!index_bin(&worker->indexes[NEW], new, bin, &worker->duplicates[NEW], &worker->error))
        return false;
    /* With a wrong --key both sides repeat their keys, and such an old side would be loaded whole. */
    bool needs_old = !worker->duplicates[NEW].found || !old->keys_may_repeat;
    if (needs_old && !index_bin(&worker->indexes[OLD], old, bin, &worker->duplicates[OLD], &worker->error))
        return false;
    if (!worker->duplicates[OLD].found && !worker->duplicates[NEW].found)
        match_rows(worker);
    return sheet_check_not_stopped(join->options, &worker->error);
}

static void join_bins(void *context, void *item, size_t count)
{
    (void)item, (void)count;
    struct join *join = context;
    struct join_worker worker = { 0 };
    for (size_t bin; !join->failed && (bin = join->next_bin++) < BIN_COUNT;) {
        bool ok = join_bin(join, &worker, bin);
        pthread_mutex_lock(&join->lock);
        if (!ok)
            *join->err = worker.error;
        if (!ok || (!join->failed && !record_bin(join, &worker)))
            join->failed = true;
        pthread_mutex_unlock(&join->lock);
    }
    for (size_t side = OLD; side <= NEW; side++) {
        buffer_free(&worker.indexes[side].bytes);
        free(worker.indexes[side].rows.items);
        free(worker.indexes[side].slots);
    }
    free(worker.upserts.items);
    free(worker.deletes.items);
}

void join_result_start(struct join_result *result, const struct side *old, const struct side *new)
{
    differences_start(&result->upserts, &result->spool, new->entries.offset_end);
    differences_start(&result->deletes, &result->spool, old->entries.offset_end);
}

bool join_sides(struct side *old, struct side *new, const struct sheet_options *options,
                struct join_result *result, struct error *err)
{
    join_result_start(result, old, new);
    struct join join = { .sides = { old, new },
                         .options = options,
                         .result = result,
                         .lock = PTHREAD_MUTEX_INITIALIZER,
                         .err = err };
    parallel_run(old->entries.count + new->entries.count > 10000 ? sheet_jobs(options) : 1, join_bins, &join);
    pthread_mutex_destroy(&join.lock);
    for (size_t side = OLD; side <= NEW && !join.failed; side++)
        if (join.duplicates[side].found)
            return side_fail_duplicate(join.sides[side], join.duplicates[side].first,
                                       join.duplicates[side].second, err);
    return !join.failed;
}

void join_result_free(struct join_result *result)
{
    differences_free(&result->upserts);
    differences_free(&result->deletes);
    spool_free(&result->spool);
}
