/* Listing a folder over SFTP, and finding out where its links lead. */
#include "sftp.h"

#include <string.h>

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

/* False only if the link broke. */
static bool look_closer(struct link *link, const char *top, const char *folder, struct remote_entry *entry,
                        struct error *err)
{
    char *path = path_join(folder, entry->name), *real = NULL;
    struct call *call = link_call(link, SFTP_STAT, span_of(path), 0, 0);
    if (!link_expect(link, call, SFTP_ATTRS, err) || !sftp_real_path(link, path, &real, err)) {
        entry->kind = call_has_status(call, SFTP_NO_SUCH_FILE) ? NODE_DANGLING : NODE_FAULTY;
        entry->problem = entry->kind == NODE_DANGLING ? LINK_DANGLES : "the symbolic link cannot be followed";
    } else if (!path_below(top, real) && !link->ssh.remote->access->follow_links) {
        entry->kind = NODE_FAULTY;
        entry->problem = LINK_LEAVES;
    } else {
        wire_attributes(&call->reply, entry);
        entry->linked = strcmp(real, path) != 0;
        if (call->reply.broken)
            link_break(link, err);
        if (entry->kind == NODE_DANGLING && entry->size >= 0) { /* a server that knows no kinds */
            entry->kind = NODE_FILE;
        } else if (entry->kind == NODE_FOLDER && entry->linked &&
                   (path_below(top, real) || path_below(real, top))) {
            entry->kind = NODE_SPECIAL;
            entry->problem = LINK_TO_FOLDER;
        }
    }
    call_drop(call);
    free(real);
    free(path);
    return !link->broken;
}

/* Only the server's word that it has reached the end makes a listing whole. */
static bool read_entries(struct link *link, struct span handle, struct remote_listing *listing,
                         struct error *err)
{
    for (;;) {
        struct call *call = link_call(link, SFTP_READDIR, handle, 0, 0);
        bool more = link_expect(link, call, SFTP_NAME, err) &&
                    (wire_names(&call->reply, listing) || link_break(link, err));
        bool ended = call_has_status(call, SFTP_EOF);
        call_drop(call);
        if (!more)
            return ended;
        if (listing->entries.count > FOLDER_ENTRY_LIMIT)
            return FAIL(err, 0, "it has more entries than the limit of %s",
                        label_count(FOLDER_ENTRY_LIMIT).text);
    }
}

/* OpenSSH leaves out every entry that it cannot inspect, so a folder that may be read but not searched looks
 * empty. A real empty one has "." in it, or at least can be asked about it. */
static bool is_really_empty(struct link *link, const char *folder, struct error *err)
{
    char *self = path_join(folder, ".");
    struct call *call = link_call(link, SFTP_LSTAT, span_of(self), 0, 0);
    bool searchable = link_expect(link, call, SFTP_ATTRS, err);
    call_drop(call);
    free(self);
    return searchable;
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
    listed = listed && (listing->entries.count || !link->is_openssh || is_really_empty(link, folder, err));
    for (size_t i = 0; listed && i < listing->entries.count; i++) {
        struct remote_entry *entry = &listing->entries.items[i];
        if (entry->kind == NODE_DANGLING && !strchr(entry->name, '/') &&
            !span_among(span_of(entry->name), ". .."))
            listed = look_closer(link, top, folder, entry, err);
    }
    call_drop(opening);
    free(folder);
    return listed;
}
