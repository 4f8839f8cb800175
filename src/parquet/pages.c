/* Walks the pages of every column chunk. A page's body is read only if it has a CRC. */
#include "footer.h"

#include <isa-l/crc.h>
#include <stdlib.h>
#include <string.h>

#define HEADER_READ_BYTES KIB /* holds a header, unless its statistics are long texts */
#define BODY_READ_BYTES (256 * KIB)

enum page_type { PAGE_DATA, PAGE_INDEX, PAGE_DICTIONARY, PAGE_DATA_V2 };

struct page {
    int32_t type, body_bytes, values; /* -1 if the header lacks them */
    uint32_t crc;
    bool has_crc;
    size_t header_bytes;
};

struct walk {
    const struct footer *footer;
    const struct parquet_input *input;
    struct parquet_pages *pages;
    struct error *err;
    struct buffer window; /* the bytes that were read last */
    int64_t window_start;
    size_t chunk, page; /* where it is, for a message */
};

/* Gives the bytes from an offset on: `wanted` or more, unless the data ends first. What the window holds is
 * not read again, so that a store which cannot go back is read in order. */
static bool peek(struct walk *walk, int64_t offset, size_t wanted, struct span *bytes)
{
    struct buffer *window = &walk->window;
    int64_t skipped = offset - walk->window_start;
    size_t held = skipped >= 0 && skipped < (int64_t)window->length ? window->length - (size_t)skipped : 0;
    wanted = (size_t)MIN((int64_t)wanted, walk->footer->start - offset);
    if (held < wanted) {
        if (held)
            memmove(window->data, window->data + skipped, held);
        buffer_cut(window, held);
        walk->window_start = offset;
        char *room = buffer_extend(window, wanted - held);
        if (!walk->input->read(walk->input->context, offset + (int64_t)held, room, wanted - held, walk->err))
            return false;
        held = wanted;
    }
    *bytes = (struct span){ buffer_string(window) + window->length - held, held };
    return true;
}

static enum parquet_state fail_page(struct walk *walk, enum parquet_state state, const char *fault)
{
    const struct footer *footer = walk->footer;
    struct buffer column = { 0 };
    schema_column_path(footer, walk->chunk % footer->columns, &column);
    error_set(walk->err, 0, "has a Parquet page that %s: page %zu of column %s in row group %zu", fault,
              walk->page + 1, buffer_string(&column), walk->chunk / footer->columns + 1);
    buffer_free(&column);
    return state;
}

/* The first field of both DataPageHeader and DataPageHeaderV2. */
static int32_t parse_value_count(struct thrift *in)
{
    int32_t values = -1;
    for (struct thrift_field field = { 0 }; thrift_next_field(in, &field);) {
        if (field.id == 1)
            values = thrift_i32(in, field);
        else
            thrift_skip(in, field);
    }
    return values;
}

/* The numbers are PageHeader's field ids in the format's parquet.thrift. */
static enum thrift_fault parse_header(struct span bytes, struct page *page)
{
    struct thrift in = { bytes };
    *page = (struct page){ -1, -1, -1 };
    for (struct thrift_field field = { 0 }; thrift_next_field(&in, &field);) {
        page->has_crc |= field.id == 4;
        if (field.id == 1)
            page->type = thrift_i32(&in, field);
        else if (field.id == 3)
            page->body_bytes = thrift_i32(&in, field);
        else if (field.id == 4)
            page->crc = (uint32_t)thrift_i64(&in, field);
        else if ((field.id == 5 || field.id == 8) && thrift_struct(&in, field))
            page->values = parse_value_count(&in);
        else
            thrift_skip(&in, field);
    }
    if (page->type != PAGE_DATA && page->type != PAGE_DATA_V2)
        page->values = 0;
    if (page->type < 0 || page->body_bytes < 0 || page->values < 0)
        thrift_fail(&in, THRIFT_MALFORMED);
    page->header_bytes = bytes.length - in.rest.length;
    return in.fault;
}

