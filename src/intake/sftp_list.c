/* Listing a folder over SFTP, and finding out where its links lead. */
#include "sftp.h"

#include <string.h>

#define EMPTY_REPLY_LIMIT 3

bool sftp_real_path(struct link *link, const char *path, char **real, struct error *err)
{
    struct call *call = link_call(link, SFTP_REALPATH, span_of(path), 0, 0);
    bool found = link_expect(link, call, SFTP_NAME, err);
    wire_number(&call->reply, 4);
    struct span name = wire_string(&call->reply);
    found = found && (name.length || link_break(link, err));
    *real = found ? xformat("%.*s", (int)name.length, name.at) : NULL;
    call_drop(call);
    return found;
}

bool sftp_attributes(struct link *link, const char *path, struct remote_entry *entry, struct error *err)
{
    struct call *call = link_call(link, SFTP_STAT, span_of(path), 0, 0);
    bool found = link_expect(link, call, SFTP_ATTRS, err);
    if (found)
        wire_attributes(&call->reply, entry);
    found = found && (!call->reply.broken || link_break(link, err));
    if (!found)
        entry->kind = call_has_status(call, SFTP_NO_SUCH_FILE) ? NODE_ABSENT : NODE_FAULTY;
    call_drop(call);
    return found;
}

static bool opens_as_folder(struct link *link, const char *path, struct error *err)
{
    struct call *call = link_call(link, SFTP_OPENDIR, span_of(path), 0, 0);
    bool opens = link_expect(link, call, SFTP_HANDLE, err);
    if (opens)
        call_drop(link_call(link, SFTP_CLOSE, wire_string(&call->reply), 0, 0));
    call_drop(call);
    return opens;
}

/* For a link, or an entry of no known kind. */
static void look_closer(struct link *link, const char *top, const char *path, struct remote_entry *entry,
                        struct error *err)
{
    char *real = NULL;
    if (!sftp_attributes(link, path, entry, err) || !sftp_real_path(link, path, &real, err)) {
        entry->kind = entry->kind == NODE_ABSENT ? NODE_DANGLING : NODE_FAULTY;
        entry->problem = entry->kind == NODE_DANGLING ? LINK_DANGLES : "the symbolic link cannot be followed";
    } else if (!path_below(top, real) && !link->ssh.remote->access->follow_links) {
        entry->kind = NODE_FAULTY;
        entry->problem = LINK_LEAVES;
    } else {
        entry->linked = strcmp(real, path) != 0;
        if (entry->kind == NODE_DANGLING) { /* a server that knows no kinds */
            entry->kind = entry->size < 0 && opens_as_folder(link, path, err) ? NODE_FOLDER : NODE_FILE;
            entry->problem = NULL;
        }
        if (entry->kind == NODE_FOLDER && entry->linked && (path_below(top, real) || path_below(real, top))) {
            entry->kind = NODE_SPECIAL;
            entry->problem = LINK_TO_FOLDER;
        }
    }
    free(real);
}

/* False only if the link broke. */
static bool complete_entry(struct link *link, const char *top, const char *folder, struct remote_entry *entry,
                           struct error *err)
{
    bool lacks_size = entry->kind == NODE_FILE && entry->size < 0;
    if ((entry->kind != NODE_DANGLING && !lacks_size) || strchr(entry->name, '/') ||
        span_among(span_of(entry->name), ". .."))
        return true;
    char *path = path_join(folder, entry->name);
    struct remote_entry found = *entry;
    if (!lacks_size)
        look_closer(link, top, path, entry, err);
    else if (sftp_attributes(link, path, &found, err) && found.kind == NODE_FILE)
        *entry = found;
    free(path);
    return !link->broken;
}

/* Only the server's word that it has reached the end makes a listing whole. Some say it with replies that
 * hold no names, and some by finding "no such file" in an empty folder. */
static bool read_entries(struct link *link, struct span handle, struct remote_listing *listing,
                         struct error *err)
{
    for (int empty_replies = 0; empty_replies < EMPTY_REPLY_LIMIT;) {
        size_t before = listing->entries.count;
        struct call *call = link_call(link, SFTP_READDIR, handle, 0, 0);
        bool more = link_expect(link, call, SFTP_NAME, err) &&
                    (wire_names(&call->reply, listing) || link_break(link, err));
        bool ended = call_has_status(call, SFTP_EOF) || (!before && call_has_status(call, SFTP_NO_SUCH_FILE));
        call_drop(call);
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
static bool is_really_empty(struct link *link, const char *folder, struct error *err)
{
    char *self = path_join(folder, ".");
    struct call *call = link_call(link, SFTP_LSTAT, span_of(self), 0, 0);
    bool searchable = link_expect(link, call, SFTP_ATTRS, err);
    bool refused = link->broken || call_has_status(call, SFTP_PERMISSION_DENIED);
    call_drop(call);
    free(self);
    /* An object store behind the server may know no ".". */
    return searchable || (!refused && sftp_attributes(link, folder, &(struct remote_entry){ 0 }, err));
}

bool sftp_list_folder(struct link *link, const char *top, const char *path, struct remote_listing *listing,
                      struct error *err)
{
    char *folder = path_join(top, path);
    struct call *opening = link_call(link, SFTP_OPENDIR, span_of(folder), 0, 0);
    bool listed = link_expect(link, opening, SFTP_HANDLE, err);
    if (listed) {
        struct span handle = wire_string(&opening->reply);
        listed = read_entries(link, handle, listing, err);
        call_drop(link_call(link, SFTP_CLOSE, handle, 0, 0));
    }
    listed = listed && (listing->entries.count || is_really_empty(link, folder, err));
    for (size_t i = 0; listed && i < listing->entries.count; i++)
        listed = complete_entry(link, top, folder, &listing->entries.items[i], err);
    call_drop(opening);
    free(folder);
    return listed;
}
