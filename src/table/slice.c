/* Stepping through the rows of a slice, and checking each. */
#include "sumsight/sheet.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

static bool is_ascii_block(const char *block)
{
    uint64_t words[4];
    memcpy(words, block, sizeof words);
    return !((words[0] | words[1] | words[2] | words[3]) & 0x8080808080808080U);
}

/* The length of the start that is UTF-8. Only the runs outside ASCII need the library. */
static size_t utf8_length(struct span text)
{
    for (size_t at = 0; at < text.length;) {
        while (text.length - at >= 32 && is_ascii_block(text.at + at))
            at += 32;
        while (at < text.length && !(text.at[at] & 0x80))
            at++;
        size_t start = at;
        while (at < text.length && text.at[at] & 0x80)
            at++;
        if (!text_is_utf8((struct span){ text.at + start, at - start }))
            return start;
    }
    return text.length;
}

void slice_start(struct slice *slice, const struct sheet *sheet, struct span text)
{
    slice->sheet = sheet;
    slice->text = text;
    slice->used = slice->line_count = slice->row_line = 0;
    slice->sound_length = utf8_length(text);
    slice->failed = false;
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
    error_set(err, 0, "%s: line %" PRIu64 ", %s", slice->sheet->name, slice->first_line + slice->row_line,
              slice->error.text);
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
    const char *advice = !slice->row.line_end.length && count < width ? "the file may be cut short"
                         : slice->offset == 0 && slice->row_line < 50
                             ? "mend the row, or give --delimiter or --header-line if the table is misread"
                         : count < width ? "mend the row"
                                         : "a value that holds the separator needs quotes";
    slice_fail(slice, MIN(count, width), "the row has %s%zu field%s where the table has %zu; %s",
               count > WIDTH_LIMIT ? "over " : "", MIN(count, WIDTH_LIMIT), plural((int64_t)count), width,
               advice);
}

/* False for an empty line, which is no row, and on failure. */
static bool check_row(struct slice *slice)
{
    const struct record *row = &slice->row;
    const struct sheet *sheet = slice->sheet;
    if (slice->used > slice->sound_length)
        fail_encoding(slice);
    else if (row->runaway_column)
        slice_fail(slice, row->runaway_column - 1,
                   "a quote is never closed, or one inside the value is not doubled");
    else if (!row->raw.length || (row->cells.count != sheet->width && record_is_blank(row)))
        return false;
    else if (row->cells.count != sheet->width)
        fail_width(slice);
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
            slice_fail(slice, row->cells.count, "a quote is never closed");
            break;
        }
        slice->used += row->raw.length + row->line_end.length;
        slice->line_count += 1 + row->inner_lines;
        if (check_row(slice))
            return true;
    }
    return false;
}

void slice_free(struct slice *slice)
{
    free(slice->row.cells.items);
}
