/* Several threads on one file, for the algorithms that allow it. Only what the page cache holds is shared
 * out: where the device is the limit, more threads gain nothing. */
#include "stream.h"

#include "sumsight/os.h"

#include <semaphore.h>
#include <stdlib.h>

#define SLICES_PER_THREAD 256

struct share {
    const struct stream *stream;
    struct throttle *throttle;
    atomic_size_t next, end; /* the end moves down to the first slice that cannot be had */
    struct slice_sum *sums;  /* for each slice, one for each digest */
    sem_t helpers_done;
};

bool stream_takes_slices(const struct stream *stream)
{
    bool all = stream->bytes_left >= (int64_t)(8 * SLICE_BYTES) && !stream->slow;
    for (size_t i = 0; all && i < stream->job.digest_count; i++)
        all = method_takes_slices(stream->job.digests[i].method);
    return all;
}

static void sum_slices(struct share *share)
{
    const struct read_job *job = &share->stream->job;
    const struct file *file = &share->stream->file;
    _Alignas(64) uint8_t data[SLICE_BYTES];
    for (size_t slice; (slice = share->next++) < share->end;) {
        int64_t offset = file->offset + (int64_t)(slice * SLICE_BYTES);
        if (os_read_cached(file->fd, data, SLICE_BYTES, offset) != SLICE_BYTES ||
            !throttle_pass(share->throttle, SLICE_BYTES)) {
            for (size_t end = share->end;
                 slice < end && !atomic_compare_exchange_weak(&share->end, &end, slice);)
                continue;
            return;
        }
        for (size_t i = 0; i < job->digest_count; i++)
            method_sum_slice(job->digests[i].method, data, (uint64_t)offset,
                             &share->sums[slice * job->digest_count + i]);
    }
}

static void help(void *context, void *item, size_t count)
{
    (void)item, (void)count;
    struct share *share = context;
    sum_slices(share);
    sem_post(&share->helpers_done);
}

void stream_share_out(struct stream *stream, struct crew *crew, size_t helpers, struct throttle *throttle)
{
    struct file *file = &stream->file;
    if (!stream->owned || !stream->opened || stream->ended || stream->current ||
        file->offset % (int64_t)SLICE_BYTES || file->offset >= file->size)
        return;
    size_t digests = stream->job.digest_count;
    size_t count =
        MIN((size_t)(file->size - file->offset - 1) / SLICE_BYTES, SLICES_PER_THREAD * (helpers + 1));
    struct share share = { stream, throttle, 0, count, xcalloc(count * digests, sizeof *share.sums) };
    sem_init(&share.helpers_done, 0, 0);
    for (size_t i = 0; i < helpers; i++)
        crew_add(crew, help, &share, NULL, 0);
    sum_slices(&share);
    while (helpers)
        helpers -= !sem_wait(&share.helpers_done);
    sem_destroy(&share.helpers_done);
    for (size_t i = 0; i < share.end * digests; i++)
        hasher_add_slice(&stream->hashers[i % digests], &share.sums[i]);
    file->offset += (int64_t)(share.end * SLICE_BYTES);
    stream->bytes_hashed += (int64_t)(share.end * SLICE_BYTES);
    free(share.sums);
}
