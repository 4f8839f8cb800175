/* Tables with no header, whose columns are known from their form or from the user. */
#include "counts.h"
#include "table_layout.h"

#include <stdlib.h>
#include <string.h>

#define SAMPLE_ROWS 20
#define CRC_DIGITS 8
#define OWNER_ID_DIGITS 64
#define MARK_BYTES 256
#define STORAGE_CLASSES \
    "standard standard_ia onezone_ia intelligent_tiering glacier glacier_ir deep_archive reduced_redundancy"

void table_layout_number_columns(struct parse *parse, struct layout *layout, size_t count)
{
    layout->columns.count = layout->headings.count = 0;
    layout->is_headless = true;
    for (size_t i = 0; i < count; i++) {
        char heading[32];
        snprintf(heading, sizeof heading, NO_HEADING "%zu", i + 1);
        PUSH(layout->columns, (struct column){ 0 });
        PUSH(layout->headings, span_of(arena_text(&parse->arena, heading)));
    }
}

static struct span text_of(const struct record *row, size_t column)
{
    return column < row->cells.count ? span_trim(row->cells.items[column].text) : span_of("");
}

static bool is_number(struct span text)
{
    return span_number(text, &(int64_t){ 0 });
}

/* Takes the next row that is not blank off *rest. */
static bool take_row(const struct parse *parse, struct span *rest, char delimiter, struct record *row)
{
    while (table_scan(*rest, parse->head_is_all, delimiter, row) == SCAN_RECORD) {
        *rest = span_from(*rest, row->raw.length + row->line_end.length);
        if (!record_is_blank(row))
            return true;
    }
    return false;
}

/* With no digest among them, any table would fit, so the user must have pointed to this one. */
bool table_has_user_numbers(struct parse *parse, const struct record *row, struct layout *layout)
{
    if (!user_columns_are_numbers(parse))
        return false;
    bool has_digest = false, lacks_digest = false, has_number = false, has_file_name = false;
    EACH (i, parse->user_columns) {
        const struct user_column *given = &parse->user_columns.items[i];
        struct span text = given->number ? text_of(row, (size_t)given->number - 1) : span_of("");
        struct parsed_digest digest;
        if (given->number > (int64_t)row->cells.count)
            return false;
        if (given->number && given->column.role == COLUMN_DIGEST)
            *(digest_parse(text, given->column.method, &digest) ? &has_digest : &lacks_digest) = true;
        has_number |= whole_number_parse(text) >= 0;
        has_file_name |= file_name_is_unmistakable(text);
    }
    if (!has_digest && (lacks_digest || !parse->options->assume_list || !(has_number || has_file_name)))
        return false;
    table_layout_number_columns(parse, layout, row->cells.count);
    EACH (i, parse->user_columns)
        if (parse->user_columns.items[i].number)
            layout->columns.items[parse->user_columns.items[i].number - 1] =
                parse->user_columns.items[i].column;
    return true;
}

static bool is_bucket_name(struct span text)
{
    for (size_t i = 0; i < text.length; i++)
        if (!char_is_digit(text.at[i]) && (text.at[i] < 'a' || text.at[i] > 'z') && !strchr(".-", text.at[i]))
            return false;
    return text.length >= 3 && text.length <= 63 && !is_number(text) && !table_cell_is_digest(text);
}

static bool is_utc_time(struct span text)
{
    return text.length >= 20 && text.at[4] == '-' && text.at[10] == 'T' && span_ends_nocase(text, "Z");
}

static bool is_flag(struct span text)
{
    return span_among_nocase(text, "true false");
}

/* A file's name would pass for a bucket's, so it must be the same in the next row, or be unlike one. */
static bool starts_with_bucket(const struct parse *parse, const struct record *row, struct span below,
                               char delimiter)
{
    struct span bucket = text_of(row, 0), key = text_of(row, 1);
    if (!is_bucket_name(bucket) || !key.length || is_number(key) || is_utc_time(key) ||
        table_cell_is_digest(key) || span_index(key, ' ') < key.length)
        return false;
    struct record next = { 0 };
    bool is_bucket = take_row(parse, &below, delimiter, &next)
                         ? span_equal(text_of(&next, 0), bucket)
                         : !file_name_is_unmistakable(bucket) || file_name_is_unmistakable(key);
    free(next.cells.items);
    return is_bucket;
}

