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

static void add_name(struct buffer *sql, const char *name)
{
    buffer_char(sql, '"');
    for (; *name; name++)
        buffer_add(sql, *name == '"' ? "\"\"" : name, 1 + (*name == '"'));
    buffer_char(sql, '"');
}

static const char *declared_type(enum value_type type)
{
    return type == TYPE_INTEGER || type == TYPE_BOOLEAN ? "INTEGER" : type == TYPE_NUMBER ? "REAL" : "TEXT";
}

static void expand_column(struct buffer *sql, const struct target_table *target, struct span pattern,
                          size_t number)
{
    const struct selected_column *selected = &target->stored.items[number];
    for (size_t i = 0; i < pattern.length; i++) {
        if (pattern.at[i] == '@')
            add_name(sql, selected->heading->name);
        else if (pattern.at[i] == '#' || pattern.at[i] == '^')
            buffer_format(sql, "%zu", number + (pattern.at[i] == '^' ? 2 : 0));
        else if (pattern.at[i] == '%')
            buffer_text(sql, declared_type(selected->type));
        else
            buffer_char(sql, pattern.at[i]);
    }
}

/* Names reach SQL only through here. In a template, $ is the table, and {G pattern} is a list with the
 * pattern for each column of a group: K the keys, C the compared, V all but the keys, A all. In a pattern, @
 * is the column's name, # its number, ^ its parameter's number and % its type. */
static char *expand(const struct target_table *target, const char *template)
{
    struct buffer sql = { 0 };
    for (const char *at = template; *at; at++) {
        if (*at == '$') {
            buffer_text(&sql, "main.");
            add_name(&sql, target->options->table);
        } else if (*at == '{') {
            size_t keys = target->key_count, first = strchr("CV", at[1]) ? keys : 0;
            size_t end = at[1] == 'K'   ? keys
                         : at[1] == 'C' ? keys + target->compared_count
                                        : target->stored.count;
            struct span pattern = { at + 3, strcspn(at + 3, "}") };
            for (size_t i = first; i < end; i++) {
                buffer_text(&sql, i > first ? ", " : "");
                expand_column(&sql, target, pattern, i);
            }
            at = pattern.at + pattern.length;
        } else {
            buffer_char(&sql, *at);
        }
    }
    return buffer_string(&sql);
}

static bool prepare(const struct target_table *target, const char *template, sqlite3_stmt **statement,
                    struct error *err)
{
    char *sql = expand(target, template);
    int result = sqlite3_prepare_v2(target->db, sql, -1, statement, NULL);
    free(sql);
    return result == SQLITE_OK || target_fail(target, err);
}

/* `number`, unless it is NULL, gets the value that was selected, or else how many rows were changed. */
static bool run(const struct target_table *target, const char *template, int64_t *number, struct error *err)
{
    sqlite3_stmt *statement = NULL;
    if (!prepare(target, template, &statement, err))
        return false;
    int result = sqlite3_step(statement);
    bool ok = result == SQLITE_ROW || result == SQLITE_DONE || target_fail(target, err);
    if (ok && number)
        *number = result == SQLITE_ROW ? sqlite3_column_int64(statement, 0) : sqlite3_changes64(target->db);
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
    if (sqlite3_open_v2(path, &target->db, SQLITE_OPEN_READWRITE, NULL) != SQLITE_OK)
        return target_fail(target, err);
    sqlite3_busy_timeout(target->db, BUSY_MILLISECONDS);
    return true;
}

static bool connect(struct target_table *target, int input_fd, struct error *err)
{
    const char *database = target->options->database;
    /* With a folder in front, no name is a URI, ":memory:" or standard output. */
    char *path = database[0] == '/' ? xstrdup(database) : xformat("./%s", database);
    bool opened = open_database(target, path, input_fd, err);
    free(path);
    if (!opened)
        return false;
    const char *const setup[] = {
        target->new_file.temporary ? "PRAGMA journal_mode = MEMORY" : "PRAGMA synchronous = EXTRA",
        "PRAGMA temp.cache_size = -65536",
        "PRAGMA main.cache_size = -65536",
        "BEGIN IMMEDIATE",
    };
    for (size_t i = 0; i < COUNT(setup); i++)
        if (!run(target, setup[i], NULL, err))
            return false;
    return true;
}

