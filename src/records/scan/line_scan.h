/* Counting lines and records in text that comes in pieces, without splitting it into fields.
 *
 * Records end where table_scan ends them, with one addition. In CSV, a closing quote is never followed by
 * text. So once \" inside quotes is, the writer is known to escape quotes with backslashes, as Spark and
 * MySQL do, and the rest is read that way.
 *
 * line_scan_bytes is the definition. The kernels in template.h give the same result 64 bytes at a time.
 * On an AMD EPYC with AVX-512 they count about 50 GB/s without quotes and 30 GB/s with every field quoted,
 * which it takes to keep up with MD5 in lanes. */
#ifndef SUMSIGHT_RECORDS_LINE_SCAN_H
#define SUMSIGHT_RECORDS_LINE_SCAN_H

#include "sumsight/base.h"

#define SCAN_BLOCK 64

/* A copy is a point from which the scan can be resumed. */
struct line_scan {
    int64_t offset;
    int64_t line_ends;       /* bytes equal to `line_end` */
    int64_t filled_lines;    /* lines that have begun and are not empty */
    int64_t inner_lines;     /* those of them that begin inside quotes */
    int64_t first_inner_end; /* the offset of the first line end inside quotes; 0 for none */
    char delimiter;          /* 0 if quotes mean nothing */
    char line_end;           /* LF or CR; the other also ends a record */
    bool has_escapes;
    bool after_line_end, in_quotes;
    bool at_field_start;  /* only spaces have come since a delimiter or a line end */
    bool after_quote;     /* the last byte closed a quote */
    bool after_backslash; /* the last byte, or the one before that quote, was a backslash inside quotes */
};

struct scan_kernel {
    const char *name;
    bool (*runs_here)(void);
    void (*run)(struct line_scan *scan, const char *at, size_t blocks);
};

extern const struct scan_kernel avx512_scan_kernel, avx2_scan_kernel, portable_scan_kernel;

struct line_scan line_scan_start(int64_t offset, char delimiter, char line_end);
/* Uses the instruction set that kernel_choose chose for digests. */
void line_scan_add(struct line_scan *scan, struct span bytes);
void line_scan_bytes(struct line_scan *scan, struct span bytes);

#endif
