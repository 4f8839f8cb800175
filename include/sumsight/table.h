/* The CSV reader and writer that every module uses. An object belongs to one thread at a time. */
#ifndef SUMSIGHT_TABLE_H
#define SUMSIGHT_TABLE_H

#include "sumsight/base.h"

#define RECORD_LIMIT (64 * MIB)
/* A wider record keeps only a few more cells than this. */
#define WIDTH_LIMIT 32768

/* A field as it stands in the input, less its enclosing quotes. */
struct cell {
    struct span text;
    bool doubled_quotes; /* `text` still has its quotes doubled; cell_value undoes that */
    bool quoted;
};

/* Everything here points into the input. A zeroed record is ready to use. */
struct record {
    struct span raw; /* without its line end */
    struct span line_end;
    uint32_t inner_lines;                   /* line ends inside quotes */
    size_t first_multiline, last_multiline; /* the cells that have them, if any do */
    size_t runaway_column; /* from 1: its quote spans lines and ends mid-field, so it was likely left open */
    VECTOR(struct cell) cells;
    bool no_quotes; /* set by the caller: a quote is data wherever it stands */
};

enum scan_result {
    SCAN_RECORD,
    SCAN_INCOMPLETE,     /* the text ends first; with `final`, there is nothing left */
    SCAN_UNCLOSED_QUOTE, /* only with `final` */
};

/* Splits the first record of `text`, which is all that remains if `final`. LF, CRLF and CR end a record. A
 * quote counts at the start of a field, after any spaces; elsewhere it is data. */
enum scan_result table_scan(struct span text, bool final, char delimiter, struct record *record);
/* The length of the complete records that `text` starts with, found without splitting them. */
size_t table_whole_records(struct span text, char delimiter);
/* Likewise where quotes mean nothing. */
size_t table_whole_lines(struct span text);
uint32_t table_count_lines(struct span text);
size_t table_count_byte(struct span text, char wanted);
/* Takes the text up to the next LF or CR off *rest, so a CRLF also gives an empty line. */
struct span table_take_line(struct span *rest);

struct table {
    struct reader *from;
    char delimiter;
    struct record record;
    uint64_t line, next_line; /* where the current record starts, and the one after it */
    bool failed;
    struct error error;
};

void table_open(struct table *table, struct reader *from, char delimiter);
/* False at the end and on failure. The record is valid until the next call. */
bool table_next(struct table *table);
void table_close(struct table *table);

/* The value of a cell. It is in `scratch`, which is overwritten, only if quotes had to be undone. */
struct span cell_value(struct cell cell, struct buffer *scratch);
/* The trimmed value in a column, empty if the record is too short to have it. */
struct span record_value(const struct record *record, size_t column, struct buffer *scratch);
bool record_is_blank(const struct record *record);

/* Adds one field, quoted if it must be. */
void table_write_field(struct buffer *out, struct span value, char delimiter);
/* Adds a path as a field, with "./" in front if a spreadsheet would take it for a formula. */
void table_write_delimited_path(struct buffer *out, const char *path, char delimiter);
/* The same, between commas. */
void table_write_path(struct buffer *out, const char *path);

/* What a table that is not text is, such as "an Excel workbook"; NULL if that is not known. */
const char *table_binary_kind(struct span head);
/* Likewise for a text that is no CSV: "JSON", "JSON Lines", "XML" or "a web page". */
const char *table_text_kind(struct span head);

#define TEXT_SAMPLE_BYTES (4 * KIB)

/* Judges by the first TEXT_SAMPLE_BYTES. One zero byte makes it binary, unless `allows_zeros`. */
bool table_looks_like_text(struct span head, bool allows_zeros);

#endif
