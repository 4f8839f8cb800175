/* Finds the footer, reads its FileMetaData, and checks that against the file's size. The numbers in the
 * switches are the field ids of the format's parquet.thrift. */
#include "footer.h"

#include <stdlib.h>
#include <string.h>

#define PLAIN_SIGNATURE "PAR1"
#define ENCRYPTED_SIGNATURE "PARE"
#define TEXT_PROBE_BYTES 64

/* What is gathered on the way, for the checks at the end. */
struct parser {
    struct thrift in;
    struct footer *footer;
    int64_t stated_rows;
    int64_t furthest, chunk_bytes; /* the end of the last thing in the file's data; the chunks' total */
    size_t group_columns;
    bool has_row_groups, has_local_chunk, has_too_many_elements;
};

static bool starts_with(struct span bytes, const char *signature)
{
    return bytes.length >= SIGNATURE_BYTES && memcmp(bytes.at, signature, SIGNATURE_BYTES) == 0;
}

bool name_is_parquet(struct span name)
{
    /* macOS keeps a file's attributes in a second one, whose name starts so. */
    return span_among_nocase(path_extension(name), "parquet parq pqt") && !span_starts_nocase(name, "._");
}

bool parquet_has_signature(struct span head)
{
    if (!starts_with(head, PLAIN_SIGNATURE) && !starts_with(head, ENCRYPTED_SIGNATURE))
        return false;
    /* A table's header may start with PARENT_ID or PAR1. A page or a footer soon has a control character. */
    for (size_t i = SIGNATURE_BYTES; i < MIN(head.length, TEXT_PROBE_BYTES); i++)
        if ((uint8_t)head.at[i] < ' ' && !char_is_blank(head.at[i]))
            return true;
    return head.length == SIGNATURE_BYTES && starts_with(head, PLAIN_SIGNATURE);
}

static enum parquet_state measure_footer(struct span tail, int64_t size, int64_t *length, struct error *err)
{
    if (tail.length < PARQUET_END_BYTES || size < SIGNATURE_BYTES + (int64_t)PARQUET_END_BYTES)
        return FAIL_AS(PARQUET_CUT, err, "is too short to have a Parquet footer");
    struct span signature = span_from(tail, tail.length - SIGNATURE_BYTES);
    bool is_encrypted = starts_with(signature, ENCRYPTED_SIGNATURE);
    if (!is_encrypted && !starts_with(signature, PLAIN_SIGNATURE))
        return FAIL_AS(PARQUET_CUT, err, "does not end with a Parquet footer");

    *length = 0;
    for (int i = 1; i <= 4; i++)
        *length = *length << 8 | (uint8_t)signature.at[-i];
    if (*length > size - SIGNATURE_BYTES - (int64_t)PARQUET_END_BYTES)
        return FAIL_AS(PARQUET_CUT, err, "is shorter than the Parquet footer that it announces");
    if (is_encrypted)
        return FAIL_AS(PARQUET_UNREADABLE, err, "has an encrypted Parquet footer");
    if (*length > (int64_t)PARQUET_FOOTER_LIMIT)
        return FAIL_AS(PARQUET_UNREADABLE, err, "has a Parquet footer of more than %s",
                       label_size(PARQUET_FOOTER_LIMIT).text);
    return PARQUET_SOUND;
}

int64_t parquet_tail_bytes(struct span tail, int64_t size)
{
    struct error err;
    int64_t length;
    enum parquet_state state = measure_footer(tail, size, &length, &err);
    if (state == PARQUET_CUT)
        return 0;
    return (state == PARQUET_SOUND ? length : 0) + (int64_t)PARQUET_END_BYTES;
}

/* Adds two counts or offsets. A negative one, or an overflow, is damage. */
static int64_t checked_sum(struct thrift *in, int64_t a, int64_t b)
{
    if (a >= 0 && b >= 0 && a <= INT64_MAX - b)
        return a + b;
    thrift_fail(in, THRIFT_MALFORMED);
    return 0;
}

/* Notes a part of the file that the footer points to. Some writers give an absent part 0 or -1. */
static void note_extent(struct parser *parser, int64_t start, int64_t length)
{
    if (start <= 0 || length <= 0)
        return;
    int64_t end = checked_sum(&parser->in, start, length);
    parser->furthest = MAX(parser->furthest, end);
}

