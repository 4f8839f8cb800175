/* Listing a folder over SFTP, and finding out where its links lead. */
#include "sftp.h"

#include <string.h>

#define EMPTY_REPLY_LIMIT 3
#define READDIR_LIMIT 64 /* under way at once; OpenSSH answers each with 100 names */

struct sftp_folder {
    struct sftp_connection *connection;
    const char *top;
    char *path;
    bool is_pipelined;
    struct sftp_request *opening;
    struct span handle;
    struct sftp_request *first_read, *last_read;
    size_t read_count, replies;
    int empty_replies;
    bool has_ended, has_failed, is_closed;
    struct error error;
    struct server_listing listing;
};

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
static void take_names(struct sftp_folder *folder, struct sftp_request *request)
{
    struct server_listing *listing = &folder->listing;
    size_t before = listing->entries.count;
    if (folder->has_failed || (folder->has_ended && request->type != SFTP_NAME))
        return;
    if (sftp_request_has_status(request, SFTP_EOF) ||
        (!before && sftp_request_has_status(request, SFTP_NO_SUCH_FILE)))
        folder->has_ended = true;
    else if (!sftp_expect(folder->connection, request, SFTP_NAME, &folder->error))
        folder->has_failed = true;
    else if (!wire_names(&request->reply, listing))
        folder->has_failed = !sftp_protocol_error(folder->connection, &folder->error);
    else if (listing->entries.count > FOLDER_ENTRY_LIMIT)
        folder->has_failed = !FAIL(&folder->error, 0, "it has more entries than the limit of %s",
                                   label_count(FOLDER_ENTRY_LIMIT).text);
    folder->empty_replies = listing->entries.count == before ? folder->empty_replies + 1 : 0;
    folder->has_ended |= folder->empty_replies == EMPTY_REPLY_LIMIT;
}

/* A small folder needs two requests: one for its names, and one that meets the end. A large one soon gets
 * many. */
static void read_on(void *context)
{
    struct sftp_folder *folder = context;
    for (struct sftp_request *request; (request = folder->first_read) && request->answered;
         folder->replies++) {
        take_names(folder, request);
        folder->first_read = request->next_of_file;
        folder->read_count--;
        sftp_request_drop(request);
    }
    size_t wanted = !folder->is_pipelined ? 1
                    : folder->replies < 2 ? 2 - folder->replies
                                          : MIN(4 * folder->replies, READDIR_LIMIT);
    for (; !folder->has_ended && !folder->has_failed && folder->read_count < wanted; folder->read_count++) {
        struct sftp_request *request = sftp_send(folder->connection, SFTP_READDIR, folder->handle, 0, 0);
        sftp_on_reply(request, read_on, folder);
        *(folder->first_read ? &folder->last_read->next_of_file : &folder->first_read) = request;
        folder->last_read = request;
    }
    folder->is_closed = !folder->read_count;
    if (folder->is_closed)
        sftp_request_drop(sftp_send(folder->connection, SFTP_CLOSE, folder->handle, 0, 0));
}

static void take_handle(void *context)
{
    struct sftp_folder *folder = context;
    if (sftp_expect(folder->connection, folder->opening, SFTP_HANDLE, &folder->error) &&
        sftp_request_gives_handle(folder->opening, &folder->handle))
        read_on(folder);
    else
        folder->has_failed = folder->is_closed = true;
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

struct sftp_folder *sftp_folder_open(struct sftp_connection *connection, const char *top, const char *path,
                                     bool is_pipelined)
{
    struct sftp_folder *folder = xmalloc(sizeof *folder);
    *folder = (struct sftp_folder){ connection, top, path_join(top, path), is_pipelined };
    folder->opening = sftp_send(connection, SFTP_OPENDIR, span_of(folder->path), 0, 0);
    sftp_on_reply(folder->opening, take_handle, folder);
    return folder;
}

bool sftp_folder_finish(struct sftp_folder *folder, struct server_listing *listing, struct error *err)
{
    struct sftp_connection *connection = folder->connection;
    while (!folder->is_closed && sftp_take_reply(connection, err))
        continue;
    if (folder->is_closed && folder->has_failed)
        *err = folder->error;
    *listing = folder->listing;
    bool listed = folder->is_closed && !folder->has_failed &&
                  (listing->entries.count || is_really_empty(connection, folder->path, err));
    for (size_t i = 0; listed && i < listing->entries.count; i++)
        listed = complete_entry(connection, folder->top, folder->path, &listing->entries.items[i],
                                &listing->text, err);
    sftp_requests_drop(folder->first_read);
    sftp_request_drop(folder->opening);
    free(folder->path);
    free(folder);
    return listed;
}
