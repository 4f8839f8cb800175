/* What the start of a file says: its format, its headers, and how to read the rest. */
#ifndef SUMSIGHT_RECORDS_HEAD_H
#define SUMSIGHT_RECORDS_HEAD_H

#include "sample.h"
#include "sumsight/records.h"

/* format.c */

/* What a file's name says of its content. */
struct name_hint {
    uint8_t format; /* enum record_format; RECORDS_LINES if it says nothing */
    char delimiter; /* the usual one, for RECORDS_DELIMITED */
    bool is_json;
};

struct name_hint name_hint_of(struct span name);
bool name_hint_is_table(struct name_hint hint);
bool format_is_binary(struct span start, struct name_hint hint);
/* For text, with its trailing zero fill dropped. RECORDS_DELIMITED means only that it may be a table, and
 * RECORDS_LINES that it is some other document under a table's name. */
enum record_format format_of_text(struct span text, struct name_hint hint);

/* preamble.c: the headers that can be told line by line, before the delimiter is known. */

struct preamble {
    size_t length, line_count; /* empty lines are not counted */
    int64_t stated_count;      /* -1 for none */
    struct span last_comment;  /* if that is the last line; it may name the columns */
    struct span field_list;    /* Bloomberg's names, one to a line */
    char delimiter;            /* from "sep=;" */
    bool has_header_record;
    bool data_follows; /* its last line says so */
};

struct preamble preamble_read(struct span text);

/* first_row.c */

enum first_row { FIRST_ROW_DATA, FIRST_ROW_UNSURE, FIRST_ROW_PRESUMED_NAMES, FIRST_ROW_NAMES };

/* Compares a row with those of the sample from `below` on that are `width` wide. */
enum first_row first_row_judge(const struct sample_row *row, const struct sample *sample, size_t below,
                               size_t width);

/* head.c */

struct head {
    struct record_count count; /* as far as the headers give it */
    size_t body_start;
    char delimiter, line_end;
    size_t width, row_bytes; /* of a usual row; the width is 1 for lines */
    size_t fixed_length;     /* of every line, or 0 */
    bool is_regular;         /* the first rows all have that width */
    bool is_named_table, has_header_record, has_quoted_field;
    bool is_document; /* such as an error page: it has lines, but no headers or trailers */
};

/* Whether `start`, which is not the whole file, has enough lines for head_read. */
bool head_is_enough(struct span start, struct name_hint hint);
struct head head_read(struct span start, bool is_all, struct name_hint hint);

#endif
