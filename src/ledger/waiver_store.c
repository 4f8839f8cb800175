#include "sumsight/waiver_store.h"

#include "db.h"

#include <errno.h>
#include <string.h>

#define BUSY_MS 5000

static const char *const migrations[] = {
    "CREATE TABLE waivers (file TEXT PRIMARY KEY, content TEXT NOT NULL, claim TEXT NOT NULL,"
    " reason TEXT NOT NULL, waived_by TEXT NOT NULL, waived_at TEXT NOT NULL) WITHOUT ROWID",
};

static const struct db_layout layout = {
    .file_name = "waivers.sqlite",
    .noun = "list of waivers",
    .if_damaged = "restore it from a backup, or delete it and waive the files again",
    .application_id = 1937075575, /* "sumw" */
    .migrations = migrations,
    .migration_count = COUNT(migrations),
};

/* Not by place_join, since a listed path may be absolute or have ".." in it, and must stay below the root. */
static char *key_of(const char *root, const char *path)
{
    return xformat("%s%s%s", root, span_ends_nocase(span_of(root), "/") ? "" : "/", path);
}

bool waiver_store_load(const char *root, struct waivers *waivers, struct error *err)
{
    struct db db;
    if (!db_open_state(&db, &layout, false, BUSY_MS, err)) {
        db_close(&db);
        return err->errnum == ENOENT;
    }
    char *first = key_of(root, ""), *past_last = xstrdup(first);
    size_t length = strlen(first);
    past_last[length - 1] = '/' + 1;
    sqlite3_stmt *query = db_query(&db,
                                   "SELECT file, content, claim, reason, waived_by, waived_at FROM waivers"
                                   " WHERE file > ? AND file < ? ORDER BY file",
                                   "tt", first, past_last);
    while (db_row(&db, query))
        waivers_add(waivers,
                    &(struct waiver){ db_text(query, 0) + length, db_text(query, 1), db_text(query, 2),
                                      db_text(query, 3), db_text(query, 4), db_text(query, 5) });
    bool loaded = db_is_ok(&db, err);
    db_close(&db);
    free(first);
    free(past_last);
    return loaded;
}

bool waiver_store_apply(struct run *run, struct error *err)
{
    struct waivers waivers = { 0 };
    bool loaded = waiver_store_load(run_tree(run)->store->location, &waivers, err);
    if (!loaded)
        waivers_free(&waivers);
    run_take_waivers(run, &waivers);
    return loaded;
}

static bool begin_change(struct db *db, struct error *err)
{
    if (!db_open_state(db, &layout, true, BUSY_MS, err)) {
        db_close(db);
        return false;
    }
    db_begin(db, true);
    return true;
}

static bool end_change(struct db *db, struct error *err)
{
    bool committed = db_commit(db, err);
    db_close(db);
    return committed;
}

bool waiver_store_save(const char *root, const struct waivers *waivers, struct error *err)
{
    struct db db;
    if (!begin_change(&db, err))
        return false;
    EACH (i, *waivers) {
        const struct waiver *waiver = &waivers->items[i];
        char *key = key_of(root, waiver->path);
        DB_RUN(&db, "INSERT OR REPLACE INTO waivers VALUES (?, ?, ?, ?, ?, ?)", "tttttt", key,
               waiver->content, waiver->claim, waiver->reason, waiver->by, waiver->at);
        free(key);
    }
    return end_change(&db, err);
}

bool waiver_store_remove(const char *root, const struct strings *paths, struct error *err)
{
    struct db db;
    if (!begin_change(&db, err))
        return false;
    EACH (i, *paths) {
        char *key = key_of(root, paths->items[i]);
        DB_RUN(&db, "DELETE FROM waivers WHERE file = ?", "t", key);
        free(key);
    }
    return end_change(&db, err);
}