/* NULL for the column asks only for the table. */
static bool find_column(const struct target_table *target, const char *column, bool *found, struct error *err)
{
    sqlite3_stmt *statement = NULL;
    if (!prepare(target,
                 "SELECT 1 FROM pragma_table_info(?1, 'main') WHERE ?2 IS NULL OR name = ?2 COLLATE NOCASE",
                 &statement, err))
        return false;
    bool bound = sqlite3_bind_text(statement, 1, target->options->table, -1, SQLITE_STATIC) == SQLITE_OK &&
                 sqlite3_bind_text(statement, 2, column, -1, SQLITE_STATIC) == SQLITE_OK;
    int result = bound ? sqlite3_step(statement) : SQLITE_ERROR;
    *found = result == SQLITE_ROW;
    bool ok = *found || result == SQLITE_DONE || target_fail(target, err);
    sqlite3_finalize(statement);
    return ok;
}

static int by_column(const void *a, const void *b)
{
    return ORDER(((const struct selected_column *)a)->column, ((const struct selected_column *)b)->column);
}

/* The columns stand in the order of the delivery. */
static bool create_table(const struct target_table *target, struct error *err)
{
    struct target_table ordered = *target;
    ordered.stored = (struct selection){ 0 };
    EACH (i, target->stored)
        PUSH(ordered.stored, target->stored.items[i]);
    SORT(ordered.stored, by_column);
    char *start = expand(&ordered, "CREATE TABLE $ ({A @ %}"), *end = expand(target, "PRIMARY KEY ({K @}))");
    char *sql = xformat("%s, %s", start, end);
    bool ok = sqlite3_exec(target->db, sql, NULL, NULL, NULL) == SQLITE_OK || target_fail(target, err);
    free(sql);
    free(start);
    free(end);
    free(ordered.stored.items);
    return ok;
}

static bool add_stored(struct target_table *target, const struct selection *selection, bool table_exists,
                       const char *needed_by, struct error *err)
{
    EACH (i, *selection) {
        bool found = true;
        const char *name = selection->items[i].heading->name;
        if (table_exists && !find_column(target, name, &found, err))
            return false;
        if (found)
            PUSH(target->stored, selection->items[i]);
        else if (needed_by)
            return FAIL(
                err, 0,
                "%s: table \"%s\" has no column \"%s\", which %s has; add it, or leave it out with --ignore",
                target->options->database, target->options->table, name, needed_by);
    }
    return true;
}

static bool create_staging_table(struct target_table *target, struct error *err)
{
    if (!run(target, "CREATE TEMP TABLE staged AS SELECT {A t.@ AS c#} FROM $ AS t WHERE 0", NULL, err))
        return false;
    if (!run(target, "CREATE UNIQUE INDEX temp.staged_key ON staged ({K c#})", NULL, err))
        return false;
    if (!prepare(target, "INSERT INTO temp.staged (rowid, {A c#}) VALUES (?1, {A ?^})", &target->stage, err))
        return false;
    /* A unique index lets keys with a null repeat, so those are looked up with this. */
    return prepare(target, "SELECT rowid FROM temp.staged WHERE ({K c#}) IS ({K ?^})", &target->find, err);
}

bool target_open(struct target_table *target, const struct sheet *sheet, const struct column_roles *roles,
                 const struct selection *others, struct error *err)
{
    bool exists = false;
    target->key_count = roles->keys.count;
    target->compared_count = roles->compared.count;
    if (!connect(target, sheet->fd, err) || !find_column(target, NULL, &exists, err))
        return false;
    if (!add_stored(target, &roles->keys, exists, sheet->name, err) ||
        !add_stored(target, &roles->compared, exists, sheet->name, err) ||
        !add_stored(target, others, exists, NULL, err))
        return false;
    if (!exists && !create_table(target, err))
        return false;
    return create_staging_table(target, err);
}

/* The staged side comes first, since its collation is used: bytes are compared, whatever the table says. */
#define SAME_KEY "({K s.c#}) IS ({K t.@})"

/* In a column with no type, the number 1 and the text "1" would be two keys. */
static bool check_key_kinds(const struct target_table *target, struct error *err)
{
    int64_t clashes = 0;
    return run(target,
               "SELECT EXISTS (SELECT 1 FROM $ AS t CROSS JOIN temp.staged AS s WHERE 0 IN ({K typeof(t.@) = "
               "'text'}) AND "
               "({K s.c#}) IS ({K t.@ || ''}) AND NOT " SAME_KEY ")",
               &clashes, err) &&
           (!clashes ||
            FAIL(err, 0,
                 "%s: table \"%s\" holds its keys as numbers; declare their type with --column NAME:integer",
                 target->options->database, target->options->table));
}

