/* The rows of files that were taken. */
#include "connection.h"

#include <string.h>

#define SELECT_FILES \
    "SELECT file.id, feed.name, file.name, taken_at, origin, size, sha256, sha1, md5, vendor_digest, " \
    "vendor_algorithm, state, has_handler, token, staging, delivered_as " \
    "FROM file CROSS JOIN feed ON feed.id = file.feed "

static const enum algorithm column_algorithms[COLUMN_VENDOR] = { ALG_SHA256, ALG_SHA1, ALG_MD5 };

const char *stage_name(enum stage stage)
{
    static const char *const names[STAGE_COUNT] = { "done",    "staged", "delivered",
                                                    "running", "failed", "again" };
    return names[stage];
}

static const char *text_or_empty(sqlite3_stmt *query, int column)
{
    const char *text = db_text(query, column);
    return text ? text : "";
}

static struct ledger_file row_of(sqlite3_stmt *query)
{
    struct ledger_file taken = {
        .id = db_number(query, 0, 0),
        .feed = text_or_empty(query, 1),
        .name = text_or_empty(query, 2),
        .taken_at = text_or_empty(query, 3),
        .origin = text_or_empty(query, 4),
        .size = db_number(query, 5, -1),
        .digests = { db_text(query, 6), db_text(query, 7), db_text(query, 8), db_text(query, 9) },
        .vendor_algorithm = db_text(query, 10),
        .stage = STAGE_RUNNING, /* an unknown state counts as in doubt */
        .has_handler = db_number(query, 12, 0),
        .token = db_text(query, 13),
        .staging = db_text(query, 14),
        .delivered_as = db_text(query, 15),
    };
    for (enum stage stage = STAGE_DONE; stage < STAGE_COUNT; stage++)
        if (!strcmp(text_or_empty(query, 11), stage_name(stage)))
            taken.stage = stage;
    return taken;
}

static size_t visit_rows(struct ledger *ledger, sqlite3_stmt *query, ledger_file_fn *visit, void *context)
{
    size_t count = 0;
    for (; db_row(&ledger->db, query); count++) {
        struct ledger_file taken = row_of(query);
        visit(context, &taken);
    }
    return count;
}

static struct ledger_file *copy_row(const struct ledger_file *taken, struct arena *arena)
{
    struct ledger_file *copy = arena_alloc(arena, sizeof *copy);
    *copy = *taken;
    const char **texts[] = {
        &copy->feed,       &copy->name,       &copy->taken_at,         &copy->origin,
        &copy->token,      &copy->staging,    &copy->delivered_as,     &copy->digests[0],
        &copy->digests[1], &copy->digests[2], &copy->vendor_algorithm, &copy->digests[3]
    };
    for (size_t i = 0; i < COUNT(texts); i++)
        if (*texts[i])
            *texts[i] = arena_text(arena, *texts[i]);
    return copy;
}

void ledger_files_add(void *files, const struct ledger_file *taken)
{
    struct ledger_files *all = files;
    PUSH(all->rows, copy_row(taken, all->arena));
}

struct ledger_file *ledger_get(struct ledger *ledger, int64_t id, struct arena *arena)
{
    struct ledger_file *found = NULL;
    for (sqlite3_stmt *query = db_query(&ledger->db, SELECT_FILES "WHERE file.id = ?", "i", id);
         db_row(&ledger->db, query);) {
        struct ledger_file taken = row_of(query);
        found = copy_row(&taken, arena);
    }
    return found;
}

