#include "join.h"

#include <stdlib.h>

#define FIRST_LOAD_BYTES (8 * MIB)
#define ROWS_AHEAD 8

struct keyed {
    const char *entry;
    struct span key;
    uint32_t hash;
    bool matched;
};

/* One bin of one side, found by key. */
struct key_index {
    struct buffer bytes;
    VECTOR(struct keyed) rows;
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
    struct outcome *outcome;
    atomic_size_t next_bin;
    atomic_bool failed;

    pthread_mutex_t lock; /* for the outcome and what follows */
    struct duplicate duplicates[2];
    struct error *err;
};

enum { OLD, NEW };

struct joiner {
    struct key_index indexes[2];
    struct duplicate duplicates[2];
    VECTOR(struct difference) arrived, left;
    struct change_counts counts;
    struct error error;
};

/* The slot that holds this key, or the empty one where it belongs. */
static uint32_t *find_slot(const struct key_index *index, const struct keyed *wanted)
{
    for (size_t i = wanted->hash;; i++) {
        uint32_t *slot = &index->slots[i & (index->slot_count - 1)];
        if (!*slot)
            return slot;
        const struct keyed *row = &index->rows.items[*slot - 1];
        if (row->hash == wanted->hash && span_equal(row->key, wanted->key))
            return slot;
    }
}

/* Where the search starts for a row that comes later, or for the last one. */
static const uint32_t *slot_ahead(const struct key_index *index, const struct key_index *from, size_t row)
{
    return &index->slots[from->rows.items[MIN(row, from->rows.count - 1)].hash & (index->slot_count - 1)];
}

/* A search goes from slot to row to entry. At 20 million rows a bin outgrows the cache, and waiting for those
 * three took a sixth of the whole run, so each is asked for some rows before it is needed. */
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
    for (const char *entry = rest.at; key_take(&rest, PLACE_BYTES + PRINT_DIGEST_BYTES, &key);
         entry = rest.at)
        PUSH(index->rows, (struct keyed){ entry, key, (uint32_t)key_hash(entries, key), false });
    for (index->slot_count = 16; index->slot_count < 3 * index->rows.count;)
        index->slot_count *= 2;
    index->slots = xrealloc(index->slots, index->slot_count, sizeof *index->slots);
    memset(index->slots, 0, index->slot_count * sizeof *index->slots);
    EACH (i, index->rows) {
        __builtin_prefetch(slot_ahead(index, index, i + 2 * ROWS_AHEAD));
        uint32_t *slot = find_slot(index, &index->rows.items[i]);
        if (*slot)
            return (struct duplicate){ true, place_get(index->rows.items[*slot - 1].entry),
                                       place_get(index->rows.items[i].entry) };
        *slot = (uint32_t)i + 1;
    }
    return (struct duplicate){ 0 };
}

/* A key that is far from unique fills one bin with most of a table, so a large bin is loaded by stages. */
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

static void match_rows(struct joiner *joiner)
{
    struct key_index *old = &joiner->indexes[OLD];
    EACH (i, joiner->indexes[NEW].rows) {
        const struct keyed *row = &joiner->indexes[NEW].rows.items[i];
        prefetch_searches(old, &joiner->indexes[NEW], i);
        uint32_t number = *find_slot(old, row);
        if (!number) {
            PUSH(joiner->arrived, (struct difference){ place_get(row->entry), NO_PLACE });
            joiner->counts.added++;
            continue;
        }
        struct keyed *before = &old->rows.items[number - 1];
        before->matched = true;
        if (!memcmp(before->entry + PLACE_BYTES, row->entry + PLACE_BYTES, PRINT_DIGEST_BYTES)) {
            joiner->counts.unchanged++;
            continue;
        }
        PUSH(joiner->arrived, (struct difference){ place_get(row->entry), place_get(before->entry) });
        joiner->counts.changed++;
    }
    EACH (i, old->rows)
        if (!old->rows.items[i].matched)
            PUSH(joiner->left, (struct difference){ place_get(old->rows.items[i].entry), NO_PLACE });
}

bool differences_add(struct differences *differences, const struct difference *items, size_t count,
                     struct error *err)
{
    for (size_t i = 0; i < count; i++)
        if (!bins_add(&differences->bins, (size_t)(items[i].place / differences->places_per_bin),
                      (struct span){ (const char *)&items[i], sizeof *items }, err))
            return false;
    return true;
}

