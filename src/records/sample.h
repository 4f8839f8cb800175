/* A few neighbouring rows of a table, split into cells so that their columns can be compared. */
#ifndef SUMSIGHT_RECORDS_SAMPLE_H
#define SUMSIGHT_RECORDS_SAMPLE_H

#include "sumsight/table.h"

#define SAMPLE_ROWS 12
#define SAMPLE_COLUMNS 24

/* It points into the text that it was read from. */
struct sample_row {
    struct span raw;
    size_t width, filled; /* all of its cells, and those with text */
    bool after_blank;     /* an empty row is above it */
    bool has_quoted_cell; /* on one line */
    struct span cells[SAMPLE_COLUMNS];
};

/* Rows that have only blanks and delimiters are left out. */
struct sample {
    size_t count;
    bool has_runaway; /* a quote spans lines and ends in mid-field */
    struct sample_row rows[SAMPLE_ROWS];
};

struct dialect {
    char delimiter; /* 0 if each line is one cell */
    bool no_quotes;
};

/* The first rows of the text. Unless it `is_all`, a row with no line end is left out. */
void sample_read_first(struct sample *sample, struct span text, bool is_all, struct dialect dialect);
/* The last rows, up to a limit. The text starts with a row, and leaves no quote open. */
void sample_read_last(struct sample *sample, struct span text, size_t limit, struct dialect dialect);

/* Trimmed, and empty if the row or the sample has no such column. */
static inline struct span sample_cell(const struct sample_row *row, size_t column)
{
    return column < MIN(row->width, SAMPLE_COLUMNS) ? row->cells[column] : (struct span){ "", 0 };
}

/* A line such as "----+-----", which database clients print under the columns' names. */
bool line_is_rule(struct span line);

#endif
