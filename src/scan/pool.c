/* Who works on which file next.
 *
 * Hashing threads take a batch of files for a short turn and read what the page cache holds themselves,
 * while it is hot in their own cache. Whatever would make them wait goes to the reading threads, so a
 * stalled read holds up no other file. Files belong to no thread between turns. */
#include "active_read.h"
#include "sumsight/overlay.h"

#include <stdlib.h>

/* Together at most 64 MiB. */
#define CHUNK_LIMIT 128
#define SCRATCH_BUDGET (24 * MIB)
#define PART_BUFFER_LIMIT 2
#define HELPER_LIMIT 31 /* each has a slice on its stack */

#define ROUNDS_PER_TURN 16

struct ready_queue {
    struct active_read *first, *last;
    size_t count;
};

struct read_pool {
    struct tree *tree;
    struct budget budget;
    struct throttle *throttle;
    jobs_done_fn *done;
    void *context;
    struct thread_pool *hashers, *readers, *helpers;

    pthread_mutex_t lock;
    pthread_cond_t chunk_freed;
    /* Ready for a turn. A solo file shares its thread with few others, or with none. */
    struct ready_queue small, large, solo;
    size_t small_count, large_count, hashers_busy, turns;
    size_t solo_threads, solo_files; /* in the turns that are under way */
    int64_t large_bytes_left;
    struct part_buffer *free_part_buffers;
    size_t part_buffer_count;
    struct chunk *free_chunks;
    size_t chunk_count;
    struct hash_worker *idle_workers;
    /* A serial store's files in the order in which they get it. The first has it, until it has been read. */
    struct active_read *first_for_store, *last_for_store;
};

static void queue_add(struct ready_queue *queue, struct active_read *active)
{
    if (active->job.urgent || !queue->count) {
        active->next = queue->first;
        queue->first = active;
    } else {
        active->next = NULL;
        queue->last->next = active;
    }
    if (!active->next)
        queue->last = active;
    queue->count++;
}

static struct active_read *queue_take(struct ready_queue *queue, struct active_read *before)
{
    struct active_read **link = before ? &before->next : &queue->first, *active = *link;
    *link = active->next;
    if (queue->last == active)
        queue->last = before;
    queue->count--;
    return active;
}

static struct hash_worker *take_worker(struct read_pool *pool)
{
    struct hash_worker *worker = pool->idle_workers;
    if (worker) {
        pool->idle_workers = worker->next;
        return worker;
    }
    worker = xcalloc(1, sizeof *worker);
    worker->scratch_bytes = MIN(2 * MIB, SCRATCH_BUDGET / pool->budget.hashers);
    worker->scratch = xaligned(worker->scratch_bytes + BATCH_LIMIT * STAGGER_BYTES);
    return worker;
}

static void free_chunk(struct read_pool *pool, struct chunk *chunk)
{
    chunk->next = pool->free_chunks;
    pool->free_chunks = chunk;
    pthread_cond_signal(&pool->chunk_freed);
}

static struct chunk *take_chunk(struct read_pool *pool)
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

static struct lane_use lane_use_of(const struct active_read *active)
{
    return method_lane_use(active->job.digests[0].method);
}

/* A file that is too much of the remaining work would finish last, and slowly, in one lane of many. One with
 * many parts needs no other files to fill the lanes. */
static bool is_solo(const struct read_pool *pool, const struct active_read *active)
{
    size_t break_even = lane_use_of(active).break_even;
    return !break_even || pool->tree->store->is_serial || active_read_fills_lanes(active) ||
           active->bytes_left > pool->large_bytes_left / (int64_t)(break_even * pool->budget.hashers);
}

static void read_task(void *context, void *item, size_t count);
static void hash_task(void *context, void *item, size_t count);

static void start_reading(struct read_pool *pool, struct active_read *active, bool ahead)
{
    if (active->reading || active->filled || active->ended || pool->throttle->cancelled)
        return;
    if (ahead || active->needs_reading_thread || active->missed_cache) {
        active->reading = true;
        thread_pool_add(pool->readers, read_task, pool, active, 1);
    }
}

static void queue_for_store(struct read_pool *pool, struct active_read *active)
{
    *(pool->first_for_store ? &pool->last_for_store->next_for_store : &pool->first_for_store) = active;
    pool->last_for_store = active;
    active->reading = pool->first_for_store != active;
}

/* For a read that has no more use for the store. */
static void release_store(struct read_pool *pool, const struct active_read *active)
{
    if (pool->first_for_store == active && (pool->first_for_store = active->next_for_store))
        thread_pool_add(pool->readers, read_task, pool, pool->first_for_store, 1);
}

