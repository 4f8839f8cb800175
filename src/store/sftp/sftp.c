/* The SFTP protocol. The first reads of the files that come next are under way while one is read, and so are
 * the listings of the next folders, so that none waits for round trips of its own. */
#include "sftp.h"

#include "../prefetch.h"
#include "transfer.h"

#include <string.h>

#define PREFETCH_FILE_BYTES MIB

struct sftp {
    struct sftp_connection connection;
    char *top;
    struct transfer *current;
    struct stripes *stripes;
};

static struct transfer *open_transfer(struct sftp *sftp, const struct server_file *file, int64_t offset,
                                      size_t window)
{
    char *path = path_join(sftp->top, file->path);
    struct transfer *transfer = transfer_open(&sftp->connection, path, file, offset, window);
    free(path);
    return transfer;
}

static void sftp_stop(struct server *server)
{
    struct sftp *sftp = server->state;
    if (!sftp || !sftp->current)
        return;
    const struct prefetch *next = server->prefetches[PREFETCH_CONTENT].first;
    bool is_large_next = next && !next->file.head_bytes && stripes_are_worth_login(server, next->file.size);
    transfer_close(sftp->current);
    sftp->current = NULL;
    stripes_close_file(sftp->stripes, is_large_next && !sftp->connection.broken);
}

static void sftp_shed_connections(struct server *server)
{
    if (server->state)
        stripes_close_file(((struct sftp *)server->state)->stripes, false);
}

static void sftp_close(struct server *server)
{
    struct sftp *sftp = server->state;
    sftp->connection.broken = true; /* the server closes what is still open */
    sftp_stop(server);
    sftp_shed_connections(server);
    prefetch_cancel_all(server);
    sftp_disconnect(&sftp->connection);
    stripes_free(sftp->stripes);
    free(sftp->top);
    free(sftp);
    server->state = NULL;
}

static struct sftp *connected(struct server *server, struct error *err)
{
    struct sftp *sftp = server->state;
    if (sftp && !sftp->connection.broken)
        return sftp;
    if (sftp)
        sftp_close(server);
    server->state = sftp = xcalloc(1, sizeof *sftp);
    sftp->stripes = stripes_new(server);
    const char *path = server->address.path;
    bool from_home = !*path || !strcmp(path, "/~") || span_starts_nocase(span_of(path), "/~/");
    char *start = from_home ? xformat(".%s", *path ? path + 2 : "") : xstrdup(path);
    bool ready = sftp_connect(&sftp->connection, server, err);
    double started_at = clock_seconds();
    ready = ready && sftp_await_login(&sftp->connection, err);
    server->login_seconds = clock_seconds() - started_at;
    ready = ready && sftp_real_path(&sftp->connection, start, &sftp->top, err);
    free(start);
    if (ready)
        return sftp;
    sftp_close(server);
    return NULL;
}

/* Some servers allow few handles, so what was refused while others were open is worth another try without
 * them. Returns how many those were. */
static size_t free_handles(struct server *server)
{
    const struct sftp *sftp = server->state;
    return sftp->connection.broken || server->fault != FAULT_OF_PATH ? 0 : prefetch_finish_all(server);
}

static void limit_handles(struct server *server, size_t too_many)
{
    if (too_many)
        server->handle_limit = too_many / 2;
}

static bool sftp_list(struct server *server, const char *path, struct server_listing *listing,
                      struct error *err)
{
    struct sftp *sftp = connected(server, err);
    if (!sftp)
        return false;
    struct sftp_folder *folder =
        sftp_folder_open(&sftp->connection, sftp->top, path, server_is_distant(server));
    if (sftp_folder_finish(folder, listing, err))
        return true;
    size_t others = free_handles(server);
    if (sftp->connection.broken || (!others && !server_is_distant(server)))
        return false;
    server_listing_free(listing);
    if (!sftp_folder_finish(sftp_folder_open(&sftp->connection, sftp->top, path, false), listing, err))
        return false;
    limit_handles(server, others);
    return true;
}

