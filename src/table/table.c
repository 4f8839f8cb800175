#include "sumsight/table.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>
#ifdef __SSE2__
#include <emmintrin.h>
#endif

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

/* Returns the end of the field, or NULL if its quote is not closed. */
static const char *scan_field(const char *at, const char *end, char delimiter, struct record *record)
{
    const char *quote = at;
    while (quote < end && *quote == ' ' && delimiter != ' ')
        quote++;
    struct cell cell = { .text = { at, 0 } };
    if (quote == end || *quote != '"' || record->no_quotes) {
        cell.text.length = (size_t)(field_end(at, end, delimiter) - at);
        PUSH(record->cells, cell);
        return at + cell.text.length;
    }
    const char *closing = closing_quote(quote + 1, end, &cell);
    if (!closing)
        return NULL;
    cell.text = (struct span){ quote + 1, (size_t)(closing - quote - 1) };
    cell.quoted = true;
    uint32_t lines = table_count_lines(cell.text);
    if (lines) {
        record->first_multiline = record->inner_lines ? record->first_multiline : record->cells.count;
        record->last_multiline = record->cells.count;
    }
    record->inner_lines += lines;
    const char *after = field_end(closing + 1, end, delimiter);
    if (after > closing + 1 &&
        span_trim((struct span){ closing + 1, (size_t)(after - closing - 1) }).length) {
        /* Text goes on, so the quotes are data. */
        cell = (struct cell){ .text = { at, (size_t)(after - at) } };
        if (lines && !record->runaway_column)
            record->runaway_column = record->cells.count + 1;
    }
    PUSH(record->cells, cell);
    return after;
}

#ifdef __SSE2__
enum { BLOCK = 32 };

static uint32_t match_mask(const char *block, char wanted)
{
    __m128i all = _mm_set1_epi8(wanted);
    __m128i low = _mm_cmpeq_epi8(_mm_loadu_si128((const __m128i_u *)block), all);
    __m128i high = _mm_cmpeq_epi8(_mm_loadu_si128((const __m128i_u *)(block + 16)), all);
    return (uint32_t)_mm_movemask_epi8(low) | (uint32_t)_mm_movemask_epi8(high) << 16;
}

/* Takes the fields that have no quote, a block at a time. True if that reached a line end, which *at then
 * points to; else *at is the start of a field. */
static bool scan_plain_fields(const char **at, const char *end, char delimiter, struct record *record)
{
    const char *field = *at;
    for (const char *block = field; end - block >= BLOCK && record->cells.count <= WIDTH_LIMIT;
         block += BLOCK) {
        if (record->cells.capacity - record->cells.count <= BLOCK) {
            record->cells.capacity = 2 * (record->cells.capacity + BLOCK);
            record->cells.items = xrealloc(record->cells.items, record->cells.capacity, sizeof(struct cell));
        }
        uint32_t stops = match_mask(block, '"') | match_mask(block, '\n') | match_mask(block, '\r');
        const char *stop = stops ? block + __builtin_ctz(stops) : NULL;
        bool line_ends = stop && *stop != '"';
        uint32_t first_stop = stops & -stops;
        uint32_t ends = (match_mask(block, delimiter) & (first_stop - 1)) | (line_ends ? first_stop : 0);
        struct cell *cell = record->cells.items + record->cells.count;
        for (; ends; ends &= ends - 1) {
            const char *after = block + __builtin_ctz(ends);
            *cell++ = (struct cell){ .text = { field, (size_t)(after - field) } };
            field = after + 1;
        }
        record->cells.count = (size_t)(cell - record->cells.items);
        if (stop) {
            *at = line_ends ? stop : field;
            return line_ends;
        }
    }
    *at = field;
    return false;
}
#else
#define scan_plain_fields(at, end, delimiter, record) false
#endif

enum scan_result table_scan(struct span text, bool final, char delimiter, struct record *record)
{
    const char *at = text.at, *end = text.at + text.length;
    record->cells.count = 0;
    record->inner_lines = 0;
    record->runaway_column = 0;
    if (!text.length)
        return SCAN_INCOMPLETE;
    while (!scan_plain_fields(&at, end, delimiter, record) && (at = scan_field(at, end, delimiter, record)) &&
           at < end && *at == delimiter) {
        record->cells.count = MIN(record->cells.count, WIDTH_LIMIT + 1);
        at++;
    }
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

static bool starts_field(const char *text, const char *quote, char delimiter)
{
    while (quote > text && quote[-1] == ' ' && delimiter != ' ')
        quote--;
    return quote == text || quote[-1] == delimiter || quote[-1] == '\n' || quote[-1] == '\r';
}

/* Hops from quote to quote, and looks for line ends only in the unquoted stretches that pass `from`. */
static size_t last_record_end(struct span text, char delimiter, size_t from)
{
    const char *at = text.at, *end = text.at + text.length;
    size_t found = 0;
    while (at < end) {
        const char *quote = memchr(at, '"', (size_t)(end - at)), *back = quote ? quote : end;
        if (back >= text.at + from) {
            while (back > at && back[-1] != '\n' && back[-1] != '\r')
                back--;
            found = back > at ? (size_t)(back - text.at) : found;
        }
        if (quote && starts_field(text.at, quote, delimiter))
            quote = closing_quote(quote + 1, end, &(struct cell){ 0 });
        at = quote ? quote + 1 : end;
    }
    return found;
}

size_t table_whole_records(struct span text, char delimiter)
{
    if (text.length && text.at[text.length - 1] == '\r')
        text.length--; /* it may be half of a CRLF */
    size_t found = text.length > 4 * KIB ? last_record_end(text, delimiter, text.length - 4 * KIB) : 0;
    return found || !text.length ? found : last_record_end(text, delimiter, 0);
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
    for (size_t i = 0; i < cell.text.length; i += 1 + (cell.text.at[i] == '"'))
        value[length++] = cell.text.at[i];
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

void table_write_path(struct buffer *out, const char *path)
{
    char *safe = *path && strchr("=+-@# \t\r\n", *path) ? path_join(".", path) : NULL;
    table_write_field(out, span_of(safe ? safe : path), ',');
    free(safe);
}
