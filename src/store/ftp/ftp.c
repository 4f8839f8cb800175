/* The FTP protocol, with or without TLS. */
#include "ftp.h"

#include "pool.h"

#include <string.h>
#include <time.h>

#define LISTING_REPEAT_LIMIT 3
#define PREFETCH_FILE_BYTES ((int64_t)(8 * MIB))

/* Best first. Without -a, many servers leave out names that start with a dot. */
static const char *const list_commands[] = { "MLSD", "LIST -a", "LIST" };

static struct ftp *connected(struct server *server, struct error *err)
{
    struct ftp_connection *connection = server->state ? NULL : ftp_connect(server, err);
    if (connection) {
        struct ftp *ftp = server->state = xmalloc(sizeof *ftp);
        *ftp = (struct ftp){ .connection = connection, .pool = ftp_pool_new(server) };
    }
    return server->state;
}

struct ftp *ftp_new_like(const struct ftp *first, struct server *server, struct ftp_observer *observer)
{
    struct ftp *ftp = xmalloc(sizeof *ftp);
    *ftp = (struct ftp){ .connection = ftp_connect_like(first->connection, server, observer),
                         .command = first->command,
                         .command_works = first->command_works };
    return ftp;
}

void ftp_free(struct ftp *ftp)
{
    ftp_disconnect(ftp->connection);
    map_free(&ftp->known);
    free(ftp);
}

/* For a request that brings no data. */
static bool ask(struct ftp *ftp, struct ftp_request request, struct error *err)
{
    char byte;
    struct stream *nothing = ftp_transfer_start(ftp->connection, &request);
    return !nothing->read(nothing, &byte, 1, err);
}

bool ftp_log_in(struct server *server)
{
    return ask(server->state, (struct ftp_request){ .path = "", .purpose = FTP_LOGIN, .names_path = true },
               &(struct error){ 0 });
}

static bool read_listing(struct ftp *ftp, size_t command, const char *path, struct server_listing *listing,
                         struct error *err)
{
    struct ftp_request request = { .path = path, .command = list_commands[command] };
    struct reader reader;
    struct span line;
    int64_t now = time(NULL);
    bool ok = true;
    reader_open(&reader, ftp_transfer_start(ftp->connection, &request));
    while (ok && reader_line(&reader, &line)) {
        if (!reader.terminated)
            ok = FAIL(err, 0, "the listing was cut short");
        else if (!ftp_listing_add(line, !command, now, listing))
            ok = FAIL(err, 0, "line %u of the listing is not understood: %.*s", reader.line,
                      (int)MIN(line.length, 200), line.at);
        else if (listing->entries.count > FOLDER_ENTRY_LIMIT)
            ok = FAIL(err, 0, "it has more entries than the limit of %s",
                      label_count(FOLDER_ENTRY_LIMIT).text);
    }
    if (reader.failed)
        ok = FAIL(err, 0, "%s", reader.error.text);
    reader_close(&reader);
    ftp_transfer_stop(ftp->connection);
    return ok;
}

/* A listing has no length. If a proxy closes the data connection between two lines, the server still reports
 * success, and libcurl sees no fault even under TLS. So the folder is listed again until two listings have
 * as many entries as the longest. One that keeps changing is taken at its longest. */
static bool read_confirmed_listing(struct ftp *ftp, const char *path, struct server_listing *longest,
                                   struct error *err)
{
    bool listed = read_listing(ftp, ftp->command, path, longest, err), confirmed = false;
    for (int repeats = 0; listed && !confirmed && repeats < LISTING_REPEAT_LIMIT; repeats++) {
        struct server_listing again = { 0 };
        listed = read_listing(ftp, ftp->command, path, &again, err);
        confirmed = again.entries.count == longest->entries.count;
        if (again.entries.count < longest->entries.count) {
            server_listing_free(&again);
        } else {
            server_listing_free(longest);
            *longest = again;
        }
    }
    return listed;
}

