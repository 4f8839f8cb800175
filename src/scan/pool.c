/* Who works on which file next.
 *
 * Hashing threads take a batch of streams for a short turn and read what the page cache holds themselves,
 * while it is hot in their own cache. Whatever would make them wait goes to the reading threads, so a
 * stalled read holds up no other file. Streams belong to no thread between turns. */
#include "stream.h"

#include <stdlib.h>

/* Together at most 64 MiB. */
#define CHUNK_LIMIT 128
#define SCRATCH_BUDGET (24 * MIB)
#define HELPER_LIMIT 31 /* each has a slice on its stack */

#define ROUNDS_PER_TURN 16

struct line {
    struct stream *first, *last;
    size_t count;
};

struct pool {
    struct tree *tree;
    struct budget budget;
    struct throttle *throttle;
    jobs_done_fn *done;
    void *context;
    struct crew *hashers, *readers, *helpers;

    pthread_mutex_t lock;
    pthread_cond_t chunk_freed;
    struct line small, large, solo; /* ready for a turn; a solo stream gets a thread to itself */
    size_t small_count, large_count, solo_held, hashers_busy, turns;
    int64_t large_bytes_left;
    struct chunk *free_chunks;
    size_t chunk_count;
    struct bench *free_benches;
};

static void line_add(struct line *line, struct stream *stream)
{
    if (stream->job.urgent || !line->count) {
        stream->next = line->first;
        line->first = stream;
    } else {
        stream->next = NULL;
        line->last->next = stream;
    }
    if (!stream->next)
        line->last = stream;
    line->count++;
}

static struct stream *line_take(struct line *line, struct stream *before)
{
    struct stream **link = before ? &before->next : &line->first, *stream = *link;
    *link = stream->next;
    if (line->last == stream)
        line->last = before;
    line->count--;
    return stream;
}

static struct bench *take_bench(struct pool *pool)
{
    struct bench *bench = pool->free_benches;
    if (bench) {
        pool->free_benches = bench->next;
        return bench;
    }
    bench = xcalloc(1, sizeof *bench);
    bench->opener.tree = pool->tree;
    bench->scratch_bytes = MIN(512 * KIB, SCRATCH_BUDGET / pool->budget.hashers);
    bench->scratch = xaligned(bench->scratch_bytes + BATCH_LIMIT * STAGGER_BYTES);
    return bench;
}

static void free_chunk(struct pool *pool, struct chunk *chunk)
{
    chunk->next = pool->free_chunks;
    pool->free_chunks = chunk;
    pthread_cond_signal(&pool->chunk_freed);
}

static struct chunk *take_chunk(struct pool *pool)
{
    while (!pool->free_chunks && pool->chunk_count == CHUNK_LIMIT)
        pthread_cond_wait(&pool->chunk_freed, &pool->lock);
    struct chunk *chunk = pool->free_chunks;
    if (chunk) {
        pool->free_chunks = chunk->next;
        return chunk;
    }
    pool->chunk_count++;
    return xaligned(sizeof *chunk);
}

/* A file that is too much of the remaining work would finish last, and slowly, in one lane of many. */
static bool is_solo(const struct pool *pool, const struct stream *stream)
{
    size_t break_even = method_break_even(stream->job.digests[0].method);
    return !break_even ||
           stream->bytes_left > pool->large_bytes_left / (int64_t)(break_even * pool->budget.hashers);
}

static void read_task(void *context, void *item, size_t count);
static void hash_task(void *context, void *item, size_t count);

static void start_reading(struct pool *pool, struct stream *stream, bool ahead)
{
    if (stream->reading || stream->filled || stream->ended || pool->throttle->cancelled)
        return;
    if (ahead || stream->slow || stream->missed_cache) {
        stream->reading = true;
        crew_add(pool->readers, read_task, pool, stream, 1);
    }
}

/* Puts a stream that no thread holds where it can make progress. */
static void route(struct pool *pool, struct stream *stream)
{
    if (stream->held || stream->queued)
        return;
    start_reading(pool, stream, false);
    if (stream->reading && !stream->current)
        return;
    stream->queued = true;
    line_add(!stream->job.large ? &pool->small : is_solo(pool, stream) ? &pool->solo : &pool->large, stream);
}

