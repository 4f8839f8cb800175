/* The audit log, which is also the queue of notifications to send. */
#include "connection.h"

int64_t ledger_log(struct ledger *ledger, int64_t feed, const struct log_entry *entry)
{
    struct label now = db_now();
    DB_RUN(&ledger->db, "INSERT INTO log VALUES (NULL, ?, ?, ?, ?, ?, ?, ?, ?, ?)", "tiztttttt", now.text,
           feed, entry->run, entry->event, entry->name, entry->sha256, entry->cause, entry->detail,
           entry->to_notify ? "due" : NULL);
    return ledger->db.failed ? 0 : sqlite3_last_insert_rowid(ledger->db.handle);
}

/* A run's number is the id of its first entry. */
int64_t ledger_start_run(struct ledger *ledger, int64_t feed, const char *detail)
{
    int64_t id = ledger_log(ledger, feed, &(struct log_entry){ .event = "start", .detail = detail });
    DB_RUN(&ledger->db, "UPDATE log SET run = id WHERE id = ?", "i", id);
    return id;
}

/* The user may have deleted the run's entry. The id sequence then shows whether the log ever got that far. */
bool ledger_has_reached_run(struct ledger *ledger, int64_t feed, int64_t run)
{
    return DB_RUN(&ledger->db,
                  "SELECT coalesce((SELECT feed = ?1 AND event = 'start' FROM log WHERE id = ?2), "
                  "(SELECT seq >= ?2 FROM sqlite_sequence WHERE name = 'log'))",
                  "ii", feed, run);
}

size_t ledger_each_entry(struct ledger *ledger, const struct log_filter *filter, log_fn *visit, void *context)
{
#define SELECT_ENTRIES(which) \
    "SELECT log.id, run, time, feed.name, event, log.name, sha256, cause, detail, notice = 'due' " \
    "FROM log CROSS JOIN feed ON feed.id = log.feed WHERE " which " AND (?2 IS NULL OR log.name = ?2) " \
    "AND (?3 IS NULL OR time >= ?3) AND (?6 IS NULL OR event = ?6) AND log.id > ?4 ORDER BY log.id LIMIT ?5"
    const char *sql = filter->to_notify ? SELECT_ENTRIES("notice = 'due' AND log.feed = ?1")
                                        : SELECT_ENTRIES("(?1 = 0 OR log.feed = ?1)");
    sqlite3_stmt *query = db_query(&ledger->db, sql, "ittiit", filter->feed, filter->name, filter->since,
                                   filter->after_id, filter->limit ? filter->limit : -1, filter->event);
    size_t count = 0;
    for (; db_row(&ledger->db, query); count++)
        visit(context, &(struct log_entry){
                           .id = db_number(query, 0, 0),
                           .run = db_number(query, 1, 0),
                           .time = db_text(query, 2),
                           .feed = db_text(query, 3),
                           .event = db_text(query, 4),
                           .name = db_text(query, 5),
                           .sha256 = db_text(query, 6),
                           .cause = db_text(query, 7),
                           .detail = db_text(query, 8),
                           .to_notify = db_number(query, 9, 0),
                       });
    return count;
}

void ledger_mark_notified(struct ledger *ledger, int64_t feed, int64_t last_id)
{
    DB_RUN(&ledger->db, "UPDATE log SET notice = 'sent' WHERE notice = 'due' AND feed = ? AND id <= ?", "ii",
           feed, last_id);
}
