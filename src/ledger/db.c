/* Connections, statements, transactions, and the sticky error. */
#include "db.h"

#include <pthread.h>
#include <time.h>

/* Counting its memory makes SQLite take a lock for every allocation. */
static void configure_library(void)
{
    sqlite3_config(SQLITE_CONFIG_MEMSTATUS, 0);
}

bool db_connect(struct db *db, const char *name, int flags, int busy_ms)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, configure_library);
    if (sqlite3_open_v2(name, &db->handle, flags | SQLITE_OPEN_NOMUTEX, NULL))
        db_fail(db);
    else
        sqlite3_busy_timeout(db->handle, busy_ms);
    db_script(db, "PRAGMA trusted_schema = OFF; PRAGMA cell_size_check = ON");
    return !db->failed;
}

void db_close(struct db *db)
{
    EACH (i, db->statements)
        sqlite3_finalize(db->statements.items[i].statement);
    sqlite3_close(db->handle);
    free(db->statements.items);
    free(db->path);
    *db = (struct db){ 0 };
}

void db_fail(struct db *db)
{
    if (db->failed)
        return;
    int code = sqlite3_errcode(db->handle);
    const char *message = sqlite3_errmsg(db->handle);
    db->failed = true;
    if (code == SQLITE_BUSY)
        error_set(&db->error, 0, "the %s %s is locked by another program; try again when that has finished",
                  db->noun, db->path);
    else if (code == SQLITE_CORRUPT || code == SQLITE_NOTADB)
        error_set(&db->error, 0, "the %s %s is damaged (%s); %s", db->noun, db->path, message,
                  db->if_damaged);
    else
        error_set(&db->error, 0, "cannot use the %s %s: %s", db->noun, db->path, message);
}

void db_script(struct db *db, const char *sql)
{
    if (!db->failed && sqlite3_exec(db->handle, sql, NULL, NULL, NULL))
        db_fail(db);
}

static sqlite3_stmt *prepare(struct db *db, const char *sql)
{
    EACH (i, db->statements)
        if (db->statements.items[i].sql == sql)
            return db->statements.items[i].statement;
    sqlite3_stmt *statement = NULL;
    if (sqlite3_prepare_v2(db->handle, sql, -1, &statement, NULL))
        db_fail(db);
    else
        PUSH(db->statements, (struct prepared){ sql, statement });
    return statement;
}

static int bind_number(sqlite3_stmt *query, int parameter, char type, int64_t number)
{
    bool is_null = (type == 'z' && !number) || (type == 'n' && number < 0);
    return is_null ? sqlite3_bind_null(query, parameter) : sqlite3_bind_int64(query, parameter, number);
}

sqlite3_stmt *db_query(struct db *db, const char *sql, const char *types, ...)
{
    sqlite3_stmt *query = db->failed ? NULL : prepare(db, sql);
    va_list args;
    va_start(args, types);
    for (int i = 0; query && types[i]; i++)
        if (types[i] == 't' ? sqlite3_bind_text(query, i + 1, va_arg(args, const char *), -1, SQLITE_STATIC)
                            : bind_number(query, i + 1, types[i], va_arg(args, int64_t)))
            db_fail(db);
    va_end(args);
    return query;
}

bool db_row(struct db *db, sqlite3_stmt *query)
{
    int code = db->failed ? SQLITE_DONE : sqlite3_step(query);
    if (code == SQLITE_ROW)
        return true;
    if (code != SQLITE_DONE)
        db_fail(db);
    sqlite3_reset(query);
    return false;
}

int64_t db_finish(struct db *db, sqlite3_stmt *query)
{
    int64_t value = 0;
    while (db_row(db, query))
        value = sqlite3_column_int64(query, 0);
    return value;
}

const char *db_text(sqlite3_stmt *query, int column)
{
    if (sqlite3_column_type(query, column) == SQLITE_NULL)
        return NULL;
    const char *text = (const char *)sqlite3_column_text(query, column);
    if (!text) /* out of memory; returning NULL would make a known file look new */
        memory_exhausted();
    return text;
}

int64_t db_number(sqlite3_stmt *query, int column, int64_t for_null)
{
    return sqlite3_column_type(query, column) == SQLITE_NULL ? for_null : sqlite3_column_int64(query, column);
}

struct label db_now(void)
{
    return label_time(time(NULL));
}

bool db_is_blank(struct db *db)
{
    return !DB_RUN(db, "SELECT count(*) FROM sqlite_master", "") && !DB_RUN(db, "PRAGMA user_version", "") &&
           !db->failed;
}

bool db_is_ok(const struct db *db, struct error *err)
{
    if (db->failed)
        *err = db->error;
    return !db->failed;
}

void db_begin(struct db *db, bool to_write)
{
    db_script(db, to_write ? "BEGIN IMMEDIATE" : "BEGIN");
}

bool db_commit(struct db *db, struct error *err)
{
    db_script(db, "COMMIT");
    if (!sqlite3_get_autocommit(db->handle))
        sqlite3_exec(db->handle, "ROLLBACK", NULL, NULL, NULL);
    return db_is_ok(db, err);
}
