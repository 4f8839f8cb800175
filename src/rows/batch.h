/* Messages gathered end to end, so that they can be hashed side by side. */
#ifndef SUMSIGHT_ROWS_BATCH_H
#define SUMSIGHT_ROWS_BATCH_H

#include "sumsight/digest.h"

#define BATCH_ROWS 256
/* Long rows end a batch early, so that memory does not grow with their length. */
#define BATCH_BYTES MIB

struct row_batch {
    struct buffer text;
    size_t count, ends[BATCH_ROWS];
    uint8_t digests[BATCH_ROWS * DIGEST_MAX];
};

/* Ends the message that was being added to `text`. True once the batch is full. */
static inline bool row_batch_end_message(struct row_batch *batch)
{
    batch->ends[batch->count++] = batch->text.length;
    return batch->count == BATCH_ROWS || batch->text.length >= BATCH_BYTES;
}

/* Fills `digests`, empties the batch, and returns how many messages there were. */
static inline size_t row_batch_hash(struct row_batch *batch, struct method method)
{
    struct span messages[BATCH_ROWS];
    const char *text = buffer_string(&batch->text);
    size_t count = batch->count;
    for (size_t i = 0, start = 0; i < count; start = batch->ends[i++])
        messages[i] = (struct span){ text + start, batch->ends[i] - start };
    if (count)
        digest_many(method, messages, count, batch->digests);
    batch->count = batch->text.length = 0;
    return count;
}

#endif
