/* The history's tables. assets/docs/history.md explains them. */
#include "history_db.h"

#include <string.h>

static const char *const migrations[] = {
    "CREATE TABLE result (\n"
    "  id INTEGER PRIMARY KEY, token INTEGER NOT NULL UNIQUE,\n"
    "  key TEXT NOT NULL, parent_key TEXT, superseded_by INTEGER,\n"
    "  place TEXT NOT NULL, source TEXT, started INTEGER NOT NULL, finished INTEGER NOT NULL,\n"
    "  exit INTEGER NOT NULL, outcome TEXT NOT NULL, whole INTEGER NOT NULL, conclusion TEXT NOT NULL,\n"
    "  decision TEXT, decided_by TEXT, decided_at TEXT, note TEXT,\n"
    "  tests INTEGER NOT NULL, scope INTEGER NOT NULL, fingerprint INTEGER, follows_links INTEGER NOT NULL,\n"
    "  report TEXT NOT NULL);\n"
    "CREATE INDEX result_key ON result (key, superseded_by);\n"
    "CREATE INDEX result_parent ON result (parent_key, key) WHERE superseded_by IS NULL;\n"
    "CREATE TABLE mention (\n"
    "  result INTEGER NOT NULL REFERENCES result ON DELETE CASCADE, key TEXT NOT NULL, is_fault INTEGER NOT "
    "NULL,\n"
    "  PRIMARY KEY (result, key, is_fault)) WITHOUT ROWID;\n"
    "CREATE INDEX mention_key ON mention (key);\n",
};

/* A sync would cost a short run more than all its work. The rollback journal still undoes the writes of a
 * process that is killed, and unlike a write-ahead log it works on NFS. */
static const struct db_layout layout = {
    .file_name = "history.sqlite",
    .noun = "history",
    .if_damaged = "remove it to start a new one",
    .application_id = 0x73756d68, /* "sumh" */
    .migrations = migrations,
    .migration_count = COUNT(migrations),
    .pragmas = "PRAGMA synchronous = OFF; PRAGMA foreign_keys = ON; PRAGMA temp_store = MEMORY",
};

bool history_open(struct db *db, bool to_write, int busy_ms, struct error *err)
{
    return db_open_state(db, &layout, to_write, busy_ms, err);
}

char *history_key(const char *location)
{
    if (store_is_url(location))
        return store_canonical_place(location);
    return xstrdup(strcmp(location, "/") ? location : "");
}

static const char *text_or(struct history_entry *entry, sqlite3_stmt *query, int column,
                           const char *otherwise)
{
    return db_text(query, column) ? arena_text(&entry->text, db_text(query, column)) : otherwise;
}

/* A word that is not known must not read as good. */
static enum history_outcome outcome_named(const char *name)
{
    for (enum history_outcome outcome = 0; name && outcome < HISTORY_OUTCOME_COUNT; outcome++)
        if (!strcmp(name, history_outcome_name(outcome)))
            return outcome;
    return HISTORY_NOT_VERIFIED;
}

static enum decision_kind decision_named(const char *name)
{
    if (!name)
        return DECISION_NONE;
    return strcmp(name, decision_name(DECISION_ACCEPTED)) ? DECISION_REJECTED : DECISION_ACCEPTED;
}

void history_read_entry(sqlite3_stmt *query, struct history_entry *entry)
{
    *entry = (struct history_entry){
        .token = db_number(query, 0, 0),
        .started_at = db_number(query, 3, 0),
        .finished_at = db_number(query, 4, 0),
        .exit_code = (enum exit_code)(db_number(query, 5, 0) & 3),
        .outcome = outcome_named(db_text(query, 6)),
        .is_whole = db_number(query, 7, 0),
        .decision.kind = decision_named(db_text(query, 9)),
        .tests = (unsigned)db_number(query, 13, 0),
        .scope = (uint64_t)db_number(query, 14, 0),
        .fingerprint = (uint64_t)db_number(query, 15, 0),
        .follows_links = db_number(query, 16, 0),
    };
    entry->place = text_or(entry, query, 1, "");
    entry->source = text_or(entry, query, 2, NULL);
    entry->conclusion = text_or(entry, query, 8, "");
    entry->decision.by = text_or(entry, query, 10, "");
    entry->decision.at = text_or(entry, query, 11, "");
    entry->decision.note = text_or(entry, query, 12, NULL);
    entry->report = text_or(entry, query, 17, "");
}
