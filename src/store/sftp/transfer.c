#include "transfer.h"

#define WIDEST_WINDOW (4 * MIB)
#define READS_PER_CONNECTION 128
#define SEQUENTIAL_BYTES ((int64_t)(8 * MIB)) /* a reader that has taken this much will probably go on */

struct transfer {
    struct sftp_file file;
    int64_t head_bytes;
    struct sftp_request *opening, *inspection;
    bool is_open;
    int64_t offset, asked; /* what has been received, and asked for */
    size_t window;
    struct sftp_request *first_read, *last_read;
    size_t read_count;
    struct sftp_request *held; /* the reply that `unread` is in */
    struct span unread;

    struct stripes *stripes;
    int64_t stripes_from; /* the offset at which they may start */
    int64_t striped_end;  /* of the last read that another connection was given */
};

static void drop_requests(struct transfer *transfer)
{
    sftp_requests_drop(transfer->first_read);
    sftp_request_drop(transfer->inspection);
    transfer->first_read = transfer->inspection = NULL;
    transfer->read_count = 0;
    transfer->asked = transfer->striped_end = transfer->offset;
}

static bool is_striped(const struct transfer *transfer)
{
    return transfer->stripes && transfer->offset >= transfer->stripes_from;
}

static bool window_has_room(const struct transfer *transfer)
{
    size_t others = is_striped(transfer) ? stripes_in_use(transfer->stripes) : 0;
    return transfer->read_count < (1 + others) * READS_PER_CONNECTION &&
           transfer->asked - transfer->offset < (int64_t)(transfer->window + others * STRIPE_WINDOW);
}

static void ask_for(struct transfer *transfer, const struct sftp_file *source, size_t length)
{
    struct sftp_request *request =
        sftp_send(source->connection, SFTP_READ, source->handle, transfer->asked, MAX(length, 1));
    *(transfer->first_read ? &transfer->last_read->next_of_file : &transfer->first_read) = request;
    transfer->last_read = request;
    transfer->read_count++;
    transfer->asked += (int64_t)length;
    if (source != &transfer->file)
        transfer->striped_end = transfer->asked;
}

/* The reads up to the listed size, one more that must meet the end, and then a look at the size and time.
 * The end waits for what other connections bring: that look must come after every read, and a server may
 * remove a file once it has sent the last byte. */
static void ask_ahead(struct transfer *transfer)
{
    const struct sftp_file *file = &transfer->file;
    while (transfer->is_open && !transfer->inspection && window_has_room(transfer)) {
        int64_t left = file->size < 0 ? INT64_MAX : MAX(file->size - transfer->asked, 0);
        size_t length = (size_t)MIN(left, (int64_t)file->connection->read_bytes);
        bool is_last = (int64_t)length == left;
        if ((length && transfer->head_bytes && transfer->asked >= transfer->head_bytes) ||
            (is_last && transfer->offset < transfer->striped_end))
            return;
        bool may_go_elsewhere = is_striped(transfer) && !is_last;
        ask_for(transfer, may_go_elsewhere ? stripes_choose(transfer->stripes, file, length) : file, length);
        if (!length)
            transfer->inspection = sftp_send(file->connection, SFTP_FSTAT, file->handle, 0, 0);
    }
}

static void take_handle(void *context)
{
    struct transfer *transfer = context;
    transfer->is_open = sftp_request_gives_handle(transfer->opening, &transfer->file.handle);
    ask_ahead(transfer);
}

struct transfer *transfer_open(struct sftp_connection *connection, const char *path,
                               const struct server_file *file, int64_t offset, size_t window)
{
    struct transfer *transfer = xmalloc(sizeof *transfer);
    *transfer = (struct transfer){
        .file = { .connection = connection, .path = xstrdup(path), .size = file->size, .time = file->time },
        .head_bytes = file->head_bytes,
        .offset = offset,
        .asked = offset,
        .window = window
    };
    stripes_prepare(&transfer->file);
    transfer->opening = sftp_send(connection, SFTP_OPEN, span_of(path), 0, 0);
    sftp_on_reply(transfer->opening, take_handle, transfer);
    return transfer;
}

bool transfer_await_open(struct transfer *transfer, struct error *err)
{
    struct sftp_connection *connection = transfer->file.connection;
    bool opened = sftp_expect(connection, transfer->opening, SFTP_HANDLE, err);
    /* As when an upload gets its final name. */
    if (sftp_request_has_status(transfer->opening, SFTP_NO_SUCH_FILE))
        return SERVER_FAIL(connection->ssh.server, FAULT_CHANGED, err, 0, STORE_FILE_CHANGED);
    return opened;
}

void transfer_allow_stripes(struct transfer *transfer, struct stripes *stripes, bool reads_all)
{
    transfer->stripes = stripes;
    transfer->stripes_from = transfer->offset + (reads_all ? 0 : SEQUENTIAL_BYTES);
    if (reads_all)
        transfer->window = WIDEST_WINDOW;
}

