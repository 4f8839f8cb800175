/* Showing which files a ledger has seen, and recording files in it. For the main thread. */
#ifndef SUMSIGHT_TUI_LEDGER_H
#define SUMSIGHT_TUI_LEDGER_H

#include "browser.h"

/* ledger_marks.c and ledger_record.c */
struct ledger_mark {
    const char *feed, *description; /* empty if the ledger has not seen the file */
    size_t digest_count;            /* how many digests the lookup used; it is repeated when there are more */
};

void ledger_marks_look_up(struct browser *browser, struct node *const *rows, size_t count);
void ledger_marks_forget(struct browser *browser);
/* NULL unless the ledger has seen the file's content. */
const struct ledger_mark *ledger_mark_of(const struct delivery *delivery, const struct node *node,
                                         enum status status);
void ledger_record_prompt(struct browser *browser);
const char *ledger_record_why_not(struct browser *browser);
void ledger_record_command(struct browser *browser, struct buffer *line);

#endif