static bool ask_facts(struct server *server, const char *path, enum ftp_purpose purpose,
                      struct store_entry *entry, struct error *err)
{
    struct ftp *ftp = server->state;
    bool answered = ask(ftp, (struct ftp_request){ .path = path, .purpose = purpose }, err);
    entry->size = answered ? ftp_transfer_size(ftp->connection) : -1;
    entry->attributes.time = answered ? ftp_transfer_time(ftp->connection) : 0;
    return answered || server->fault == FAULT_OF_PATH;
}

bool ftp_ask_facts(struct server *server, const char *path, struct store_entry *entry, struct error *err)
{
    return ask_facts(server, path, FTP_FACTS, entry, err);
}

/* For a link to something in the same listing, which ProFTPD's LIST leaves out if that is "." or "..". */
static void find_targets_by_identity(struct server_listing *listing)
{
    struct map by_unique = { 0 };
    bool has_links = false;
    EACH (i, listing->entries)
        has_links |= ftp_is_link(&listing->entries.items[i]);
    for (size_t i = 0; has_links && i < listing->entries.count; i++) {
        struct store_entry *entry = &listing->entries.items[i];
        if (entry->id.inode && !ftp_is_link(entry))
            *map_put(&by_unique, &entry->id.inode, sizeof entry->id.inode) = entry;
    }
    EACH (i, listing->entries) {
        struct store_entry *entry = &listing->entries.items[i];
        const struct store_entry *same =
            entry->id.inode ? map_get(&by_unique, &entry->id.inode, sizeof entry->id.inode) : NULL;
        if (same && ftp_is_link(entry) && !*entry->problem)
            entry->problem = same->name;
    }
    map_free(&by_unique);
}

/* The MLSD of some servers, such as ProFTPD, gives no targets, but their LIST does. False if the connection
 * failed.
 */
static bool find_targets(struct server *server, const char *path, struct server_listing *listing,
                         struct error *err)
{
    struct ftp *ftp = server->state;
    struct map untold = { 0 };
    struct server_listing lines = { 0 };
    find_targets_by_identity(listing);
    EACH (i, listing->entries) {
        struct store_entry *entry = &listing->entries.items[i];
        if (!ftp->command && ftp_is_link(entry) && !*entry->problem)
            *map_put(&untold, entry->name, strlen(entry->name)) = entry;
    }
    bool connected =
        !untold.count || read_listing(ftp, 1, path, &lines, err) || server->fault == FAULT_OF_PATH;
    EACH (i, lines.entries) {
        const struct store_entry *line = &lines.entries.items[i];
        struct store_entry *entry = map_get(&untold, line->name, strlen(line->name));
        if (entry && ftp_is_link(line))
            entry->problem = arena_text(&listing->text, line->problem);
    }
    server_listing_free(&lines);
    map_free(&untold);
    return connected;
}

/* False if the connection failed. */
static bool ask_size(struct server *server, const char *folder, struct store_entry *entry, struct error *err)
{
    struct store_entry facts;
    char *path = path_join(folder, entry->name);
    bool connected = ftp_ask_facts(server, path, &facts, err);
    free(path);
    entry->size = facts.size;
    entry->attributes.time = entry->attributes.time ? entry->attributes.time : facts.attributes.time;
    return connected;
}

/* A server that does not know "-a" may take it for a name, and list nothing. */
static bool is_worth_next_command(const struct server *server, bool listed,
                                  const struct server_listing *listing)
{
    const struct ftp *ftp = server->state;
    long reply = ftp_last_reply(ftp->connection);
    if (ftp->command_works || ftp->command + 1 == COUNT(list_commands) || server->fault == FAULT_PERMANENT)
        return false;
    return listed ? ftp->command && !listing->entries.count : reply >= 500 || (ftp->command && reply == 450);
}

