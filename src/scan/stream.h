/* A job on its way through the pool. pool.c decides who works on it next; stream.c does the work. */
#ifndef SUMSIGHT_SCAN_STREAM_H
#define SUMSIGHT_SCAN_STREAM_H

#include "sumsight/scan.h"

#define CHUNK_BYTES (256 * KIB)
#define BATCH_LIMIT 64
#define STAGGER_BYTES 64 /* keeps lanes from competing for the same few lines of the cache */

struct chunk {
    struct chunk *next;
    size_t length, used;
    _Alignas(64) uint8_t data[CHUNK_BYTES];
};

struct stream {
    struct read_job job;

    /* Under the pool's lock. */
    struct stream *next;
    struct chunk *filled; /* read ahead, and not yet given to a hashing thread */
    int64_t bytes_left;
    bool queued, held, reading;
    bool spinning;
    bool slow; /* even opening it may wait, so only reading threads touch the file */

    /* The reader's while `reading`, else the hashing thread's while `held` and `owned`. */
    struct file file;
    bool opened, ended, missed_cache;
    int64_t run_end; /* on a spinning disk, how far it has been read ahead */

    /* The hashing thread's while `held`. */
    bool owned; /* no read is under way or waiting, so it may read the file itself */
    struct chunk *current;
    int64_t bytes_hashed;
    struct hasher *hashers;
};

/* What a hashing thread works with. */
struct bench {
    struct bench *next;
    struct opener opener;
    uint8_t *scratch;
    size_t scratch_bytes;
    VECTOR(struct piece) pieces;
};

/* Reads the next chunk, waiting for the device. */
void stream_fill(struct stream *stream, struct opener *opener, struct chunk *chunk,
                 const struct throttle *throttle);
/* Hashes the streams side by side for a short turn, without waiting for a device. */
void streams_hash(struct stream *const *streams, size_t count, int rounds, struct bench *bench,
                  struct throttle *throttle);
/* slices.c. Takes a held stream a long way on, with that many of the crew's threads, if it can. */
bool stream_takes_slices(const struct stream *stream);
void stream_share_out(struct stream *stream, struct crew *crew, size_t helpers, struct throttle *throttle);

bool stream_is_finished(const struct stream *stream);
void stream_conclude(struct stream *stream);
void stream_free(struct stream *stream);

#endif
