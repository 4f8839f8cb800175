/* The connection to the target database, its transaction, and the templates that SQL is made from. */
#include "target.h"

#include <errno.h>
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#define BUSY_MILLISECONDS 30000

static bool fail_with_outcome(const struct target_table *target, const char *outcome, struct error *err)
{
    int code = sqlite3_errcode(target->db);
    return FAIL(err, code == SQLITE_IOERR || code == SQLITE_CANTOPEN ? sqlite3_system_errno(target->db) : 0,
                "%s: table \"%s\" %s: %s", target->options->database, target->options->table, outcome,
                sqlite3_errmsg(target->db));
}

bool target_fail(const struct target_table *target, struct error *err)
{
    return fail_with_outcome(target, "is left as it was", err);
}

void sql_add_name(struct buffer *sql, const char *name)
{
    buffer_char(sql, '"');
    for (; *name; name++)
        buffer_add(sql, *name == '"' ? "\"\"" : name, 1 + (*name == '"'));
    buffer_char(sql, '"');
}

static const char *declared_type(enum value_type type)
{
    int stored = sql_type_of(type);
    return stored == SQLITE_INTEGER ? "INTEGER" : stored == SQLITE_FLOAT ? "REAL" : "TEXT";
}

void target_expand_column(const struct target_table *target, struct buffer *sql, struct span pattern,
                          size_t number)
{
    const struct selected_column *selected = &target->stored.items[number];
    for (size_t i = 0; i < pattern.length; i++) {
        if (pattern.at[i] == '@')
            sql_add_name(sql, selected->heading->name);
        else if (pattern.at[i] == '#')
            buffer_format(sql, "%zu", number);
        else if (pattern.at[i] == '%')
            buffer_text(sql, declared_type(selected->type));
        else
            buffer_char(sql, pattern.at[i]);
    }
}

static void expand_identity(const struct target_table *target, struct buffer *sql, bool as_parameters)
{
    EACH (i, target->identity) {
        const struct identity_column *column = &target->identity.items[i];
        if (!as_parameters) {
            sql_add_name(sql, column->name);
        } else if (column->collation) {
            buffer_text(sql, "? COLLATE ");
            sql_add_name(sql, column->collation);
        } else {
            buffer_char(sql, '?');
        }
        buffer_text(sql, ", ");
    }
}

void target_expand(const struct target_table *target, struct buffer *sql, const char *template)
{
    for (const char *at = template; *at; at++) {
        if (*at == '$') {
            buffer_text(sql, "main.");
            sql_add_name(sql, target->options->table);
        } else if (*at == '&' || *at == '~') {
            expand_identity(target, sql, *at == '~');
        } else if (*at == '{') {
            size_t keys = target->key_count, first = strchr("CV", at[1]) ? keys : 0;
            size_t end = at[1] == 'K'   ? keys
                         : at[1] == 'C' ? keys + target->compared_count
                                        : target->stored.count;
            struct span pattern = { at + 3, strcspn(at + 3, "}") };
            for (size_t i = first; i < end; i++) {
                buffer_text(sql, i > first ? ", " : "");
                target_expand_column(target, sql, pattern, i);
            }
            at = pattern.at + pattern.length;
        } else {
            buffer_char(sql, *at);
        }
    }
}

bool target_prepare(const struct target_table *target, const char *template, sqlite3_stmt **statement,
                    struct error *err)
{
    struct buffer sql = { 0 };
    target_expand(target, &sql, template);
    int result = sqlite3_prepare_v2(target->db, sql.data, -1, statement, NULL);
    buffer_free(&sql);
    return result == SQLITE_OK || target_fail(target, err);
}

bool target_run(const struct target_table *target, const char *template, struct error *err)
{
    sqlite3_stmt *statement = NULL;
    if (!target_prepare(target, template, &statement, err))
        return false;
    int result = sqlite3_step(statement);
    bool ok = result == SQLITE_ROW || result == SQLITE_DONE || target_fail(target, err);
    sqlite3_finalize(statement);
    return ok;
}

/* A database that does not exist yet is built under a temporary name. */
static bool open_database(struct target_table *target, const char *path, int input_fd, struct error *err)
{
    struct stat status;
    if (lstat(path, &status)) {
        if (errno != ENOENT)
            return FAIL(err, errno, "cannot open %s", target->options->database);
        if (!output_open(&target->new_file, path, false, err) ||
            !output_restrict(&target->new_file, input_fd, err))
            return false;
        path = target->new_file.temporary;
    }
    if (sqlite3_open_v2(path, &target->db, SQLITE_OPEN_READWRITE | SQLITE_OPEN_NOMUTEX, NULL) != SQLITE_OK)
        return target_fail(target, err);
    sqlite3_busy_timeout(target->db, BUSY_MILLISECONDS);
    return true;
}

bool target_connect(struct target_table *target, int input_fd, int64_t cache_bytes, struct error *err)
{
    const char *database = target->options->database;
    /* With a folder in front, no name is a URI, ":memory:" or standard output. */
    char *path = database[0] == '/' ? xstrdup(database) : xformat("./%s", database);
    bool opened = open_database(target, path, input_fd, err);
    free(path);
    if (!opened)
        return false;
    char cache_size[64];
    snprintf(cache_size, sizeof cache_size, "PRAGMA main.cache_size = -%" PRId64, cache_bytes / (int64_t)KIB);
    const char *const setup[] = {
        target->new_file.temporary ? "PRAGMA journal_mode = MEMORY" : "PRAGMA synchronous = EXTRA",
        cache_size,
        "BEGIN IMMEDIATE",
    };
    for (size_t i = 0; i < COUNT(setup); i++)
        if (!target_run(target, setup[i], err))
            return false;
    return true;
}

static void disconnect(struct target_table *target)
{
    sqlite3_close(target->db);
    target->db = NULL;
}

bool target_commit(struct target_table *target, struct error *err)
{
    if (sqlite3_exec(target->db, "COMMIT", NULL, NULL, NULL) != SQLITE_OK) {
        /* These errors occur only after the journal is deleted, when the commit can no longer be rolled back.
         */
        int code = sqlite3_extended_errcode(target->db);
        bool late =
            code == SQLITE_IOERR_DIR_FSYNC || code == SQLITE_IOERR_RDLOCK || code == SQLITE_IOERR_UNLOCK;
        return late && !target->new_file.file
                   ? fail_with_outcome(
                         target, "was updated, but the end of the transaction failed; running again is safe",
                         err)
                   : target_fail(target, err);
    }
    disconnect(target);
    return !target->new_file.file || output_commit(&target->new_file, err);
}

void target_close(struct target_table *target)
{
    disconnect(target);
    output_discard(&target->new_file);
    free(target->stored.items);
    free(target->affinities);
    free(target->identity.items);
    arena_free(&target->arena);
    side_free(&target->side);
}
