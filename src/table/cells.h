/* What a cell's text suggests about its row. These are evidence for a guess, never a column's type. */
#ifndef SUMSIGHT_TABLE_CELLS_H
#define SUMSIGHT_TABLE_CELLS_H

#include "sumsight/base.h"

#define TRAILER_WORDS "trailer trl trlr tlr footer ftr eof"

/* A number, date or time, or the dash that stands for a missing one. */
bool cell_looks_numeric(struct span text);
/* For such a cell: a year, a date or a range, as the columns of a pivot table have. */
bool cell_could_name_period(struct span number);
bool cell_has_digit(struct span text);
/* Whether it ends in a word that is common in column names and rare in values, as "Full name" and "order_id"
 * do. */
bool cell_is_common_column_name(struct span text);
/* One word of small letters, digits and underscores, as programs name columns. */
bool cell_is_identifier(struct span text);
/* The first cell of a line such as "Exported:,2024-02-01". */
bool cell_is_title_label(struct span text);
/* What a trailer has after its label: nothing, a number, a date, a checksum, or "rows=5". */
bool cell_is_figure(struct span text);
bool cell_is_in_capitals(struct span word);
/* Takes the next run of letters, or of digits. */
struct span cell_take_run(struct span *rest, bool (*is_member)(char));

#endif