size_t ledger_each(struct ledger *ledger, const struct ledger_file_filter *filter, ledger_file_fn *visit,
                   void *context)
{
#define FILTER \
    "file.id > ?3 AND (?2 IS NULL OR file.name = ?2 OR " \
    "file.id = (SELECT file FROM sighting WHERE feed = ?1 AND name = ?2)) ORDER BY file.id LIMIT ?4"
    const char *sql = filter->unfinished ? SELECT_FILES
                          "WHERE file.id IN (SELECT id FROM file INDEXED BY file_unfinished "
                          "WHERE state <> 'done' AND (?1 = 0 OR feed = ?1)) AND " FILTER
                                         : SELECT_FILES "WHERE (?1 = 0 OR file.feed = ?1) AND " FILTER;
    sqlite3_stmt *query = db_query(&ledger->db, sql, "itii", filter->feed, filter->name, filter->after_id,
                                   filter->limit ? filter->limit : -1);
    return visit_rows(ledger, query, visit, context);
}

static enum digest_column column_of(struct method method)
{
    enum digest_column column = COLUMN_SHA256;
    while (column < COLUMN_VENDOR && (method.unpacked || method.algorithm != column_algorithms[column]))
        column++;
    return column;
}

static const char *algorithm_text(struct method method, struct arena *arena)
{
    char text[64];
    snprintf(text, sizeof text, "%s%s", method_name(method).text, method.unpacked ? "-unpacked" : "");
    return arena_text(arena, text);
}

static const char *digest_text(const struct digest *digest, struct arena *arena)
{
    struct buffer text = { 0 };
    digest_format(&text, digest);
    const char *kept = arena_text(arena, text.data);
    buffer_free(&text);
    return kept;
}

void ledger_file_describe(struct ledger_file *taken, const struct content_id *content, struct arena *arena)
{
    taken->size = content->size;
    for (size_t i = content->digest_count; i-- > 0;) {
        const struct digest *digest = &content->digests[i];
        enum digest_column column = column_of(digest->method);
        if (digest->method.length < STRONG_DIGEST_BYTES)
            continue;
        taken->digests[column] = digest_text(digest, arena);
        if (column == COLUMN_VENDOR)
            taken->vendor_algorithm = algorithm_text(digest->method, arena);
    }
}

struct search {
    const struct content_id *content;
    struct strings values; /* of its digests */
    struct ledger_files found;
    struct map seen;
};

/* Digests agree if their values do, whatever the algorithm, since that of an imported digest may have been a
 * guess. */
static bool column_differs(const struct search *search, const struct ledger_file *taken,
                           enum digest_column column)
{
    bool comparable = false;
    for (size_t i = 0; taken->digests[column] && i < search->values.count; i++) {
        if (!strcmp(search->values.items[i], taken->digests[column]))
            return false;
        comparable |= column_of(search->content->digests[i].method) == column;
    }
    return comparable;
}

static void add_if_matching(void *context, const struct ledger_file *taken)
{
    struct search *search = context;
    bool differs = taken->size >= 0 && search->content->size >= 0 && taken->size != search->content->size;
    for (enum digest_column column = COLUMN_SHA256; column < COLUMN_VENDOR; column++)
        differs |= column_differs(search, taken, column);
    if (differs || map_get(&search->seen, &taken->id, sizeof taken->id))
        return;
    *map_put(&search->seen, &taken->id, sizeof taken->id) = search;
    ledger_files_add(&search->found, taken);
}

static int by_id(const void *a, const void *b)
{
    return ORDER((*(struct ledger_file *const *)a)->id, (*(struct ledger_file *const *)b)->id);
}

static void search_by_digest(struct ledger *ledger, int64_t feed, const char *name, struct search *search,
                             size_t index)
{
#define HAS(column) " AND (" column " = ?2 OR vendor_digest = ?2)"
#define QUERIES(rows) \
    { \
        SELECT_FILES rows HAS("md5"), SELECT_FILES rows HAS("sha1"), SELECT_FILES rows HAS("sha256") \
    }
    static const char *const any_name[] = QUERIES("WHERE (?1 = 0 OR +file.feed = ?1) AND ?3 IS NULL");
    static const char *const taken_as[] = QUERIES("WHERE file.feed = ?1 AND file.name = ?3");
    static const char *const seen_as[] =
        QUERIES("WHERE file.id = (SELECT file FROM sighting WHERE feed = ?1 AND name = ?3)");
    size_t length = search->content->digests[index].method.length, column = length == 16   ? 0
                                                                            : length == 20 ? 1
                                                                                           : 2;
    const char *queries[] = { name ? taken_as[column] : any_name[column], name ? seen_as[column] : NULL };
    for (size_t i = 0; length >= STRONG_DIGEST_BYTES && i < COUNT(queries) && queries[i]; i++)
        visit_rows(ledger, db_query(&ledger->db, queries[i], "itt", feed, search->values.items[index], name),
                   add_if_matching, search);
}