static bool match_rows(const struct target_table *target, int64_t *old_count, int64_t *matched,
                       struct error *err)
{
    int64_t pairs = 0;
    if (!run(target, "SELECT count(*) FROM $", old_count, err) || !check_key_kinds(target, err))
        return false;
    if (!run(target,
             "CREATE TEMP TABLE matched AS SELECT s.rowid AS line FROM $ AS t CROSS JOIN temp.staged AS s "
             "WHERE " SAME_KEY,
             NULL, err))
        return false;
    if (!run(target, "SELECT count(*) FROM temp.matched", &pairs, err) ||
        !run(target, "SELECT count(DISTINCT line) FROM temp.matched", matched, err))
        return false;
    if (pairs != *matched)
        return FAIL(err, 0, "%s: table \"%s\" has several rows with one key; is --key complete?",
                    target->options->database, target->options->table);
    return true;
}

bool target_check_value(struct target_table *target, uint64_t line, size_t column, enum staged_value *result,
                        struct error *err)
{
    size_t number = 0;
    while (number < target->stored.count && target->stored.items[number].column != column)
        number++;
    *result = STAGED_HARMLESS;
    if (number == target->stored.count)
        return true;
    struct buffer sql = { 0 };
    char *row = expand(target, "FROM temp.staged AS s CROSS JOIN $ AS t WHERE " SAME_KEY),
         *any = expand(target, "EXISTS (SELECT 1 FROM $)");
    buffer_text(&sql, "SELECT coalesce((SELECT ");
    expand_column(
        &sql, target,
        span_of("CASE WHEN s.c# IS t.@ THEN 0 WHEN instr(t.@, coalesce(s.c#, '')) = 1 THEN 2 ELSE 1 END"),
        number);
    buffer_format(&sql, " %s AND s.rowid = %" PRIu64 "), %s)", row, line, any);
    int64_t answer = 0;
    sqlite3_stmt *statement = NULL;
    bool ok = (sqlite3_prepare_v2(target->db, sql.data, -1, &statement, NULL) == SQLITE_OK &&
               sqlite3_step(statement) == SQLITE_ROW) ||
              target_fail(target, err);
    if (ok)
        answer = sqlite3_column_int64(statement, 0);
    *result = answer == 2 ? STAGED_IS_PREFIX : answer ? STAGED_DIFFERS : STAGED_HARMLESS;
    sqlite3_finalize(statement);
    buffer_free(&sql);
    free(row);
    free(any);
    return ok;
}

bool target_merge(struct target_table *target, const char *delivery, struct change_counts *counts,
                  struct error *err)
{
    int64_t old_count = 0, matched = 0;
    if (!match_rows(target, &old_count, &matched, err))
        return false;
    if (old_count > matched && target->options->delete) {
        if (!deletion_limit_check(target->options->max_deleted, delivery, old_count - matched, old_count,
                                  err))
            return false;
        if (!run(target,
                 "DELETE FROM $ AS t WHERE NOT EXISTS (SELECT 1 FROM temp.staged AS s WHERE " SAME_KEY ")",
                 &counts->deleted, err))
            return false;
    }
    /* OR ABORT overrides a table's own ON CONFLICT, which could drop rows in silence. */
    if (target->compared_count &&
        !run(target,
             "UPDATE OR ABORT $ AS t SET {V @ = s.c#} FROM temp.staged AS s WHERE " SAME_KEY
             " AND ({C s.c#}) IS NOT ({C t.@})",
             &counts->changed, err))
        return false;
    counts->unchanged = matched - counts->changed;
    return run(target,
               "INSERT OR ABORT INTO $ ({A @}) SELECT {A c#} FROM temp.staged WHERE rowid NOT IN "
               "temp.matched ORDER BY rowid",
               &counts->added, err);
}

static void disconnect(struct target_table *target)
{
    sqlite3_finalize(target->stage);
    sqlite3_finalize(target->find);
    sqlite3_close(target->db);
    target->stage = target->find = NULL;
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
}
