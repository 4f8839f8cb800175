/* Matching the entries of two sides by key, a bin at a time and on all cores. */
#ifndef SUMSIGHT_ROWS_JOIN_H
#define SUMSIGHT_ROWS_JOIN_H

#include "differences.h"
#include "side.h"

struct join_result {
    struct spool spool;
    struct differences upserts; /* new and changed rows, by their offset in the new side */
    struct differences deletes; /* rows that only the old side has, by their offset there */
    struct change_counts counts;
    bool is_ambiguous; /* a key of the new side is repeated in an old side that allows that */
};

/* `result` must be zeroed except for its spool's budget. A duplicate key is a failure. */
bool join_sides(struct side *old, struct side *new, const struct sheet_options *options,
                struct join_result *result, struct error *err);
/* For a caller that adds the differences between two sides itself. */
void join_result_start(struct join_result *result, const struct side *old, const struct side *new);
void join_result_free(struct join_result *result);

#endif
