/* What the history's writer and readers share. */
#ifndef SUMSIGHT_LEDGER_HISTORY_DB_H
#define SUMSIGHT_LEDGER_HISTORY_DB_H

#include "db.h"
#include "sumsight/history.h"

/* In the order that history_read_entry expects. */
#define ENTRY_COLUMNS \
    "token, place, source, started, finished, exit, outcome, whole, conclusion, decision, decided_by, " \
    "decided_at, note, tests, scope, fingerprint, follows_links, report"
#define ENTRY_COLUMN_COUNT 18

/* As db_open_state. */
bool history_open(struct db *db, bool to_write, int busy_ms, struct error *err);
void history_read_entry(sqlite3_stmt *query, struct history_entry *entry);
/* The spelling of a location that rows are found by, with no closing slash, so that "/" is "". The caller
 * frees it. */
char *history_key(const char *location);

#endif
