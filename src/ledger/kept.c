/* The rows of copies that are kept in the staging folder. */
#include "connection.h"

void ledger_each_kept(struct ledger *ledger, int64_t feed,
                      void (*visit)(void *context, const struct kept_file *kept), void *context)
{
    sqlite3_stmt *query =
        db_query(&ledger->db,
                 "SELECT name, token, size, time, length, rested, gone_at, is_whole, is_synced "
                 "FROM kept WHERE feed = ?",
                 "i", feed);
    while (db_row(&ledger->db, query)) {
        struct kept_file kept = {
            .name = db_text(query, 0),
            .size = db_number(query, 2, -1),
            .time = db_number(query, 3, 0),
            .length = db_number(query, 4, 0),
            .rested = db_number(query, 5, 0),
            .gone_at = db_number(query, 6, 0),
            .is_whole = db_number(query, 7, 0),
            .is_synced = db_number(query, 8, 0),
        };
        snprintf(kept.token.text, sizeof kept.token.text, "%s", db_text(query, 1) ? db_text(query, 1) : "");
        if (kept.name && span_is_hex(span_of(kept.token.text)))
            visit(context, &kept);
    }
}

void ledger_save_kept(struct ledger *ledger, int64_t feed, const struct kept_file *kept)
{
    DB_RUN(&ledger->db, "REPLACE INTO kept VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?)", "ittnziizii", feed,
           kept->name, kept->token.text, kept->size, kept->time, kept->length, kept->rested, kept->gone_at,
           (int64_t)kept->is_whole, (int64_t)kept->is_synced);
}

void ledger_remove_kept(struct ledger *ledger, int64_t feed, const struct kept_file *kept)
{
    DB_RUN(&ledger->db, "DELETE FROM kept WHERE feed = ? AND name = ? AND token = ?", "itt", feed, kept->name,
           kept->token.text);
}
