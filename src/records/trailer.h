/* Telling a table's trailers from its data, and reading the count of records that they state. */
#ifndef SUMSIGHT_RECORDS_TRAILER_H
#define SUMSIGHT_RECORDS_TRAILER_H

#include "sample.h"

/* The first cells of data rows, in files where each row starts with its type. */
#define DETAIL_TYPES "d dt dtl det detail data"

/* The counts that would be right, from the data alone to every record of the file. */
struct count_range {
    int64_t least, most;
};

/* trailer_text.c: what one row says, whatever is around it. */

enum label_kind {
    LABEL_NONE,
    LABEL_TYPE,  /* TRAILER, T, END OF FILE */
    LABEL_NINES, /* 99 */
    LABEL_COUNT, /* Total records, (5 rows) */
    LABEL_SUM,   /* Total */
};

struct trailer_label {
    enum label_kind kind;
    int strength; /* from 1 for what data often has, to 3 for what it hardly ever has */
    bool has_other_words;
    struct span word; /* its first */
};

struct trailer_label trailer_label_of(const struct sample_row *row);
bool trailer_has_label(const struct sample_row *row);
/* The number in the row that is in the range, else the one that is likeliest to be a count, else -1. */
int64_t trailer_number(const struct sample_row *row, struct trailer_label label, struct count_range range);
/* The count in a line such as "# Record count: 5"; else -1. */
int64_t trailer_stated_count(struct span line);

/* trailer.c */

struct trailer_input {
    const struct sample *last_rows; /* they are all below the headers */
    struct count_range range;       /* as it would be with no trailer */
    size_t width;                   /* of the table; 1 for lines */
    bool is_regular;                /* its rows have one width */
    bool is_known_table;            /* it has a delimiter, a header record, or names with a rule or a title */
    bool is_unended;                /* the last row has no line end */
    bool has_header_record;
};

struct trailers {
    size_t count;
    int64_t stated_count; /* -1 for none */
};

/* False if the table is sure to have no trailer, going by its last row alone. */
bool trailer_is_possible(const struct sample_row *last, size_t width);
struct trailers trailers_find(const struct trailer_input *input);

#endif
