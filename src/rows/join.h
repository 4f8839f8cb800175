/* Matching the entries of two sides by key, a bin at a time and on all cores. */
#ifndef SUMSIGHT_ROWS_JOIN_H
#define SUMSIGHT_ROWS_JOIN_H

#include "side.h"

#define NO_OFFSET (-1)

struct difference {
    int64_t offset;
    int64_t old_offset; /* of a changed row; else NO_OFFSET */
};

/* Differences in bins by offset, so that they can be sorted a bin at a time. */
struct differences {
    struct bins bins;
    int64_t offsets_per_bin;
};

struct join_result {
    struct spool spool;
    struct differences upserts; /* new and changed rows, by their offset in the new side */
    struct differences deletes; /* rows that only the old side has, by their offset there */
    struct change_counts counts;
};

/* `result` must be zeroed except for its spool's budget. A duplicate key is a failure. */
bool join_sides(struct side *old, struct side *new, const struct sheet_options *options,
                struct join_result *result, struct error *err);
/* For a caller that adds the differences between two sides itself. */
void join_result_start(struct join_result *result, const struct side *old, const struct side *new);
bool differences_add(struct differences *differences, const struct difference *items, size_t count,
                     struct error *err);
void join_result_free(struct join_result *result);

typedef bool difference_fn(void *context, struct difference difference, struct error *err);

/* Visits them in the order of their offsets, up to the first failure. */
bool differences_each(const struct differences *differences, difference_fn *visit, void *context,
                      struct error *err);

#endif
