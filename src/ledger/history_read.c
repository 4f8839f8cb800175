/* Reading the history. Rows are copied out, so that nothing slow happens while it is locked. */
#include "history_db.h"

#include <errno.h>
#include <string.h>

/* '0' is the character after '/'. */
#define IS_BELOW(column, key) "(" column " >= " key " || '/' AND " column " < " key " || '0')"
#define IS_WITHIN(column, key) "(" column " = " key " OR " IS_BELOW(column, key) ")"
#define IS_STANDING_FAILURE "superseded_by IS NULL AND outcome IN ('not-good', 'not-verified')"

bool history_list(const char *location, int64_t limit, int busy_ms, struct history_entries *entries,
                  struct error *err)
{
    *entries = (struct history_entries){ 0 };
    struct db db;
    bool is_open = history_open(&db, false, busy_ms, err);
    char *key = location ? history_key(location) : NULL;
    const char *sql = "SELECT " ENTRY_COLUMNS " FROM result WHERE ?1 IS NULL OR " IS_WITHIN(
        "key", "?1") " OR id IN "
                     "(SELECT result FROM mention WHERE mention.key = ?1) "
                     "ORDER BY finished DESC, id DESC LIMIT ?2";
    for (sqlite3_stmt *query = is_open ? db_query(&db, sql, "ti", key, limit) : NULL;
         is_open && db_row(&db, query);) {
        PUSH(*entries, (struct history_entry){ 0 });
        history_read_entry(query, &entries->items[entries->count - 1]);
    }
    bool is_read = is_open ? db_is_ok(&db, err) : err->errnum == ENOENT;
    free(key);
    db_close(&db);
    return is_read;
}

/* Takes `entry`. The rows of one name come together, oldest first. */
static void keep_highest(struct remembered_names *names, const char *name, struct history_entry *entry)
{
    if (!names->count || strcmp(names->items[names->count - 1].name, name) != 0) {
        PUSH(*names, (struct remembered){ .name = xstrdup(name), .own = *entry });
        return;
    }
    struct history_entry *best = &names->items[names->count - 1].own;
    if (history_rank(entry) < history_rank(best)) {
        history_entry_free(entry);
        return;
    }
    history_entry_free(best);
    *best = *entry;
}

static void read_names(struct db *db, const char *folder_key, struct remembered_names *names)
{
    sqlite3_stmt *query =
        db_query(db,
                 "SELECT " ENTRY_COLUMNS
                 ", key FROM result WHERE parent_key = ? AND superseded_by IS NULL ORDER BY key, id",
                 "t", folder_key);
    while (db_row(db, query)) {
        struct history_entry entry;
        history_read_entry(query, &entry);
        const char *key = db_text(query, ENTRY_COLUMN_COUNT);
        keep_highest(names, path_base(key ? key : ""), &entry);
    }
}

/* These were never checked by themselves, but a check of a folder around them found a problem there. */
static void read_names_with_only_faults(struct db *db, const char *folder_key, struct remembered_names *names)
{
    const char *sql =
        "SELECT DISTINCT mention.key FROM mention JOIN result ON id = mention.result "
        "WHERE is_fault AND " IS_BELOW(
            "mention.key",
            "?1") " AND " IS_STANDING_FAILURE " AND NOT EXISTS "
                  "  (SELECT 1 FROM result AS own WHERE own.key = mention.key AND own.superseded_by IS NULL)";
    for (sqlite3_stmt *query = db_query(db, sql, "t", folder_key); db_row(db, query);) {
        const char *path =
            db_text(query, 0) ? path_below(*folder_key ? folder_key : "/", db_text(query, 0)) : NULL;
        if (path && !strchr(path, '/'))
            PUSH(*names, (struct remembered){ .name = xstrdup(path) });
    }
}

/* Damage that changes no size or time shows only to a check, which may have been of a folder around the place
 * or in it. */
static void read_later_failure(struct db *db, const char *key, struct history_entry *failure)
{
    const char *sql =
        "SELECT " ENTRY_COLUMNS " FROM result WHERE id IN ("
        "  SELECT id FROM result WHERE " IS_BELOW(
            "key", "?1") " AND superseded_by IS NULL"
                         "  UNION SELECT result FROM mention WHERE mention.key = ?1 AND is_fault) "
                         "AND " IS_STANDING_FAILURE " AND id > "
                         "  (SELECT coalesce(max(id), 0) FROM result WHERE key = ?1 AND superseded_by IS NULL"
                         "   AND (whole OR decision IS NOT NULL)) "
                         "ORDER BY id DESC LIMIT 1";
    for (sqlite3_stmt *query = db_query(db, sql, "t", key); db_row(db, query);)
        history_read_entry(query, failure);
    failure->decision = (struct decision){ 0 }; /* which was about another place */
}

static void read_folder(struct db *db, const char *location, struct remembered_names *names)
{
    char *folder_key = history_key(location);
    read_names(db, folder_key, names);
    read_names_with_only_faults(db, folder_key, names);
    EACH (i, *names) {
        struct remembered *name = &names->items[i];
        if (history_is_adverse(&name->own))
            continue;
        char *key = xformat("%s/%s", folder_key, name->name);
        read_later_failure(db, key, &name->failure);
        free(key);
    }
    free(folder_key);
}

bool history_recall_folder(const char *location, int busy_ms, struct remembered_names *names,
                           struct error *err)
{
    *names = (struct remembered_names){ 0 };
    struct db db;
    bool is_open = history_open(&db, false, busy_ms, err);
    if (is_open) {
        db_begin(&db, false);
        read_folder(&db, location, names);
    }
    bool is_read = is_open ? db_commit(&db, err) : err->errnum == ENOENT;
    db_close(&db);
    return is_read;
}

void history_entries_free(struct history_entries *entries)
{
    EACH (i, *entries)
        history_entry_free(&entries->items[i]);
    free(entries->items);
    *entries = (struct history_entries){ 0 };
}

void remembered_names_free(struct remembered_names *names)
{
    EACH (i, *names) {
        free(names->items[i].name);
        history_entry_free(&names->items[i].own);
        history_entry_free(&names->items[i].failure);
    }
    free(names->items);
    *names = (struct remembered_names){ 0 };
}
