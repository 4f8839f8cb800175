/* The parts of one file's composite checksum, side by side in lanes and on several threads. */
#include "active_read.h"

#include <stdlib.h>

#define PARTS_PER_THREAD 32
#define PIECE_BYTES (SLICE_BYTES / PARTS_PER_THREAD)
/* Smaller parts would be mostly overhead, and S3 has none under 5 MiB. */
#define LEAST_PART_BYTES (64 * KIB)

/* A part, or as much of it as lies in the stretch that is being hashed. */
struct part {
    struct hasher *composite, sum;
    int64_t start, at, end;
};

struct part_work {
    const struct file *file;
    struct throttle *throttle;
    struct hasher *counted_composite; /* each composite reads the same bytes, and they count once */
    VECTOR(struct part) parts;
    size_t parts_a_thread;
    atomic_size_t next;
    atomic_bool has_failed;
};

bool active_read_has_parts(const struct active_read *active)
{
    bool all = tree_store_of(active->file.tree, active->job.node)->reads_side_by_side && !active->job.tee &&
               !active->part_buffer && !(active->job.observer && active->job.observer->needs_every_byte);
    for (size_t i = 0; all && i < active->job.digest_count; i++) {
        struct method method = active->job.digests[i].method;
        all = algorithm_is_composite(method.algorithm) && method.part_bytes >= LEAST_PART_BYTES &&
              method.part_bytes < (uint64_t)active->bytes_left;
    }
    return all;
}

bool active_read_fills_lanes(const struct active_read *active)
{
    return active_read_has_parts(active) &&
           (uint64_t)active->job.node->size / active->job.digests[0].method.part_bytes >=
               PARTS_PER_THREAD / 2;
}

bool active_read_takes_parts(const struct active_read *active)
{
    return !active->needs_reading_thread && !active->has_failed_in_parts && active_read_has_parts(active);
}

/* A local solid-state disk never stalls, and is faster than one stream of MD5, so there it pays to wait. */
static bool read_piece(const struct file *file, uint8_t *data, size_t size, int64_t offset)
{
    struct store_file stored = file->stored; /* a failed read changes it */
    const struct store_ops *ops = stored.store->ops;
    ssize_t got = file->may_stall ? ops->read_cached(&stored, data, size, offset)
                                  : ops->read(&stored, data, size, offset, &(struct error){ 0 });
    return got == (ssize_t)size;
}

/* Hashes the next piece of each part. False if all have ended, or the work is given up. */
static bool hash_pieces(struct part_work *work, struct part *parts, size_t count)
{
    _Alignas(64) uint8_t data[PARTS_PER_THREAD][PIECE_BYTES + STAGGER_BYTES];
    struct hasher_input pieces[PARTS_PER_THREAD];
    size_t piece_count = 0, counted = 0;
    struct hasher_input last = { 0 };
    int64_t last_offset = -1;
    for (struct part *part = parts; part < parts + count; part++) {
        size_t size = (size_t)MIN((int64_t)PIECE_BYTES, part->end - part->at);
        if (!size)
            continue;
        /* Two composites of one upload have the same parts. */
        if (part->at != last_offset || size != last.length) {
            if (!read_piece(work->file, data[piece_count], size, part->at))
                return false;
            last = (struct hasher_input){ NULL, data[piece_count], size };
        }
        pieces[piece_count] = (struct hasher_input){ &part->sum, last.data, size };
        last_offset = part->at;
        piece_count++;
        part->at += (int64_t)size;
        counted += part->composite == work->counted_composite ? size : 0;
    }
    hasher_update_many(pieces, piece_count);
    return piece_count && throttle_admit(work->throttle, counted);
}

static void hash_parts(void *context)
{
    struct part_work *work = context;
    for (size_t first; (first = atomic_fetch_add(&work->next, work->parts_a_thread)) < work->parts.count;) {
        struct part *parts = work->parts.items + first;
        size_t count = MIN(work->parts_a_thread, work->parts.count - first);
        while (!work->has_failed && hash_pieces(work, parts, count))
            continue;
        for (size_t i = 0; i < count; i++)
            if (parts[i].at < parts[i].end)
                work->has_failed = true;
    }
}

static void add_parts(struct part_work *work, struct hasher *composite, int64_t start, int64_t end)
{
    int64_t part_bytes = (int64_t)composite->method.part_bytes;
    while (start < end) {
        struct part part = { .composite = composite, .start = start, .at = start };
        composite_start_part(composite, (uint64_t)start, &part.sum);
        start = part.end = MIN(end, start - start % part_bytes + part_bytes);
        PUSH(work->parts, part);
    }
}

static int by_start(const void *first, const void *second)
{
    return ORDER(((const struct part *)first)->start, ((const struct part *)second)->start);
}

static int64_t divide_up(int64_t dividend, int64_t divisor)
{
    return (dividend + divisor - 1) / divisor;
}

/* The stretches have about as many parts each, so that the last does not leave most lanes idle. */
static int64_t end_of_stretch(const struct active_read *active, size_t threads)
{
    int64_t part_bytes = (int64_t)active->job.digests[0].method.part_bytes;
    int64_t end = active->file.offset + active_read_middle_bytes(active);
    int64_t first = active->file.offset / part_bytes, parts = divide_up(end, part_bytes) - first;
    int64_t stretches = divide_up(parts, (int64_t)(PARTS_PER_THREAD * threads));
    return MIN(end, (first + divide_up(parts, stretches)) * part_bytes);
}

void active_read_hash_parts(struct active_read *active, struct thread_pool *workers, size_t helpers,
                            struct throttle *throttle)
{
    struct file *file = &active->file;
    if (!active_read_middle_bytes(active))
        return;
    int64_t end = end_of_stretch(active, helpers + 1);
    struct part_work work = { .file = file, .throttle = throttle, .counted_composite = active->hashers };
    for (size_t i = 0; i < active->job.digest_count; i++)
        add_parts(&work, &active->hashers[i], file->offset, end);
    SORT(work.parts, by_start);
    work.parts_a_thread = MIN(PARTS_PER_THREAD, (work.parts.count + helpers) / (helpers + 1));
    run_with_helpers(workers, helpers, hash_parts, &work);
    /* Reading in order meets the same failure, if it is one, and reports it. */
    active->has_failed_in_parts = work.has_failed;
    if (!work.has_failed) {
        EACH (i, work.parts) {
            const struct part *part = &work.parts.items[i];
            composite_add_part(part->composite, &part->sum, (uint64_t)(part->end - part->start));
        }
        active->bytes_hashed += end - file->offset;
        file->offset = end;
    }
    free(work.parts.items);
}
