/* Looking for damage, and for rows that no command would have written. */
#include "connection.h"

#define MALFORMED(column, length) "(length(" column ") <> " #length " OR " column " GLOB '*[^0-9a-f]*')"

/* Each query returns one message for each fault. */
static const char *const checks[] = {
    "SELECT integrity_check FROM pragma_integrity_check WHERE integrity_check <> 'ok'",
    "SELECT 'a row of ' || \"table\" || ' refers to a ' || parent || ' that is not there' "
    "FROM pragma_foreign_key_check",
    "SELECT 'file ' || id || ' has no digest' FROM file "
    "WHERE coalesce(sha256, sha1, md5, vendor_digest) IS NULL",
    "SELECT 'file ' || id || ' has a malformed digest' FROM file "
    "WHERE " MALFORMED("sha256", 64) " OR " MALFORMED("sha1", 40) " OR " MALFORMED("md5", 32),
    "SELECT 'file ' || id || ' has the unknown state ' || state FROM file "
    "WHERE state NOT IN ('done', 'staged', 'delivered', 'running', 'failed', 'again')",
    "SELECT 'file ' || id || ' is unfinished, but does not say where it went' FROM file "
    "WHERE state <> 'done' AND (token IS NULL OR delivered_as IS NULL OR sha256 IS NULL)",
    "SELECT 'the name ' || sighting.name || ' refers to a file of another feed' "
    "FROM sighting JOIN file ON file.id = sighting.file WHERE file.feed <> sighting.feed",
};

size_t ledger_check(struct ledger *ledger, void (*visit)(void *context, const char *fault), void *context)
{
    size_t faults = 0;
    for (size_t i = 0; i < COUNT(checks); i++)
        for (sqlite3_stmt *query = db_query(&ledger->db, checks[i], ""); db_row(&ledger->db, query); faults++)
            visit(context, db_text(query, 0) ? db_text(query, 0) : "a row is incomplete");
    return faults;
}
