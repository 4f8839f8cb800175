/* Entries that one thread makes from rows, before they go into the bins. */
#ifndef SUMSIGHT_ROWS_ENTRY_BATCH_H
#define SUMSIGHT_ROWS_ENTRY_BATCH_H

#include "batch.h"
#include "entry.h"

/* Where an entry starts in the batch's bytes, and the bin that it goes to. */
struct entry_position {
    size_t start, bin;
};

/* Zeroed, it is ready to use. */
struct entry_batch {
    struct buffer key;       /* the caller adds a row's key here, */
    struct row_batch values; /* and its compared values to this text */
    struct buffer bytes;
    VECTOR(struct entry_position) positions;
};

void entry_batch_clear(struct entry_batch *batch);
/* Makes an entry of the key and the values that were added since the last call. */
void entry_batch_end_row(struct entry_batch *batch, const struct entries *entries, int64_t offset);
/* Fills in the last digests. Call it before the entries are used. */
void entry_batch_finish(struct entry_batch *batch);
struct span entry_batch_get(const struct entry_batch *batch, size_t number);
bool entry_batch_store(const struct entry_batch *batch, struct entries *entries, struct error *err);
void entry_batch_free(struct entry_batch *batch);

#endif