void transfer_close(struct transfer *transfer)
{
    struct sftp_connection *connection = transfer->file.connection;
    sftp_on_reply(transfer->opening, NULL, NULL);
    if (!connection->broken && sftp_await(connection, transfer->opening, &(struct error){ 0 }) &&
        sftp_request_gives_handle(transfer->opening, &transfer->file.handle))
        sftp_request_drop(sftp_send(connection, SFTP_CLOSE, transfer->file.handle, 0, 0));
    drop_requests(transfer);
    sftp_request_drop(transfer->opening);
    sftp_request_drop(transfer->held);
    sftp_request_drop(transfer->file.folder_facts);
    free(transfer->file.path);
    free(transfer);
}

/* Other servers than OpenSSH may describe an open file as they found it, or as if it were new. But one that
 * has let a stripe be read has shown that it gives the listed facts. */
static bool check_end(struct transfer *transfer, struct error *err)
{
    const struct sftp_file *file = &transfer->file;
    struct store_entry now = { .size = -1 };
    if (!transfer->inspection)
        return true; /* it ended early, which the caller sees for itself */
    if (!sftp_await(file->connection, transfer->inspection, err))
        return false;
    struct wire reply = transfer->inspection->reply;
    if (transfer->inspection->type == SFTP_ATTRS &&
        (file->connection->is_openssh || (transfer->stripes && stripes_were_read(transfer->stripes))))
        wire_attributes(&reply, &now);
    return now.size < 0 || (now.size == file->size && now.attributes.time == file->time) ||
           SERVER_FAIL(file->connection->ssh.server, FAULT_CHANGED, err, 0, STORE_FILE_CHANGED);
}

/* Returns the next read. If it is another connection's, that has answered it with data of this file. */
static struct sftp_request *next_read(struct transfer *transfer)
{
    for (;; drop_requests(transfer)) {
        ask_ahead(transfer);
        while (is_striped(transfer) &&
               stripes_advance(transfer->stripes, &transfer->file, transfer->file.size - transfer->asked,
                               transfer->first_read))
            ask_ahead(transfer);
        // NOLINTNEXTLINE(clang-analyzer-core.NullDereference): an open file always has a read under way
        if (transfer->first_read->connection == transfer->file.connection ||
            stripes_await(transfer->stripes, &transfer->file, transfer->first_read))
            return transfer->first_read;
    }
}

/* Leaves nothing unread at the end of the file. */
static bool receive_chunk(struct transfer *transfer, struct error *err)
{
    struct sftp_connection *connection = transfer->file.connection;
    int64_t rate = connection->ssh.server->options.bytes_per_second;
    if (transfer->offset >= transfer->head_bytes)
        transfer->head_bytes = 0;
    struct sftp_request *request = next_read(transfer);
    if (transfer->offset)
        ssh_send(&connection->ssh);
    if (!sftp_expect(connection, request, SFTP_DATA, err))
        return !connection->broken && sftp_request_has_status(request, SFTP_EOF) && check_end(transfer, err);
    struct span data = wire_string(&request->reply);
    if (request->reply.broken || data.length > request->length)
        return sftp_protocol_error(connection, err);
    sftp_request_drop(transfer->held);
    transfer->held = request;
    transfer->first_read = request->next_of_file;
    transfer->read_count--;
    transfer->unread = data;
    transfer->offset += (int64_t)data.length;
    transfer->window = MIN(transfer->window + data.length, WIDEST_WINDOW);
    if (rate)
        transfer->window = MIN(transfer->window, (size_t)rate / 4 + 1);
    if (data.length == request->length)
        return true;
    drop_requests(transfer);        /* the reads after a short one would leave a gap */
    if (transfer->file.size >= 0) { /* so it is the server's limit, and not the file's end */
        size_t before = connection->read_bytes;
        connection->read_bytes = MAX(MAX(MIN(before, data.length), MIN(before / 2, SAFE_READ_BYTES)), 512);
    }
    return true;
}

ssize_t transfer_read(struct transfer *transfer, void *data, size_t size, struct error *err)
{
    if (!transfer->unread.length && !receive_chunk(transfer, err))
        return -1;
    struct span_stream unread = span_stream(transfer->unread);
    ssize_t got = unread.stream.read(&unread.stream, data, size, err);
    transfer->unread = unread.rest;
    return got;
}

bool transfer_read_whole(struct transfer *transfer, struct buffer *content)
{
    struct error err;
    size_t limit = transfer->window;
    if (!transfer_await_open(transfer, &err) || (transfer->file.size >= 0 && !transfer->inspection))
        return false;
    while (content->length <= limit && receive_chunk(transfer, &err)) {
        if (!transfer->unread.length)
            return true;
        buffer_add(content, transfer->unread.at, transfer->unread.length);
        transfer->unread.length = 0;
    }
    return false;
}
