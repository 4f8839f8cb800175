#include "active_read.h"

#include <errno.h>
#include <semaphore.h>
#include <stdlib.h>
#include <string.h>

/* A seek takes as long as reading 2 MiB, so a spinning disk reads this much of one file before it moves on.
 */
#define READ_AHEAD_BYTES ((int64_t)(32 * MIB))
/* What a slow store has sent is hashed after this long, so that progress shows. */
#define LONGEST_FILL_SECONDS 0.1
/* What a round reads should stay in the core's own cache until it is hashed. But reads of 16 KiB cost 70%
 * more than those of 64 KiB, which outweighs that. */
#define CACHED_ROUND_BYTES (256 * KIB)
#define LEAST_READ_BYTES (64 * KIB)
#define WORTH_A_THREAD_BYTES (128 * KIB)

struct read_job *read_job_new(struct tree *tree, struct node *node, const struct methods *methods,
                              bool urgent)
{
    size_t count = methods->count;
    struct active_read *active =
        xmalloc(sizeof *active + count * (sizeof(struct hasher) + sizeof(struct digest)));
    *active = (struct active_read){ .bytes_left = MAX(node->size, 0),
                                    .file.tree = tree,
                                    .hashers = (struct hasher *)(active + 1) };
    active->job = (struct read_job){
        .node = node,
        .urgent = urgent,
        .large = active->bytes_left >= LARGE_FILE_BYTES,
        .digest_count = count,
        .digests = (struct digest *)(active->hashers + count),
    };
    for (size_t i = 0; i < count; i++) {
        active->job.digests[i].method = methods->items[i];
        hasher_start(&active->hashers[i], methods->items[i]);
    }
    return &active->job;
}

static void end(struct active_read *active, const struct error *failure)
{
    if (failure)
        active->job.failure = memcpy(xmalloc(sizeof *failure), failure, sizeof *failure);
    active->ended = true;
    file_close(&active->file);
}

static void end_as_cancelled(struct active_read *active)
{
    struct error err;
    error_set(&err, ECANCELED, "not read");
    end(active, &err);
}

static bool open_once(struct active_read *active, struct folder_cache *cache)
{
    struct error err;
    if (!active->opened && active->job.tee)
        file_open_with_tee(&active->file, active->file.tree, active->job.node, active->job.tee);
    else if (!active->opened && !file_open(&active->file, active->file.tree, cache, active->job.node, &err))
        end(active, &err);
    active->opened = true;
    return !active->ended;
}

/* One read, which also opens the file at its start and checks it at its end. */
static size_t read_next(struct active_read *active, struct folder_cache *cache, uint8_t *data, size_t size,
                        bool may_wait)
{
    struct error err;
    struct file *file = &active->file;
    const struct store_file *stored = &file->stored;
    if (!open_once(active, cache))
        return 0;
    ssize_t got = may_wait ? file_read_at(file, data, size, file->offset, &err)
                           : file_read_cached(file, cache, data, size, file->offset);
    active->missed_cache = got < 0 && !may_wait; /* any other failure shows again to a reading thread */
    if (got < 0) {
        if (may_wait)
            end(active, &err);
        return 0;
    }
    file->offset += got;
    /* A short read that reaches the size is the end, which saves a small file one call in six. */
    bool is_at_end = file->offset == stored->size && (size_t)got < size && stored->store->ops->read_cached &&
                     (!file->tee || file->tee->is_whole);
    if (!got || is_at_end || (stored->size >= 0 && file->offset > stored->size))
        end(active, file_check_end(file, &err) ? NULL : &err);
    return (size_t)got;
}

/* Leaves what it reads in the page cache, where the hashing threads will find it. */
static void read_ahead(struct file *file, uint8_t *scratch, const struct throttle *throttle)
{
    struct error err;
    int64_t end = MIN(file->stored.size, file->offset + READ_AHEAD_BYTES);
    for (int64_t at = file->offset; at < end && !throttle->cancelled; at += (int64_t)CHUNK_BYTES)
        if (file_read_at(file, scratch, CHUNK_BYTES, at, &err) <= 0)
            return;
}

void active_read_fill(struct active_read *active, struct folder_cache *cache, struct chunk *chunk,
                      const struct throttle *throttle)
{
    if (active->spinning && active->job.large && !throttle->bytes_per_second &&
        (active->missed_cache || active->needs_reading_thread) &&
        active->file.offset >= active->read_ahead_end && open_once(active, cache)) {
        read_ahead(&active->file, chunk->data, throttle);
        active->read_ahead_end = active->file.offset + READ_AHEAD_BYTES;
    }
    chunk->used = chunk->length = 0;
    if (throttle->cancelled) {
        end_as_cancelled(active);
        return;
    }
    size_t wanted = CHUNK_BYTES - (size_t)active->file.offset % CHUNK_BYTES;
    /* In small steps, so that a slow rate does not look to a server like a dead client. */
    if (throttle->bytes_per_second && active->file.tree->store->is_server)
        wanted = MIN(wanted, throttle_step_bytes(throttle));
    double deadline = clock_seconds() + LONGEST_FILL_SECONDS;
    do
        chunk->length += read_next(active, cache, chunk->data + chunk->length, wanted - chunk->length, true);
    while (!active->ended && chunk->length < wanted && clock_seconds() < deadline);
}