bool ftp_list_as_sent(struct server *server, const char *path, struct server_listing *listing,
                      struct error *err)
{
    struct ftp *ftp = connected(server, err);
    if (!ftp)
        return false;
    bool listed = read_confirmed_listing(ftp, path, listing, err);
    while (is_worth_next_command(server, listed, listing)) {
        ftp->command++;
        server->fault = FAULT_OF_PATH;
        server_listing_free(listing);
        listed = read_confirmed_listing(ftp, path, listing, err);
    }
    ftp->command_works |= listed;
    ftp->command = ftp->command_works ? ftp->command : 0;
    return listed && find_targets(server, path, listing, err);
}

static bool ftp_list(struct server *server, const char *path, struct server_listing *listing,
                     struct error *err)
{
    bool listed =
        ftp_list_as_sent(server, path, listing, err) && ftp_follow_links(server, path, listing, err);
    for (size_t i = 0; listed && i < listing->entries.count; i++) {
        struct store_entry *entry = &listing->entries.items[i];
        if (entry->kind == NODE_FILE && entry->size < 0 && !strchr(entry->name, '/'))
            listed = ask_size(server, path, entry, err);
    }
    return listed;
}

static bool ask_unless_timeless(struct server *server, const char *path, enum ftp_purpose purpose,
                                struct store_entry *entry, struct error *err)
{
    struct ftp *ftp = connected(server, err);
    if (!ftp || ftp->lacks_times)
        return ftp;
    if (!ask_facts(server, path, purpose, entry, err))
        return false;
    ftp->tells_times |= entry->attributes.time != 0;
    ftp->lacks_times = !ftp->tells_times && entry->size >= 0;
    return true;
}

static bool ftp_exact_time(struct server *server, const char *path, struct store_entry *entry,
                           struct error *err)
{
    return ask_unless_timeless(server, path, FTP_TIME, entry, err);
}

/* A refusal does not show that the file is gone, so failing a time, its folder is listed again. */
static bool ftp_stat(struct server *server, const char *path, struct store_entry *entry, struct error *err)
{
    if (!ask_unless_timeless(server, path, FTP_FACTS, entry, err))
        return false;
    if (entry->attributes.time) {
        entry->kind = NODE_FILE;
        return true;
    }
    struct server_listing listing = { 0 };
    char *folder = strchr(path, '/') ? path_folder(path) : xstrdup("");
    bool listed = ftp_list(server, folder, &listing, err);
    EACH (i, listing.entries) {
        const struct store_entry *line = &listing.entries.items[i];
        if (!strcmp(line->name, path_base(path)))
            *entry =
                (struct store_entry){ .kind = NODE_FILE, .size = line->size, .attributes = line->attributes };
    }
    server_listing_free(&listing);
    free(folder);
    return listed;
}

/* A file that has grown is read a little past its listed size, so that its reader sees that it has changed.
 */
static bool fetch_content(struct ftp *ftp, const struct server_file *file, struct buffer *content,
                          struct error *err)
{
    struct ftp_request request = { .path = file->path, .purpose = FTP_TRANSFER_UNSIZED, .names_path = true };
    struct stream *transfer = ftp_transfer_start(ftp->connection, &request);
    size_t room = (size_t)file->size + 1, length = 0;
    char *data = buffer_extend(content, room);
    ssize_t got = 1;
    while (length < room && (got = transfer->read(transfer, data + length, room - length, err)) > 0)
        length += (size_t)got;
    ftp_transfer_stop(ftp->connection);
    buffer_cut(content, length);
    return got >= 0 && length >= (size_t)file->size;
}

bool ftp_fetch_ahead(struct server *server, struct prefetch *prefetch)
{
    struct ftp *ftp = server->state;
    struct error err;
    if (prefetch->kind == PREFETCH_CONTENT)
        return fetch_content(ftp, &prefetch->file, &prefetch->content, &err);
    if (prefetch->kind == PREFETCH_LISTING)
        return ftp_list(server, prefetch->file.path, &prefetch->listing, &err);
    struct ftp_request request = { .path = prefetch->file.path, .purpose = FTP_TIME, .names_path = true };
    prefetch->time = ask(ftp, request, &err) ? ftp_transfer_time(ftp->connection) : 0;
    return prefetch->time;
}