static void wake_hashers(struct pool *pool)
{
    size_t ready = pool->small.count + pool->large.count + pool->solo.count;
    for (; ready && pool->hashers_busy < pool->budget.hashers; ready--) {
        pool->hashers_busy++;
        crew_add(pool->hashers, hash_task, pool, NULL, 0);
    }
}

static void read_task(void *context, void *item, size_t count)
{
    (void)count;
    struct pool *pool = context;
    struct stream *stream = item;
    pthread_mutex_lock(&pool->lock);
    struct chunk *chunk = take_chunk(pool);
    pthread_mutex_unlock(&pool->lock);

    struct opener opener = { .tree = pool->tree };
    struct wait wait;
    wait_begin(&wait, pool->tree, stream->job.node);
    stream_fill(stream, &opener, chunk, pool->throttle);
    wait_end(&wait);
    opener_close(&opener);

    pthread_mutex_lock(&pool->lock);
    stream->filled = chunk;
    stream->reading = false;
    route(pool, stream);
    wake_hashers(pool);
    pthread_mutex_unlock(&pool->lock);
}

/* Many large files go largest first, so that they finish one by one. The last few take turns, so that they
 * finish together and no core idles. */
static struct stream *take_solo(struct pool *pool)
{
    bool last_few = pool->large_count < 2 * pool->budget.hashers;
    struct stream *best = pool->solo.first, *before_best = NULL;
    for (struct stream *before = best, *at = best->next; at; before = at, at = at->next) {
        int order = last_few ? 0 : ORDER(at->bytes_hashed > 0, best->bytes_hashed > 0);
        order = order ? order : ORDER(at->bytes_left, best->bytes_left);
        if (at->job.urgent != best->job.urgent ? at->job.urgent : order > 0) {
            best = at;
            before_best = before;
        }
    }
    return line_take(&pool->solo, before_best);
}

static size_t take_batch(struct pool *pool, struct stream **batch, bool *solo)
{
    size_t hashers = pool->budget.hashers;
    bool odd_turn = pool->turns++ % 2;
    /* One thread is kept from the solo files while there are others, which would else wait for hours. */
    *solo = pool->solo.count && (pool->solo_held + 1 < hashers || !(pool->small.count + pool->large.count) ||
                                 (pool->solo.first->job.urgent && odd_turn));
    if (*solo) {
        batch[0] = take_solo(pool);
        return 1;
    }
    bool small =
        pool->small.count && (!pool->large.count || pool->small.first->job.urgent || pool->turns % 4 == 0);
    struct line *line = small ? &pool->small : &pool->large;
    size_t sharers = hashers - MIN(pool->solo_held, hashers - 1);
    size_t share =
        ((small ? pool->small_count : pool->large_count - pool->solo_held) + sharers - 1) / sharers;
    size_t count = MIN(MIN(line->count, share), small ? BATCH_LIMIT : 32);
    for (size_t i = 0; i < count; i++)
        batch[i] = line_take(line, NULL);
    return count;
}

static void hold(struct pool *pool, struct stream *stream, bool solo)
{
    stream->queued = false;
    stream->held = true;
    if (!stream->current) {
        stream->current = stream->filled;
        stream->filled = NULL;
    }
    /* With a core to spare, the next chunk is copied while this one is hashed. */
    start_reading(pool, stream,
                  solo && pool->large_count < pool->budget.hashers && !stream_takes_slices(stream));
    stream->owned = !stream->reading && !stream->filled;
}

/* True if the stream is finished, and has left the pool. */
static bool release(struct pool *pool, struct stream *stream, int64_t hashed_before)
{
    bool finished = stream_is_finished(stream);
    int64_t progress =
        finished ? stream->bytes_left : MIN(stream->bytes_left, stream->bytes_hashed - hashed_before);
    stream->bytes_left -= progress;
    if (stream->job.large)
        pool->large_bytes_left -= progress;
    if (stream->current && stream->current->used == stream->current->length) {
        free_chunk(pool, stream->current);
        stream->current = NULL;
    }
    stream->held = false;
    if (finished)
        --*(stream->job.large ? &pool->large_count : &pool->small_count);
    else
        route(pool, stream);
    return finished;
}

static void report(struct pool *pool, struct read_job *const *jobs, size_t count)
{
    for (size_t i = 0; i < count; i++)
        stream_conclude((struct stream *)jobs[i]);
    pool->done(pool->context, jobs, count);
    for (size_t i = 0; i < count; i++)
        stream_free((struct stream *)jobs[i]);
}

