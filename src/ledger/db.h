/* The ledger's connection, and the SQL helpers that its files share. */
#ifndef SUMSIGHT_LEDGER_DB_H
#define SUMSIGHT_LEDGER_DB_H

#include "sumsight/ledger.h"

#include <sqlite3.h>
#include <stdlib.h>

struct prepared {
    const char *sql;
    sqlite3_stmt *statement;
};

struct ledger {
    sqlite3 *db;
    char *path;
    struct token id;
    VECTOR(struct prepared) statements;
    int lock_fd;
    bool failed;
    struct error error;
};

/* Records SQLite's last error as the ledger's sticky error, unless it has one. */
void db_fail(struct ledger *ledger);
void db_script(struct ledger *ledger, const char *sql);

/* `sql` is a literal. `types` has a letter for each parameter: t for text or NULL, and for an int64_t i, or
 * z if 0 stands for NULL, or n if a negative number does. Texts are borrowed until the last row is read. */
sqlite3_stmt *db_query(struct ledger *ledger, const char *sql, const char *types, ...);
/* False after the last row, and on failure. A query must be read to its end. */
bool db_row(struct ledger *ledger, sqlite3_stmt *query);
/* Runs a query to its end, and returns the first column of its last row, or 0. */
int64_t db_finish(struct ledger *ledger, sqlite3_stmt *query);
#define DB_RUN(ledger, ...) db_finish(ledger, db_query(ledger, __VA_ARGS__))

const char *db_text(sqlite3_stmt *query, int column);
int64_t db_number(sqlite3_stmt *query, int column, int64_t for_null);
struct label db_now(void);

/* schema.c */
#define APPLICATION_ID 1937075564 /* "suml" */

bool schema_is_blank(struct ledger *ledger);
/* Brings a blank database or an older ledger to LEDGER_VERSION, in one transaction. */
void schema_update(struct ledger *ledger);
/* Lets an older ledger be read as if it had been updated, and changes nothing in its file. */
void schema_create_compat_views(struct ledger *ledger);

#endif
