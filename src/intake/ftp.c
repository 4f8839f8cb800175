/* FTP, with or without TLS, as a source. */
#include "ftp_link.h"
#include "ftp_listing.h"

#include <string.h>
#include <time.h>

/* Best first. Without -a, many servers leave out names that start with a dot. */
static const char *const list_commands[] = { "MLSD", "LIST -a", "LIST" };

struct ftp {
    struct ftp_link *link;
    size_t command;
    bool command_works;
    struct source *transfer;
    struct ftp_request request;
};

static struct ftp *connected(struct remote *remote, struct error *err)
{
    struct ftp_link *link = remote->state ? NULL : ftp_link_open(remote, err);
    if (link) {
        remote->state = xcalloc(1, sizeof(struct ftp));
        ((struct ftp *)remote->state)->link = link;
    }
    return remote->state;
}

static bool read_listing(struct ftp *ftp, const char *path, struct remote_listing *listing, struct error *err)
{
    struct ftp_request request = { .path = path, .command = list_commands[ftp->command] };
    struct reader reader;
    struct span line;
    int64_t now = time(NULL);
    bool sound = true;
    reader_open(&reader, ftp_link_start(ftp->link, &request));
    while (sound && reader_line(&reader, &line)) {
        if (!reader.terminated)
            sound = FAIL(err, 0, "the listing was cut short");
        else if (!ftp_listing_add(line, !ftp->command, now, listing))
            sound = FAIL(err, 0, "line %u of the listing is not understood: %.*s", reader.line,
                         (int)MIN(line.length, 200), line.at);
        else if (listing->entries.count > FOLDER_ENTRY_LIMIT)
            sound = FAIL(err, 0, "it has more entries than the limit of %s",
                         label_count(FOLDER_ENTRY_LIMIT).text);
    }
    if (reader.failed)
        sound = FAIL(err, 0, "%s", reader.error.text);
    reader_close(&reader);
    ftp_link_stop(ftp->link);
    return sound;
}

/* FTP cannot ask where a path leads, so this goes by the link's own words. */
static bool stays_inside(const char *folder, const char *target)
{
    long depth = *folder != '\0';
    for (const char *c = folder; *c; c++)
        depth += *c == '/';
    for (struct span rest = span_of(target); rest.length && depth >= 0;) {
        struct span part = span_split(&rest, '/');
        depth += span_is(part, "..") ? -1 : part.length && !span_is(part, ".");
    }
    return *target && *target != '/' && depth >= 0;
}

/* Only a file has a size. False if the connection failed. */
static bool follow_link(struct remote *remote, const char *folder, struct remote_entry *entry,
                        struct error *err)
{
    struct ftp *ftp = remote->state;
    bool inside = stays_inside(folder, entry->problem);
    if (!inside && !remote->access->follow_links) {
        *entry = (struct remote_entry){ .name = entry->name, .kind = NODE_FAULTY, .problem = LINK_LEAVES };
        return true;
    }
    char *path = path_join(folder, entry->name), byte;
    struct source *nothing =
        ftp_link_start(ftp->link, &(struct ftp_request){ .path = path, .size_only = true });
    bool answered = !nothing->read(nothing, &byte, 1, err);
    free(path);
    entry->size = answered ? ftp_link_size(ftp->link) : -1;
    entry->kind = entry->size >= 0 ? NODE_FILE : inside ? NODE_SPECIAL : NODE_FOLDER;
    entry->problem = entry->kind == NODE_SPECIAL ? "it is a link to a folder, or to nothing" : NULL;
    entry->linked = true;
    return answered || remote->fault == FAULT_OF_PATH;
}

/* A server that does not know "-a" may take it for a name, and list nothing. */
static bool is_worth_next_command(const struct remote *remote, bool listed,
                                  const struct remote_listing *listing)
{
    const struct ftp *ftp = remote->state;
    long reply = ftp_link_reply(ftp->link);
    if (ftp->command_works || ftp->command + 1 == COUNT(list_commands) || remote->fault == FAULT_FINAL)
        return false;
    return listed ? ftp->command && !listing->entries.count : reply >= 500 || (ftp->command && reply == 450);
}

static bool ftp_list(struct remote *remote, const char *path, struct remote_listing *listing,
                     struct error *err)
{
    struct ftp *ftp = connected(remote, err);
    if (!ftp)
        return false;
    bool listed = read_listing(ftp, path, listing, err);
    while (is_worth_next_command(remote, listed, listing)) {
        ftp->command++;
        remote->fault = FAULT_OF_PATH;
        remote_listing_free(listing);
        listed = read_listing(ftp, path, listing, err);
    }
    ftp->command_works |= listed;
    ftp->command = ftp->command_works ? ftp->command : 0;
    for (size_t i = 0; listed && i < listing->entries.count; i++) {
        struct remote_entry *entry = &listing->entries.items[i];
        if (entry->kind == NODE_DANGLING && !strchr(entry->name, '/') &&
            !span_among(span_of(entry->name), ". .."))
            listed = follow_link(remote, path, entry, err);
    }
    return listed;
}

static bool ftp_start(struct remote *remote, const struct remote_file *file, int64_t offset,
                      struct error *err)
{
    struct ftp *ftp = connected(remote, err);
    if (!ftp)
        return false;
    ftp->request = (struct ftp_request){ .path = file->path, .offset = offset };
    ftp->transfer = ftp_link_start(ftp->link, &ftp->request);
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
    ftp->transfer = ftp_link_start(ftp->link, &ftp->request);
    for (; skip; skip -= got)
        if ((got = ftp->transfer->read(ftp->transfer, data, (size_t)MIN((int64_t)size, skip), err)) <= 0)
            return got;
    return ftp->transfer->read(ftp->transfer, data, size, err);
}

static void ftp_stop(struct remote *remote)
{
    if (remote->state)
        ftp_link_stop(((struct ftp *)remote->state)->link);
}

static void ftp_close(struct remote *remote)
{
    ftp_link_close(((struct ftp *)remote->state)->link);
    free(remote->state);
}

const struct transport ftp_transport = {
    "ftp ftps", ftp_list, NULL, ftp_start, ftp_read, ftp_stop, ftp_close
};