size_t ledger_lookup(struct ledger *ledger, int64_t feed, const struct content_id *content,
                     ledger_file_fn *visit, void *context)
{
    return ledger_lookup_named(ledger, feed, NULL, content, visit, context);
}

size_t ledger_lookup_named(struct ledger *ledger, int64_t feed, const char *name,
                           const struct content_id *content, ledger_file_fn *visit, void *context)
{
    struct arena arena = { 0 };
    struct search search = { .content = content, .found.arena = &arena };
    for (size_t i = 0; i < content->digest_count; i++)
        PUSH(search.values, digest_text(&content->digests[i], &arena));
    EACH (i, search.values)
        search_by_digest(ledger, feed, name, &search, i);
    SORT(search.found.rows, by_id);
    EACH (i, search.found.rows)
        visit(context, search.found.rows.items[i]);
    free(search.found.rows.items);
    free(search.values.items);
    map_free(&search.seen);
    arena_free(&arena);
    return search.found.rows.count;
}

struct other_versions ledger_other_versions(struct ledger *ledger, int64_t feed,
                                            const struct ledger_file *row)
{
    struct other_versions others = { 0 };
    sqlite3_stmt *query = db_query(&ledger->db,
                                   "SELECT max(id < ?1 AND state <> 'done'), max(id > ?1 AND state = 'done') "
                                   "FROM file WHERE feed = ?2 AND name = ?3 AND has_handler",
                                   "iit", row->id, feed, row->name);
    while (db_row(&ledger->db, query))
        others = (struct other_versions){ db_number(query, 0, 0), db_number(query, 1, 0) };
    return others;
}

void ledger_save(struct ledger *ledger, int64_t feed, struct ledger_file *taken)
{
    struct label now = db_now();
    DB_RUN(&ledger->db,
           "INSERT INTO file VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?) ON CONFLICT (id) DO "
           "UPDATE SET name = ?3, size = ?4, sha256 = ?5, sha1 = ?6, md5 = ?7, vendor_digest = ?8, "
           "vendor_algorithm = ?9, state = ?12, has_handler = ?13, token = ?14, staging = ?15, "
           "delivered_as = ?16",
           "zitntttttttt"
           "ittt",
           taken->id, feed, taken->name, taken->size, taken->digests[COLUMN_SHA256],
           taken->digests[COLUMN_SHA1], taken->digests[COLUMN_MD5], taken->digests[COLUMN_VENDOR],
           taken->vendor_algorithm, now.text, taken->origin, stage_name(taken->stage),
           (int64_t)taken->has_handler, taken->token, taken->staging, taken->delivered_as);
    if (!taken->id && !ledger->db.failed)
        taken->id = sqlite3_last_insert_rowid(ledger->db.handle);
}

void ledger_save_stage(struct ledger *ledger, const struct ledger_file *taken)
{
    DB_RUN(&ledger->db, "UPDATE file SET state = ? WHERE id = ?", "ti", stage_name(taken->stage), taken->id);
}

void ledger_forget(struct ledger *ledger, int64_t id)
{
    DB_RUN(&ledger->db, "DELETE FROM sighting WHERE file = ?", "i", id);
    DB_RUN(&ledger->db, "DELETE FROM file WHERE id = ?", "i", id);
}
