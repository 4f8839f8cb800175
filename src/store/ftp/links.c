/* FTP cannot ask where a path leads. So this does what realpath would, from the listings of the folders on
 * the way: a link that stays inside may lead to one that does not. */
#include "ftp.h"

#include <string.h>

#define LINK_CHAIN_LIMIT 40

struct known_name {
    enum node_kind kind;
    mode_t denied;
    const char *link_text; /* NULL unless it is a link; empty if the server does not tell */
};

struct resolution {
    struct server *server;
    struct buffer done;            /* the real path so far */
    struct buffer to_go;           /* the rest, which may have links in it */
    const struct known_name *last; /* what is at `done`; NULL for the root, and if its listing lacks it */
    bool is_connected;
    struct error *err;
};

bool ftp_is_link(const struct store_entry *entry)
{
    return entry->kind == NODE_DANGLING && !strchr(entry->name, '/') &&
           !span_among_nocase(span_of(entry->name), ". ..");
}

/* The key of a folder's own row, which shows that its names are known, starts with a slash. */
static void remember(struct ftp *ftp, const char *folder, const struct server_listing *listing)
{
    EACH (i, listing->entries) {
        const struct store_entry *entry = &listing->entries.items[i];
        struct known_name *known = arena_alloc(&ftp->known.keys, sizeof *known);
        *known =
            (struct known_name){ entry->kind, entry->attributes.denied,
                                 ftp_is_link(entry) ? arena_text(&ftp->known.keys, entry->problem) : NULL };
        char *path = path_join(folder, entry->name);
        *map_put(&ftp->known, path, strlen(path)) = known;
        free(path);
    }
    char *key = xformat("/%s", folder);
    *map_put(&ftp->known, key, strlen(key)) = ftp;
    free(key);
}

static bool learn_folder(struct resolution *job)
{
    struct ftp *ftp = job->server->state;
    const char *folder = buffer_string(&job->done);
    char *key = xformat("/%s", folder);
    bool is_known = map_get(&ftp->known, key, strlen(key));
    free(key);
    if (is_known)
        return true;
    struct server_listing listing = { 0 };
    bool listed = ftp_list_as_sent(job->server, folder, &listing, job->err);
    if (listed)
        remember(ftp, folder, &listing);
    job->is_connected = listed || job->server->fault == FAULT_OF_PATH;
    server_listing_free(&listing);
    return listed;
}

static void go_up(struct buffer *path)
{
    const char *slash = strrchr(buffer_string(path), '/');
    buffer_cut(path, slash ? (size_t)(slash - path->data) : 0);
}

static bool only_goes_up(struct span path)
{
    while (path.length) {
        struct span name = span_split(&path, '/');
        if (name.length && !span_among_nocase(name, ". .."))
            return false;
    }
    return true;
}

/* Puts a link's text in front of the rest of the way, unless it is an absolute path outside the root. */
static enum link_kind take_link(struct resolution *job, const char *text)
{
    const struct ftp *ftp = job->server->state;
    bool is_above = false;
    go_up(&job->done);
    if (*text == '/') {
        char *root = ftp_root_path(ftp->connection);
        for (size_t end = strlen(root); end > 1 && root[end - 1] == '/';)
            root[--end] = '\0';
        is_above = *root && path_below(text, root) && only_goes_up(span_of(buffer_string(&job->to_go)));
        text = *root ? path_below(root, text) : NULL;
        free(root);
        buffer_cut(&job->done, 0);
    }
    if (!text)
        return is_above ? LINK_ABOVE : LINK_OUTSIDE;
    struct buffer to_go = { 0 };
    buffer_format(&to_go, "%s/%s", text, buffer_string(&job->to_go));
    buffer_free(&job->to_go);
    job->to_go = to_go;
    return LINK_INSIDE;
}

/* Moves one component from the way to go to the way done. */
static enum link_kind take_component(struct resolution *job)
{
    const struct ftp *ftp = job->server->state;
    struct span rest = span_of(job->to_go.data), name = span_split(&rest, '/');
    enum link_kind kind = LINK_INSIDE;
    if (span_equal(name, span_of(".."))) {
        kind = job->done.length ? LINK_INSIDE : only_goes_up(rest) ? LINK_ABOVE : LINK_OUTSIDE;
        go_up(&job->done);
    } else if (name.length && !span_equal(name, span_of("."))) {
        kind = learn_folder(job) ? LINK_INSIDE : LINK_UNKNOWN;
        buffer_format(&job->done, "%s%.*s", job->done.length ? "/" : "", (int)name.length, name.at);
    }
    job->last = job->done.length ? map_get(&ftp->known, job->done.data, job->done.length) : NULL;
    memmove(job->to_go.data, rest.at, rest.length);
    buffer_cut(&job->to_go, rest.length);
    return kind;
}

static enum link_kind resolve(struct resolution *job)
{
    for (int links = 0; job->to_go.length;) {
        enum link_kind kind = take_component(job);
        const char *text = job->last ? job->last->link_text : NULL;
        if (kind != LINK_INSIDE)
            return kind;
        if (text && (!*text || ++links > LINK_CHAIN_LIMIT))
            return LINK_UNKNOWN;
        if (text && (kind = take_link(job, text)) != LINK_INSIDE)
            return kind;
    }
    return LINK_INSIDE;
}

static bool follow_link(struct server *server, const char *folder, struct store_entry *entry,
                        struct arena *text, struct error *err)
{
    struct resolution job = { .server = server, .is_connected = true, .err = err };
    char *path = path_join(folder, entry->name);
    buffer_text(&job.to_go, path);
    *entry = (struct store_entry){ .name = entry->name, .link = resolve(&job) };
    bool is_inside = entry->link == LINK_INSIDE;
    bool is_folder = is_inside && (!job.done.length || (job.last && job.last->kind == NODE_FOLDER));
    if (job.is_connected && !is_folder)
        job.is_connected = ftp_ask_facts(server, path, entry, err);
    /* Only a file has a size. */
    entry->kind = is_folder || entry->size < 0 ? NODE_FOLDER : NODE_FILE;
    if (is_inside) {
        entry->target = arena_text(text, buffer_string(&job.done));
        entry->attributes.denied = job.last ? job.last->denied : 0;
    }
    if (is_inside && !is_folder && entry->size < 0) {
        entry->link = job.last ? LINK_INSIDE : LINK_DANGLING;
        entry->kind = job.last ? job.last->kind : NODE_DANGLING;
        entry->problem = entry->kind == NODE_FILE ? NULL : NOT_A_FILE;
    }
    free(path);
    buffer_free(&job.done);
    buffer_free(&job.to_go);
    return job.is_connected;
}

bool ftp_follow_links(struct server *server, const char *folder, struct server_listing *listing,
                      struct error *err)
{
    bool is_remembered = false;
    EACH (i, listing->entries) {
        struct store_entry *entry = &listing->entries.items[i];
        if (!ftp_is_link(entry))
            continue;
        if (!is_remembered)
            remember(server->state, folder, listing);
        is_remembered = true;
        if (!follow_link(server, folder, entry, &listing->text, err))
            return false;
    }
    return true;
}
