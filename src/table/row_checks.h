/* Rows that are valid CSV, but probably not the data that they seem to be. */
#ifndef SUMSIGHT_TABLE_ROW_CHECKS_H
#define SUMSIGHT_TABLE_ROW_CHECKS_H

#include "cells.h"
#include "sumsight/sheet.h"

#define NO_QUOTES_ADVICE "if quotes are ordinary characters in this file, give --no-quotes"
#define STRAY_QUOTE_ADVICE NO_QUOTES_ADVICE ", or if it is one value, --multiline"

/* stray_quotes.c: the column, from 1, whose quotes enclose what look like rows; else 0. */
size_t row_stray_quote_column(const struct sheet *sheet, const struct record *row, size_t width);

/* A quick filter on the first cell's first byte and length. False for nearly every row of data. */
static inline bool row_may_be_header_or_trailer(const struct sheet *sheet, const struct record *row)
{
    struct span text = row->cells.items[0].text;
    if (!text.length)
        return sheet->starts_unnamed;
    return sheet->cell_filter[(unsigned char)text.at[0]] >> text.length % 64 & 1 ||
           text.at[text.length - 1] == ' ';
}

/* repeated_header.c */

/* Fills sheet->cell_filter with the cells that a header or a trailer could start with. The columns must be
 * named. */
void sheet_fill_cell_filter(struct sheet *sheet);
bool row_repeats_header(const struct sheet *sheet, const struct record *row);

/* last_row.c */

/* Whether a row that is not the last is a trailer, as where files are joined end to end. */
bool row_is_early_trailer(const struct sheet *sheet, const struct record *row);

struct last_row {
    size_t start;  /* in the text; its length if that has no row */
    uint64_t line; /* from the text's first line, which is 0 */
    bool is_trailer, has_line_end, ends_in_quote;
    bool is_unreadable; /* a quote is left open, which reading the rows will report */
};

/* `text` is the end of the table, and `earlier_rows` come before it. */
struct last_row last_row_find(const struct sheet *sheet, struct span text, int64_t earlier_rows);

#endif
