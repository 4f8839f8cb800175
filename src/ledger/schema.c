/* The tables, and the migration from each version to the next. A new ledger goes through every migration, so
 * that it is the same as one that was updated. assets/docs/ledger.md explains the columns. */
#include "connection.h"

#define STRINGIFY(number) #number
#define NUMBER(macro) STRINGIFY(macro)

static const char version_1[] =
    "CREATE TABLE ledger (id TEXT NOT NULL, created_at TEXT NOT NULL);\n"
    "CREATE TABLE feed (\n"
    "  id INTEGER PRIMARY KEY, name TEXT NOT NULL UNIQUE,\n"
    "  identity TEXT NOT NULL CHECK (identity IN ('content', 'name')), fed_at TEXT NOT NULL);\n"
    "CREATE TABLE file (\n"
    "  id INTEGER PRIMARY KEY AUTOINCREMENT, feed INTEGER NOT NULL REFERENCES feed, name TEXT NOT NULL,\n"
    "  size INTEGER, sha256 TEXT, sha1 TEXT, md5 TEXT, vendor_digest TEXT, vendor_algorithm TEXT,\n"
    "  taken_at TEXT NOT NULL, origin TEXT NOT NULL, state TEXT NOT NULL, has_handler INTEGER NOT NULL,\n"
    "  token TEXT, staging TEXT, delivered_as TEXT);\n"
    "CREATE INDEX file_sha256 ON file (sha256) WHERE sha256 IS NOT NULL;\n"
    "CREATE INDEX file_sha1 ON file (sha1) WHERE sha1 IS NOT NULL;\n"
    "CREATE INDEX file_md5 ON file (md5) WHERE md5 IS NOT NULL;\n"
    "CREATE INDEX file_vendor ON file (vendor_digest) WHERE vendor_digest IS NOT NULL;\n"
    "CREATE INDEX file_unfinished ON file (feed) WHERE state <> 'done';\n"
    "CREATE TABLE imported_algorithm (\n"
    "  feed INTEGER NOT NULL REFERENCES feed, algorithm TEXT NOT NULL,\n"
    "  PRIMARY KEY (feed, algorithm)) WITHOUT ROWID;\n"
    "CREATE TABLE sighting (\n"
    "  feed INTEGER NOT NULL REFERENCES feed, name TEXT NOT NULL, file INTEGER REFERENCES file,\n"
    "  listed TEXT NOT NULL, file_time INTEGER, size INTEGER, time INTEGER, since INTEGER,\n"
    "  waiting_since INTEGER, trouble_run INTEGER, outcome TEXT NOT NULL, told TEXT NOT NULL,\n"
    "  PRIMARY KEY (feed, name)) WITHOUT ROWID;\n"
    "CREATE INDEX sighting_file ON sighting (file) WHERE file IS NOT NULL;\n"
    "CREATE INDEX sighting_trouble ON sighting (feed, trouble_run) WHERE trouble_run IS NOT NULL;\n"
    "CREATE TABLE log (\n"
    "  id INTEGER PRIMARY KEY AUTOINCREMENT, time TEXT NOT NULL, feed INTEGER NOT NULL REFERENCES feed,\n"
    "  run INTEGER, event TEXT NOT NULL, name TEXT, sha256 TEXT, cause TEXT, detail TEXT, notice TEXT);\n"
    "CREATE INDEX log_due ON log (feed) WHERE notice = 'due';\n";

#define KEPT_COLUMNS \
    "name TEXT NOT NULL, token TEXT NOT NULL, size INTEGER, time INTEGER, length INTEGER NOT NULL,\n" \
    "  rested INTEGER NOT NULL, gone_at INTEGER, is_whole INTEGER NOT NULL, is_synced INTEGER NOT NULL"
/* Version 1 has a feed's source only in the log, as "SOURCE to DIR", and its destination only in paths. */
#define LAST_SOURCE \
    "(SELECT substr(detail, 1, instr(detail, ' to ') - 1) FROM log " \
    "WHERE log.feed = feed.id AND event = 'start' ORDER BY log.id DESC LIMIT 1)"
#define LAST_DESTINATION \
    "(SELECT substr(delivered_as, 1, length(delivered_as) - length(file.name) - 1) FROM file " \
    "WHERE +file.feed = feed.id AND substr(delivered_as, -length(file.name)) = file.name ORDER BY file.id " \
    "DESC LIMIT 1)"

static const char version_2[] =
    "ALTER TABLE feed ADD source TEXT;\n"
    "ALTER TABLE feed ADD destination TEXT;\n"
    "ALTER TABLE feed ADD listed_at INTEGER;\n"
    "UPDATE feed SET source = " LAST_SOURCE ", destination = " LAST_DESTINATION ";\n"
    "ALTER TABLE sighting ADD exact_time INTEGER;\n"
    "ALTER TABLE sighting ADD is_list INTEGER NOT NULL DEFAULT 0;\n"
    "UPDATE sighting SET is_list = 1 WHERE outcome = 'sidecar';\n"
    "CREATE INDEX file_name ON file (feed, name);\n"
    "CREATE TABLE kept (\n"
    "  feed INTEGER NOT NULL REFERENCES feed, " KEPT_COLUMNS ",\n"
    "  PRIMARY KEY (feed, name)) WITHOUT ROWID;\n";

/* SQLite looks up a name among temporary tables and views first, so these hide the file's own. */
static const char version_1_as_2[] =
    "PRAGMA temp_store = MEMORY;\n"
    "CREATE TEMP VIEW feed AS SELECT *, " LAST_SOURCE " AS source, " LAST_DESTINATION " AS destination,\n"
    "  NULL AS listed_at FROM main.feed;\n"
    "CREATE TEMP VIEW sighting AS SELECT *, NULL AS exact_time, outcome = 'sidecar' AS is_list\n"
    "  FROM main.sighting;\n"
    "CREATE TEMP TABLE kept (feed INTEGER, " KEPT_COLUMNS ");\n";

void schema_update(struct ledger *ledger)
{
    ledger_begin(ledger, true); /* another process may have done it by now */
    if (db_is_blank(&ledger->db)) {
        struct token id = token_random();
        struct label now = db_now();
        db_script(&ledger->db, version_1);
        db_script(&ledger->db, "PRAGMA application_id = " NUMBER(APPLICATION_ID) "; PRAGMA user_version = 1");
        DB_RUN(&ledger->db, "INSERT INTO ledger VALUES (?, ?)", "tt", id.text, now.text);
    }
    if (DB_RUN(&ledger->db, "PRAGMA user_version", "") == 1) {
        db_script(&ledger->db, version_2);
        db_script(&ledger->db, "PRAGMA user_version = 2");
    }
    ledger_commit(ledger, &(struct error){ 0 });
}

void schema_create_compat_views(struct ledger *ledger)
{
    db_script(&ledger->db, version_1_as_2);
}
