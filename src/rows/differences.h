/* The rows that differ between two sides, kept as offsets and visited in the order of those. */
#ifndef SUMSIGHT_ROWS_DIFFERENCES_H
#define SUMSIGHT_ROWS_DIFFERENCES_H

#include "spool.h"
#include "sumsight/sheet.h"

#define NO_OFFSET (-1)

struct difference {
    int64_t offset;
    int64_t other_offset; /* of a changed row in the other side; else NO_OFFSET */
};

/* They are in bins by offset, so that they can be sorted a bin at a time. */
struct differences {
    struct bins bins;
    int64_t offsets_per_bin, count;
};

/* Starts a zeroed set, whose offsets will be below `offset_end`. */
void differences_start(struct differences *differences, struct spool *spool, int64_t offset_end);
bool differences_add(struct differences *differences, const struct difference *items, size_t count,
                     struct error *err);
void differences_free(struct differences *differences);

typedef bool difference_fn(void *context, struct difference difference, struct error *err);

/* Visits them in the order of their offsets, up to the first failure. */
bool differences_each(const struct differences *differences, difference_fn *visit, void *context,
                      struct error *err);
/* Sets *last to the one with the greatest offset; that offset is NO_OFFSET if there are none. */
bool differences_last(const struct differences *differences, struct difference *last, struct error *err);

/* Each thread has its own `worker` state, a block of `worker_size` that is zeroed and given to `start`. Many
 * threads `format` differences as bytes at once. `deliver` gets the bytes of whole differences in the order
 * of their offsets, on one thread at a time. */
struct difference_steps {
    size_t worker_size;
    void (*start)(const void *context, void *worker);
    void (*prefetch)(const void *context, struct difference coming); /* optional */
    bool (*format)(const void *context, void *worker, struct difference difference, struct buffer *out,
                   struct error *err);
    bool (*deliver)(void *context, struct span bytes, struct error *err);
    void (*release)(void *worker);
};

/* Stops at the first failure. */
bool differences_write(const struct differences *differences, const struct sheet_options *options,
                       const struct difference_steps *steps, void *context, struct error *err);

#endif
