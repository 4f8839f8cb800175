/* Recording files that were processed by other means. */
#include "connection.h"

#include <string.h>

void ledger_methods(struct ledger *ledger, int64_t feed, struct methods *methods)
{
    methods_add(methods, method_of(ALG_MD5));
    methods_add(methods, method_of(ALG_SHA1));
    methods_add(methods, method_of(ALG_SHA256));
    sqlite3_stmt *query =
        db_query(&ledger->db, "SELECT algorithm FROM imported_algorithm WHERE ? IN (0, feed)", "i", feed);
    for (struct method method; db_row(&ledger->db, query);)
        if (db_text(query, 0) && method_from_name(span_of(db_text(query, 0)), &method))
            methods_add(methods, method);
}

static const struct ledger_file *find_existing_row(const struct ledger_files *same,
                                                   const struct last_seen *seen)
{
    const struct ledger_file *found = NULL;
    EACH (i, same->rows)
        if (!found || same->rows.items[i]->id == seen->file)
            found = same->rows.items[i];
    return found;
}

bool ledger_adopt(struct ledger *ledger, const struct feed *feed, const char *name,
                  const struct content_id *content, const char *origin)
{
    struct arena arena = { 0 };
    struct ledger_files same = { .arena = &arena };
    struct last_seen seen;
    ledger_get_last_seen(ledger, feed->id, name, &seen, &arena);
    ledger_lookup_named(ledger, feed->id, feed->identity == IDENTITY_NAME ? name : NULL, content,
                        ledger_files_add, &same);
    const struct ledger_file *earlier = find_existing_row(&same, &seen);
    struct ledger_file taken = { .name = name, .origin = origin };
    if (!earlier) {
        ledger_file_describe(&taken, content, &arena);
        ledger_save(ledger, feed->id, &taken);
    }
    if (taken.vendor_algorithm && !taken.digests[COLUMN_SHA256])
        DB_RUN(&ledger->db, "INSERT OR IGNORE INTO imported_algorithm VALUES (?, ?)", "it", feed->id,
               taken.vendor_algorithm);
    /* If intake has itself taken a file under this name, that is newer than the imported one and stays. */
    if (*name && !(seen.file && *seen.outcome)) {
        seen.file = earlier ? earlier->id : taken.id;
        seen.listed = seen.outcome = "";
        seen.file_time = 0;
        ledger_save_last_seen(ledger, feed->id, name, &seen);
    }
    free(same.rows.items);
    arena_free(&arena);
    return !earlier;
}

bool ledger_record_by_hand(struct ledger *ledger, const char *feed_name, const struct named_content *files,
                           size_t count, size_t *added, struct error *err)
{
    struct feed feed;
    *added = 0;
    for (size_t i = 0; i < count; i++) {
        bool strong = false;
        for (size_t k = 0; k < files[i].content.digest_count; k++)
            strong |= files[i].content.digests[k].method.length >= STRONG_DIGEST_BYTES;
        if (!strong)
            return FAIL(err, 0, "%s has no digest of 128 bits or more", files[i].name);
    }
    if (!ledger_open_feed(ledger, feed_name, &feed, err))
        return false;
    ledger_begin(ledger, true);
    for (size_t i = 0; i < count; i++) {
        if (!ledger_adopt(ledger, &feed, files[i].name, &files[i].content, "hand"))
            continue;
        ledger_log(ledger, feed.id, &(struct log_entry){ .event = "hand", .name = files[i].name });
        ++*added;
    }
    return ledger_commit(ledger, err);
}
