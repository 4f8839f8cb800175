/* FTP, with or without TLS, as a source. */
#include "ftp_connection.h"
#include "ftp_listing.h"

#include <string.h>
#include <time.h>

/* Best first. Without -a, many servers leave out names that start with a dot. */
static const char *const list_commands[] = { "MLSD", "LIST -a", "LIST" };

struct ftp {
    struct ftp_connection *connection;
    size_t command;
    bool command_works;
    bool tells_times, lacks_times; /* by MDTM */
    struct stream *transfer;
    struct ftp_request request;
};

static struct ftp *connected(struct remote *remote, struct error *err)
{
    struct ftp_connection *connection = remote->state ? NULL : ftp_connect(remote, err);
    if (connection) {
        remote->state = xcalloc(1, sizeof(struct ftp));
        ((struct ftp *)remote->state)->connection = connection;
    }
    return remote->state;
}

static bool read_listing(struct ftp *ftp, size_t command, const char *path, struct remote_listing *listing,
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

/* Sets the size and time that SIZE and MDTM give, if any. False only if the connection failed. */
static bool ask_facts(struct remote *remote, const char *path, struct remote_entry *entry, struct error *err)
{
    struct ftp *ftp = remote->state;
    char byte;
    struct stream *nothing =
        ftp_transfer_start(ftp->connection, &(struct ftp_request){ .path = path, .facts_only = true });
    bool answered = !nothing->read(nothing, &byte, 1, err);
    entry->size = answered ? ftp_transfer_size(ftp->connection) : -1;
    entry->time = answered ? ftp_transfer_time(ftp->connection) : 0;
    return answered || remote->fault == FAULT_OF_PATH;
}

/* FTP cannot ask where a path leads, so this goes by the link's own words. NULL if they leave the source. */
static const char *path_of_target(const struct ftp *ftp, const char *folder, const char *target,
                                  struct arena *arena)
{
    struct buffer path = { 0 };
    if (*target == '/') {
        char *top = ftp_root_path(ftp->connection);
        for (size_t end = strlen(top); end > 1 && top[end - 1] == '/';)
            top[--end] = '\0';
        target = *top ? path_below(top, target) : NULL;
        free(top);
        folder = "";
    }
    buffer_text(&path, folder);
    bool inside = target;
    for (struct span rest = span_of(inside ? target : ""); inside && rest.length;) {
        struct span part = span_split(&rest, '/');
        const char *slash = strrchr(path.data, '/');
        if (span_equals_nocase(part, "..")) {
            inside = path.length;
            buffer_cut(&path, slash ? (size_t)(slash - path.data) : 0);
        } else if (part.length && !span_equals_nocase(part, ".")) {
            buffer_format(&path, "%s%.*s", path.length ? "/" : "", (int)part.length, part.at);
        }
    }
    const char *kept = inside ? arena_text(arena, path.data) : NULL;
    buffer_free(&path);
    return kept;
}

/* Only a file has a size. False if the connection failed. */
static bool follow_link(struct remote *remote, const char *folder, struct remote_entry *entry,
                        struct arena *arena, struct error *err)
{
    bool is_told = *entry->problem;
    const char *target = is_told ? path_of_target(remote->state, folder, entry->problem, arena) : NULL;
    if (!target && !remote->access->follow_links) {
        const char *untold =
            "it is a symbolic link, and the server does not say to what; --follow-links reads it";
        *entry = (struct remote_entry){ .name = entry->name,
                                        .kind = NODE_FAULTY,
                                        .problem = is_told ? LINK_LEAVES : untold };
        return true;
    }
    char *path = path_join(folder, entry->name);
    *entry = (struct remote_entry){ .name = entry->name, .linked = true, .target = target };
    bool connected = ask_facts(remote, path, entry, err);
    free(path);
    entry->kind = entry->size >= 0 ? NODE_FILE : target ? NODE_SPECIAL : NODE_FOLDER;
    entry->problem = entry->kind == NODE_SPECIAL ? "it is a link to a folder, or to nothing" : NULL;
    return connected;
}

static bool is_link(const struct remote_entry *entry)
{
    return entry->kind == NODE_DANGLING && !strchr(entry->name, '/') &&
           !span_among_nocase(span_of(entry->name), ". ..");
}

/* For a link to something in the same listing, which ProFTPD's LIST leaves out if that is "." or "..". */
static void find_targets_by_identity(struct remote_listing *listing)
{
    struct map by_unique = { 0 };
    bool has_links = false;
    EACH (i, listing->entries)
        has_links |= is_link(&listing->entries.items[i]);
    for (size_t i = 0; has_links && i < listing->entries.count; i++) {
        struct remote_entry *entry = &listing->entries.items[i];
        if (entry->unique && !is_link(entry))
            *map_put(&by_unique, entry->unique, strlen(entry->unique)) = entry;
    }
    EACH (i, listing->entries) {
        struct remote_entry *entry = &listing->entries.items[i];
        const struct remote_entry *same =
            entry->unique ? map_get(&by_unique, entry->unique, strlen(entry->unique)) : NULL;
        if (same && is_link(entry) && !*entry->problem)
            entry->problem = same->name;
    }
    map_free(&by_unique);
}

/* The MLSD of some servers, such as ProFTPD, gives no targets, but their LIST does. False if the connection
 * failed.
 */
static bool find_targets(struct remote *remote, const char *path, struct remote_listing *listing,
                         struct error *err)
{
    struct ftp *ftp = remote->state;
    struct map untold = { 0 };
    struct remote_listing lines = { 0 };
    find_targets_by_identity(listing);
    EACH (i, listing->entries) {
        struct remote_entry *entry = &listing->entries.items[i];
        if (!ftp->command && is_link(entry) && !*entry->problem)
            *map_put(&untold, entry->name, strlen(entry->name)) = entry;
    }
    bool connected =
        !untold.count || read_listing(ftp, 1, path, &lines, err) || remote->fault == FAULT_OF_PATH;
    EACH (i, lines.entries) {
        const struct remote_entry *line = &lines.entries.items[i];
        struct remote_entry *entry = map_get(&untold, line->name, strlen(line->name));
        if (entry && is_link(line))
            entry->problem = arena_text(&listing->text, line->problem);
    }
    remote_listing_free(&lines);
    map_free(&untold);
    return connected;
}

/* False if the connection failed. */
static bool ask_size(struct remote *remote, const char *folder, struct remote_entry *entry, struct error *err)
{
    struct remote_entry facts;
    char *path = path_join(folder, entry->name);
    bool connected = ask_facts(remote, path, &facts, err);
    free(path);
    entry->size = facts.size;
    entry->time = entry->time ? entry->time : facts.time;
    return connected;
}

/* A server that does not know "-a" may take it for a name, and list nothing. */
static bool is_worth_next_command(const struct remote *remote, bool listed,
                                  const struct remote_listing *listing)
{
    const struct ftp *ftp = remote->state;
    long reply = ftp_last_reply(ftp->connection);
    if (ftp->command_works || ftp->command + 1 == COUNT(list_commands) || remote->fault == FAULT_PERMANENT)
        return false;
    return listed ? ftp->command && !listing->entries.count : reply >= 500 || (ftp->command && reply == 450);
}

static bool ftp_list(struct remote *remote, const char *path, struct remote_listing *listing,
                     struct error *err)
{
    struct ftp *ftp = connected(remote, err);
    if (!ftp)
        return false;
    bool listed = read_listing(ftp, ftp->command, path, listing, err);
    while (is_worth_next_command(remote, listed, listing)) {
        ftp->command++;
        remote->fault = FAULT_OF_PATH;
        remote_listing_free(listing);
        listed = read_listing(ftp, ftp->command, path, listing, err);
    }
    ftp->command_works |= listed;
    ftp->command = ftp->command_works ? ftp->command : 0;
    listed = listed && find_targets(remote, path, listing, err);
    for (size_t i = 0; listed && i < listing->entries.count; i++) {
        struct remote_entry *entry = &listing->entries.items[i];
        if (is_link(entry))
            listed = follow_link(remote, path, entry, &listing->text, err);
        else if (entry->kind == NODE_FILE && entry->size < 0 && !strchr(entry->name, '/'))
            listed = ask_size(remote, path, entry, err);
    }
    return listed;
}

static bool ftp_exact_time(struct remote *remote, const char *path, struct remote_entry *entry,
                           struct error *err)
{
    struct ftp *ftp = connected(remote, err);
    if (!ftp || ftp->lacks_times)
        return ftp;
    if (!ask_facts(remote, path, entry, err))
        return false;
    ftp->tells_times |= entry->time != 0;
    ftp->lacks_times = !ftp->tells_times && entry->size >= 0;
    return true;
}

/* A refusal does not show that the file is gone, so failing a time, its folder is listed again. */
static bool ftp_stat(struct remote *remote, const char *path, struct remote_entry *entry, struct error *err)
{
    if (!ftp_exact_time(remote, path, entry, err))
        return false;
    if (entry->time) {
        entry->kind = NODE_FILE;
        return true;
    }
    struct remote_listing listing = { 0 };
    char *folder = strchr(path, '/') ? path_folder(path) : xstrdup("");
    bool listed = ftp_list(remote, folder, &listing, err);
    EACH (i, listing.entries) {
        const struct remote_entry *line = &listing.entries.items[i];
        if (!strcmp(line->name, path_base(path)))
            *entry = (struct remote_entry){ .kind = NODE_FILE, .size = line->size, .time = line->time };
    }
    remote_listing_free(&listing);
    free(folder);
    return listed;
}

static bool ftp_start(struct remote *remote, const struct remote_file *file, int64_t offset,
                      struct error *err)
{
    struct ftp *ftp = connected(remote, err);
    if (!ftp)
        return false;
    ftp->request = (struct ftp_request){ .path = file->path, .offset = offset };
    ftp->transfer = ftp_transfer_start(ftp->connection, &ftp->request);
    return true;
}

static ssize_t ftp_read(struct remote *remote, void *data, size_t size, struct error *err)
{
    struct ftp *ftp = remote->state;
    ssize_t got = ftp->transfer->read(ftp->transfer, data, size, err);
    if (got >= 0 || !ftp->request.offset || remote->fault != FAULT_OF_PATH)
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

static void ftp_stop(struct remote *remote)
{
    if (remote->state)
        ftp_transfer_stop(((struct ftp *)remote->state)->connection);
}

static void ftp_close(struct remote *remote)
{
    ftp_disconnect(((struct ftp *)remote->state)->connection);
    free(remote->state);
}

const struct transport ftp_transport = {
    .schemes = "ftp ftps",
    .ticks_per_second = 1,
    .bytes_in_flight = 10 * MIB, /* what Linux lets the two ends of a connection buffer */
    .list = ftp_list,
    .stat = ftp_stat,
    .exact_time = ftp_exact_time,
    .start = ftp_start,
    .read = ftp_read,
    .stop = ftp_stop,
    .close = ftp_close,
};