struct upcoming {
    const struct node *node;
    int64_t offset; /* up to which its tee has it */
};

/* The files that get the store next, and that have not been prefetched. */
static size_t take_upcoming(struct read_pool *pool, struct upcoming *files)
{
    size_t count = 0;
    struct active_read *active = pool->first_for_store;
    for (size_t ahead = 0; active && ahead < PREFETCH_FILES; ahead++, active = active->next_for_store) {
        const struct tee *tee = active->job.tee;
        if (!active->is_prefetched && !(tee && (tee->is_whole || tee->head_is_whole)))
            files[count++] =
                (struct upcoming){ active->job.node, tee ? MAX(tee->length, (int64_t)tee->head.length) : 0 };
        active->is_prefetched = true;
    }
    return count;
}

/* Queues a file that is not being hashed for a reading thread, a hashing thread or both. */
static void enqueue(struct read_pool *pool, struct active_read *active)
{
    if (active->is_being_hashed || active->queued)
        return;
    start_reading(pool, active, false);
    if (active->reading && !active->current)
        return;
    active->queued = true;
    queue_add(!active->job.large ? &pool->small : is_solo(pool, active) ? &pool->solo : &pool->large, active);
}

static void wake_hashers(struct read_pool *pool)
{
    size_t ready = pool->small.count + pool->large.count + pool->solo.count;
    for (; ready && pool->hashers_busy < pool->budget.hashers; ready--) {
        pool->hashers_busy++;
        thread_pool_add(pool->hashers, hash_task, pool, NULL, 0);
    }
}

static void read_task(void *context, void *item, size_t count)
{
    (void)count;
    struct read_pool *pool = context;
    struct active_read *active = item;
    pthread_mutex_lock(&pool->lock);
    struct chunk *chunk = take_chunk(pool);
    struct upcoming upcoming[PREFETCH_FILES];
    size_t upcoming_count = take_upcoming(pool, upcoming);
    pthread_mutex_unlock(&pool->lock);

    for (size_t i = 0; i < upcoming_count && !pool->throttle->cancelled; i++)
        file_prefetch_from(pool->tree, upcoming[i].node, upcoming[i].offset);
    struct folder_cache cache = { 0 };
    active_read_fill(active, &cache, chunk, pool->throttle);
    folder_cache_clear(&cache);

    pthread_mutex_lock(&pool->lock);
    active->filled = chunk;
    active->reading = false;
    /* Once it is open, a local file that is read past the cache can be hashed in parts too: that took 2 GiB
     * from 2.8 to 0.45 seconds. */
    if (active->needs_reading_thread && !active->file.may_stall && active_read_has_parts(active) &&
        is_solo(pool, active))
        active->needs_reading_thread = false;
    if (active->ended)
        release_store(pool, active);
    enqueue(pool, active);
    wake_hashers(pool);
    pthread_mutex_unlock(&pool->lock);
}

/* Many large files go largest first, so that they finish one by one. The last few take turns, so that they
 * finish together and no core idles. */
static struct active_read *take_solo(struct read_pool *pool)
{
    bool last_few = pool->large_count < 2 * pool->budget.hashers * lane_use_of(pool->solo.first).streams;
    struct active_read *best = pool->solo.first, *before_best = NULL;
    for (struct active_read *before = best, *at = best->next; at; before = at, at = at->next) {
        int order = last_few ? 0 : ORDER(at->bytes_hashed > 0, best->bytes_hashed > 0);
        order = order ? order : ORDER(at->bytes_left, best->bytes_left);
        if (at->job.urgent != best->job.urgent ? at->job.urgent : order > 0) {
            best = at;
            before_best = before;
        }
    }
    return queue_take(&pool->solo, before_best);
}

/* Each further stream slows the others, so a file gets only as many beside it as let it end with the rest of
 * the work. */
static size_t take_solo_streams(struct read_pool *pool, struct active_read **batch)
{
    batch[0] = take_solo(pool);
    int64_t bytes_a_thread = pool->large_bytes_left / (int64_t)pool->budget.hashers;
    int64_t own = MAX(batch[0]->bytes_left, 1);
    size_t wanted = (size_t)MIN((bytes_a_thread + own * 2 / 3) / own, (int64_t)lane_use_of(batch[0]).streams);
    size_t count = 1;
    while (count < wanted && pool->solo.count && !active_read_takes_parts(batch[0]))
        batch[count++] = take_solo(pool);
    return count;
}

