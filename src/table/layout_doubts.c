/* Checking the detected layout for signs that it would drop data as a title, or take a header for data. */
#include "row_shape.h"

#include "cells.h"

#include <inttypes.h>

static bool row_contains(const struct row_shape *row, char c)
{
    return span_index(row->raw, c) < row->raw.length;
}

/* Whether rows above the header, with no empty line among them, are a table of their own. */
static enum layout_doubt doubt_about_block(const struct row_shape *rows, size_t count)
{
    if (count < 2 || rows->is_comment || rows->has_label)
        return DOUBT_NONE;
    bool start_with_numbers = true, have_numbers = true;
    for (size_t i = 1; i < count; i++) {
        if (rows[i].width != rows->width || rows[i].has_label || rows[i].starts_with_label ||
            (rows[i].filled > 1) != (rows->filled > 1))
            return DOUBT_NONE;
        start_with_numbers &= rows[i].starts_with_number;
        have_numbers &= rows[i].numbers > 0;
    }
    bool is_named = rows->common_names || rows->identifiers == rows->filled;
    if (rows->filled == 1)
        return is_named || (start_with_numbers && count > 2) ? DOUBT_TABLE_ABOVE : DOUBT_NONE;
    /* Two columns may also be the properties of a report, one to a line. */
    return rows->filled > 2 || is_named || have_numbers ? DOUBT_TABLE_ABOVE : DOUBT_TITLE;
}

/* A row of names after an empty line, with rows under it. */
static const struct row_shape *second_header(const struct row_shape *shapes, size_t header, size_t count)
{
    bool all_have_numbers = true;
    for (size_t i = header + 1; i + 1 < count; i++) {
        const struct row_shape *row = &shapes[i], *below = &shapes[i + 1];
        if (row->after_blank && i > header + 1 && !row->numbers && row->filled > 1 && !below->after_blank &&
            below->width == row->width) {
            bool are_names = row->common_names || row->identifiers == row->filled;
            bool lacks_number = all_have_numbers && below->numbers;
            if (row->width != shapes[header].width || (are_names && lacks_number) ||
                row->common_names == row->filled)
                return row;
        }
        /* If blank lines separate ordinary rows, a later one is no sign of a second table. */
        if (row->after_blank && i > header + 1)
            break;
        all_have_numbers &= row->numbers > 0;
    }
    return NULL;
}

static enum layout_doubt doubt_about_title(const struct row_shape *header, const struct row_shape *below,
                                           char delimiter)
{
    const struct row_shape *title = header - 1;
    if (header->has_expected || header->after_blank || title->is_comment || title->has_label ||
        header->common_names > title->common_names)
        return DOUBT_NONE;
    for (const char *other = ",;\t|"; *other; other++)
        if (*other != delimiter && row_contains(title, *other) && row_contains(header, *other))
            return DOUBT_TITLE_OR_HEADER;
    bool is_named = title->common_names || title->identifiers == title->filled;
    if (header->common_names ||
        (!header->numbers && below && below->numbers && !(is_named && header->is_spaced)))
        return DOUBT_NONE;
    bool is_prose = header->is_spaced && header->identifiers < header->filled;
    return is_named || is_prose ? DOUBT_TITLE_OR_HEADER : DOUBT_TITLE;
}

static enum layout_doubt doubt_about_numbers(const struct layout_input *input, const struct row_shape *header,
                                             const struct row_shape *below)
{
    /* "--key 1" finds its name in a first row that starts with 1. */
    bool is_named = header->has_expected && !cell_looks_numeric(span_of(input->expected->items[0]));
    if (!header->numbers || !cell_has_digit(header->raw) || is_named)
        return DOUBT_NONE;
    if (header->numbers == header->filled)
        return DOUBT_NUMBERS;
    if (header->common_names || (below && (header->number_columns & ~below->number_columns)))
        return DOUBT_NONE;
    if (header->number_columns & 1)
        return DOUBT_NUMBERS;
    return below && header->years < header->numbers ? DOUBT_SOME_NUMBERS : DOUBT_NONE;
}

static void doubt(struct sheet_layout *layout, enum layout_doubt kind, const struct row_shape *row)
{
    if (row && kind > layout->doubt) {
        layout->doubt = kind;
        layout->doubt_start = row->start;
    }
}

static void check_blocks_above(struct sheet_layout *layout, const struct row_shape *shapes, size_t titles)
{
    for (size_t start = 0, end; start < titles; start = end) {
        for (end = start + 1; end < titles && !shapes[end].after_blank;)
            end++;
        /* The first table may have a title too. */
        for (size_t first = start; first < end; first++)
            if (first == start || shapes[first].filled > shapes[first - 1].filled)
                doubt(layout, doubt_about_block(shapes + first, end - first), &shapes[first]);
    }
}

void layout_find_doubt(struct sheet_layout *layout, const struct layout_input *input,
                       const struct row_shape *shapes, size_t count)
{
    size_t titles = layout->title_count;
    const struct row_shape *header = &shapes[titles], *below = titles + 1 < count ? header + 1 : NULL;
    if (titles) {
        check_blocks_above(layout, shapes, titles);
        doubt(layout, doubt_about_title(header, below, layout->delimiter), header - 1);
    }
    if (!input->starts_at_top)
        doubt(layout, doubt_about_numbers(input, header, below), header);
    const struct row_shape *second = input->keeps_all_rows ? NULL : second_header(shapes, titles, count);
    /* An exact repeat of the header is reported later, by slice_next. */
    if (second && !span_equal(second->raw, header->raw))
        doubt(layout, DOUBT_TABLE_BELOW, second);
}

bool layout_describe_doubt(const char *name, enum layout_doubt kind, uint64_t line, uint64_t header_line,
                           struct error *err)
{
    switch (kind) {
    case DOUBT_NONE:
        return true;
    case DOUBT_TITLE:
        error_set(err, 0,
                  "%s: line %" PRIu64
                  " is left out as a title, though it could be the header; --header-line %" PRIu64
                  " confirms that the header is below it",
                  name, line, header_line);
        return true;
    case DOUBT_SOME_NUMBERS:
        error_set(err, 0,
                  "%s: line %" PRIu64 " is taken for the header, though it has numbers where the rows do; "
                  "give --no-header if it is data, or --header-line %" PRIu64 " to confirm it",
                  name, line, line);
        return true;
    case DOUBT_NUMBERS:
        return FAIL(err, 0,
                    "%s: line %" PRIu64
                    " has numbers where a header has names; give --no-header if it is data, "
                    "or --header-line %" PRIu64 " if it is the header",
                    name, line, line);
    case DOUBT_TITLE_OR_HEADER:
        return FAIL(
            err, 0,
            "%s: line %" PRIu64 " could be a title, or the header of rows with another number of fields; "
            "give --header-line %" PRIu64 " if it is a title, and otherwise mend the rows or name the "
            "--delimiter (tab, for a single column)",
            name, line, header_line);
    case DOUBT_TABLE_BELOW:
        return FAIL(err, 0,
                    "%s: a second table starts on line %" PRIu64 "; save each in a file of its own, or give "
                    "--header-line %" PRIu64 " for the second, or --keep-all-rows if that line is data",
                    name, line, line);
    case DOUBT_TABLE_ABOVE:
        break;
    }
    return FAIL(err, 0,
                "%s: one table starts on line %" PRIu64 " and a second on line %" PRIu64
                "; save each in a file of its "
                "own, or give --header-line %" PRIu64 " for the second",
                name, line, header_line, header_line);
}
