#include "differences.h"

#include "sumsight/parallel.h"

#include <stdlib.h>
#include <string.h>

/* A thread takes this many differences at once. */
#define CHUNK_ROWS 2048
/* With long rows, a thread waits for its turn and delivers once it holds this much. */
#define HELD_BYTES_LIMIT (2 * MIB)
#define ROWS_AHEAD 8

void differences_start(struct differences *differences, struct spool *spool, int64_t offset_end)
{
    differences->bins.spool = spool;
    differences->offsets_per_bin = offset_end / BIN_COUNT + 1;
}

bool differences_add(struct differences *differences, const struct difference *items, size_t count,
                     struct error *err)
{
    for (size_t i = 0; i < count; i++)
        if (!bins_add(&differences->bins, (size_t)(items[i].offset / differences->offsets_per_bin),
                      (struct span){ (const char *)&items[i], sizeof *items }, err))
            return false;
    differences->count += (int64_t)count;
    return true;
}

void differences_free(struct differences *differences)
{
    bins_free(&differences->bins);
}

/* Gives the differences in order, with one sorted bin in memory. */
struct iterator {
    const struct differences *differences;
    size_t next_bin;
    struct buffer bytes, scratch;
    const struct difference *rest;
    size_t rest_count;
};

static struct difference *items_of(const struct buffer *bytes)
{
    return (struct difference *)(void *)bytes->data;
}

/* A radix sort by the offset within the bin, a byte at a time. qsort took a fifth of the time of writing. */
static void sort_bin(struct iterator *iterator, int64_t first_offset, size_t count)
{
    buffer_cut(&iterator->scratch, 0);
    buffer_extend(&iterator->scratch, iterator->bytes.length);
    for (int shift = 0; count > 1 && iterator->differences->offsets_per_bin >> shift; shift += 8) {
        const struct difference *from = items_of(&iterator->bytes);
        struct difference *to = items_of(&iterator->scratch);
        size_t starts[256 + 1] = { 0 };
        for (size_t i = 0; i < count; i++)
            starts[((from[i].offset - first_offset) >> shift & 0xff) + 1]++;
        for (size_t i = 1; i < 256; i++)
            starts[i] += starts[i - 1];
        for (size_t i = 0; i < count; i++)
            to[starts[(from[i].offset - first_offset) >> shift & 0xff]++] = from[i];
        struct buffer sorted = iterator->scratch;
        iterator->scratch = iterator->bytes;
        iterator->bytes = sorted;
    }
}

/* Loads the next bin that has differences, if none are left of this one. rest_count is 0 at the end. */
static bool iterator_fill(struct iterator *iterator, struct error *err)
{
    const struct differences *differences = iterator->differences;
    while (!iterator->rest_count && iterator->next_bin < BIN_COUNT) {
        size_t bin = iterator->next_bin++, size = bins_size(&differences->bins, bin);
        if (!size)
            continue;
        if (!bins_load(&differences->bins, bin, size, &iterator->bytes, err))
            return false;
        iterator->rest_count = size / sizeof(struct difference);
        sort_bin(iterator, (int64_t)bin * differences->offsets_per_bin, iterator->rest_count);
        iterator->rest = items_of(&iterator->bytes);
    }
    return true;
}

static void iterator_free(struct iterator *iterator)
{
    buffer_free(&iterator->bytes);
    buffer_free(&iterator->scratch);
}

bool differences_each(const struct differences *differences, difference_fn *visit, void *context,
                      struct error *err)
{
    struct iterator iterator = { .differences = differences };
    bool ok = true;
    while (ok && (ok = iterator_fill(&iterator, err)) && iterator.rest_count)
        for (; ok && iterator.rest_count; iterator.rest_count--)
            ok = visit(context, *iterator.rest++, err);
    iterator_free(&iterator);
    return ok;
}

bool differences_last(const struct differences *differences, struct difference *last, struct error *err)
{
    struct iterator iterator = { .differences = differences, .next_bin = BIN_COUNT - 1 };
    while (iterator.next_bin && !bins_size(&differences->bins, iterator.next_bin))
        iterator.next_bin--;
    bool ok = iterator_fill(&iterator, err);
    *last = iterator.rest_count ? iterator.rest[iterator.rest_count - 1]
                                : (struct difference){ NO_OFFSET, NO_OFFSET };
    iterator_free(&iterator);
    return ok;
}

