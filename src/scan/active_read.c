#include "active_read.h"

#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

/* A seek takes as long as reading 2 MiB, so a spinning disk reads this much of one file before it moves on.
 */
#define LONG_RUN_BYTES ((int64_t)(32 * MIB))

struct read_job *read_job_new(struct node *node, const struct methods *methods, bool urgent)
{
    size_t count = methods->count;
    struct active_read *active =
        xmalloc(sizeof *active + count * (sizeof(struct hasher) + sizeof(struct digest)));
    *active = (struct active_read){ .file.fd = -1,
                                    .bytes_left = node->size,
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

static bool open_once(struct active_read *active, struct opener *opener)
{
    struct error err;
    if (!active->opened && !file_open(&active->file, opener, active->job.node, &err))
        end(active, &err);
    active->opened = true;
    return !active->ended;
}

/* One read, which also opens the file at its start and checks it at its end. */
static size_t read_next(struct active_read *active, struct opener *opener, uint8_t *data, size_t size,
                        bool may_wait)
{
    struct error err;
    struct file *file = &active->file;
    if (!open_once(active, opener))
        return 0;
    ssize_t got = may_wait ? pread(file->fd, data, size, file->offset)
                           : os_read_cached(file->fd, data, size, file->offset);
    /* Linux 5.9 and 5.10 may answer a read that must not wait with 0 before the end. */
    active->missed_cache = got < 0 ? errno == EINTR || (errno == EAGAIN && !may_wait)
                                   : !got && !may_wait && file->offset < file->size;
    if (active->missed_cache)
        return 0;
    if (got < 0) {
        error_set(&err, errno, "cannot be read");
        end(active, &err);
        return 0;
    }
    file->offset += got;
    /* A short read that reaches the size is the end, which saves a small file one call in six. */
    if (!got || file->offset > file->size || (file->offset == file->size && (size_t)got < size))
        end(active, file_check_end(file, &err) ? NULL : &err);
    return (size_t)got;
}

/* Leaves the run in the page cache, where the hashing threads will find it. */
static void read_long_run(const struct file *file, uint8_t *scratch, const struct throttle *throttle)
{
    int64_t end = MIN(file->size, file->offset + LONG_RUN_BYTES);
    for (int64_t at = file->offset; at < end && !throttle->cancelled; at += (int64_t)CHUNK_BYTES)
        if (pread(file->fd, scratch, CHUNK_BYTES, at) <= 0)
            return;
}

void active_read_fill(struct active_read *active, struct opener *opener, struct chunk *chunk,
                      const struct throttle *throttle)
{
    if (active->spinning && active->job.large && !throttle->bytes_per_second &&
        (active->missed_cache || active->slow) && active->file.offset >= active->run_end &&
        open_once(active, opener)) {
        read_long_run(&active->file, chunk->data, throttle);
        active->run_end = active->file.offset + LONG_RUN_BYTES;
    }
    chunk->used = 0;
    chunk->length =
        read_next(active, opener, chunk->data, CHUNK_BYTES - (size_t)active->file.offset % CHUNK_BYTES, true);
}

static bool has_chunk_data(const struct active_read *active)
{
    return active->current && active->current->used < active->current->length;
}

bool active_read_is_finished(const struct active_read *active)
{
    return active->owned && active->ended && !has_chunk_data(active);
}

static bool can_go_on(const struct active_read *active)
{
    return has_chunk_data(active) ||
           (active->owned && !active->ended && !active->missed_cache && !active->slow);
}

/* Hashes one piece of each stream, and returns how many bytes that was. */
static size_t hash_round(struct active_read *const *reads, size_t count, struct hash_worker *worker)
{
    size_t share = MIN(worker->scratch_bytes / count, CHUNK_BYTES), scratch_used = 0, total = 0;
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
            length = read_next(active, &worker->opener, worker->scratch + scratch_used,
                               share - (size_t)active->file.offset % share, false);
            scratch_used += (length + STAGGER_BYTES) & ~(size_t)63;
        }
        for (size_t k = 0; length && k < active->job.digest_count; k++)
            PUSH(worker->pieces, (struct hasher_input){ &active->hashers[k], data, length });
        active->bytes_hashed += (int64_t)length;
        total += length;
    }
    hasher_update_many(worker->pieces.items, worker->pieces.count);
    return total;
}

static void cancel(struct active_read *active)
{
    struct error err;
    error_set(&err, ECANCELED, "not read");
    if (active->current)
        active->current->used = active->current->length;
    if (active->owned && !active->job.failure)
        end(active, &err);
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
    for (size_t i = 0; i < active->job.digest_count; i++)
        hasher_finish(&active->hashers[i], &active->job.digests[i]);
    active->job.size = active->file.size;
    active->job.stamp = active->file.stamp;
}

void active_read_free(struct active_read *active)
{
    free(active->job.failure);
    free(active);
}
