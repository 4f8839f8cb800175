/* A workbook's sheet as the CSV that a spreadsheet program would save: one line for each row, with numbers
 * as they are stored and not as they are shown. Faults are left in the package. */
#ifndef SUMSIGHT_SIDECAR_WORKBOOK_SHEET_TEXT_H
#define SUMSIGHT_SIDECAR_WORKBOOK_SHEET_TEXT_H

#include "package.h"

/* A string that may come in several runs of text. */
struct rich_text {
    struct buffer text;
    bool is_in_phonetic_run; /* a guide to pronunciation, which is not part of the string */
};

/* The strings that all sheets share, parsed only as far as a cell needs them. A zeroed one has none. */
struct shared_strings {
    struct part part;
    struct rich_text current;
    struct buffer all;
    VECTOR(uint32_t) ends; /* of each string in `all` */
};

void shared_strings_open(struct shared_strings *strings, struct package *package, const char *path);
void shared_strings_close(struct shared_strings *strings);

struct sheet_text {
    struct stream stream;
    struct part part;
    struct shared_strings *strings;
    struct rich_text cell;
    enum { CELL_NUMBER, CELL_SHARED, CELL_BOOLEAN, CELL_TEXT } cell_type;
    int64_t row, column; /* of the current cell, from 1 */
    int64_t rows_written, columns_written, width;
    struct buffer line, last_value, out;
    size_t sent;
};

/* It must not be moved while it is open. */
void sheet_text_open(struct sheet_text *sheet, struct package *package, const char *path,
                     struct shared_strings *strings);
void sheet_text_close(struct sheet_text *sheet);

#endif