struct parallel_write {
    const struct sheet_options *options;
    const struct difference_steps *steps;
    void *context;

    pthread_mutex_t read_lock;
    struct iterator iterator;
    uint64_t chunks_read;

    struct ordered_lock delivery_lock;
    atomic_bool failed;
    struct error *err;
};

struct chunk {
    struct difference items[CHUNK_ROWS];
    size_t count;
    uint64_t number;
    bool ok, has_lock;
    struct buffer out;
    struct error error;
};

/* False if there is nothing more to do. A chunk that could not be read is still delivered, as a failure. */
static bool read_chunk(struct parallel_write *shared, struct chunk *chunk)
{
    struct iterator *iterator = &shared->iterator;
    chunk->count = 0;
    chunk->ok = true;
    pthread_mutex_lock(&shared->read_lock);
    while (!shared->failed && chunk->count < CHUNK_ROWS &&
           (chunk->ok = iterator_fill(iterator, &chunk->error)) && iterator->rest_count) {
        size_t count = MIN(iterator->rest_count, CHUNK_ROWS - chunk->count);
        memcpy(chunk->items + chunk->count, iterator->rest, count * sizeof *chunk->items);
        chunk->count += count;
        iterator->rest += count;
        iterator->rest_count -= count;
    }
    bool has_work = chunk->count || !chunk->ok;
    chunk->number = has_work ? shared->chunks_read++ : 0;
    pthread_mutex_unlock(&shared->read_lock);
    return has_work;
}

/* Keeps the delivery lock, for the rest of the chunk. */
static void deliver_held_bytes(struct parallel_write *shared, struct chunk *chunk)
{
    if (!chunk->has_lock)
        ordered_lock_take(&shared->delivery_lock, chunk->number);
    chunk->has_lock = true;
    struct span bytes = { chunk->out.data, chunk->out.length };
    chunk->out.length = 0;
    chunk->ok = chunk->ok && !shared->failed && sheet_check_not_stopped(shared->options, &chunk->error) &&
                shared->steps->deliver(shared->context, bytes, &chunk->error);
    if (!chunk->ok && !shared->failed) {
        *shared->err = chunk->error;
        shared->failed = true;
    }
}

static void write_chunks(void *context, void *item, size_t count)
{
    (void)item, (void)count;
    struct parallel_write *shared = context;
    const struct difference_steps *steps = shared->steps;
    struct chunk *chunk = xcalloc(1, sizeof *chunk);
    void *worker = xcalloc(1, steps->worker_size);
    steps->start(shared->context, worker);
    while (read_chunk(shared, chunk)) {
        for (size_t i = 0; chunk->ok && i < chunk->count; i++) {
            if (steps->prefetch && i + ROWS_AHEAD < chunk->count)
                steps->prefetch(shared->context, chunk->items[i + ROWS_AHEAD]);
            chunk->ok = steps->format(shared->context, worker, chunk->items[i], &chunk->out, &chunk->error);
            if (chunk->out.length >= HELD_BYTES_LIMIT)
                deliver_held_bytes(shared, chunk);
        }
        deliver_held_bytes(shared, chunk);
        ordered_lock_release(&shared->delivery_lock);
        chunk->has_lock = false;
    }
    steps->release(worker);
    free(worker);
    buffer_free(&chunk->out);
    free(chunk);
}

bool differences_write(const struct differences *differences, const struct sheet_options *options,
                       const struct difference_steps *steps, void *context, struct error *err)
{
    if (!differences->count)
        return true;
    struct parallel_write shared = { .options = options,
                                     .steps = steps,
                                     .context = context,
                                     .read_lock = PTHREAD_MUTEX_INITIALIZER,
                                     .iterator.differences = differences,
                                     .delivery_lock = ORDERED_LOCK_INITIALIZER,
                                     .err = err };
    size_t chunk_count = (size_t)(differences->count - 1) / CHUNK_ROWS + 1;
    parallel_run(MIN(chunk_count, sheet_jobs(options)), write_chunks, &shared);
    iterator_free(&shared.iterator);
    ordered_lock_destroy(&shared.delivery_lock);
    pthread_mutex_destroy(&shared.read_lock);
    return !shared.failed;
}
