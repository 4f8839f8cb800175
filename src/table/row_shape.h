/* What layout detection records about each sampled row. */
#ifndef SUMSIGHT_TABLE_ROW_SHAPE_H
#define SUMSIGHT_TABLE_ROW_SHAPE_H

#include "layout.h"

/* Blank rows are not recorded. */
struct row_shape {
    struct span raw;
    size_t start, width, filled, filled_width, numbers;
    size_t common_names, identifiers; /* cells that look like the names of columns */
    size_t years;                     /* numbers that could name a column: years, dates and ranges */
    uint64_t number_columns;          /* a bit for each of the first 64 */
    bool first_is_filled, starts_with_number, has_label, has_stray_quote, is_comment, after_blank;
    bool has_expected, starts_with_label, is_spaced;
};

/* layout_doubts.c: sets the layout's doubt, if there is one about the header that was chosen. */
void layout_find_doubt(struct sheet_layout *layout, const struct layout_input *input,
                       const struct row_shape *shapes, size_t count);

#endif