/* A header's length is stored nowhere, so one that runs past what was read is tried again with more. */
static enum parquet_state read_header(struct walk *walk, int64_t offset, int64_t end, struct page *page)
{
    for (size_t wanted = HEADER_READ_BYTES; wanted <= PARQUET_PAGE_HEADER_LIMIT; wanted *= 4) {
        struct span bytes;
        if (!peek(walk, offset, wanted, &bytes))
            return PARQUET_READ_FAILED;
        enum thrift_fault fault = parse_header(bytes, page);
        if (fault == THRIFT_OK)
            return PARQUET_SOUND;
        if (fault == THRIFT_MALFORMED || (int64_t)bytes.length >= end - offset)
            return fail_page(walk, PARQUET_DAMAGED, "has a damaged header");
    }
    /* No usual reader takes a longer one, and one wrong byte can announce it. */
    return fail_page(walk, PARQUET_DAMAGED, "has a damaged or oversized header");
}

static enum parquet_state check_crc(struct walk *walk, int64_t offset, const struct page *page)
{
    uint32_t crc = 0;
    for (size_t left = (size_t)page->body_bytes; left;) {
        struct span bytes;
        /* The next header comes with the same read. */
        if (!peek(walk, offset, MIN(left + HEADER_READ_BYTES, BODY_READ_BYTES), &bytes))
            return PARQUET_READ_FAILED;
        size_t length = MIN(left, bytes.length);
        crc = crc32_gzip_refl(crc, (const uint8_t *)bytes.at, length);
        offset += (int64_t)length;
        left -= length;
    }
    walk->pages->with_crc++;
    return crc == page->crc ? PARQUET_SOUND : fail_page(walk, PARQUET_DAMAGED, "fails its CRC");
}

/* Like other readers, it stops at the chunk's last value. */
static enum parquet_state check_chunk(struct walk *walk, const struct chunk *chunk)
{
    int64_t offset = chunk->start, end = chunk->start + chunk->length, values = 0;
    for (walk->page = 0; walk->page == 0 || values < chunk->values; walk->page++) {
        if (offset >= end)
            return fail_page(walk, PARQUET_DAMAGED, "is missing");
        struct page page;
        enum parquet_state state = read_header(walk, offset, end, &page);
        if (state != PARQUET_SOUND)
            return state;
        /* parquet-mr before 1.2.9 left the dictionary's header out of the chunk's length. */
        if (walk->page == 0 && page.type == PAGE_DICTIONARY)
            end = MIN(end + (int64_t)page.header_bytes, walk->footer->start);
        offset += (int64_t)page.header_bytes;
        if (page.body_bytes > end - offset)
            return fail_page(walk, PARQUET_DAMAGED, "runs past the end of its column");
        if (page.values > chunk->values - values)
            return fail_page(walk, PARQUET_DAMAGED, "has more values than the footer lists");
        walk->pages->count++;
        state = page.has_crc ? check_crc(walk, offset, &page) : PARQUET_SOUND;
        if (state != PARQUET_SOUND)
            return state;
        offset += page.body_bytes;
        values += page.values;
    }
    return PARQUET_SOUND;
}

static enum parquet_state check_chunks(struct walk *walk)
{
    bool has_encrypted = false;
    for (; walk->chunk < walk->footer->chunks.count; walk->chunk++) {
        const struct chunk *chunk = &walk->footer->chunks.items[walk->chunk];
        has_encrypted |= chunk->is_encrypted;
        if (chunk->is_encrypted || !chunk->length)
            continue;
        enum parquet_state state = check_chunk(walk, chunk);
        if (state != PARQUET_SOUND)
            return state;
    }
    if (has_encrypted)
        return FAIL_AS(PARQUET_UNREADABLE, walk->err, "has encrypted Parquet columns");
    return PARQUET_SOUND;
}

enum parquet_state parquet_check_pages(struct span tail, int64_t size, const struct parquet_input *input,
                                       struct parquet_pages *pages, struct error *err)
{
    *pages = (struct parquet_pages){ 0 };
    struct footer footer;
    struct walk walk = { &footer, input, pages, err };
    enum parquet_state state = footer_read(&footer, tail, size, err);
    if (state == PARQUET_SOUND && !footer.is_summary)
        state = check_chunks(&walk);
    buffer_free(&walk.window);
    footer_free(&footer);
    return state;
}
