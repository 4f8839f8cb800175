/* Counting the records of a file's content as its bytes go by. Nothing here knows a tree, a list or a
 * compression. Any thread may call; a counter belongs to one thread at a time. No call fails. */
#ifndef SUMSIGHT_RECORDS_H
#define SUMSIGHT_RECORDS_H

#include "sumsight/base.h"

enum record_format {
    RECORDS_BINARY,     /* nothing in it can be counted */
    RECORDS_OTHER_TEXT, /* its lines are not its records, as in XML, a JSON array or FASTQ */
    RECORDS_LINES,
    RECORDS_DELIMITED,
    RECORDS_JSON_LINES,
    RECORDS_PARQUET,
};

/* How the last record of a text is cut. */
enum record_cut {
    CUT_NONE,
    CUT_IN_QUOTES,   /* a quoted field is still open */
    CUT_FIELDS,      /* it has no line end, and fewer fields than the others */
    CUT_JSON,        /* it has no line end, and is not a whole JSON value */
    CUT_FIXED_WIDTH, /* it has no line end, and is shorter than the others, which are all of one length */
};

/* What a file's content holds. It has no pointers, so it may be copied. */
struct record_count {
    int64_t records; /* with its headers and trailers, and without empty lines; the rows of a Parquet file */
    int64_t lines;   /* with the empty ones, those inside quotes, and a last one that has no line end */
    int64_t trailer_count; /* the number of records that its own trailer or header states; -1 for none */
    uint64_t header_hash;  /* of the columns' names, in order; 0 if it is not known to name them */
    uint32_t columns;      /* 0 if it has none */
    uint16_t headers;  /* records before the data: a title, comments, a header record, the columns' names */
    uint16_t trailers; /* records after the data */
    bool may_have_header; /* the first record after `headers` may be the columns' names, or may be data */
    bool lacks_line_end;  /* its last line does */
    uint8_t format;       /* enum record_format */
    uint8_t cut;          /* enum record_cut */
};

/* `name` is the content's own, without a folder or a compression's suffix. It is not kept. */
struct record_counter *record_counter_new(struct span name) NEVER_NULL;
/* The result does not depend on where the content is divided. */
void record_counter_add(struct record_counter *counter, struct span bytes);
/* Frees the counter. Parquet is RECORDS_BINARY here; parquet.h reads it. */
struct record_count record_counter_finish(struct record_counter *counter);

/* Whether such a name, as for record_counter_new, says that the content is a table in text. */
bool records_name_is_table(struct span name);

#endif
