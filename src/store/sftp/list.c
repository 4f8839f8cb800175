/* Listing a folder over SFTP, and finding out where its links lead. */
#include "sftp.h"

#include <string.h>

#define EMPTY_REPLY_LIMIT 3

bool sftp_real_path(struct sftp_connection *connection, const char *path, char **real, struct error *err)
{
    struct sftp_request *request = sftp_send(connection, SFTP_REALPATH, span_of(path), 0, 0);
    bool found = sftp_expect(connection, request, SFTP_NAME, err);
    wire_number(&request->reply, 4);
    struct span name = wire_string(&request->reply);
    found = found && (name.length || sftp_protocol_error(connection, err));
    *real = found ? xformat("%.*s", (int)name.length, name.at) : NULL;
    sftp_request_drop(request);
    return found;
}

bool sftp_attributes(struct sftp_connection *connection, const char *path, struct store_entry *entry,
                     struct error *err)
{
    struct sftp_request *request = sftp_send(connection, SFTP_STAT, span_of(path), 0, 0);
    bool found = sftp_expect(connection, request, SFTP_ATTRS, err);
    if (found)
        wire_attributes(&request->reply, entry);
    found = found && (!request->reply.broken || sftp_protocol_error(connection, err));
    if (!found)
        entry->kind = sftp_request_has_status(request, SFTP_NO_SUCH_FILE) ? NODE_ABSENT : NODE_FAULTY;
    sftp_request_drop(request);
    return found;
}

static bool opens_as_folder(struct sftp_connection *connection, const char *path, struct error *err)
{
    struct sftp_request *request = sftp_send(connection, SFTP_OPENDIR, span_of(path), 0, 0);
    bool opens = sftp_expect(connection, request, SFTP_HANDLE, err);
    if (opens)
        sftp_request_drop(sftp_send(connection, SFTP_CLOSE, wire_string(&request->reply), 0, 0));
    sftp_request_drop(request);
    return opens;
}

/* For a link, or an entry of no known kind. */
static void resolve_entry(struct sftp_connection *connection, const char *top, const char *path,
                          struct store_entry *entry, struct arena *text, struct error *err)
{
    char *real = NULL;
    if (!sftp_attributes(connection, path, entry, err) || !sftp_real_path(connection, path, &real, err)) {
        entry->link = entry->kind == NODE_ABSENT ? LINK_DANGLING : LINK_UNKNOWN;
        entry->kind = NODE_FAULTY;
        entry->problem = "the symbolic link cannot be followed";
        return;
    }
    if (strcmp(real, path) != 0)
        store_entry_set_link(entry, top, real, text);
    if (entry->kind == NODE_DANGLING) { /* a server that knows no kinds */
        entry->kind = entry->size < 0 && opens_as_folder(connection, path, err) ? NODE_FOLDER : NODE_FILE;
        entry->problem = NULL;
    }
    free(real);
}

/* False only if the connection broke. */
static bool complete_entry(struct sftp_connection *connection, const char *top, const char *folder,
                           struct store_entry *entry, struct arena *text, struct error *err)
{
    bool lacks_size = entry->kind == NODE_FILE && entry->size < 0;
    if ((entry->kind != NODE_DANGLING && !lacks_size) || strchr(entry->name, '/') ||
        span_among_nocase(span_of(entry->name), ". .."))
        return true;
    char *path = path_join(folder, entry->name);
    struct store_entry found = *entry;
    if (!lacks_size)
        resolve_entry(connection, top, path, entry, text, err);
    else if (sftp_attributes(connection, path, &found, err) && found.kind == NODE_FILE)
        *entry = found;
    free(path);
    return !connection->broken;
}

/* Only the server's word that it has reached the end makes a listing whole. Some say it with replies that
 * hold no names, and some by finding "no such file" in an empty folder. */
static bool read_entries(struct sftp_connection *connection, struct span handle,
                         struct server_listing *listing, struct error *err)
{
    for (int empty_replies = 0; empty_replies < EMPTY_REPLY_LIMIT;) {
        size_t before = listing->entries.count;
        struct sftp_request *request = sftp_send(connection, SFTP_READDIR, handle, 0, 0);
        bool more = sftp_expect(connection, request, SFTP_NAME, err) &&
                    (wire_names(&request->reply, listing) || sftp_protocol_error(connection, err));
        bool ended = sftp_request_has_status(request, SFTP_EOF) ||
                     (!before && sftp_request_has_status(request, SFTP_NO_SUCH_FILE));
        sftp_request_drop(request);
        if (!more)
            return ended;
        if (listing->entries.count > FOLDER_ENTRY_LIMIT)
            return FAIL(err, 0, "it has more entries than the limit of %s",
                        label_count(FOLDER_ENTRY_LIMIT).text);
        empty_replies = listing->entries.count == before ? empty_replies + 1 : 0;
    }
    return true;
}

/* Servers leave out the entries that they cannot inspect, so a folder that may be read but not searched looks
 * empty. And some list a path that does not exist as empty. */
static bool is_really_empty(struct sftp_connection *connection, const char *folder, struct error *err)
{
    char *self = path_join(folder, ".");
    struct sftp_request *request = sftp_send(connection, SFTP_LSTAT, span_of(self), 0, 0);
    bool searchable = sftp_expect(connection, request, SFTP_ATTRS, err);
    bool refused = connection->broken || sftp_request_has_status(request, SFTP_PERMISSION_DENIED);
    sftp_request_drop(request);
    free(self);
    /* An object store behind the server may know no ".". */
    return searchable || (!refused && sftp_attributes(connection, folder, &(struct store_entry){ 0 }, err));
}

bool sftp_list_folder(struct sftp_connection *connection, const char *top, const char *path,
                      struct server_listing *listing, struct error *err)
{
    char *folder = path_join(top, path);
    struct sftp_request *opening = sftp_send(connection, SFTP_OPENDIR, span_of(folder), 0, 0);
    bool listed = sftp_expect(connection, opening, SFTP_HANDLE, err);
    if (listed) {
        struct span handle = wire_string(&opening->reply);
        listed = read_entries(connection, handle, listing, err);
        sftp_request_drop(sftp_send(connection, SFTP_CLOSE, handle, 0, 0));
    }
    listed = listed && (listing->entries.count || is_really_empty(connection, folder, err));
    for (size_t i = 0; listed && i < listing->entries.count; i++)
        listed = complete_entry(connection, top, folder, &listing->entries.items[i], &listing->text, err);
    sftp_request_drop(opening);
    free(folder);
    return listed;
}
