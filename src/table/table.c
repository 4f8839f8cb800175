#include "sumsight/table.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

static const char *field_end(const char *at, const char *end, char delimiter)
{
    while (at < end && *at != delimiter && *at != '\n' && *at != '\r')
        at++;
    return at;
}

/* `at` is just past an opening quote. Returns the closing one, or NULL. */
static const char *closing_quote(const char *at, const char *end, struct cell *cell)
{
    for (; (at = memchr(at, '"', (size_t)(end - at))); at += 2) {
        if (at + 1 == end || at[1] != '"')
            return at;
        cell->doubled_quotes = true;
    }
    return NULL;
}

/* Returns the end of the field, or NULL if its quote is not closed. */
static const char *scan_field(const char *at, const char *end, char delimiter, struct record *record)
{
    const char *quote = at;
    while (quote < end && *quote == ' ' && delimiter != ' ')
        quote++;
    struct cell cell = { { at, 0 }, false };
    if (quote == end || *quote != '"') {
        cell.text.length = (size_t)(field_end(at, end, delimiter) - at);
        PUSH(record->cells, cell);
        return at + cell.text.length;
    }
    const char *closing = closing_quote(quote + 1, end, &cell);
    if (!closing)
        return NULL;
    cell.text = (struct span){ quote + 1, (size_t)(closing - quote - 1) };
    for (size_t i = 0; i < cell.text.length; i++)
        record->inner_lines += cell.text.at[i] == '\n';
    const char *after = field_end(closing + 1, end, delimiter);
    if (span_trim((struct span){ closing + 1, (size_t)(after - closing - 1) }).length)
        cell =
            (struct cell){ { at, (size_t)(after - at) }, false }; /* text goes on, so the quotes are data */
    PUSH(record->cells, cell);
    return after;
}

enum scan_result table_scan(struct span text, bool final, char delimiter, struct record *record)
{
    const char *at = text.at, *end = text.at + text.length;
    record->cells.count = 0;
    record->inner_lines = 0;
    if (!text.length)
        return SCAN_INCOMPLETE;
    while ((at = scan_field(at, end, delimiter, record)) && at < end && *at == delimiter)
        at++;
    if (!at)
        return final ? SCAN_UNCLOSED_QUOTE : SCAN_INCOMPLETE;
    if (!final && (at == end || (*at == '\r' && at + 1 == end)))
        return SCAN_INCOMPLETE;
    record->raw = (struct span){ text.at, (size_t)(at - text.at) };
    record->line_end = (struct span){ at, at == end                                      ? 0
                                          : *at == '\r' && at + 1 < end && at[1] == '\n' ? 2
                                                                                         : 1 };
    return SCAN_RECORD;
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
    for (size_t i = 0; i < cell.text.length; i += 1 + (cell.text.at[i] == '"'))
        buffer_char(scratch, cell.text.at[i]);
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
    bool plain = true;
    for (size_t i = 0; i < value.length; i++)
        plain &= value.at[i] != delimiter && value.at[i] != '"' && value.at[i] != '\n' && value.at[i] != '\r';
    if (plain) {
        buffer_add(out, value.at, value.length);
        return;
    }
    buffer_char(out, '"');
    for (size_t i = 0; i < value.length; i++) {
        if (value.at[i] == '"')
            buffer_char(out, '"');
        buffer_char(out, value.at[i]);
    }
    buffer_char(out, '"');
}

void table_write_path(struct buffer *out, const char *path)
{
    char *safe = *path && strchr("=+-@# \t\r\n", *path) ? path_join(".", path) : NULL;
    table_write_field(out, span_of(safe ? safe : path), ',');
    free(safe);
}
