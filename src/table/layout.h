/* Finding the separator and the header of a sheet from its first lines. */
#ifndef SUMSIGHT_TABLE_LAYOUT_H
#define SUMSIGHT_TABLE_LAYOUT_H

#include "sumsight/sheet.h"

struct layout_clues {
    struct span sample;
    bool sample_is_all;
    const struct strings *expected;
    char delimiter;       /* 0 unless it is settled */
    char usual_delimiter; /* for a table of one column */
    bool starts_at_top;   /* there are no titles to look for */
};

struct sheet_layout {
    char delimiter;
    char rival;   /* another separator that fits as well, or 0 */
    size_t start; /* of the table's first row in the sample */
    size_t title_count;
    size_t filled_width; /* the columns up to the last that has any text */
};

struct sheet_layout layout_find(const struct layout_clues *clues);

#endif
