/* The Parquet reader: its three calls agree, and the page walk reads nothing outside the file. */
#include "sumsight/parquet.h"
#include "fuzz.h"

#include <stdlib.h>
#include <string.h>

static void require(bool truth)
{
    if (!truth)
        abort();
}

static bool read_at(void *context, int64_t offset, char *data, size_t length, struct error *err)
{
    const struct span *file = context;
    (void)err;
    require(offset >= 0 && length && (uint64_t)offset + length <= file->length);
    memcpy(data, file->at + offset, length);
    return true;
}

static void check_schema(struct span tail, int64_t size, enum parquet_state state, struct record_count count)
{
    struct parquet_schema schema;
    struct error err;
    require(parquet_schema_read(tail, size, &schema, &err) == state);
    require(schema.rows == count.records && schema.columns == count.columns);
    EACH (i, schema.fields)
        require(!strpbrk(schema.fields.items[i].path, "\n\033"));
    parquet_schema_free(&schema);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    struct span file = { (const char *)data, size };
    int64_t tail_bytes = parquet_tail_bytes(file, (int64_t)size);
    require(tail_bytes >= 0 && tail_bytes <= (int64_t)size);
    struct span tail = tail_bytes ? span_from(file, size - (size_t)tail_bytes) : file;
    parquet_has_signature(file);

    struct record_count count;
    struct error err;
    enum parquet_state state = parquet_count(tail, (int64_t)size, &count, &err);
    require((state == PARQUET_CUT) == !tail_bytes && count.records >= 0);
    check_schema(tail, (int64_t)size, state, count);

    struct parquet_pages pages;
    enum parquet_state deep_state =
        parquet_check_pages(tail, (int64_t)size, &(struct parquet_input){ read_at, &file }, &pages, &err);
    require((state == PARQUET_SOUND || deep_state == state) && pages.with_crc <= pages.count);
    return 0;
}
