#include "stream.h"

#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

/* A seek takes as long as reading 2 MiB, so a spinning disk reads this much of one file before it moves on.
 */
#define LONG_RUN_BYTES ((int64_t)(32 * MIB))

struct read_job *pool_job(struct node *node, const struct methods *methods, bool urgent)
{
    size_t count = methods->count;
    struct stream *stream = xmalloc(sizeof *stream + count * (sizeof(struct hasher) + sizeof(struct digest)));
    *stream =
        (struct stream){ .file.fd = -1, .bytes_left = node->size, .hashers = (struct hasher *)(stream + 1) };
    stream->job = (struct read_job){
        .node = node,
        .urgent = urgent,
        .large = stream->bytes_left >= LARGE_FILE_BYTES,
        .digest_count = count,
        .digests = (struct digest *)(stream->hashers + count),
    };
    for (size_t i = 0; i < count; i++) {
        stream->job.digests[i].method = methods->items[i];
        hasher_start(&stream->hashers[i], methods->items[i]);
    }
    return &stream->job;
}

static void end(struct stream *stream, const struct error *failure)
{
    if (failure)
        stream->job.failure = memcpy(xmalloc(sizeof *failure), failure, sizeof *failure);
    stream->ended = true;
    file_close(&stream->file);
}

static bool open_once(struct stream *stream, struct opener *opener)
{
    struct error err;
    if (!stream->opened && !file_open(&stream->file, opener, stream->job.node, &err))
        end(stream, &err);
    stream->opened = true;
    return !stream->ended;
}

/* One read, which also opens the file at its start and checks it at its end. */
static size_t read_next(struct stream *stream, struct opener *opener, uint8_t *data, size_t size,
                        bool may_wait)
{
    struct error err;
    struct file *file = &stream->file;
    if (!open_once(stream, opener))
        return 0;
    ssize_t got = may_wait ? pread(file->fd, data, size, file->offset)
                           : os_read_cached(file->fd, data, size, file->offset);
    /* Linux 5.9 and 5.10 may answer a read that must not wait with 0 before the end. */
    stream->missed_cache = got < 0 ? errno == EINTR || (errno == EAGAIN && !may_wait)
                                   : !got && !may_wait && file->offset < file->size;
    if (stream->missed_cache)
        return 0;
    if (got < 0) {
        error_set(&err, errno, "cannot be read");
        end(stream, &err);
        return 0;
    }
    file->offset += got;
    /* A short read that reaches the size is the end, which saves a small file one call in six. */
    if (!got || file->offset > file->size || (file->offset == file->size && (size_t)got < size))
        end(stream, file_check_end(file, &err) ? NULL : &err);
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

void stream_fill(struct stream *stream, struct opener *opener, struct chunk *chunk,
                 const struct throttle *throttle)
{
    if (stream->spinning && stream->job.large && !throttle->bytes_per_second &&
        (stream->missed_cache || stream->slow) && stream->file.offset >= stream->run_end &&
        open_once(stream, opener)) {
        read_long_run(&stream->file, chunk->data, throttle);
        stream->run_end = stream->file.offset + LONG_RUN_BYTES;
    }
    chunk->used = 0;
    chunk->length =
        read_next(stream, opener, chunk->data, CHUNK_BYTES - (size_t)stream->file.offset % CHUNK_BYTES, true);
}

static bool has_chunk_data(const struct stream *stream)
{
    return stream->current && stream->current->used < stream->current->length;
}

bool stream_is_finished(const struct stream *stream)
{
    return stream->owned && stream->ended && !has_chunk_data(stream);
}

static bool can_go_on(const struct stream *stream)
{
    return has_chunk_data(stream) ||
           (stream->owned && !stream->ended && !stream->missed_cache && !stream->slow);
}

/* Hashes one piece of each stream, and returns how many bytes that was. */
static size_t hash_round(struct stream *const *streams, size_t count, struct bench *bench)
{
    size_t share = MIN(bench->scratch_bytes / count, CHUNK_BYTES), scratch_used = 0, total = 0;
    share -= share % (share >= 4 * KIB ? 4 * KIB : 128);
    bench->pieces.count = 0;
    for (size_t i = 0; i < count; i++) {
        struct stream *stream = streams[i];
        const uint8_t *data = bench->scratch + scratch_used;
        size_t length;
        if (has_chunk_data(stream)) {
            data = stream->current->data + stream->current->used;
            length = MIN(share, stream->current->length - stream->current->used);
            stream->current->used += length;
        } else {
            length = read_next(stream, &bench->opener, bench->scratch + scratch_used,
                               share - (size_t)stream->file.offset % share, false);
            scratch_used += (length + STAGGER_BYTES) & ~(size_t)63;
        }
        for (size_t k = 0; length && k < stream->job.digest_count; k++)
            PUSH(bench->pieces, (struct piece){ &stream->hashers[k], data, length });
        stream->bytes_hashed += (int64_t)length;
        total += length;
    }
    hasher_update_many(bench->pieces.items, bench->pieces.count);
    return total;
}

static void cancel(struct stream *stream)
{
    struct error err;
    error_set(&err, ECANCELED, "not read");
    if (stream->current)
        stream->current->used = stream->current->length;
    if (stream->owned && !stream->job.failure)
        end(stream, &err);
}

void streams_hash(struct stream *const *streams, size_t count, int rounds, struct bench *bench,
                  struct throttle *throttle)
{
    bool going = throttle_pass(throttle, 0);
    for (int round = 0; going && round < rounds; round++) {
        struct stream *live[BATCH_LIMIT];
        size_t live_count = 0;
        for (size_t i = 0; i < count; i++)
            if (can_go_on(streams[i]))
                live[live_count++] = streams[i];
        /* With many lanes empty, it is time to go back for more files. */
        if (!live_count || (round && live_count * 8 < count * 7))
            break;
        going = throttle_pass(throttle, hash_round(live, live_count, bench));
    }
    for (size_t i = 0; i < count && !going; i++)
        cancel(streams[i]);
}

void stream_conclude(struct stream *stream)
{
    for (size_t i = 0; i < stream->job.digest_count; i++)
        hasher_finish(&stream->hashers[i], &stream->job.digests[i]);
    stream->job.size = stream->file.size;
    stream->job.stamp = stream->file.stamp;
}

void stream_free(struct stream *stream)
{
    free(stream->job.failure);
    free(stream);
}
