/* The SFTP protocol. A file's reads are under way many at a time, and so are the first reads of the files
 * that come next, so that neither large nor small files wait for round trips. */
#include "sftp.h"

#include <string.h>

#define SAFE_CHUNK (32 * KIB) /* every server must manage this */
#define OPENSSH_CHUNK (128 * KIB)
#define FIRST_WINDOW (128 * KIB)
#define WIDEST_WINDOW (4 * MIB)
#define READ_LIMIT 128
#define UPCOMING_LIMIT 12

struct transfer {
    struct transfer *next;
    char *path;
    int64_t size, time, head_bytes;
    struct sftp_request *opening, *inspection;
    struct span handle; /* once it is open */
    bool is_open;
    int64_t offset, asked; /* what has been received, and asked for */
    size_t window;
    struct sftp_request *reads[READ_LIMIT]; /* a ring */
    size_t lengths[READ_LIMIT], first, count;
    struct sftp_request *held; /* the reply that `unread` is in */
    struct span unread;
};

struct sftp {
    struct sftp_connection connection;
    char *top;
    size_t chunk;
    struct transfer *current, *upcoming;
    bool opens_one_at_a_time;
};

static struct transfer *transfer_open(struct sftp *sftp, const struct server_file *file, int64_t offset)
{
    struct transfer *transfer = xmalloc(sizeof *transfer);
    char *path = path_join(sftp->top, file->path);
    *transfer = (struct transfer){ .path = xstrdup(file->path),
                                   .size = file->size,
                                   .time = file->time,
                                   .head_bytes = file->head_bytes,
                                   .opening = sftp_send(&sftp->connection, SFTP_OPEN, span_of(path), 0, 0),
                                   .offset = offset,
                                   .asked = offset,
                                   .window = FIRST_WINDOW };
    free(path);
    return transfer;
}

static void drop_requests(struct transfer *transfer)
{
    for (; transfer->count; transfer->count--)
        sftp_request_drop(transfer->reads[transfer->first++ % READ_LIMIT]);
    sftp_request_drop(transfer->inspection);
    transfer->inspection = NULL;
    transfer->asked = transfer->offset;
}

static bool has_handle(struct transfer *transfer)
{
    if (!transfer->is_open && transfer->opening->answered && transfer->opening->type == SFTP_HANDLE) {
        transfer->handle = wire_string(&transfer->opening->reply);
        transfer->is_open = true;
    }
    return transfer->is_open;
}

static void transfer_close(struct sftp *sftp, struct transfer *transfer)
{
    struct error err;
    if (!sftp->connection.broken && sftp_await(&sftp->connection, transfer->opening, &err) &&
        has_handle(transfer))
        sftp_request_drop(sftp_send(&sftp->connection, SFTP_CLOSE, transfer->handle, 0, 0));
    drop_requests(transfer);
    sftp_request_drop(transfer->opening);
    sftp_request_drop(transfer->held);
    free(transfer->path);
    free(transfer);
}

/* The reads up to the listed size, one more that must meet the end, and then a look at the size and time. */
static void ask_ahead(struct sftp *sftp, struct transfer *transfer)
{
    while (has_handle(transfer) && !transfer->inspection && transfer->count < READ_LIMIT &&
           transfer->asked - transfer->offset < (int64_t)transfer->window) {
        size_t left = transfer->size < 0
                          ? sftp->chunk
                          : (size_t)MIN(transfer->size - transfer->asked, (int64_t)sftp->chunk);
        if (left && transfer->head_bytes && transfer->asked >= transfer->head_bytes)
            return;
        size_t slot = (transfer->first + transfer->count++) % READ_LIMIT;
        transfer->lengths[slot] = MAX(left, 1);
        transfer->reads[slot] =
            sftp_send(&sftp->connection, SFTP_READ, transfer->handle, transfer->asked, MAX(left, 1));
        transfer->asked += (int64_t)left;
        if (!left)
            transfer->inspection = sftp_send(&sftp->connection, SFTP_FSTAT, transfer->handle, 0, 0);
    }
}

/* Closes the transfers that come before `path`, or all for NULL, and takes that one off the queue. */
static struct transfer *skip_to(struct sftp *sftp, const char *path)
{
    for (struct transfer *transfer; (transfer = sftp->upcoming); transfer_close(sftp, transfer)) {
        sftp->upcoming = transfer->next;
        if (path && !strcmp(transfer->path, path))
            return transfer;
    }
    return NULL;
}

static void sftp_stop(struct server *server)
{
    struct sftp *sftp = server->state;
    if (sftp && sftp->current) {
        transfer_close(sftp, sftp->current);
        sftp->current = NULL;
    }
}

static void sftp_close(struct server *server)
{
    struct sftp *sftp = server->state;
    sftp->connection.broken = true; /* the server closes what is still open */
    sftp_stop(server);
    skip_to(sftp, NULL);
    sftp_disconnect(&sftp->connection);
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
    const char *path = server->address.path;
    bool from_home = !*path || !strcmp(path, "/~") || span_starts_nocase(span_of(path), "/~/");
    char *start = from_home ? xformat(".%s", *path ? path + 2 : "") : xstrdup(path);
    bool ready = sftp_connect(&sftp->connection, server, err) &&
                 sftp_real_path(&sftp->connection, start, &sftp->top, err);
    free(start);
    sftp->chunk = sftp->connection.is_openssh ? OPENSSH_CHUNK : SAFE_CHUNK;
    if (ready)
        return sftp;
    sftp_close(server);
    return NULL;
}

