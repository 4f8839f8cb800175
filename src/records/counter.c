#include "sumsight/records.h"

#include "sumsight/table.h"

#include <stdlib.h>

struct record_counter {
    struct buffer text;
    bool is_json;
};

bool records_name_is_table(struct span name)
{
    return span_among_nocase(path_extension(name), "csv tsv tab psv jsonl ndjson");
}

struct record_counter *record_counter_new(struct span name)
{
    struct record_counter *counter = xcalloc(1, sizeof *counter);
    counter->is_json = span_among_nocase(path_extension(name), "jsonl ndjson");
    return counter;
}

void record_counter_add(struct record_counter *counter, struct span bytes)
{
    buffer_add(&counter->text, bytes.at, bytes.length);
}

struct record_count record_counter_finish(struct record_counter *counter)
{
    struct span text = { buffer_string(&counter->text), counter->text.length };
    struct span first = span_to(text, span_index(text, '\n'));
    char delimiter = 0;
    for (const char *each = ",;\t|"; *each && !counter->is_json; each++)
        delimiter = span_index(first, *each) < first.length ? *each : delimiter;
    struct record_count count = { .trailer_count = -1, .format = RECORDS_LINES };
    count.format = counter->is_json ? RECORDS_JSON_LINES : delimiter ? RECORDS_DELIMITED : RECORDS_LINES;
    count.lacks_line_end = text.length && !char_is_blank(text.at[text.length - 1]);
    count.lines = table_count_lines(text) + count.lacks_line_end;
    count.may_have_header = text.length && !counter->is_json;
    struct record row = { .no_quotes = !delimiter };
    for (size_t at = 0; table_scan(span_from(text, at), true, delimiter, &row) == SCAN_RECORD;
         at += row.raw.length + row.line_end.length) {
        count.records += row.raw.length > 0;
        count.trailers = span_starts_nocase(row.raw, "TRAILER");
    }
    if (span_index(span_to(text, 4 * KIB), 0) < MIN(text.length, 4 * KIB))
        count = (struct record_count){ .trailer_count = -1 };
    free(row.cells.items);
    buffer_free(&counter->text);
    free(counter);
    return count;
}
