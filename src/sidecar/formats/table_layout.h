/* The separator of a CSV or TSV manifest, and what its columns hold. */
#ifndef SUMSIGHT_SIDECAR_TABLE_LAYOUT_H
#define SUMSIGHT_SIDECAR_TABLE_LAYOUT_H

#include "parse.h"
#include "sumsight/table.h"

#define COLUMN_LIMIT 512
#define TITLE_ROW_LIMIT 50

/* What a header must have beside a column of names. */
enum header_need { NEEDS_DIGESTS, NEEDS_COUNTS, NEEDS_NOTHING };

struct layout {
    char delimiter;
    size_t rows_above; /* titles, and the header if there is one */
    VECTOR(struct column) columns;
    VECTOR(struct span) headings; /* "column 1" and so on if there is no header */
    struct buffer header;         /* its raw text, to skip it where it is repeated */
    int score;
    const char *format; /* NULL unless it has a name of its own */
    enum header_need needs;
    bool needs_sizes;       /* as in struct parsed */
    bool header_has_number; /* as in "H|20310105|3", which is no header then */
    bool is_headless;       /* the last row above the entries is not their header */
    bool inferred;          /* from a row's values, so the rows above that one may be data too */
};

/* From parse->head. Its score is 0 if the text is no table that lists files. */
struct layout table_layout_find(struct parse *parse);
void table_layout_free(struct layout *layout);
bool table_cell_is_digest(struct span value);
bool table_row_has_digest(const struct record *row);

/* table_headless.c. Gives the layout one column with no role for each cell, headed "column 1" and so on. */
void table_layout_number_columns(struct parse *parse, struct layout *layout, size_t count);
/* These fill in the layout if the row is the first entry of a table of their kind. `below` is the rest of the
 * head. */
bool table_has_user_numbers(struct parse *parse, const struct record *row, struct layout *layout);
bool table_is_inventory(struct parse *parse, const struct record *row, struct span below,
                        struct layout *layout);
bool table_has_crcs(struct parse *parse, const struct record *row, struct span below, struct layout *layout);

#endif
