/* What was last seen under each name at a source. */
#include "db.h"

static const char *kept_text(sqlite3_stmt *query, int column, struct arena *arena)
{
    const char *text = db_text(query, column);
    return text && *text ? arena_text(arena, text) : "";
}

void ledger_get_sighting(struct ledger *ledger, int64_t feed, const char *name, struct sighting *sighting,
                         struct arena *arena)
{
    *sighting = (struct sighting){ .listed = "", .size = -1, .outcome = "", .told = "" };
    sqlite3_stmt *query = db_query(ledger,
                                   "SELECT file, listed, size, time, since, waiting_since, trouble_run, "
                                   "outcome, told, file_time FROM sighting WHERE feed = ? AND name = ?",
                                   "it", feed, name);
    while (db_row(ledger, query))
        *sighting = (struct sighting){
            .file = db_number(query, 0, 0),
            .listed = kept_text(query, 1, arena),
            .size = db_number(query, 2, -1),
            .time = db_number(query, 3, 0),
            .since = db_number(query, 4, 0),
            .waiting_since = db_number(query, 5, 0),
            .trouble_run = db_number(query, 6, 0),
            .outcome = kept_text(query, 7, arena),
            .told = kept_text(query, 8, arena),
            .file_time = db_number(query, 9, 0),
        };
}

void ledger_save_sighting(struct ledger *ledger, int64_t feed, const char *name,
                          const struct sighting *sighting)
{
    DB_RUN(ledger, "REPLACE INTO sighting VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?)", "itztznzzzztt", feed,
           name, sighting->file, sighting->listed, sighting->file_time, sighting->size, sighting->time,
           sighting->since, sighting->waiting_since, sighting->trouble_run, sighting->outcome,
           sighting->told);
}

void ledger_end_troubles(struct ledger *ledger, int64_t feed, int64_t run)
{
    DB_RUN(ledger,
           "UPDATE sighting INDEXED BY sighting_trouble SET trouble_run = NULL, waiting_since = NULL, "
           "told = '', size = NULL WHERE feed = ? AND trouble_run < ?",
           "ii", feed, run);
}