/* Only whole files are fetched ahead, since a transfer cannot be left waiting. */
static void *ftp_prefetch_start(struct server *server, const struct prefetch *prefetch)
{
    const struct ftp *ftp = server->state;
    const struct server_file *file = &prefetch->file;
    int64_t most = file->head_bytes ? MIN(file->head_bytes, PREFETCH_FILE_BYTES) : PREFETCH_FILE_BYTES;
    if (!server_is_distant(server) || (prefetch->kind == PREFETCH_TIME && ftp->lacks_times) ||
        (prefetch->kind == PREFETCH_CONTENT && (file->size < 0 || file->size > most)))
        return NULL;
    return ftp_pool_add(ftp->pool, prefetch);
}

static void ftp_prefetch_cancel(struct server *server, struct prefetch *prefetch)
{
    ftp_pool_cancel(((struct ftp *)server->state)->pool, prefetch->job);
}

static bool ftp_prefetch_finish(struct server *server, struct prefetch *prefetch)
{
    struct ftp *ftp = server->state;
    if (prefetch->kind == PREFETCH_TIME && ftp->lacks_times) {
        ftp_prefetch_cancel(server, prefetch);
        return false;
    }
    bool is_whole = ftp_pool_finish(ftp->pool, prefetch->job, prefetch);
    ftp->tells_times |= prefetch->time != 0;
    return is_whole;
}

static bool ftp_start(struct server *server, const struct server_file *file, int64_t offset,
                      struct prefetch *prefetch, struct error *err)
{
    (void)prefetch;
    struct ftp *ftp = connected(server, err);
    if (!ftp)
        return false;
    ftp->request = (struct ftp_request){ .path = file->path, .offset = offset };
    ftp->transfer = ftp_transfer_start(ftp->connection, &ftp->request);
    return true;
}

static ssize_t ftp_read(struct server *server, void *data, size_t size, struct error *err)
{
    struct ftp *ftp = server->state;
    ssize_t got = ftp->transfer->read(ftp->transfer, data, size, err);
    if (got >= 0 || !ftp->request.offset || server->fault != FAULT_OF_PATH)
        return got;
    /* The refusal may have been of REST. */
    int64_t skip = ftp->request.offset;
    ftp->request.offset = 0;
    ftp->transfer = ftp_transfer_start(ftp->connection, &ftp->request);
    for (; skip; skip -= got)
        if ((got = ftp->transfer->read(ftp->transfer, data, (size_t)MIN((int64_t)size, skip), err)) <= 0)
            return got;
    return ftp->transfer->read(ftp->transfer, data, size, err);
}

static void ftp_stop(struct server *server)
{
    if (server->state)
        ftp_transfer_stop(((struct ftp *)server->state)->connection);
}

static void ftp_shed_connections(struct server *server)
{
    ftp_pool_shed(((struct ftp *)server->state)->pool);
}

static void ftp_close(struct server *server)
{
    struct ftp_pool *pool = ((struct ftp *)server->state)->pool;
    prefetch_cancel_all(server);
    ftp_pool_stop(pool);
    ftp_free(server->state);
    ftp_pool_free(pool);
}

const struct protocol ftp_protocol = {
    .schemes = "ftp ftps",
    .bytes_in_flight = 10 * MIB, /* what Linux lets the two ends of a connection buffer */
    .connection_limit = 16,
    .descriptors_per_connection = 32,
    .distant_seconds = USUAL_DISTANT_SECONDS,
    .prefetch_bytes = 24 * MIB,
    .prefetch_file_bytes = PREFETCH_FILE_BYTES,
    .list = ftp_list,
    .stat = ftp_stat,
    .exact_time = ftp_exact_time,
    .prefetch_start = ftp_prefetch_start,
    .prefetch_finish = ftp_prefetch_finish,
    .prefetch_cancel = ftp_prefetch_cancel,
    .start = ftp_start,
    .read = ftp_read,
    .stop = ftp_stop,
    .shed_connections = ftp_shed_connections,
    .close = ftp_close,
};
