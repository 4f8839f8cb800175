/* What was last seen under each name at a source. */
#include "connection.h"

static const char *copy_text(sqlite3_stmt *query, int column, struct arena *arena)
{
    const char *text = db_text(query, column);
    return text && *text ? arena_text(arena, text) : "";
}

void ledger_get_last_seen(struct ledger *ledger, int64_t feed, const char *name, struct last_seen *seen,
                          struct arena *arena)
{
    *seen = (struct last_seen){ .listed = "", .size = -1, .outcome = "", .told = "" };
    sqlite3_stmt *query =
        db_query(&ledger->db,
                 "SELECT file, listed, size, time, since, waiting_since, trouble_run, "
                 "outcome, told, file_time, exact_time, is_list FROM sighting WHERE feed = ? AND name = ?",
                 "it", feed, name);
    while (db_row(&ledger->db, query))
        *seen = (struct last_seen){
            .file = db_number(query, 0, 0),
            .listed = copy_text(query, 1, arena),
            .size = db_number(query, 2, -1),
            .time = db_number(query, 3, 0),
            .since = db_number(query, 4, 0),
            .waiting_since = db_number(query, 5, 0),
            .trouble_run = db_number(query, 6, 0),
            .outcome = copy_text(query, 7, arena),
            .told = copy_text(query, 8, arena),
            .file_time = db_number(query, 9, 0),
            .exact_time = db_number(query, 10, 0),
            .is_list = db_number(query, 11, 0),
        };
}

void ledger_save_last_seen(struct ledger *ledger, int64_t feed, const char *name,
                           const struct last_seen *seen)
{
    DB_RUN(&ledger->db, "REPLACE INTO sighting VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?)",
           "itztznzzzzttzi", feed, name, seen->file, seen->listed, seen->file_time, seen->size, seen->time,
           seen->since, seen->waiting_since, seen->trouble_run, seen->outcome, seen->told, seen->exact_time,
           (int64_t)seen->is_list);
}

void ledger_troubled_names(struct ledger *ledger, int64_t feed, struct strings *names, struct arena *arena)
{
    sqlite3_stmt *query = db_query(&ledger->db,
                                   "SELECT name FROM main.sighting INDEXED BY sighting_trouble "
                                   "WHERE feed = ? AND trouble_run IS NOT NULL",
                                   "i", feed);
    while (db_row(&ledger->db, query))
        PUSH(*names, copy_text(query, 0, arena));
}

void ledger_each_taken_name(struct ledger *ledger, int64_t feed,
                            void (*visit)(void *context, const char *name), void *context)
{
    sqlite3_stmt *query = db_query(&ledger->db,
                                   "SELECT name FROM sighting WHERE feed = ?1 AND file IS NOT NULL UNION ALL "
                                   "SELECT name FROM file WHERE feed = ?1 AND name <> ''",
                                   "i", feed);
    while (db_row(&ledger->db, query))
        visit(context, db_text(query, 0));
}

bool ledger_has_seen_name_starting(struct ledger *ledger, int64_t feed, const char *start)
{
    return DB_RUN(&ledger->db,
                  "SELECT 1 FROM sighting WHERE feed = ?1 AND name >= ?2 AND name < ?2 || x'ff' "
                  "AND outcome NOT IN ('marker', 'sidecar', 'signature', 'gap') LIMIT 1",
                  "it", feed, start);
}