static void name_column(struct parse *parse, struct layout *layout, size_t column, const char *word)
{
    layout->columns.items[column] = column_of_word(parse, span_of(word));
    if (!layout->columns.items[column].role) { /* the mapper knows it by its key */
        layout->headings.items[column] = span_of(word);
        layout->columns.items[column].is_ignored = true;
    }
}

/* The column of an S3 Inventory's field, in the first row that has a value for it: a delete marker has few.
 */
static size_t find_inventory_field(const struct parse *parse, const struct record *first, struct span below,
                                   char delimiter, size_t from, bool (*is_field)(struct span))
{
    struct record next = { 0 };
    size_t found = 0;
    const struct record *row = first;
    for (size_t rows = 0;
         !found && rows < SAMPLE_ROWS && (!rows || take_row(parse, &below, delimiter, &next));
         rows++, row = &next)
        for (size_t i = from; !found && i < MIN(first->cells.count, from + 3); i++)
            found = is_field(text_of(row, i)) ? i : 0;
    free(next.cells.items);
    return found;
}

/* After its size, an inventory has no number, no file's name, and no digest but the ETag and the owner's id.
 * A table that has is another's, whose columns must not be passed over. */
static bool has_foreign_column(const struct record *row, size_t after_key, size_t etag)
{
    bool is_from_s3 = false, has_owner = false;
    for (size_t i = after_key; i < row->cells.count; i++) {
        struct span text = text_of(row, i);
        bool is_digest = i != etag && span_is_hex(text) && table_cell_is_digest(text);
        if (i != etag &&
            ((i > after_key && is_number(text)) || (is_digest && text.length != OWNER_ID_DIGITS) ||
             (!is_utc_time(text) && file_name_is_unmistakable(text))))
            return true;
        is_from_s3 |= span_ends_nocase(text, ".000Z") || span_among_nocase(text, STORAGE_CLASSES);
        has_owner |= is_digest;
    }
    return has_owner && !is_from_s3;
}

/* Its fields come in a fixed order, and all but the first two are optional: Bucket, Key; VersionId, IsLatest,
 * IsDeleteMarker; Size, LastModifiedDate, ETag, StorageClass, and more. Keys are URL-encoded. */
bool table_is_inventory(struct parse *parse, const struct record *row, struct span below,
                        struct layout *layout)
{
    bool has_versions = is_flag(text_of(row, 3)) && is_flag(text_of(row, 4)), has_marks = has_versions;
    size_t after_key = has_versions ? 5 : 2;
    for (size_t i = after_key; i < after_key + 4; i++)
        has_marks |= is_utc_time(text_of(row, i)) || span_among_nocase(text_of(row, i), STORAGE_CLASSES);
    if (!has_marks || !starts_with_bucket(parse, row, below, layout->delimiter))
        return false;
    size_t etag = find_inventory_field(parse, row, below, layout->delimiter, after_key, table_cell_is_digest);
    bool has_size =
        find_inventory_field(parse, row, below, layout->delimiter, after_key, is_number) == after_key;
    if (etag ? digest_lookalike(text_of(row, etag)).length >= 40 : !control_is_declared(parse))
        return false;
    if (has_foreign_column(row, after_key, etag))
        return false;
    table_layout_number_columns(parse, layout, row->cells.count);
    EACH (i, layout->columns)
        layout->columns.items[i].is_ignored = true;
    name_column(parse, layout, 1, "url");
    if (has_versions) {
        name_column(parse, layout, 2, "VersionId");
        name_column(parse, layout, 3, "IsLatest");
        name_column(parse, layout, 4, "IsDeleteMarker");
    }
    if (has_size)
        name_column(parse, layout, after_key, "size");
    if (etag)
        name_column(parse, layout, etag, "etag");
    layout->format = "S3 Inventory";
    return true;
}