static void read_column_metadata(struct parser *parser, struct chunk *chunk)
{
    struct thrift *in = &parser->in;
    int64_t data = 0, dictionary = 0, filter = 0, filter_length = 1;
    for (struct thrift_field field = { 0 }; thrift_next_field(in, &field);) {
        if (field.id == 5)
            chunk->values = thrift_i64(in, field);
        else if (field.id == 7)
            chunk->length = thrift_i64(in, field);
        else if (field.id == 9)
            data = thrift_i64(in, field);
        else if (field.id == 11)
            dictionary = thrift_i64(in, field);
        else if (field.id == 14 && field.type == THRIFT_I64)
            filter = thrift_i64(in, field);
        else if (field.id == 15 && field.type == THRIFT_I32) /* Dremio has a list of its own here */
            filter_length = thrift_i64(in, field);
        else
            thrift_skip(in, field);
    }
    /* Either offset is 0 if the chunk has no such page. */
    chunk->start = dictionary > 0 && (data <= 0 || dictionary < data) ? dictionary : data;
    note_extent(parser, filter, filter_length);
}

static void add_chunk(struct parser *parser, struct chunk chunk)
{
    bool has_pages = chunk.start >= SIGNATURE_BYTES && chunk.length > 0;
    if (chunk.values < 0 || (chunk.values > 0 && !has_pages))
        thrift_fail(&parser->in, THRIFT_MALFORMED);
    if (!has_pages)
        chunk.length = 0;
    note_extent(parser, chunk.start, chunk.length);
    parser->chunk_bytes = checked_sum(&parser->in, parser->chunk_bytes, chunk.length);
    PUSH(parser->footer->chunks, chunk);
}

static void read_chunk(struct parser *parser)
{
    struct thrift *in = &parser->in;
    struct chunk chunk = { .values = -1 };
    struct span other_file = { 0 };
    int64_t indexes[4] = { 0 }; /* the offset and length of its offset index, and of its column index */
    for (struct thrift_field field = { 0 }; thrift_next_field(in, &field);) {
        chunk.is_encrypted |= field.id == 8;
        if (field.id == 1)
            other_file = thrift_binary(in, field);
        else if (field.id == 3 && thrift_struct(in, field))
            read_column_metadata(parser, &chunk);
        else if (field.id >= 4 && field.id <= 7)
            indexes[field.id - 4] = thrift_i64(in, field);
        else
            thrift_skip(in, field);
    }
    if (chunk.is_encrypted && chunk.values == -1)
        chunk.values = 0; /* its metadata may be encrypted too */
    parser->has_local_chunk |= !other_file.length && chunk.values > 0;
    note_extent(parser, indexes[0], indexes[1]);
    note_extent(parser, indexes[2], indexes[3]);
    add_chunk(parser, chunk);
}

static void read_row_group(struct parser *parser)
{
    struct thrift *in = &parser->in;
    struct footer *footer = parser->footer;
    size_t first_chunk = footer->chunks.count;
    int64_t rows = -1;
    for (struct thrift_field field = { 0 }; thrift_next_field(in, &field);) {
        if (field.id == 1)
            for (size_t left = thrift_struct_list(in, field); left && !in->fault; left--)
                read_chunk(parser);
        else if (field.id == 3)
            rows = thrift_i64(in, field);
        else
            thrift_skip(in, field);
    }
    size_t columns = footer->chunks.count - first_chunk;
    if (footer->row_groups++ && columns != parser->group_columns)
        thrift_fail(in, THRIFT_MALFORMED);
    parser->group_columns = columns;
    footer->rows = checked_sum(in, footer->rows, rows);
}

static void read_elements(struct parser *parser, size_t count)
{
    for (; count && !parser->in.fault; count--) {
        struct element element = element_read(&parser->in);
        if (parser->footer->elements.count <= PARQUET_FIELD_LIMIT)
            PUSH(parser->footer->elements, element);
        else
            parser->has_too_many_elements = true;
    }
}