/* Called and returns with the lock held. False if there was nothing to do. */
static bool take_turn(struct pool *pool, struct bench *bench)
{
    struct stream *batch[BATCH_LIMIT];
    int64_t hashed_before[BATCH_LIMIT];
    bool solo;
    size_t count = take_batch(pool, batch, &solo);
    if (!count)
        return false;
    pool->solo_held += solo;
    for (size_t i = 0; i < count; i++) {
        hashed_before[i] = batch[i]->bytes_hashed;
        hold(pool, batch[i], solo);
    }
    size_t threads = solo && stream_takes_slices(batch[0])
                         ? pool->budget.hashers / (pool->large_count + !!pool->small_count)
                         : 1;
    pthread_mutex_unlock(&pool->lock);
    if (threads > 1)
        stream_share_out(batch[0], pool->helpers, MIN(threads, HELPER_LIMIT + 1) - 1, pool->throttle);
    streams_hash(batch, count, threads > 1 ? 1 : ROUNDS_PER_TURN, bench, pool->throttle);
    pthread_mutex_lock(&pool->lock);
    pool->solo_held -= solo;

    struct read_job *finished[BATCH_LIMIT];
    size_t finished_count = 0;
    for (size_t i = 0; i < count; i++)
        if (release(pool, batch[i], hashed_before[i]))
            finished[finished_count++] = &batch[i]->job;
    if (finished_count) {
        pthread_mutex_unlock(&pool->lock);
        report(pool, finished, finished_count);
        pthread_mutex_lock(&pool->lock);
    }
    return true;
}

static void hash_task(void *context, void *item, size_t count)
{
    (void)item, (void)count;
    struct pool *pool = context;
    pthread_mutex_lock(&pool->lock);
    struct bench *bench = take_bench(pool);
    while (take_turn(pool, bench))
        if (pool->small.count + pool->large.count + pool->solo.count > 1)
            wake_hashers(pool);
    opener_close(&bench->opener);
    bench->next = pool->free_benches;
    pool->free_benches = bench;
    pool->hashers_busy--;
    pthread_mutex_unlock(&pool->lock);
}

struct pool *pool_open(struct tree *tree, const struct budget *budget, struct throttle *throttle,
                       jobs_done_fn *done, void *context)
{
    struct pool *pool = xmalloc(sizeof *pool);
    *pool = (struct pool){
        .tree = tree, .budget = *budget, .throttle = throttle, .done = done, .context = context
    };
    pool->hashers = crew_new(budget->hashers);
    pool->readers = crew_new(budget->readers);
    pool->helpers = crew_new(HELPER_LIMIT);
    pthread_mutex_init(&pool->lock, NULL);
    pthread_cond_init(&pool->chunk_freed, NULL);
    return pool;
}

void pool_submit(struct pool *pool, struct read_job *const *jobs, size_t count)
{
    pthread_mutex_lock(&pool->lock);
    for (size_t i = 0; i < count; i++) {
        ++*(jobs[i]->large ? &pool->large_count : &pool->small_count);
        if (jobs[i]->large)
            pool->large_bytes_left += ((struct stream *)jobs[i])->bytes_left;
    }
    for (size_t i = 0; i < count; i++) {
        struct stream *stream = (struct stream *)jobs[i];
        const struct node_extra *folder = stream->job.node->parent->extra;
        enum storage storage = folder->listed ? folder->storage : pool->tree->storage;
        stream->slow = pool->tree->options.bypass_cache || storage == STORAGE_REMOTE;
        stream->spinning = storage == STORAGE_SPINNING;
        route(pool, stream);
    }
    wake_hashers(pool);
    pthread_mutex_unlock(&pool->lock);
}

void pool_close(struct pool *pool)
{
    crew_free(pool->readers);
    crew_free(pool->hashers);
    crew_free(pool->helpers);
    for (struct chunk *chunk = pool->free_chunks, *next; chunk; chunk = next) {
        next = chunk->next;
        free(chunk);
    }
    for (struct bench *bench = pool->free_benches, *next; bench; bench = next) {
        next = bench->next;
        free(bench->scratch);
        free(bench->pieces.items);
        free(bench);
    }
    pthread_mutex_destroy(&pool->lock);
    pthread_cond_destroy(&pool->chunk_freed);
    free(pool);
}