static bool sftp_stat(struct server *server, const char *path, struct store_entry *entry, struct error *err)
{
    struct sftp *sftp = connected(server, err);
    if (!sftp)
        return false;
    char *whole = path_join(sftp->top, path);
    bool answered = sftp_attributes(&sftp->connection, whole, entry, err) || entry->kind == NODE_ABSENT;
    free(whole);
    return answered;
}

static void *sftp_prefetch_start(struct server *server, const struct prefetch *prefetch)
{
    struct sftp *sftp = server->state;
    const struct server_file *file = &prefetch->file;
    bool is_wide = server_is_distant(server) && file->size >= 0;
    void *job = NULL;
    if (sftp->connection.broken)
        return NULL;
    if (prefetch->kind == PREFETCH_LISTING)
        job = sftp_folder_open(&sftp->connection, sftp->top, file->path, server_is_distant(server));
    else
        job = open_transfer(sftp, file, 0, is_wide ? PREFETCH_FILE_BYTES : NARROW_WINDOW);
    ssh_send(&sftp->connection.ssh);
    return job;
}

static bool sftp_prefetch_finish(struct server *server, struct prefetch *prefetch)
{
    (void)server;
    if (prefetch->kind == PREFETCH_LISTING)
        return sftp_folder_finish(prefetch->job, &prefetch->listing, &(struct error){ 0 });
    bool is_whole = transfer_read_whole(prefetch->job, &prefetch->content);
    transfer_close(prefetch->job);
    return is_whole;
}

static void sftp_prefetch_cancel(struct server *server, struct prefetch *prefetch)
{
    if (prefetch->kind == PREFETCH_LISTING)
        sftp_prefetch_finish(server, prefetch);
    else
        transfer_close(prefetch->job);
}

static bool sftp_start(struct server *server, const struct server_file *file, int64_t offset,
                       struct prefetch *prefetch, struct error *err)
{
    bool reads_all = prefetch && !prefetch->file.head_bytes;
    if (prefetch && prefetch->job) { /* first, so that it ends with its connection if that is broken */
        ((struct sftp *)server->state)->current = prefetch->job;
        prefetch->job = NULL;
    }
    struct sftp *sftp = connected(server, err);
    if (!sftp)
        return false;
    bool was_prefetched = sftp->current;
    if (!was_prefetched)
        sftp->current = open_transfer(sftp, file, offset, NARROW_WINDOW);
    if (!transfer_await_open(sftp->current, err)) {
        size_t others = free_handles(server);
        if (sftp->connection.broken || server->fault != FAULT_OF_PATH || !(others || was_prefetched))
            return false;
        transfer_close(sftp->current);
        sftp->current = open_transfer(sftp, file, offset, NARROW_WINDOW);
        if (!transfer_await_open(sftp->current, err))
            return false;
        limit_handles(server, others);
    }
    if (server_is_distant(server) && !server->options.bytes_per_second)
        transfer_allow_stripes(sftp->current, sftp->stripes, reads_all);
    return true;
}

static ssize_t sftp_read(struct server *server, void *data, size_t size, struct error *err)
{
    return transfer_read(((struct sftp *)server->state)->current, data, size, err);
}

const struct protocol sftp_protocol = {
    .schemes = "sftp",
    .connection_limit = SFTP_CONNECTION_LIMIT,
    .descriptors_per_connection = 32,
    .distant_seconds = USUAL_DISTANT_SECONDS,
    .prefetch_bytes = 4 * MIB, /* twice what ssh has under way */
    .prefetch_file_bytes = PREFETCH_FILE_BYTES,
    .continues_prefetch = true,
    .list = sftp_list,
    .stat = sftp_stat,
    .prefetch_start = sftp_prefetch_start,
    .prefetch_finish = sftp_prefetch_finish,
    .prefetch_cancel = sftp_prefetch_cancel,
    .start = sftp_start,
    .read = sftp_read,
    .stop = sftp_stop,
    .shed_connections = sftp_shed_connections,
    .close = sftp_close,
};