static void read_file_metadata(struct parser *parser)
{
    struct thrift *in = &parser->in;
    for (struct thrift_field field = { 0 }; thrift_next_field(in, &field);) {
        parser->has_row_groups |= field.id == 4;
        if (field.id == 2)
            read_elements(parser, thrift_struct_list(in, field));
        else if (field.id == 3)
            parser->stated_rows = thrift_i64(in, field);
        else if (field.id == 4)
            for (size_t left = thrift_struct_list(in, field); left && !in->fault; left--)
                read_row_group(parser);
        else if (field.id == 6)
            parser->footer->writer = thrift_binary(in, field);
        else
            thrift_skip(in, field);
    }
    if (!parser->footer->elements.count || parser->stated_rows < 0 || !parser->has_row_groups)
        thrift_fail(in, THRIFT_MALFORMED);
}

static enum parquet_state check_row_groups(const struct parser *parser, struct error *err)
{
    struct footer *footer = parser->footer;
    footer->is_summary = footer->start == SIGNATURE_BYTES && !parser->has_local_chunk &&
                         (footer->rows || parser->stated_rows || parser->chunk_bytes);
    if (footer->row_groups && parser->group_columns != footer->columns)
        return FAIL_AS(PARQUET_DAMAGED, err, "has a Parquet footer whose row groups do not fit its schema");
    /* A _common_metadata has no row groups, and some writers leave the data set's total in it. */
    if (parser->stated_rows != footer->rows && !(footer->is_summary && !footer->row_groups))
        return FAIL_AS(PARQUET_DAMAGED, err,
                       "has a Parquet footer that states %s row%s, but row groups with %s",
                       label_count(parser->stated_rows).text, label_plural(parser->stated_rows),
                       label_count(footer->rows).text);
    int64_t needed = MAX(parser->furthest - SIGNATURE_BYTES, parser->chunk_bytes);
    int64_t lacking = needed - (footer->start - SIGNATURE_BYTES);
    if (lacking > 0 && !footer->is_summary)
        return FAIL_AS(PARQUET_DAMAGED, err,
                       "lacks at least %s byte%s of the data that its Parquet footer lists",
                       label_count(lacking).text, label_plural(lacking));
    return PARQUET_SOUND;
}

enum parquet_state footer_read(struct footer *footer, struct span tail, int64_t size, struct error *err)
{
    *footer = (struct footer){ 0 };
    int64_t length;
    enum parquet_state state = measure_footer(tail, size, &length, err);
    if (state != PARQUET_SOUND)
        return state;
    size_t tail_bytes = (size_t)length + PARQUET_END_BYTES;
    if (tail.length < tail_bytes)
        return FAIL_AS(PARQUET_UNREADABLE, err, "has a Parquet footer that was not read to its start");
    footer->start = size - (int64_t)tail_bytes;

    struct span bytes = span_to(span_from(tail, tail.length - tail_bytes), (size_t)length);
    struct parser parser = { .in = { bytes }, .footer = footer, .stated_rows = -1 };
    read_file_metadata(&parser);
    if (parser.in.fault)
        return FAIL_AS(PARQUET_DAMAGED, err, "has a damaged Parquet footer");
    if (parser.has_too_many_elements)
        return FAIL_AS(PARQUET_UNREADABLE, err, "has a Parquet schema of more than %s fields",
                       label_count(PARQUET_FIELD_LIMIT).text);
    state = schema_link(footer, err);
    return state == PARQUET_SOUND ? check_row_groups(&parser, err) : state;
}

void footer_free(struct footer *footer)
{
    free(footer->elements.items);
    free(footer->chunks.items);
}

enum parquet_state parquet_count(struct span tail, int64_t size, struct record_count *count,
                                 struct error *err)
{
    struct footer footer;
    enum parquet_state state = footer_read(&footer, tail, size, err);
    *count = (struct record_count){ .format = RECORDS_BINARY, .trailer_count = -1 };
    if (state == PARQUET_SOUND) {
        count->format = RECORDS_PARQUET;
        count->records = footer.rows;
        count->columns = (uint32_t)footer.columns;
        count->header_hash = schema_hash(&footer);
    }
    footer_free(&footer);
    return state;
}