static size_t take_batch(struct read_pool *pool, struct active_read **batch, bool *solo)
{
    size_t hashers = pool->budget.hashers;
    bool odd_turn = pool->turns++ % 2;
    /* One thread is kept from the solo files while there are others, which would else wait for hours. */
    *solo =
        pool->solo.count && (pool->solo_threads + 1 < hashers || !(pool->small.count + pool->large.count) ||
                             (pool->solo.first->job.urgent && odd_turn));
    if (*solo)
        return take_solo_streams(pool, batch);
    bool small =
        pool->small.count && (!pool->large.count || pool->small.first->job.urgent || pool->turns % 4 == 0);
    struct ready_queue *queue = small ? &pool->small : &pool->large;
    size_t sharers = hashers - MIN(pool->solo_threads, hashers - 1);
    size_t share =
        ((small ? pool->small_count : pool->large_count - pool->solo_files) + sharers - 1) / sharers;
    /* More large files than there are lanes would only make each read shorter. */
    size_t limit = small || !queue->count ? BATCH_LIMIT : lane_use_of(queue->first).lanes;
    size_t count = MIN(MIN(queue->count, share), limit);
    for (size_t i = 0; i < count; i++)
        batch[i] = queue_take(queue, NULL);
    return count;
}

/* One file is hashed at a time, but the next may start before the last has given its buffer back. */
static void lend_part_buffer(struct read_pool *pool, struct active_read *active)
{
    struct hasher *hasher = part_buffer_hasher_of(active);
    struct part_buffer *buffer = pool->free_part_buffers;
    if (!hasher || (!buffer && pool->part_buffer_count == PART_BUFFER_LIMIT))
        return;
    if (buffer) {
        pool->free_part_buffers = buffer->next;
    } else {
        buffer = xaligned(sizeof *buffer);
        pool->part_buffer_count++;
    }
    buffer->hasher = hasher;
    buffer->length = 0;
    active->part_buffer = buffer;
}

static void take_back_part_buffer(struct read_pool *pool, const struct active_read *active)
{
    if (!active->part_buffer)
        return;
    pthread_mutex_lock(&pool->lock);
    active->part_buffer->next = pool->free_part_buffers;
    pool->free_part_buffers = active->part_buffer;
    pthread_mutex_unlock(&pool->lock);
}

static void begin_turn(struct read_pool *pool, struct active_read *active, bool solo)
{
    active->queued = false;
    active->is_being_hashed = true;
    if (pool->tree->store->is_serial && !active->bytes_hashed && !active->part_buffer)
        lend_part_buffer(pool, active);
    if (!active->current) {
        active->current = active->filled;
        active->filled = NULL;
    }
    /* With a core to spare, the next chunk is copied while this one is hashed. */
    start_reading(pool, active,
                  solo && pool->large_count < pool->budget.hashers && !active_read_takes_slices(active) &&
                      !active_read_takes_parts(active));
    active->hasher_may_read = !active->reading && !active->filled;
}

/* True if the file is finished, and has left the pool. */
static bool end_turn(struct read_pool *pool, struct active_read *active, int64_t hashed_before)
{
    bool finished = active_read_is_finished(active);
    int64_t progress =
        finished ? active->bytes_left : MIN(active->bytes_left, active->bytes_hashed - hashed_before);
    active->bytes_left -= progress;
    if (active->job.large)
        pool->large_bytes_left -= progress;
    if (active->current && active->current->used == active->current->length) {
        free_chunk(pool, active->current);
        active->current = NULL;
    }
    active->is_being_hashed = false;
    if (finished) {
        --*(active->job.large ? &pool->large_count : &pool->small_count);
        release_store(pool, active);
    } else {
        enqueue(pool, active);
    }
    return finished;
}

static void report(struct read_pool *pool, struct read_job *const *jobs, size_t count)
{
    for (size_t i = 0; i < count; i++) {
        active_read_finish((struct active_read *)jobs[i]);
        take_back_part_buffer(pool, (struct active_read *)jobs[i]);
    }
    pool->done(pool->context, jobs, count);
    for (size_t i = 0; i < count; i++)
        active_read_free((struct active_read *)jobs[i]);
}

/* The small files count as one, and so do all that wait for a serial store. */
static size_t files_at_work(const struct read_pool *pool)
{
    return pool->tree->store->is_serial ? 1 : pool->large_count + !!pool->small_count;
}

