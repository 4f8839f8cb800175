/* The browser. */
#ifndef SUMSIGHT_TUI_H
#define SUMSIGHT_TUI_H

#include "sumsight/report.h"

struct tui_start {
    const char *root;   /* a place with no password in it, or with `saved` a jsonl report */
    const char *ledger; /* NULL for the default one */
    struct request request;
    struct run_options options;
    struct policy policy;
    bool saved, no_history;
};

/* Runs until the user leaves, prints the totals and ends the process, since threads may be stuck on a disk.
 * Returns only if it cannot start. */
void tui_run(const struct tui_start *start, struct error *err);
/* Safe in a signal handler, and when the browser is not running. */
void tui_restore_terminal(void);

#endif