static bool is_crc(struct span text)
{
    return text.length == CRC_DIGITS && span_is_hex(text);
}

/* Eight digits may be a date or a size, so some row must have a letter among them. */
static bool is_column_of_crcs(const struct parse *parse, const struct record *row, struct span below,
                              char delimiter, size_t column)
{
    if (!is_crc(text_of(row, column)))
        return false;
    struct record next = { 0 };
    size_t rows = 1, crcs = 1;
    bool has_letter = !is_number(text_of(row, column));
    for (; rows < SAMPLE_ROWS && take_row(parse, &below, delimiter, &next); rows++) {
        crcs += is_crc(text_of(&next, column));
        has_letter |= is_crc(text_of(&next, column)) && !is_number(text_of(&next, column));
    }
    free(next.cells.items);
    return has_letter && crcs * 2 > rows;
}

/* Name, size and CRC-32, in any order. The programs that check collections add a folder, as \scans\2031\. */
bool table_has_crcs(struct parse *parse, const struct record *row, struct span below, struct layout *layout)
{
    size_t name = 0, crc = 0, folder = 0, numbers = 0; /* the first three from 1 */
    if (parse->name.control || (layout->delimiter == '\t' && row->cells.count == 2))
        return false;
    EACH (i, row->cells) {
        struct span text = text_of(row, i);
        if (!crc && is_column_of_crcs(parse, row, below, layout->delimiter, i))
            crc = i + 1;
        else if (!name && file_name_is_unmistakable(text))
            name = i + 1;
        else if (span_starts_nocase(text, "\\") && span_ends_nocase(text, "\\"))
            folder = i + 1;
        else
            numbers += whole_number_parse(text) >= 0;
    }
    bool is_named =
        parse->name.naming >= NAMED_MANIFEST || parse->options->assume_list || parse->name.method.algorithm;
    if (!name || !crc || !(numbers || is_named) || digest_lookalike(parse->head).length >= 32)
        return false;
    bool has_header = layout->columns.count == row->cells.count && !layout->header_has_number;
    if (has_header && !is_named) /* it would have said so, if these were checksums */
        return false;
    table_layout_number_columns(parse, layout, row->cells.count);
    layout->is_headless = !has_header;
    name_column(parse, layout, name - 1, "filename");
    name_column(parse, layout, crc - 1, "checksum");
    if (folder)
        name_column(parse, layout, folder - 1, "folder");
    layout->needs_sizes = !is_named;
    return true;
}

static bool is_cell_edge(struct span text, size_t at)
{
    bool is_padding = at && at < text.length && text.at[at] == ' ' && strchr(",;|", text.at[at - 1]);
    return at >= text.length || is_padding || strchr(",;|\t\"\r\n", text.at[at]);
}

/* Every file that nothing lists comes here. It needs a word for a short digest, or a cell of eight digits
 * with a letter among them, and something like an extension. */
bool table_may_hold_crcs(struct span head)
{
    struct span text = span_to(head, MARK_BYTES);
    if (span_index(text, '.') == text.length || span_index(text, '\0') < text.length)
        return false;
    for (size_t at = 0, digits = 0; at < text.length; at++) {
        char c = (char)(text.at[at] | 0x20);
        if ((c == 'c' && span_starts_nocase(span_from(text, at), "crc")) ||
            (c == 'a' && span_starts_nocase(span_from(text, at), "adler32")))
            return true;
        digits = char_hex_value(text.at[at]) < 0 ? 0 : digits + 1;
        if (digits == CRC_DIGITS && is_cell_edge(text, at + 1) && is_cell_edge(text, at - CRC_DIGITS) &&
            !is_number((struct span){ text.at + at + 1 - CRC_DIGITS, CRC_DIGITS }))
            return true;
    }
    return false;
}