/* Called and returns with the lock held. False if there was nothing to do. */
static bool take_turn(struct read_pool *pool, struct hash_worker *worker)
{
    struct active_read *batch[BATCH_LIMIT];
    int64_t hashed_before[BATCH_LIMIT];
    bool solo;
    size_t count = take_batch(pool, batch, &solo);
    if (!count)
        return false;
    pool->solo_threads += solo;
    pool->solo_files += solo * count;
    for (size_t i = 0; i < count; i++) {
        hashed_before[i] = batch[i]->bytes_hashed;
        begin_turn(pool, batch[i], solo);
    }
    bool is_alone = solo && count == 1;
    size_t cores = is_alone ? pool->budget.hashers / files_at_work(pool) : 1;
    size_t helpers = MIN(MAX(cores, 1) - 1, HELPER_LIMIT);
    bool in_slices = helpers && active_read_takes_slices(batch[0]);
    bool in_parts = is_alone && active_read_takes_parts(batch[0]);
    worker->helpers = helpers && batch[0]->job.digest_count > 1 ? pool->helpers : NULL;
    pthread_mutex_unlock(&pool->lock);
    if (in_slices)
        active_read_hash_slices(batch[0], pool->helpers, helpers, pool->throttle);
    if (in_parts)
        active_read_hash_parts(batch[0], pool->helpers, helpers, pool->throttle);
    active_reads_hash(batch, count, in_slices || in_parts ? 1 : ROUNDS_PER_TURN, worker, pool->throttle);
    pthread_mutex_lock(&pool->lock);
    pool->solo_threads -= solo;
    pool->solo_files -= solo * count;

    struct read_job *finished[BATCH_LIMIT];
    size_t finished_count = 0;
    for (size_t i = 0; i < count; i++)
        if (end_turn(pool, batch[i], hashed_before[i]))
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
    struct read_pool *pool = context;
    pthread_mutex_lock(&pool->lock);
    struct hash_worker *worker = take_worker(pool);
    while (take_turn(pool, worker))
        if (pool->small.count + pool->large.count + pool->solo.count > 1)
            wake_hashers(pool);
    folder_cache_clear(&worker->cache);
    worker->next = pool->idle_workers;
    pool->idle_workers = worker;
    pool->hashers_busy--;
    pthread_mutex_unlock(&pool->lock);
}

struct read_pool *read_pool_open(struct tree *tree, const struct budget *budget, struct throttle *throttle,
                                 jobs_done_fn *done, void *context)
{
    struct read_pool *pool = xmalloc(sizeof *pool);
    *pool = (struct read_pool){
        .tree = tree, .budget = *budget, .throttle = throttle, .done = done, .context = context
    };
    pool->hashers = thread_pool_new(budget->hashers);
    pool->readers = thread_pool_new(budget->readers);
    pool->helpers = thread_pool_new(HELPER_LIMIT);
    mutex_open_spinning(&pool->lock);
    pthread_cond_init(&pool->chunk_freed, NULL);
    return pool;
}

void read_pool_submit(struct read_pool *pool, struct read_job *const *jobs, size_t count)
{
    pthread_mutex_lock(&pool->lock);
    for (size_t i = 0; i < count; i++) {
        ++*(jobs[i]->large ? &pool->large_count : &pool->small_count);
        if (jobs[i]->large)
            pool->large_bytes_left += ((struct active_read *)jobs[i])->bytes_left;
    }
    for (size_t i = 0; i < count; i++) {
        struct active_read *active = (struct active_read *)jobs[i];
        const struct node_extra *folder = node_in_store(active->job.node)->parent->extra;
        enum storage storage = folder->scanned ? folder->storage : pool->tree->store->storage;
        /* A large file's copy is written by a reading thread, while the chunk before is hashed. */
        bool tee_needs_thread = active->job.tee && (active->job.large || !active->job.tee->never_waits);
        bool has_cache = !tee_needs_thread && tree_store_of(pool->tree, active->job.node)->ops->read_cached;
        active->needs_reading_thread =
            !has_cache || pool->tree->options.store.bypass_cache || storage == STORAGE_REMOTE;
        active->spinning = has_cache && storage == STORAGE_SPINNING;
        if (pool->tree->store->is_serial) {
            active->needs_reading_thread = true;
            queue_for_store(pool, active);
        }
        enqueue(pool, active);
    }
    wake_hashers(pool);
    pthread_mutex_unlock(&pool->lock);
}

void read_pool_close(struct read_pool *pool)
{
    thread_pool_free(pool->readers);
    thread_pool_free(pool->hashers);
    thread_pool_free(pool->helpers);
    for (struct chunk *chunk = pool->free_chunks, *next; chunk; chunk = next) {
        next = chunk->next;
        free(chunk);
    }
    for (struct part_buffer *buffer = pool->free_part_buffers, *next; buffer; buffer = next) {
        next = buffer->next;
        free(buffer);
    }
    for (struct hash_worker *worker = pool->idle_workers, *next; worker; worker = next) {
        next = worker->next;
        free(worker->scratch);
        free(worker->pieces.items);
        free(worker);
    }
    pthread_mutex_destroy(&pool->lock);
    pthread_cond_destroy(&pool->chunk_freed);
    free(pool);
}
