/* A job on its way through the pool. pool.c decides who works on it next; active_read.c does the work. */
#ifndef SUMSIGHT_SCAN_ACTIVE_READ_H
#define SUMSIGHT_SCAN_ACTIVE_READ_H

#include "sumsight/scan.h"

#define CHUNK_BYTES (256 * KIB)
#define BATCH_LIMIT 64
#define STAGGER_BYTES 64 /* keeps lanes from competing for the same few lines of the cache */

struct chunk {
    struct chunk *next;
    size_t length, used;
    _Alignas(64) uint8_t data[CHUNK_BYTES];
};

#define PART_BUFFER_BYTES (32 * MIB)

/* Bytes that a composite's hasher has yet to be given. They start with a part. */
struct part_buffer {
    struct part_buffer *next;
    struct hasher *hasher;
    size_t length;
    _Alignas(64) uint8_t data[PART_BUFFER_BYTES];
};

struct active_read {
    struct read_job job;

    /* Under the pool's lock. */
    struct active_read *next;
    struct active_read *next_for_store; /* in the queue for a serial store */
    bool is_prefetched;
    struct chunk *filled; /* read ahead, and not yet given to a hashing thread */
    int64_t bytes_left;
    bool queued, is_being_hashed, reading;
    bool spinning;
    bool needs_reading_thread; /* even opening it may wait, so only reading threads touch the file */

    /* The reader's while `reading`, else the hashing thread's while `is_being_hashed` and `hasher_may_read`.
     */
    struct file file;
    bool opened, ended, missed_cache;
    int64_t read_ahead_end; /* on a spinning disk, how far it has been read ahead */

    /* The hashing thread's while `is_being_hashed`. */
    bool hasher_may_read; /* no read is under way or waiting, so it may read the file itself */
    struct chunk *current;
    int64_t bytes_hashed;
    struct hasher *hashers;
    struct part_buffer *part_buffer; /* optional; the pool lends it before the first byte is hashed */
    bool has_failed_in_parts;        /* so it is read in order */
};

/* What a hashing thread works with. */
struct hash_worker {
    struct hash_worker *next;
    struct folder_cache cache;
    uint8_t *scratch;
    size_t scratch_bytes;
    VECTOR(struct hasher_input) pieces;
    struct thread_pool *helpers; /* set for a turn on one file whose algorithms get a thread each */
};

/* Reads the next chunk, waiting for the device. */
void active_read_fill(struct active_read *active, struct folder_cache *cache, struct chunk *chunk,
                      const struct throttle *throttle);
/* Hashes the files side by side for a short turn, without waiting for a device. */
void active_reads_hash(struct active_read *const *reads, size_t count, int rounds, struct hash_worker *worker,
                       struct throttle *throttle);
/* slices.c. Hashes a long stretch of one file on several threads, if its algorithms allow that. */
bool active_read_takes_slices(const struct active_read *active);
void active_read_hash_slices(struct active_read *active, struct thread_pool *workers, size_t helpers,
                             struct throttle *throttle);
/* parts.c. Whether its digests are all composites whose parts can be read side by side; and whether it has so
 * many parts that they alone fill a thread's lanes. */
bool active_read_has_parts(const struct active_read *active);
bool active_read_fills_lanes(const struct active_read *active);
/* As for slices. The first is true if it has such parts, and a hashing thread may read them. */
bool active_read_takes_parts(const struct active_read *active);
void active_read_hash_parts(struct active_read *active, struct thread_pool *workers, size_t helpers,
                            struct throttle *throttle);
/* For those two: how much lies between what has been hashed and the file's last bytes, which are left to the
 * hashing thread and its observer, as its first are. 0 if none of it may be read out of order now. */
int64_t active_read_middle_bytes(const struct active_read *active);
/* Calls `task` on this thread and on that many of the workers, and waits for all. */
void run_with_helpers(struct thread_pool *workers, size_t helpers, void (*task)(void *), void *context);

/* part_buffer.c. The first gives the hasher that would gain from a buffer, or NULL. */
struct hasher *part_buffer_hasher_of(const struct active_read *active);
void part_buffer_add(struct part_buffer *buffer, const uint8_t *data, size_t length);
/* Nothing may be added afterwards, unless it was full. */
void part_buffer_flush(struct part_buffer *buffer);

bool active_read_is_finished(const struct active_read *active);
void active_read_finish(struct active_read *active);
void active_read_free(struct active_read *active);

#endif
