/* Stepping through the rows of a slice, and checking each. */
#include "row_checks.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

static bool is_ascii_block(const char *block)
{
    uint64_t words[4];
    memcpy(words, block, sizeof words);
    return !((words[0] | words[1] | words[2] | words[3]) & 0x8080808080808080U);
}

/* The length of a character of two or three bytes for which any continuation bytes are valid; else 0. */
static size_t common_character_length(const unsigned char *at, size_t room)
{
    if (room < 3 || (at[1] & 0xc0) != 0x80)
        return 0;
    if (at[0] >= 0xc2 && at[0] <= 0xdf)
        return 2;
    return at[0] >= 0xe1 && at[0] <= 0xef && at[0] != 0xed && (at[2] & 0xc0) == 0x80 ? 3 : 0;
}

/* The length of the start that is UTF-8. Only the rarer characters need the library. */
static size_t valid_utf8_length(struct span text)
{
    const unsigned char *bytes = (const unsigned char *)text.at;
    for (size_t at = 0; at < text.length;) {
        while (text.length - at >= 32 && is_ascii_block(text.at + at))
            at += 32;
        while (at < text.length && !(bytes[at] & 0x80))
            at++;
        for (size_t length; (length = common_character_length(bytes + at, text.length - at));)
            at += length;
        size_t start = at;
        while (at < text.length && bytes[at] & 0x80)
            at++;
        if (at > start && !text_is_utf8((struct span){ text.at + start, at - start }))
            return start;
    }
    return text.length;
}

void slice_start(struct slice *slice, const struct sheet *sheet, struct span text)
{
    slice->sheet = sheet;
    slice->text = text;
    slice->used = slice->line_count = slice->row_line = 0;
    slice->utf8_length = valid_utf8_length(text);
    slice->failed = false;
    slice->row_count = slice->quote_lines = 0;
    slice->advice = NULL;
    slice->row.no_quotes = sheet->options.no_quotes;
}

void slice_fail(struct slice *slice, size_t column, const char *format, ...)
{
    const struct sheet *sheet = slice->sheet;
    struct buffer text = { 0 };
    buffer_format(&text, "column %zu", column + 1);
    if (column < sheet->columns.count && !sheet->options.no_header)
        buffer_format(&text, " (%s)", sheet->columns.items[column].name);
    buffer_text(&text, ": ");
    va_list args;
    va_start(args, format);
    buffer_vformat(&text, format, args);
    va_end(args);
    error_set(&slice->error, 0, "%s", text.data);
    buffer_free(&text);
    slice->failed = true;
}

void slice_error(const struct slice *slice, struct error *err)
{
    uint64_t line = slice->first_line + slice->row_line;
    struct buffer text = { 0 };
    buffer_format(&text, "%s: line %" PRIu64 ", %s", slice->sheet->name, line, slice->error.text);
    if (slice->quote_lines)
        buffer_format(&text, ", up to line %" PRIu64, line + slice->quote_lines);
    if (slice->advice)
        buffer_format(&text, "; %s", slice->advice);
    error_set(err, 0, "%s", text.data);
    buffer_free(&text);
}

/* The error names the line of the quote, which is below the row's first line if an earlier field spans lines.
 */
static void fail_quote(struct slice *slice, size_t column, const char *problem, const char *advice)
{
    struct span raw = slice->row.raw, field = slice->row.cells.items[column].text;
    slice_fail(slice, column, "%s", problem);
    slice->row_line += table_count_lines(span_to(raw, (size_t)(field.at - raw.at)));
    slice->quote_lines = table_count_lines(field);
    slice->advice = advice;
}

static void fail_encoding(struct slice *slice)
{
    const struct record *row = &slice->row;
    size_t column = 0;
    while (column + 1 < row->cells.count && text_is_utf8(row->cells.items[column].text))
        column++;
    slice_fail(slice, column, "the text is not UTF-8; name the file's --encoding, such as windows-1252");
}

static void fail_width(struct slice *slice)
{
    size_t count = slice->row.cells.count, width = slice->sheet->width;
    /* Two stray quotes on one line make one field of several. */
    EACH (i, slice->row.cells) {
        struct cell cell = slice->row.cells.items[i];
        if (count < width && span_index(cell.text, slice->sheet->delimiter) < cell.text.length)
            slice->advice = NO_QUOTES_ADVICE;
    }
    const char *advice = !slice->row.line_end.length && count < width ? "the file may be cut short"
                         : slice->offset == 0 && slice->row_line < 50
                             ? "mend the row, or give --delimiter or --header-line if the table is misread"
                         : count < width ? "mend the row"
                                         : "a value that holds the separator needs quotes";
    slice_fail(slice, MIN(count, width), "the row has %s%zu field%s where the table has %zu; %s",
               count > WIDTH_LIMIT ? "over " : "", MIN(count, WIDTH_LIMIT), label_plural((int64_t)count),
               width, advice);
}

static void check_is_data(struct slice *slice)
{
    if (row_repeats_header(slice->sheet, &slice->row))
        slice_fail(slice, 0,
                   "the header is repeated; remove that line, or give --keep-all-rows if it is data");
    else if (row_is_early_trailer(slice->sheet, &slice->row))
        slice_fail(
            slice, 0,
            "the row looks like a trailer; remove that line, or give --skip-trailer if it is the last, "
            "or --keep-all-rows if it is data");
}

/* False for an empty line, which is no row, and on failure. */
static bool check_row(struct slice *slice)
{
    const struct record *row = &slice->row;
    const struct sheet *sheet = slice->sheet;
    size_t stray = row->inner_lines ? row_stray_quote_column(sheet, row, sheet->width) : 0;
    if (slice->used > slice->utf8_length)
        fail_encoding(slice);
    else if (row->runaway_column)
        fail_quote(slice, row->runaway_column - 1,
                   "a quote is never closed, or one inside the value is not doubled", NO_QUOTES_ADVICE);
    else if (stray)
        fail_quote(slice, stray - 1, "a quote makes one value of what look like rows", STRAY_QUOTE_ADVICE);
    else if (!row->raw.length || (row->cells.count != sheet->width && record_is_blank(row)))
        return false;
    else if (row->cells.count != sheet->width)
        fail_width(slice);
    else if (row_may_be_header_or_trailer(sheet, row))
        check_is_data(slice);
    for (size_t i = sheet->columns.count; !slice->failed && i < sheet->width; i++)
        if (span_trim(row->cells.items[i].text).length)
            slice_fail(slice, i,
                       "there is a value, but the header has no name for it; give the column a name");
    return !slice->failed;
}

bool slice_next(struct slice *slice)
{
    struct record *row = &slice->row;
    while (!slice->failed && slice->used < slice->text.length) {
        struct span rest = { slice->text.at + slice->used, slice->text.length - slice->used };
        slice->row_line = slice->line_count;
        if (table_scan(rest, true, slice->sheet->delimiter, row) != SCAN_RECORD) {
            slice_fail(slice, row->cells.count, "a quote is never closed; " NO_QUOTES_ADVICE);
            break;
        }
        slice->used += row->raw.length + row->line_end.length;
        slice->line_count += 1 + row->inner_lines;
        if (check_row(slice)) {
            slice->row_count++;
            return true;
        }
    }
    return false;
}

void slice_free(struct slice *slice)
{
    free(slice->row.cells.items);
}
