/* Finding the separator and the header of a sheet from its first lines. */
#ifndef SUMSIGHT_TABLE_LAYOUT_H
#define SUMSIGHT_TABLE_LAYOUT_H

#include "sumsight/sheet.h"

struct layout_input {
    struct span sample;
    bool sample_is_all;
    const struct strings *expected;
    char delimiter;         /* 0 if it is to be detected */
    char default_delimiter; /* for a table of one column */
    const char *candidates; /* the separators to try; NULL for the usual four */
    bool starts_at_top;     /* there are no titles to look for */
    bool no_quotes, keeps_all_rows;
};

/* In order of severity. Those up to DOUBT_SOME_NUMBERS are warnings, and the rest are errors. */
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
    char tied_delimiter; /* another separator that fits as well, or 0 */
    size_t start;        /* of the table's first row in the sample */
    size_t title_count;
    size_t filled_width; /* the columns up to the last that has any text */
    bool has_columns;    /* more than one */
    enum layout_doubt doubt;
    size_t doubt_start; /* of the row in the sample that raises it */
};

struct sheet_layout layout_find(const struct layout_input *input);
/* Writes the message for a doubt about `line` to *err. True for a warning, false for an error. */
bool layout_describe_doubt(const char *name, enum layout_doubt kind, uint64_t line, uint64_t header_line,
                           struct error *err);

#endif
