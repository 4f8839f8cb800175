/* A connection to one of the program's SQLite files, and the SQL helpers. It belongs to one thread at a time,
 * and any call may wait for the disk or for another process.
 *
 * Errors are sticky: after the first, calls do nothing and find nothing, and no transaction commits. */
#ifndef SUMSIGHT_LEDGER_DB_H
#define SUMSIGHT_LEDGER_DB_H

#include "sumsight/base.h"

#include <sqlite3.h>
#include <stdlib.h>

struct prepared {
    const char *sql;
    sqlite3_stmt *statement;
};

struct db {
    sqlite3 *handle;
    char *path;             /* owned */
    const char *noun;       /* what messages call it: "ledger" */
    const char *if_damaged; /* the advice for a damaged file: "restore it from a backup" */
    VECTOR(struct prepared) statements;
    bool failed;
    struct error error;
};

/* Opens `name` with SQLite's flags, once the path, noun and advice are set. Call db_close either way. */
bool db_connect(struct db *db, const char *name, int flags, int busy_ms);
/* Also takes a zeroed one. */
void db_close(struct db *db);
bool db_is_ok(const struct db *db, struct error *err);
/* Whether it has no table and no version yet. */
bool db_is_blank(struct db *db);

void db_begin(struct db *db, bool to_write);
/* Rolls back if anything has failed. */
bool db_commit(struct db *db, struct error *err);

/* Records SQLite's last error as the sticky error, unless it has one. */
void db_fail(struct db *db);
void db_script(struct db *db, const char *sql);

/* `sql` is a literal. `types` has a letter for each parameter: t for text or NULL, and for an int64_t i, or
 * z if 0 stands for NULL, or n if a negative number does. Texts are borrowed until the last row is read. */
sqlite3_stmt *db_query(struct db *db, const char *sql, const char *types, ...);
/* False after the last row, and on failure. A query must be read to its end. */
bool db_row(struct db *db, sqlite3_stmt *query);
/* Runs a query to its end, and returns the first column of its last row, or 0. */
int64_t db_finish(struct db *db, sqlite3_stmt *query);
#define DB_RUN(db, ...) db_finish(db, db_query(db, __VA_ARGS__))

const char *db_text(sqlite3_stmt *query, int column);
int64_t db_number(sqlite3_stmt *query, int column, int64_t for_null);
struct label db_now(void);

/* state_db.c: private, versioned databases in the user's state folder. */

struct db_layout {
    const char *file_name, *noun, *if_damaged;
    int32_t application_id;
    /* migrations[i] is the SQL that takes version i to i + 1, so their number is the current version. A new
     * database goes through them all. */
    const char *const *migrations;
    size_t migration_count;
    const char *pragmas; /* run on each connection before any migration; may be NULL */
};

/* With `to_write`, makes the folder (0700) and the file (0600) if need be, and brings an older version up to
 * date. Without, it makes nothing and no statement can write: an older version is updated in a copy in
 * memory, and it fails with ENOENT if there is no such database yet. Another application's file and a later
 * version are refused and left untouched. Call db_close either way. */
bool db_open_state(struct db *db, const struct db_layout *layout, bool to_write, int busy_ms,
                   struct error *err);

#endif