static bool has_chunk_data(const struct active_read *active)
{
    return active->current && active->current->used < active->current->length;
}

bool active_read_is_finished(const struct active_read *active)
{
    return active->hasher_may_read && active->ended && !has_chunk_data(active);
}

static bool can_go_on(const struct active_read *active)
{
    return has_chunk_data(active) || (active->hasher_may_read && !active->ended && !active->missed_cache &&
                                      !active->needs_reading_thread);
}

static void hash_piece(void *done, void *item, size_t count)
{
    (void)count;
    const struct hasher_input *piece = item;
    hasher_update(piece->hasher, piece->data, piece->length);
    sem_post(done);
}

/* One algorithm stays on this thread, where it starts at once. That should be the slowest, which is mostly
 * MD5.
 */
static void hash_on_threads(const struct hash_worker *worker)
{
    struct hasher_input *pieces = worker->pieces.items;
    size_t own = worker->pieces.count - 1;
    while (own && pieces[own].hasher->method.algorithm != ALG_MD5)
        own--;
    sem_t done;
    sem_init(&done, 0, 0);
    EACH (i, worker->pieces)
        if (i != own)
            thread_pool_add(worker->helpers, hash_piece, &done, &pieces[i], 1);
    hash_piece(&done, &pieces[own], 1);
    for (size_t left = worker->pieces.count; left;)
        left -= !sem_wait(&done);
    sem_destroy(&done);
}

/* Hashes one piece of each file, and returns how many bytes that was. */
static size_t hash_round(struct active_read *const *reads, size_t count, struct hash_worker *worker)
{
    size_t wanted = MIN(MAX(CACHED_ROUND_BYTES / count, LEAST_READ_BYTES), CHUNK_BYTES);
    size_t share = MIN(worker->scratch_bytes / count, wanted), scratch_used = 0, total = 0;
    share -= share % (share >= 4 * KIB ? 4 * KIB : 128);
    worker->pieces.count = 0;
    for (size_t i = 0; i < count; i++) {
        struct active_read *active = reads[i];
        const uint8_t *data = worker->scratch + scratch_used;
        size_t length;
        if (has_chunk_data(active)) {
            data = active->current->data + active->current->used;
            length = MIN(share, active->current->length - active->current->used);
            active->current->used += length;
        } else {
            length = read_next(active, &worker->cache, worker->scratch + scratch_used,
                               share - (size_t)active->file.offset % share, false);
            scratch_used += (length + STAGGER_BYTES) & ~(size_t)63;
        }
        for (size_t k = 0; length && k < active->job.digest_count; k++)
            if (active->part_buffer && active->part_buffer->hasher == &active->hashers[k])
                part_buffer_add(active->part_buffer, data, length);
            else
                PUSH(worker->pieces, (struct hasher_input){ &active->hashers[k], data, length });
        if (length && active->job.observer)
            active->job.observer->see(active->job.observer, active->bytes_hashed,
                                      (struct span){ (const char *)data, length });
        active->bytes_hashed += (int64_t)length;
        total += length;
    }
    if (worker->helpers && worker->pieces.count > 1 && total >= WORTH_A_THREAD_BYTES)
        hash_on_threads(worker);
    else
        hasher_update_many(worker->pieces.items, worker->pieces.count);
    return total;
}

static void cancel(struct active_read *active)
{
    if (active->current)
        active->current->used = active->current->length;
    if (active->hasher_may_read && !active->job.failure)
        end_as_cancelled(active);
}

void active_reads_hash(struct active_read *const *reads, size_t count, int rounds, struct hash_worker *worker,
                       struct throttle *throttle)
{
    bool going = throttle_admit(throttle, 0);
    for (int round = 0; going && round < rounds; round++) {
        struct active_read *live[BATCH_LIMIT];
        size_t live_count = 0;
        for (size_t i = 0; i < count; i++)
            if (can_go_on(reads[i]))
                live[live_count++] = reads[i];
        /* With many lanes empty, it is time to go back for more files. */
        if (!live_count || (round && live_count * 8 < count * 7))
            break;
        going = throttle_admit(throttle, hash_round(live, live_count, worker));
    }
    for (size_t i = 0; i < count && !going; i++)
        cancel(reads[i]);
}

void active_read_finish(struct active_read *active)
{
    if (active->part_buffer)
        part_buffer_flush(active->part_buffer);
    for (size_t i = 0; i < active->job.digest_count; i++)
        hasher_finish(&active->hashers[i], &active->job.digests[i]);
    active->job.size = active->file.offset;
    active->job.stamp = file_stamp(&active->file);
}

void active_read_free(struct active_read *active)
{
    free(active->job.failure);
    free(active);
}
