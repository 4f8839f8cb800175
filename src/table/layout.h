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
    bool no_quotes, keeps_all_rows;
};

/* From the slightest to the gravest. Up to DOUBT_SOME_NUMBERS they are only warned of. */
enum layout_doubt {
    DOUBT_NONE,
    DOUBT_TITLE,
    DOUBT_SOME_NUMBERS,
    DOUBT_NUMBERS,
    DOUBT_TITLE_OR_HEADER,
    DOUBT_TABLE_BELOW,
    DOUBT_TABLE_ABOVE,
};

struct sheet_layout {
    char delimiter;
    char rival;   /* another separator that fits as well, or 0 */
    size_t start; /* of the table's first row in the sample */
    size_t title_count;
    size_t filled_width; /* the columns up to the last that has any text */
    bool has_columns;    /* more than one */
    enum layout_doubt doubt;
    size_t doubt_start; /* of the row in the sample that raises it */
};

struct sheet_layout layout_find(const struct layout_clues *clues);
/* Puts a doubt about `line` into words, in *err. False if it is grave enough to refuse the file. */
bool layout_explain_doubt(const char *name, enum layout_doubt kind, uint64_t line, uint64_t header_line,
                          struct error *err);

#endif