static bool sftp_list(struct server *server, const char *path, struct server_listing *listing,
                      struct error *err)
{
    struct sftp *sftp = connected(server, err);
    return sftp && sftp_list_folder(&sftp->connection, sftp->top, path, listing, err);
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

static void sftp_prefetch(struct server *server, const struct server_file *file)
{
    struct sftp *sftp = server->state;
    struct transfer **end = &sftp->upcoming;
    size_t count = 0;
    for (; *end; end = &(*end)->next, count++)
        ask_ahead(sftp, *end);
    if (count < UPCOMING_LIMIT && !sftp->connection.broken && !sftp->opens_one_at_a_time &&
        !server->options.bytes_per_second)
        *end = transfer_open(sftp, file, 0);
    ssh_send(&sftp->connection.ssh);
}

static bool is_upcoming(const struct sftp *sftp, const char *path)
{
    const struct transfer *transfer = sftp->upcoming;
    while (transfer && strcmp(transfer->path, path) != 0)
        transfer = transfer->next;
    return transfer;
}

static bool sftp_start(struct server *server, const struct server_file *file, int64_t offset,
                       struct error *err)
{
    struct sftp *sftp = connected(server, err);
    if (!sftp)
        return false;
    bool others_open = sftp->upcoming;
    sftp->current = is_upcoming(sftp, file->path) ? skip_to(sftp, file->path) : NULL;
    if (offset)
        sftp_stop(server);
    if (!sftp->current)
        sftp->current = transfer_open(sftp, file, offset);
    bool opened = sftp_expect(&sftp->connection, sftp->current->opening, SFTP_HANDLE, err);
    if (sftp_request_has_status(sftp->current->opening,
                                SFTP_NO_SUCH_FILE)) /* as when an upload gets its final name */
        return SERVER_FAIL(server, FAULT_CHANGED, err, 0, STORE_FILE_CHANGED);
    if (opened || !others_open || sftp->connection.broken)
        return opened;
    /* Some servers allow few open files. */
    sftp_stop(server);
    skip_to(sftp, NULL);
    sftp->current = transfer_open(sftp, file, offset);
    sftp->opens_one_at_a_time = sftp_expect(&sftp->connection, sftp->current->opening, SFTP_HANDLE, err);
    return sftp->opens_one_at_a_time;
}

/* Other servers may describe an open file as they found it, or as if it were new. */
static bool check_end(struct server *server, struct transfer *transfer, struct error *err)
{
    struct sftp *sftp = server->state;
    struct store_entry now = { .size = -1 };
    if (!transfer->inspection)
        return true; /* it ended early, which the caller sees for itself */
    if (!sftp_await(&sftp->connection, transfer->inspection, err))
        return false;
    struct wire reply = transfer->inspection->reply;
    if (transfer->inspection->type == SFTP_ATTRS && sftp->connection.is_openssh)
        wire_attributes(&reply, &now);
    return now.size < 0 || (now.size == transfer->size && now.attributes.time == transfer->time) ||
           SERVER_FAIL(server, FAULT_CHANGED, err, 0, STORE_FILE_CHANGED);
}

/* Leaves nothing unread at the end of the file. */
static bool receive_chunk(struct server *server, struct transfer *transfer, struct error *err)
{
    struct sftp *sftp = server->state;
    if (transfer->offset >= transfer->head_bytes)
        transfer->head_bytes = 0;
    ask_ahead(sftp, transfer);
    size_t slot = transfer->first % READ_LIMIT;
    struct sftp_request *request = transfer->reads[slot];
    if (transfer->offset)
        ssh_send(&sftp->connection.ssh);
    if (!sftp_expect(&sftp->connection, request, SFTP_DATA, err))
        return !sftp->connection.broken && sftp_request_has_status(request, SFTP_EOF) &&
               check_end(server, transfer, err);
    struct span data = wire_string(&request->reply);
    if (request->reply.broken || data.length > transfer->lengths[slot])
        return sftp_protocol_error(&sftp->connection, err);
    sftp_request_drop(transfer->held);
    transfer->held = request;
    transfer->first++;
    transfer->count--;
    transfer->unread = data;
    transfer->offset += (int64_t)data.length;
    transfer->window = MIN(transfer->window + data.length, WIDEST_WINDOW);
    if (server->options.bytes_per_second)
        transfer->window = MIN(transfer->window, (size_t)server->options.bytes_per_second / 4 + 1);
    if (data.length == transfer->lengths[slot])
        return true;
    drop_requests(transfer);   /* the reads after a short one would leave a gap */
    if (transfer->size >= 0) { /* so it is the server's limit, and not the file's end */
        sftp->chunk = MAX(MIN(sftp->chunk, data.length), MIN(sftp->chunk / 2, SAFE_CHUNK));
        sftp->chunk = MAX(sftp->chunk, 512);
    }
    return true;
}

static ssize_t sftp_read(struct server *server, void *data, size_t size, struct error *err)
{
    struct transfer *transfer = ((struct sftp *)server->state)->current;
    if (!transfer->unread.length && !receive_chunk(server, transfer, err))
        return -1;
    struct span_stream unread = span_stream(transfer->unread);
    ssize_t got = unread.stream.read(&unread.stream, data, size, err);
    transfer->unread = unread.rest;
    return got;
}

const struct protocol sftp_protocol = {
    .schemes = "sftp",
    .list = sftp_list,
    .stat = sftp_stat,
    .prefetch = sftp_prefetch,
    .start = sftp_start,
    .read = sftp_read,
    .stop = sftp_stop,
    .close = sftp_close,
};
