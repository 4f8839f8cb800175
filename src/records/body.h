/* The text after a file's headers. All of it is scanned, and two small parts are kept for a closer look: its
 * end, and the first quoted value that spans lines. What is kept depends only on offsets in the file, never
 * on how it was divided. */
#ifndef SUMSIGHT_RECORDS_BODY_H
#define SUMSIGHT_RECORDS_BODY_H

#include "scan/line_scan.h"

#define QUOTE_SAMPLE_BYTES (16 * KIB)

struct tail {
    struct line_scan start; /* the scan as it was at the first byte of `text` */
    struct buffer text;
};

struct body {
    struct line_scan scan;
    size_t step;                /* a power of two; the tail has between one and two steps */
    struct tail tail;           /* starts at a multiple of `step`, or with the body */
    struct line_scan last_step; /* the scan as it was at the last such multiple */
    struct tail before_filler;  /* the tail as it was before a long run of filler pushed it out */
    int64_t start, content_end; /* offsets; after the content come only blanks, delimiters and zero fill */
    int64_t text_end;           /* after this come only zero fill and Ctrl-Z */
    char last_byte;             /* the one before text_end */
    struct buffer quote_sample; /* from the start of the line on which that value starts */
};

/* `row_bytes` is the expected length of a row. */
void body_open(struct body *body, struct line_scan start, size_t row_bytes);
void body_add(struct body *body, struct span bytes);
/* A tail that reaches content_end, and text_end too unless that is much further. */
struct tail *body_tail(struct body *body);
void body_close(struct body *body);

/* Drops zero fill and Ctrl-Z from the end. */
struct span text_without_fill(struct span text);

#endif
