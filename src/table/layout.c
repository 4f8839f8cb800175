/* Detecting the separator and the header, by trying each separator on the first rows. A row is skipped as a
 * title only on evidence: a ragged table must be an error, and not silently lose its first rows. */
#include "row_shape.h"

#include "cells.h"

#include <stdlib.h>
#include <string.h>

#define SAMPLE_ROW_LIMIT 200
#define TITLE_LIMIT 50

struct trial {
    struct sheet_layout layout;
    bool has_expected;
    size_t ragged_rows, stray_quotes;
};

static bool holds_all(const struct record *row, const struct strings *names)
{
    struct buffer folded = { 0 }, scratch = { 0 };
    struct map held = { 0 };
    EACH (i, row->cells) {
        buffer_cut(&folded, 0);
        text_normalise(&folded, record_value(row, i, &scratch), true);
        *map_put(&held, folded.data, folded.length) = &held;
    }
    bool all = true;
    EACH (i, *names) {
        buffer_cut(&folded, 0);
        text_normalise(&folded, span_of(names->items[i]), true);
        all = all && map_get(&held, folded.data, folded.length);
    }
    map_free(&held);
    buffer_free(&folded);
    buffer_free(&scratch);
    return all;
}

static struct row_shape shape_of(const struct record *row)
{
    struct row_shape shape = { .raw = row->raw,
                               .is_spaced = row->cells.count > 1,
                               .width = row->cells.count,
                               .is_comment = span_starts_nocase(row->raw, "#") };
    EACH (i, row->cells) {
        struct span text = span_trim(row->cells.items[i].text);
        if (!text.length)
            continue;
        bool numeric = cell_looks_numeric(text);
        shape.is_spaced &=
            !i || (span_starts_nocase(row->cells.items[i].text, " ") && !row->cells.items[i].quoted);
        shape.starts_with_label |= !shape.filled && cell_is_title_label(text);
        shape.common_names += cell_is_common_column_name(text);
        shape.identifiers += cell_is_identifier(text);
        shape.years += numeric && cell_could_name_period(text);
        shape.number_columns |= numeric && i < 64 ? UINT64_C(1) << i : 0;
        shape.starts_with_number |= numeric && !shape.filled;
        shape.first_is_filled |= i == 0;
        shape.filled++;
        shape.filled_width = i + 1;
        shape.numbers += numeric;
        shape.has_label |= span_ends_nocase(text, ":");
        shape.has_stray_quote |= !row->cells.items[i].doubled_quotes && span_index(text, '"') < text.length;
    }
    return shape;
}

static size_t read_shapes(const struct layout_input *input, char delimiter, struct row_shape *shapes)
{
    struct record row = { .no_quotes = input->no_quotes };
    size_t count = 0;
    bool after_blank = false;
    for (size_t at = 0;
         count < SAMPLE_ROW_LIMIT &&
         table_scan(span_from(input->sample, at), input->sample_is_all, delimiter, &row) == SCAN_RECORD;
         at += row.raw.length + row.line_end.length) {
        struct row_shape shape = shape_of(&row);
        shape.start = at;
        shape.after_blank = after_blank;
        after_blank = !shape.filled;
        if (!shape.filled)
            continue;
        shape.has_expected = count <= TITLE_LIMIT && input->expected && input->expected->count &&
                             holds_all(&row, input->expected);
        shapes[count++] = shape;
    }
    free(row.cells.items);
    return count;
}

static bool is_title(const struct row_shape *row, const struct row_shape *header)
{
    if (row->has_expected)
        return false;
    if (header->has_expected)
        return row->filled < header->filled || row->is_comment || header->after_blank;
    if (row->filled >= header->filled && !row->is_comment)
        return false;
    if (row->is_comment && row->filled < header->filled)
        return !header->starts_with_number;
    if (row->filled == 1 && row->first_is_filled)
        return !header->starts_with_number &&
               (row->width != header->width || header->width > 2 || header->after_blank || !header->numbers);
    bool groups_columns = row->width == header->width && row->width > 2 && row->filled * 2 <= header->filled;
    return !header->numbers && row->filled < header->filled &&
           (header->after_blank || row->has_label || row->numbers || groups_columns);
}

static bool is_under_titles(const struct row_shape *shapes, size_t count, size_t header)
{
    size_t narrow = 0;
    for (size_t i = 0; i < header; i++) {
        if (!is_title(&shapes[i], &shapes[header]))
            return false;
        narrow += shapes[i].width != shapes[header].width && !shapes[i].is_comment;
    }
    /* Otherwise it is likelier that the rows above are the table, and this one is at fault. */
    return !shapes[header].is_comment &&
           (count - header >= MAX(narrow, 2) || shapes[header].after_blank || shapes[header].has_expected);
}

static size_t find_header(const struct row_shape *shapes, size_t count)
{
    size_t found = 0;
    for (size_t i = 1; i < count && i <= TITLE_LIMIT; i++) {
        /* Once a full header is followed by a row of the same width, the rest is data. */
        if (found && shapes[found].filled == shapes[found].width && shapes[i].width == shapes[found].width &&
            !shapes[i].has_expected)
            break;
        if (is_under_titles(shapes, count, i))
            found = i;
    }
    return found;
}

static struct trial try_delimiter(const struct layout_input *input, char delimiter)
{
    struct row_shape shapes[SAMPLE_ROW_LIMIT];
    size_t count = read_shapes(input, delimiter, shapes);
    struct trial trial = { .layout.delimiter = delimiter };
    if (!count)
        return trial;
    size_t header = input->starts_at_top ? 0 : find_header(shapes, count);
    trial.layout.start = shapes[header].start;
    trial.layout.title_count = trial.ragged_rows = header;
    trial.has_expected = shapes[header].has_expected;
    trial.layout.has_columns = shapes[header].width > 1;
    for (size_t i = header; i < count; i++) {
        trial.ragged_rows += shapes[i].width != shapes[header].width;
        trial.stray_quotes += shapes[i].has_stray_quote;
        trial.layout.filled_width = MAX(trial.layout.filled_width, shapes[i].filled_width);
    }
    layout_find_doubt(&trial.layout, input, shapes, count);
    return trial;
}

/* Positive if `a` fits better. */
static int compare_trials(const struct trial *a, const struct trial *b)
{
    const int orders[] = { ORDER(a->has_expected, b->has_expected),
                           ORDER(a->layout.has_columns, b->layout.has_columns),
                           ORDER(b->ragged_rows, a->ragged_rows),
                           ORDER(b->layout.title_count, a->layout.title_count),
                           ORDER(b->stray_quotes, a->stray_quotes),
                           /* Values seldom hold tabs. */
                           ORDER(a->layout.delimiter == '\t', b->layout.delimiter == '\t') };
    for (size_t i = 0; i < COUNT(orders); i++)
        if (orders[i])
            return orders[i];
    return 0;
}

struct sheet_layout layout_find(const struct layout_input *input)
{
    if (input->delimiter)
        return try_delimiter(input, input->delimiter).layout;
    struct trial best = try_delimiter(input, input->default_delimiter);
    for (const char *delimiter = input->candidates ? input->candidates : ",;\t|"; *delimiter; delimiter++) {
        if (*delimiter == input->default_delimiter)
            continue;
        struct trial trial = try_delimiter(input, *delimiter);
        int order = trial.layout.has_columns ? compare_trials(&trial, &best) : -1;
        if (order > 0)
            best = trial;
        else if (order == 0)
            best.layout.tied_delimiter = *delimiter;
    }
    return best.layout;
}
