/* Statements, transactions, and the sticky error. */
#include "db.h"

#include "sumsight/os.h"

#include <inttypes.h>
#include <string.h>
#include <time.h>

struct token token_random(void)
{
    struct token token;
    snprintf(token.text, sizeof token.text, "%016" PRIx64 "%016" PRIx64, os_random(), os_random());
    return token;
}

struct token token_of(struct span text)
{
    uint8_t bytes[32];
    struct token token;
    digest_many(method_of(ALG_SHA256), &text, 1, bytes);
    for (size_t i = 0; i < 16; i++)
        snprintf(token.text + 2 * i, 3, "%02x", bytes[i]);
    return token;
}

void db_fail(struct ledger *ledger)
{
    if (ledger->failed)
        return;
    int code = sqlite3_errcode(ledger->db);
    const char *message = sqlite3_errmsg(ledger->db);
    ledger->failed = true;
    if (code == SQLITE_BUSY)
        error_set(&ledger->error, 0, "the ledger %s is locked by another program", ledger->path);
    else if (code == SQLITE_CORRUPT || code == SQLITE_NOTADB)
        error_set(&ledger->error, 0, "the ledger %s is damaged (%s); restore it from a backup", ledger->path,
                  message);
    else
        error_set(&ledger->error, 0, "cannot use the ledger %s: %s", ledger->path, message);
}

void db_script(struct ledger *ledger, const char *sql)
{
    if (!ledger->failed && sqlite3_exec(ledger->db, sql, NULL, NULL, NULL))
        db_fail(ledger);
}

static sqlite3_stmt *prepare(struct ledger *ledger, const char *sql)
{
    EACH (i, ledger->statements)
        if (ledger->statements.items[i].sql == sql)
            return ledger->statements.items[i].statement;
    sqlite3_stmt *statement = NULL;
    if (sqlite3_prepare_v2(ledger->db, sql, -1, &statement, NULL))
        db_fail(ledger);
    else
        PUSH(ledger->statements, (struct prepared){ sql, statement });
    return statement;
}

static int bind_number(sqlite3_stmt *query, int parameter, char type, int64_t number)
{
    bool is_null = (type == 'z' && !number) || (type == 'n' && number < 0);
    return is_null ? sqlite3_bind_null(query, parameter) : sqlite3_bind_int64(query, parameter, number);
}

sqlite3_stmt *db_query(struct ledger *ledger, const char *sql, const char *types, ...)
{
    sqlite3_stmt *query = ledger->failed ? NULL : prepare(ledger, sql);
    va_list args;
    va_start(args, types);
    for (int i = 0; query && types[i]; i++)
        if (types[i] == 't' ? sqlite3_bind_text(query, i + 1, va_arg(args, const char *), -1, SQLITE_STATIC)
                            : bind_number(query, i + 1, types[i], va_arg(args, int64_t)))
            db_fail(ledger);
    va_end(args);
    return query;
}

bool db_row(struct ledger *ledger, sqlite3_stmt *query)
{
    int code = ledger->failed ? SQLITE_DONE : sqlite3_step(query);
    if (code == SQLITE_ROW)
        return true;
    if (code != SQLITE_DONE)
        db_fail(ledger);
    sqlite3_reset(query);
    return false;
}

int64_t db_finish(struct ledger *ledger, sqlite3_stmt *query)
{
    int64_t value = 0;
    while (db_row(ledger, query))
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

bool ledger_is_ok(const struct ledger *ledger, struct error *err)
{
    if (ledger->failed)
        *err = ledger->error;
    return !ledger->failed;
}

void ledger_begin(struct ledger *ledger, bool to_write)
{
    db_script(ledger, to_write ? "BEGIN IMMEDIATE" : "BEGIN");
}

bool ledger_commit(struct ledger *ledger, struct error *err)
{
    db_script(ledger, "COMMIT");
    if (!sqlite3_get_autocommit(ledger->db))
        sqlite3_exec(ledger->db, "ROLLBACK", NULL, NULL, NULL);
    return ledger_is_ok(ledger, err);
}
