#include "sample.h"

#include <stdlib.h>
#include <string.h>

static bool take_record(struct span *rest, bool is_all, struct dialect dialect, struct record *record)
{
    record->no_quotes = dialect.no_quotes || !dialect.delimiter;
    if (table_scan(*rest, is_all, dialect.delimiter, record) != SCAN_RECORD)
        return false;
    *rest = span_from(*rest, record->raw.length + record->line_end.length);
    return true;
}

static void add_row(struct sample *sample, const struct record *record, bool is_one_cell, bool after_blank)
{
    struct sample_row *row = &sample->rows[sample->count++];
    row->raw = record->raw;
    row->width = is_one_cell ? 1 : record->cells.count;
    row->filled = 0;
    row->after_blank = after_blank;
    row->has_quoted_cell = false;
    for (size_t i = 0; i < row->width; i++) {
        struct span text = is_one_cell ? record->raw : record->cells.items[i].text;
        if (text.length && (char_is_blank(text.at[0]) || char_is_blank(text.at[text.length - 1])))
            text = span_trim(text);
        row->filled += text.length > 0;
        row->has_quoted_cell |= record->cells.items[i].quoted && !record->inner_lines;
        if (i < SAMPLE_COLUMNS)
            row->cells[i] = text;
    }
    sample->has_runaway |= record->runaway_column > 0;
}

void sample_read_first(struct sample *sample, struct span text, bool is_all, struct dialect dialect)
{
    struct record record = { 0 };
    bool after_blank = false;
    sample->count = 0;
    sample->has_runaway = false;
    while (sample->count < SAMPLE_ROWS && take_record(&text, is_all, dialect, &record)) {
        bool is_blank = record_is_blank(&record);
        if (!is_blank)
            add_row(sample, &record, !dialect.delimiter, after_blank);
        after_blank = is_blank;
    }
    free(record.cells.items);
}

/* Where the text's last line starts, if that is sure to be a whole row. Else 0. */
static size_t last_row_start(struct span text, struct dialect dialect)
{
    size_t start = span_strip(text, "", "\r\n").length;
    while (start && text.at[start - 1] != '\n' && text.at[start - 1] != '\r')
        start--;
    size_t blanks = start - span_strip(span_to(text, start), "", "\r\n").length;
    if (blanks > 2 || (blanks == 2 && text.at[start - 2] == text.at[start - 1]))
        return 0; /* so that the empty line above it is seen */
                  /* The last line of a longer row has the quote that closes a value. */
    struct span line = span_from(text, start);
    return !dialect.delimiter || dialect.no_quotes || span_index(line, '"') == line.length ? start : 0;
}

void sample_read_last(struct sample *sample, struct span text, size_t limit, struct dialect dialect)
{
    struct record record = { 0 };
    const char *ends[SAMPLE_ROWS + 1]; /* a ring of where the last rows end */
    size_t count = 0;
    struct span rest = span_from(text, limit == 1 ? last_row_start(text, dialect) : 0);
    ends[0] = rest.at;
    while (take_record(&rest, true, dialect, &record))
        if (!record_is_blank(&record))
            ends[++count % COUNT(ends)] = rest.at;
    free(record.cells.items);
    const char *start = ends[(count - MIN(count, limit)) % COUNT(ends)];
    sample_read_first(sample, span_from(text, (size_t)(start - text.at)), true, dialect);
}

bool line_is_rule(struct span line)
{
    return !span_strip(line, "-=+|,; \t", "").length &&
           (span_find(line, "--") < line.length || span_find(line, "==") < line.length);
}
