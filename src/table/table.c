#include "sumsight/table.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

uint32_t table_count_lines(struct span text)
{
    uint32_t lines = 0;
    const char *end = text.at + text.length;
    for (const char *at = text.at; (at = memchr(at, '\n', (size_t)(end - at))); at++)
        lines++;
    for (const char *at = text.at; (at = memchr(at, '\r', (size_t)(end - at))); at++)
        lines += at + 1 == end || at[1] != '\n';
    return lines;
}

struct span table_take_line(struct span *rest)
{
    /* In steps, or each line of a text with only CRs would be a search to the end for an LF. */
    size_t length = 0, step;
    do {
        struct span part = span_to(span_from(*rest, length), KIB);
        step = span_index(span_to(part, span_index(part, '\n')), '\r');
        length += step;
    } while (step == KIB);
    struct span line = span_to(*rest, length);
    *rest = span_from(*rest, length + 1);
    return line;
}

size_t table_count_byte(struct span text, char wanted)
{
    size_t count = 0;
    for (size_t at; (at = span_index(text, wanted)) < text.length; text = span_from(text, at + 1))
        count++;
    return count;
}

size_t table_whole_lines(struct span text)
{
    size_t length = text.length - (text.length && text.at[text.length - 1] == '\r');
    while (length && text.at[length - 1] != '\n' && text.at[length - 1] != '\r')
        length--;
    return length;
}

void table_open(struct table *table, struct reader *from, char delimiter)
{
    *table = (struct table){ .from = from, .delimiter = delimiter, .next_line = 1 };
}

bool table_next(struct table *table)
{
    struct reader *from = table->from;
    struct record *record = &table->record;
    table->line = table->next_line;
    struct span window = reader_peek(from, 1);
    enum scan_result result;
    while ((result = table_scan(window, from->ended && !from->failed, table->delimiter, record)) ==
               SCAN_INCOMPLETE &&
           !from->ended && window.length <= RECORD_LIMIT)
        window = reader_peek(from, MIN(window.length * 2, RECORD_LIMIT + 1));
    if (result == SCAN_RECORD) {
        reader_skip(from, record->raw.length + record->line_end.length);
        table->next_line += 1 + record->inner_lines;
        return true;
    }
    if (from->failed)
        table->error = from->error;
    else if (result == SCAN_UNCLOSED_QUOTE)
        error_set(&table->error, 0, "line %" PRIu64 ", column %zu: a quote is never closed", table->line,
                  record->cells.count + 1);
    else if (window.length)
        error_set(&table->error, 0,
                  "line %" PRIu64 ": the row is longer than the limit of 64 MiB; is a quote left open?",
                  table->line);
    table->failed = from->failed || window.length;
    return false;
}

void table_close(struct table *table)
{
    free(table->record.cells.items);
}

struct span cell_value(struct cell cell, struct buffer *scratch)
{
    if (!cell.doubled_quotes)
        return cell.text;
    buffer_cut(scratch, 0);
    char *value = buffer_extend(scratch, cell.text.length);
    size_t length = 0;
    /* Each byte is copied, and the second quote of a pair is then overwritten, so no step waits for a load.
     */
    bool in_pair = false;
    for (size_t i = 0; i < cell.text.length; i++) {
        bool is_quote = cell.text.at[i] == '"';
        value[length] = cell.text.at[i];
        length += !(is_quote & in_pair);
        in_pair ^= is_quote;
    }
    buffer_cut(scratch, length);
    return (struct span){ scratch->data, scratch->length };
}

struct span record_value(const struct record *record, size_t column, struct buffer *scratch)
{
    return column < record->cells.count ? span_trim(cell_value(record->cells.items[column], scratch))
                                        : span_of("");
}

bool record_is_blank(const struct record *record)
{
    EACH (i, record->cells)
        if (span_trim(record->cells.items[i].text).length)
            return false;
    return true;
}

void table_write_field(struct buffer *out, struct span value, char delimiter)
{
    static const bool is_special[256] = { ['"'] = true, ['\n'] = true, ['\r'] = true };
    size_t plain_length = 0;
    while (plain_length < value.length && value.at[plain_length] != delimiter &&
           !is_special[(unsigned char)value.at[plain_length]])
        plain_length++;
    if (plain_length == value.length) {
        buffer_add(out, value.at, value.length);
        return;
    }
    char *at = buffer_extend(out, 2 * value.length + 2);
    *at++ = '"';
    for (size_t i = 0; i < value.length; i++) {
        if (value.at[i] == '"')
            *at++ = '"';
        *at++ = value.at[i];
    }
    *at++ = '"';
    buffer_cut(out, (size_t)(at - out->data));
}

void table_write_delimited_path(struct buffer *out, const char *path, char delimiter)
{
    char *safe = *path && strchr("=+-@# \t\r\n", *path) ? path_join(".", path) : NULL;
    table_write_field(out, span_of(safe ? safe : path), delimiter);
    free(safe);
}

void table_write_path(struct buffer *out, const char *path)
{
    table_write_delimited_path(out, path, ',');
}
