/* A line of a control file as cells, which point into the line. */
#ifndef SUMSIGHT_SIDECAR_LINE_CELLS_H
#define SUMSIGHT_SIDECAR_LINE_CELLS_H

#include "lines.h"

#define CELL_LIMIT BARE_COLUMN_LIMIT

struct cells {
    struct span items[CELL_LIMIT];
    size_t count;
    size_t name;    /* CELL_LIMIT if there is none */
    char delimiter; /* 0 for blanks */
};

void cells_add(struct cells *cells, struct span text);
/* False, with no cells added, if the line has no delimiter. */
bool cells_split_delimited(struct span line, struct cells *cells);
void cells_split_at_blanks(struct span line, struct cells *cells);
bool cell_is_number(struct span text);

/* line_keys.c. Adds keys that are in another form than "key: value" to the stanza. False if there are none.
 */
bool line_control_keys(struct lines *lines, struct span line, const struct cells *delimited);
/* "FILE=a.csv|ROWS=611" or "a.csv rows=611". With a count, such a line may stand in any manifest. */
bool line_pairs(struct lines *lines, struct span line, const struct cells *delimited);

#endif
