/* Telling a quote that is data, and that joins rows by chance, from one that encloses a value of several
 * lines. `width` is the table's. */
#ifndef SUMSIGHT_TABLE_STRAY_QUOTES_H
#define SUMSIGHT_TABLE_STRAY_QUOTES_H

#include "sumsight/table.h"

/* The column, from 1, whose quotes enclose what look like rows; else 0. `spaced`: the table has a space after
 * each separator. */
size_t stray_quote_column(const struct record *row, size_t width, char delimiter, bool spaced);
/* For the text of a record whose quote does not close, or closes in the middle of a field: how many rows it
 * has if quotes mean nothing. 0 if its lines do not look like rows. */
size_t stray_quote_rows(struct span text, size_t width, char delimiter);

#endif