/* Called with the lock held. Of all duplicates the earliest is kept, so that every run reports the same. */
static bool record_bin(struct join *join, const struct joiner *joiner)
{
    for (size_t side = OLD; side <= NEW; side++) {
        struct duplicate *kept = &join->duplicates[side], found = joiner->duplicates[side];
        if (found.found && (!kept->found || found.second < kept->second))
            *kept = found;
    }
    struct outcome *outcome = join->outcome;
    outcome->counts.added += joiner->counts.added;
    outcome->counts.changed += joiner->counts.changed;
    outcome->counts.unchanged += joiner->counts.unchanged;
    outcome->counts.deleted += (int64_t)joiner->left.count;
    return differences_add(&outcome->arrived, joiner->arrived.items, joiner->arrived.count, join->err) &&
           differences_add(&outcome->left, joiner->left.items, joiner->left.count, join->err);
}

static bool join_bin(const struct join *join, struct joiner *joiner, size_t bin)
{
    joiner->arrived.count = joiner->left.count = 0;
    joiner->counts = (struct change_counts){ 0 };
    for (size_t side = OLD; side <= NEW; side++)
        if (!index_bin(&joiner->indexes[side], &join->sides[side]->entries, bin, &joiner->duplicates[side],
                       &joiner->error))
            return false;
    if (!joiner->duplicates[OLD].found && !joiner->duplicates[NEW].found)
        match_rows(joiner);
    return sheet_may_go_on(join->options, &joiner->error);
}

static void join_bins(void *context, void *item, size_t count)
{
    (void)item, (void)count;
    struct join *join = context;
    struct joiner joiner = { 0 };
    for (size_t bin; !join->failed && (bin = join->next_bin++) < BIN_COUNT;) {
        bool ok = join_bin(join, &joiner, bin);
        pthread_mutex_lock(&join->lock);
        if (!ok)
            *join->err = joiner.error;
        if (!ok || (!join->failed && !record_bin(join, &joiner)))
            join->failed = true;
        pthread_mutex_unlock(&join->lock);
    }
    for (size_t side = OLD; side <= NEW; side++) {
        buffer_free(&joiner.indexes[side].bytes);
        free(joiner.indexes[side].rows.items);
        free(joiner.indexes[side].slots);
    }
    free(joiner.arrived.items);
    free(joiner.left.items);
}

void outcome_start(struct outcome *outcome, const struct side *old, const struct side *new)
{
    outcome->arrived.bins.spool = outcome->left.bins.spool = &outcome->spool;
    outcome->arrived.places_per_bin = new->entries.place_end / BIN_COUNT + 1;
    outcome->left.places_per_bin = old->entries.place_end / BIN_COUNT + 1;
}

bool join_sides(struct side *old, struct side *new, const struct sheet_options *options,
                struct outcome *outcome, struct error *err)
{
    outcome_start(outcome, old, new);
    struct join join = { .sides = { old, new },
                         .options = options,
                         .outcome = outcome,
                         .lock = PTHREAD_MUTEX_INITIALIZER,
                         .err = err };
    sheet_on_all_cores(old->entries.count + new->entries.count > 10000 ? sheet_jobs(options) : 1, join_bins,
                       &join);
    pthread_mutex_destroy(&join.lock);
    for (size_t side = OLD; side <= NEW && !join.failed; side++)
        if (join.duplicates[side].found)
            return side_fail_duplicate(join.sides[side], join.duplicates[side].first,
                                       join.duplicates[side].second, err);
    return !join.failed;
}

void outcome_free(struct outcome *outcome)
{
    bins_free(&outcome->arrived.bins);
    bins_free(&outcome->left.bins);
    spool_free(&outcome->spool);
}

static int by_place(const void *a, const void *b)
{
    return ORDER(((const struct difference *)a)->place, ((const struct difference *)b)->place);
}

bool differences_each(const struct differences *differences, difference_fn *visit, void *context,
                      struct error *err)
{
    struct buffer bytes = { 0 };
    bool ok = true;
    for (size_t bin = 0; ok && bin < BIN_COUNT; bin++) {
        ok = bins_load(&differences->bins, bin, bins_size(&differences->bins, bin), &bytes, err);
        struct difference *items = (struct difference *)(void *)bytes.data;
        size_t count = ok ? bytes.length / sizeof *items : 0;
        qsort(items, count, sizeof *items, by_place);
        for (size_t i = 0; ok && i < count; i++)
            ok = visit(context, items[i], err);
    }
    buffer_free(&bytes);
    return ok;
}
