/* Several threads on one file, for the algorithms that allow it. Only what the page cache holds is shared
 * out: where the device is the limit, more threads gain nothing. */
#include "active_read.h"

#include <semaphore.h>
#include <stdlib.h>

#define SLICES_PER_THREAD 256
#define OBSERVED_START_BYTES ((int64_t)(64 * KIB))
#define OBSERVED_END_BYTES 64

struct slice_work {
    const struct active_read *active;
    struct throttle *throttle;
    atomic_size_t next, end; /* the end moves down to the first slice that cannot be had */
    struct slice_sum *sums;  /* for each slice, one for each digest */
};

bool active_read_takes_slices(const struct active_read *active)
{
    bool all = active->bytes_left >= (int64_t)(8 * SLICE_BYTES) && !active->needs_reading_thread &&
               !(active->job.observer && active->job.observer->needs_every_byte);
    for (size_t i = 0; all && i < active->job.digest_count; i++)
        all = method_takes_slices(active->job.digests[i].method);
    return all;
}

static void sum_slices(void *context)
{
    struct slice_work *share = context;
    const struct read_job *job = &share->active->job;
    const struct file *file = &share->active->file;
    _Alignas(64) uint8_t data[SLICE_BYTES];
    for (size_t slice; (slice = share->next++) < share->end;) {
        int64_t offset = file->offset + (int64_t)(slice * SLICE_BYTES);
        if (file->stored.store->ops->read_cached(&file->stored, data, SLICE_BYTES, offset) != SLICE_BYTES ||
            !throttle_admit(share->throttle, SLICE_BYTES)) {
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

int64_t active_read_middle_bytes(const struct active_read *active)
{
    const struct file *file = &active->file;
    if (!active->hasher_may_read || !active->opened || active->ended || active->current ||
        file->offset < OBSERVED_START_BYTES)
        return 0;
    return MAX(file->stored.size - OBSERVED_END_BYTES - file->offset, 0);
}

struct shared_task {
    void (*task)(void *);
    void *context;
    sem_t done;
};

static void help(void *context, void *item, size_t count)
{
    (void)item, (void)count;
    struct shared_task *shared = context;
    shared->task(shared->context);
    sem_post(&shared->done);
}

void run_with_helpers(struct thread_pool *workers, size_t helpers, void (*task)(void *), void *context)
{
    struct shared_task shared = { task, context };
    sem_init(&shared.done, 0, 0);
    for (size_t i = 0; i < helpers; i++)
        thread_pool_add(workers, help, &shared, NULL, 0);
    task(context);
    while (helpers)
        helpers -= !sem_wait(&shared.done);
    sem_destroy(&shared.done);
}

void active_read_hash_slices(struct active_read *active, struct thread_pool *workers, size_t helpers,
                             struct throttle *throttle)
{
    struct file *file = &active->file;
    size_t digests = active->job.digest_count;
    size_t count =
        MIN((size_t)active_read_middle_bytes(active) / SLICE_BYTES, SLICES_PER_THREAD * (helpers + 1));
    if (!count || file->offset % (int64_t)SLICE_BYTES)
        return;
    struct slice_work share = { active, throttle, 0, count, xcalloc(count * digests, sizeof *share.sums) };
    run_with_helpers(workers, helpers, sum_slices, &share);
    for (size_t i = 0; i < share.end * digests; i++)
        hasher_add_slice(&active->hashers[i % digests], &share.sums[i]);
    file->offset += (int64_t)(share.end * SLICE_BYTES);
    active->bytes_hashed += (int64_t)(share.end * SLICE_BYTES);
    free(share.sums);
}
