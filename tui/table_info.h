/* What the pane says of a table: its records and columns, and Parquet's schema. Main thread only. */
#ifndef SUMSIGHT_TUI_TABLE_INFO_H
#define SUMSIGHT_TUI_TABLE_INFO_H

#include "browser.h"
#include "paint.h"
#include "sumsight/parquet.h"

/* What a job found out about one file. */
struct table_info {
    uint64_t stamp;
    struct record_count count;
    struct parquet_schema schema; /* with no more fields than are ever shown */
    bool has_schema;
    char *failure; /* a sentence, or NULL */
};

enum table_progress {
    TABLE_NOT_WANTED, /* it is no table, or is not read unasked */
    TABLE_AFTER_RUN,  /* to read it now would hold up the verdict */
    TABLE_COUNTING,
    TABLE_KNOWN,
};

/* table_info.c */
/* Starts a job for the file under the cursor if it needs one, and cancels those for other files. */
void table_info_update(struct browser *browser);
/* For a node of the delivery on screen. *info borrows, until the next update; it is set for TABLE_KNOWN. */
enum table_progress table_info_of(const struct browser *browser, const struct node *node,
                                  struct table_info *info);

/* table_info_draw.c */
void table_info_describe(const struct browser *browser, const struct node *node, bool in_full,
                         struct lines *lines);

#endif
