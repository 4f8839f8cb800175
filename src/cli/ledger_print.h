/* Ledger rows and log entries as text, JSON Lines or CSV. */
#ifndef SUMSIGHT_CLI_LEDGER_PRINT_H
#define SUMSIGHT_CLI_LEDGER_PRINT_H

#include "sumsight/ledger.h"

enum page_layout { LAYOUT_TEXT, LAYOUT_JSONL, LAYOUT_CSV };

/* Output is gathered a page at a time and written between queries, so that a blocked pipe never keeps the
 * ledger locked. */
struct page {
    enum page_layout layout;
    struct buffer text;
    bool has_header;
    int64_t last_id;
};

bool page_layout_parse(const char *name, enum page_layout *layout, struct error *err);
/* A ledger_file_fn and a log_fn. */
void page_add_file(void *page, const struct ledger_file *taken);
void page_add_entry(void *page, const struct log_entry *entry);
/* Writes the page and empties it. */
void page_write(struct page *page, FILE *file);

#endif
