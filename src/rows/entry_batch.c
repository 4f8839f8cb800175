#include "entry_batch.h"

#include <stdlib.h>

void entry_batch_clear(struct entry_batch *batch)
{
    batch->bytes.length = batch->positions.count = 0;
}

void entry_batch_finish(struct entry_batch *batch)
{
    struct method method = method_of(ALG_SHA256);
    size_t count = row_batch_hash(&batch->values, method), first = batch->positions.count - count;
    for (size_t i = 0; i < count; i++)
        memcpy(batch->bytes.data + batch->positions.items[first + i].start + OFFSET_BYTES,
               batch->values.digests + i * method.length, ROW_DIGEST_BYTES);
}

void entry_batch_end_row(struct entry_batch *batch, const struct entries *entries, int64_t offset)
{
    struct span key = { batch->key.data, batch->key.length };
    PUSH(batch->positions, (struct entry_position){ batch->bytes.length, key_bin(entries, key) });
    offset_put(quick_extend(&batch->bytes, OFFSET_BYTES + ROW_DIGEST_BYTES), offset);
    length_prefixed_add(&batch->bytes, key);
    batch->key.length = 0;
    if (row_batch_end_message(&batch->values))
        entry_batch_finish(batch);
}

struct span entry_batch_get(const struct entry_batch *batch, size_t number)
{
    size_t start = batch->positions.items[number].start;
    size_t end =
        number + 1 < batch->positions.count ? batch->positions.items[number + 1].start : batch->bytes.length;
    return (struct span){ batch->bytes.data + start, end - start };
}

bool entry_batch_store(const struct entry_batch *batch, struct entries *entries, struct error *err)
{
    EACH (i, batch->positions)
        if (!bins_add(&entries->bins, batch->positions.items[i].bin, entry_batch_get(batch, i), err))
            return false;
    entries->count += (int64_t)batch->positions.count;
    return true;
}

void entry_batch_free(struct entry_batch *batch)
{
    buffer_free(&batch->key);
    buffer_free(&batch->values.text);
    buffer_free(&batch->bytes);
    free(batch->positions.items);
}
