/* Splitting text into records and cells. The vector code takes only the usual forms of field, and leaves the
 * rest to scan_field, which has all the rules. */
#include "sumsight/table.h"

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

/* For the cells of one more block. */
static inline void make_room(struct record *record)
{
    if (record->cells.capacity - record->cells.count <= BLOCK) {
        record->cells.capacity = 2 * (record->cells.capacity + BLOCK);
        record->cells.items = xrealloc(record->cells.items, record->cells.capacity, sizeof(struct cell));
    }
}

/* Takes the fields that have no quote, a block at a time. True if that reached a line end, which *at then
 * points to; else *at is the start of a field. */
static bool scan_plain_fields(const char **at, const char *end, char delimiter, struct record *record)
{
    const char *field = *at;
    for (const char *block = field; end - block >= BLOCK && record->cells.count <= WIDTH_LIMIT;
         block += BLOCK) {
        make_room(record);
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

/* Steps through the separators, quotes and line ends of a text, in its whole blocks. */
struct marks {
    const char *block, *next_block, *end;
    uint32_t mask;
    char delimiter;
};

/* NULL once no whole block is left. */
static inline const char *next_mark(struct marks *marks)
{
    while (!marks->mask) {
        if (marks->end - marks->next_block < BLOCK)
            return NULL;
        const char *block = marks->block = marks->next_block;
        marks->next_block += BLOCK;
        marks->mask = match_mask(block, '"') | match_mask(block, '\n') | match_mask(block, '\r') |
                      match_mask(block, marks->delimiter);
    }
    const char *mark = marks->block + __builtin_ctz(marks->mask);
    marks->mask &= marks->mask - 1;
    return mark;
}

/* The opening quote has been taken. Returns the mark that ends the field, or NULL unless the value is on one
 * line and that mark is right after its closing quote. */
static inline const char *take_quoted_field(struct marks *marks, const char *opening, struct cell *cell)
{
    *cell = (struct cell){ .quoted = true };
    for (;;) {
        const char *closing;
        while ((closing = next_mark(marks)) && *closing == marks->delimiter)
            continue;
        const char *after = closing && *closing == '"' ? next_mark(marks) : NULL;
        if (!after || after != closing + 1)
            return NULL;
        cell->text = (struct span){ opening + 1, (size_t)(closing - opening - 1) };
        if (*after != '"')
            return after;
        cell->doubled_quotes = true;
    }
}

/* Like scan_plain_fields, but a field at a time, and it also takes fields that are simply quoted. */
static bool scan_mixed_fields(const char **at, const char *end, char delimiter, struct record *record)
{
    struct marks marks = { .next_block = *at, .end = end, .delimiter = delimiter };
    for (const char *mark; record->cells.count <= WIDTH_LIMIT && (mark = next_mark(&marks)); *at = mark + 1) {
        /* It is filled in place, since copying a cell just after its flags are set stalls the processor. */
        make_room(record);
        struct cell *cell = &record->cells.items[record->cells.count];
        if (*mark != '"')
            *cell = (struct cell){ .text = { *at, (size_t)(mark - *at) } };
        else if (mark != *at || record->no_quotes || !(mark = take_quoted_field(&marks, mark, cell)))
            return false;
        record->cells.count++;
        if (*mark != delimiter) {
            *at = mark;
            return true;
        }
    }
    return false;
}

static bool scan_usual_fields(const char **at, const char *end, char delimiter, struct record *record)
{
    return scan_plain_fields(at, end, delimiter, record) || scan_mixed_fields(at, end, delimiter, record);
}
#else
#define scan_usual_fields(at, end, delimiter, record) false
#endif

enum scan_result table_scan(struct span text, bool final, char delimiter, struct record *record)
{
    const char *at = text.at, *end = text.at + text.length;
    record->cells.count = 0;
    record->inner_lines = 0;
    record->runaway_column = 0;
    if (!text.length)
        return SCAN_INCOMPLETE;
    while (!scan_usual_fields(&at, end, delimiter, record) && (at = scan_field(at, end, delimiter, record)) &&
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

/* Steps through the quotes of a text. Where they are dense, a call of memchr for each would be most of the
 * work. */
struct quotes {
    const char *block, *rest, *end;
    uint32_t mask; /* of those in `block` that have not been taken */
};

static inline const char *next_quote(struct quotes *quotes)
{
    if (quotes->mask) {
        const char *quote = quotes->block + __builtin_ctz(quotes->mask);
        quotes->mask &= quotes->mask - 1;
        return quote;
    }
    const char *quote = memchr(quotes->rest, '"', (size_t)(quotes->end - quotes->rest));
    quotes->rest = quote ? quote + 1 : quotes->end;
#ifdef __SSE2__
    if (quotes->end - quotes->rest >= BLOCK) {
        quotes->block = quotes->rest;
        quotes->mask = match_mask(quotes->block, '"');
        quotes->rest += BLOCK;
    }
#endif
    return quote;
}

/* Hops from quote to quote, and looks for line ends only in the unquoted stretches that pass `from`. */
static size_t last_record_end(struct span text, char delimiter, size_t from)
{
    const char *at = text.at, *end = text.at + text.length;
    size_t found = 0;
    struct quotes quotes = { .rest = at, .end = end };
    while (at < end) {
        const char *quote = next_quote(&quotes), *back = quote ? quote : end;
        if (back >= text.at + from) {
            while (back > at && back[-1] != '\n' && back[-1] != '\r')
                back--;
            found = back > at ? (size_t)(back - text.at) : found;
        }
        if (quote && starts_field(text.at, quote, delimiter))
            while ((quote = next_quote(&quotes)) && quote + 1 < end && quote[1] == '"')
                next_quote(&quotes);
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
