/* Adding checks to the history, and keeping it within its size. */
#include "history_db.h"
#include "sumsight/state.h"

#include <string.h>

#define SIZE_LIMIT_BYTES ((int64_t)(16 * MIB))
/* In `superseded_by`, for a row that never spoke for its place. */
#define NEVER_STOOD ((int64_t)-1)

/* What the old version of the row had superseded stands again, unless a later check has superseded them both.
 */
static void remove_old_version(struct db *db, const char *key, int64_t token)
{
    if (!DB_RUN(db, "SELECT 1 FROM result WHERE token = ?", "i", token))
        return;
    DB_RUN(db,
           "UPDATE result SET superseded_by = (SELECT superseded_by FROM result WHERE token = ?2) "
           "WHERE key = ?1 AND superseded_by = ?2",
           "ti", key, token);
    DB_RUN(db, "DELETE FROM result WHERE token = ?", "i", token);
}

static void supersede_earlier(struct db *db, const char *key, const struct history_entry *entry)
{
    VECTOR(int64_t) tokens = { 0 };
    sqlite3_stmt *query = db_query(
        db, "SELECT " ENTRY_COLUMNS " FROM result WHERE key = ? AND superseded_by IS NULL", "t", key);
    while (db_row(db, query)) {
        struct history_entry earlier;
        history_read_entry(query, &earlier);
        if (history_supersedes(entry, &earlier))
            PUSH(tokens, earlier.token);
        history_entry_free(&earlier);
    }
    EACH (i, tokens)
        DB_RUN(db, "UPDATE result SET superseded_by = ? WHERE token = ?", "ii", entry->token,
               tokens.items[i]);
    free(tokens.items);
}

static int64_t insert(struct db *db, const char *key, const struct history_entry *entry)
{
    const struct decision *decision = &entry->decision;
    const char *slash = strrchr(key + place_path_start(key), '/');
    char *parent_key = slash ? xformat("%.*s", (int)(slash - key), key) : NULL;
    DB_RUN(db,
           "INSERT INTO result (key, parent_key, superseded_by, " ENTRY_COLUMNS ") "
           "VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?)",
           "ttzittiiititttttiizit", key, parent_key, entry->is_elsewhere ? NEVER_STOOD : 0, entry->token,
           entry->place, entry->source, entry->started_at, entry->finished_at, (int64_t)entry->exit_code,
           history_outcome_name(entry->outcome), (int64_t)entry->is_whole, entry->conclusion,
           decision_name(decision->kind), decision->by, decision->at, decision->note, (int64_t)entry->tests,
           (int64_t)entry->scope, (int64_t)entry->fingerprint, (int64_t)entry->follows_links, entry->report);
    free(parent_key);
    return sqlite3_last_insert_rowid(db->handle);
}

static void add_mentions(struct db *db, int64_t id, const char *key, const struct strings *paths,
                         bool are_faults)
{
    EACH (i, *paths) {
        const char *path = paths->items[i];
        char *mentioned = *path == '/' ? xstrdup(path) : xformat("%s/%s", key, path);
        DB_RUN(db, "INSERT OR IGNORE INTO mention VALUES (?, ?, ?)", "iti", id, mentioned,
               (int64_t)are_faults);
        free(mentioned);
    }
}

static int64_t save_entry(struct db *db, const struct history_entry *entry)
{
    char *key = history_key(entry->place);
    remove_old_version(db, key, entry->token);
    if (!entry->is_elsewhere)
        supersede_earlier(db, key, entry);
    int64_t id = insert(db, key, entry);
    add_mentions(db, id, key, &entry->files, false);
    add_mentions(db, id, key, &entry->faults, true);
    free(key);
    return id;
}

static bool is_too_large(struct db *db)
{
    int64_t pages = DB_RUN(db, "PRAGMA page_count", "") - DB_RUN(db, "PRAGMA freelist_count", "");
    return pages * DB_RUN(db, "PRAGMA page_size", "") > SIZE_LIMIT_BYTES;
}

/* Several rows go at once, so that few runs have to look for them. */
#define DELETE_OLDEST(which) \
    "DELETE FROM result WHERE id IN (SELECT id FROM result WHERE id < ? AND " which " ORDER BY id LIMIT " \
    "128)"

/* A place's latest check is never superseded, so the first step keeps it. */
static void prune(struct db *db, int64_t newest_id)
{
    static const char *const steps[] = {
        DELETE_OLDEST("superseded_by IS NOT NULL AND decision IS NULL"),
        DELETE_OLDEST("key NOT IN (SELECT key FROM result WHERE decision IS NOT NULL)"),
        DELETE_OLDEST("1"),
    };
    for (size_t step = 0; step < COUNT(steps) && is_too_large(db);) {
        DB_RUN(db, steps[step], "i", newest_id);
        step += !sqlite3_changes(db->handle);
    }
}

static bool can_save(const struct history_entry *entry)
{
    return entry->place && !state_is_inside(entry->place) && !state_is_inside(entry->source);
}

bool history_save(const struct history_entry *entries, size_t count, int busy_ms, struct error *err)
{
    bool has_any = false, has_decision = false;
    for (size_t i = 0; i < count; i++) {
        has_any |= can_save(&entries[i]);
        has_decision |= entries[i].decision.kind != DECISION_NONE;
    }
    if (!has_any)
        return FAIL(
            err, 0,
            "the history is inside the folder that was checked; set XDG_STATE_HOME to a folder outside it");
    struct db db;
    bool is_saved = history_open(&db, true, busy_ms, err);
    if (is_saved) {
        if (has_decision)
            db_script(&db, "PRAGMA synchronous = EXTRA");
        db_begin(&db, true);
        for (size_t i = 0; i < count; i++)
            if (can_save(&entries[i]))
                prune(&db, save_entry(&db, &entries[i]));
        is_saved = db_commit(&db, err);
    }
    db_close(&db);
    return is_saved;
}
