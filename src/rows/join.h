/* Matching the entries of two sides by key, a bin at a time and on all cores. */
#ifndef SUMSIGHT_ROWS_JOIN_H
#define SUMSIGHT_ROWS_JOIN_H

#include "side.h"

#define NO_PLACE (-1)

struct difference {
    int64_t place;
    int64_t old_place; /* of a changed row; else NO_PLACE */
};

/* Differences in bins by place, so that they can be put in order a bin at a time. */
struct differences {
    struct bins bins;
    int64_t places_per_bin;
};

struct outcome {
    struct spool spool;
    struct differences arrived; /* new and changed rows, by their place in the new side */
    struct differences left;    /* rows that only the old side has, by their place there */
    struct change_counts counts;
};

/* `outcome` is zeroed but for its spool's budget. A duplicate key is a failure. */
bool join_sides(struct side *old, struct side *new, const struct sheet_options *options,
                struct outcome *outcome, struct error *err);
/* For a caller that adds the differences between two sides itself. */
void outcome_start(struct outcome *outcome, const struct side *old, const struct side *new);
bool differences_add(struct differences *differences, const struct difference *items, size_t count,
                     struct error *err);
void outcome_free(struct outcome *outcome);

typedef bool difference_fn(void *context, struct difference difference, struct error *err);

/* Visits them by place, up to the first failure. */
bool differences_each(const struct differences *differences, difference_fn *visit, void *context,
                      struct error *err);

#endif
