#include "transfer.h"

#include <inttypes.h>
#include <string.h>

/* Each range costs a round trip in which its connection is idle, and a bucket charges for the request. */
#define RANGE_BYTES ((int64_t)(8 * MIB))
#define RANGE_LIMIT 16
#define NEAR_RANGE_LIMIT 2
/* A reader that has jumped into a file may want little of it, so the window starts small and grows with what
 * is read. */
#define FIRST_WINDOW_BYTES ((int64_t)(256 * KIB))
#define WINDOW_GROWTH 4

struct range {
    struct http_exchange *exchange;
    int64_t end; /* -1 if the file's size is unknown */
};

struct http_transfer {
    struct server *server;
    struct server_file file;
    int64_t start, offset, asked; /* where it began; what has been read; and what has been asked for */
    int64_t least_window;
    struct range ranges[RANGE_LIMIT]; /* in order, from the one that is being read */
    size_t range_count;
    bool has_asked, is_checked; /* the second: the first range's reply */
    int64_t bytes_to_skip;      /* of a server that sends the whole file instead of a range */
};

static struct http_server *http_of(const struct http_transfer *transfer)
{
    return transfer->server->state;
}

static bool ask_up_to(struct http_transfer *transfer, int64_t end, struct error *err)
{
    const struct server_file *file = &transfer->file;
    struct http_server *http = http_of(transfer);
    struct http_request request = {
        .buffer_bytes = (size_t)(end < 0 ? RANGE_BYTES : MIN(end - transfer->asked, RANGE_BYTES))
    };
    if (end >= 0 && (transfer->asked || end < file->size))
        http_request_add(&request, &request.headers, "Range: bytes=%" PRId64 "-%" PRId64, transfer->asked,
                         end - 1);
    if (file->version)
        http_request_add(&request, &request.headers, "If-Match: \"%s\"", file->version);
    if (!http->dialect->address(transfer->server, file->path, &request, err)) {
        http_request_free(&request);
        return false;
    }
    transfer->ranges[transfer->range_count++] = (struct range){ http_start(http->client, &request), end };
    transfer->asked = end;
    transfer->has_asked = true;
    return true;
}

/* How far beyond what was read it may ask. */
static int64_t window_of(const struct http_transfer *transfer)
{
    const struct server *server = transfer->server;
    int64_t head_left = transfer->file.head_bytes - transfer->offset, rate = server->options.bytes_per_second;
    int64_t widest = RANGE_BYTES * (server_is_distant(server) ? RANGE_LIMIT : NEAR_RANGE_LIMIT);
    int64_t window =
        MIN(MAX(transfer->least_window, WINDOW_GROWTH * (transfer->offset - transfer->start)), widest);
    return MIN(head_left > 0 ? MIN(head_left, window) : window, rate ? rate : INT64_MAX);
}

static bool ask_ahead(struct http_transfer *transfer, struct error *err)
{
    int64_t size = transfer->file.size, window = window_of(transfer);
    if (size <= 0 || http_of(transfer)->ranges == RANGES_IGNORED)
        return (transfer->has_asked && (transfer->range_count || size <= 0 || transfer->asked == size)) ||
               ask_up_to(transfer, size, err);
    size_t limit = http_of(transfer)->ranges == RANGES_WORK ? RANGE_LIMIT : 1;
    while (transfer->asked < size && transfer->range_count < limit) {
        int64_t room = transfer->offset + window - transfer->asked,
                wanted = MIN(size - transfer->asked, RANGE_BYTES);
        if (transfer->range_count && room < MIN(wanted, window / 2 + 1))
            break;
        if (!ask_up_to(transfer, transfer->asked + MIN(room, wanted), err))
            return false;
    }
    return true;
}

static struct http_transfer *open_transfer(struct server *server, const struct server_file *file,
                                           int64_t offset)
{
    struct http_transfer *transfer = xmalloc(sizeof *transfer);
    *transfer = (struct http_transfer){ .server = server,
                                        .file = *file,
                                        .start = offset,
                                        .offset = offset,
                                        .asked = offset,
                                        .least_window = offset ? FIRST_WINDOW_BYTES : RANGE_BYTES };
    return transfer;
}

static void close_transfer(struct http_transfer *transfer)
{
    for (size_t i = 0; transfer && i < transfer->range_count; i++)
        http_drop(transfer->ranges[i].exchange);
    free(transfer);
}

void *http_prefetch_content(struct server *server, const struct prefetch *prefetch)
{
    const struct http_server *http = server->state;
    const struct server_file *file = &prefetch->file;
    if (file->size < 0 ||
        (http->ranges != RANGES_WORK && (file->size > RANGE_BYTES || file->prefetch_offset)) ||
        (http->ranges == RANGES_IGNORED && file->head_bytes && file->size > file->head_bytes))
        return NULL;
    enum fault fault = server->fault;
    struct http_transfer *transfer = open_transfer(server, file, file->prefetch_offset);
    transfer->least_window = HTTP_PREFETCH_FILE_BYTES;
    if (ask_ahead(transfer, &(struct error){ 0 }))
        return transfer;
    close_transfer(transfer);
    server->fault = fault;
    return NULL;
}

void http_cancel_content(struct prefetch *prefetch)
{
    close_transfer(prefetch->job);
}

bool http_start_file(struct server *server, const struct server_file *file, int64_t offset,
                     struct prefetch *prefetch, struct error *err)
{
    struct http_server *http = server->state;
    struct http_transfer *early = prefetch ? prefetch->job : NULL;
    if (early && !http_has_failed(early->ranges[0].exchange)) {
        prefetch->job = NULL;
        early->file = *file;
        early->least_window = RANGE_BYTES * RANGE_LIMIT;
        http->active = early;
    } else {
        http->active = open_transfer(server, file, offset);
    }
    /* A reader that has had the whole file is only told of its end. */
    http->active->has_asked |= offset && offset == file->size;
    return ask_ahead(http->active, err);
}

void http_stop_file(struct server *server)
{
    struct http_server *http = server->state;
    close_transfer(http->active);
    http->active = NULL;
}

bool http_is_listed_version(const struct server_file *file, const struct http_reply *reply, int64_t size)
{
    struct span etag = http_strong_etag(http_header(reply, "ETag"));
    int64_t time = http_header_time(reply, "Last-Modified");
    if (size >= 0 && file->size >= 0 && size != file->size)
        return false;
    return file->version && etag.length ? span_equal(etag, span_of(file->version))
                                        : !time || !file->time || time == file->time;
}

/* The one reply takes the place of all the ranges. */
static void take_whole_file(struct http_transfer *transfer, const struct http_reply *reply)
{
    struct http_server *http = http_of(transfer);
    if (transfer->file.size >= 0 && (transfer->offset || transfer->ranges[0].end < transfer->file.size))
        http->ranges = RANGES_IGNORED;
    while (transfer->range_count > 1)
        http_drop(transfer->ranges[--transfer->range_count].exchange);
    transfer->bytes_to_skip = transfer->offset;
    transfer->asked = transfer->ranges[0].end = transfer->file.size;
    if (http->dialect->see_whole_file)
        http->dialect->see_whole_file(transfer->server, &transfer->file, reply);
}

static bool check_reply(struct http_transfer *transfer, struct error *err)
{
    struct server *server = transfer->server;
    struct range *first = &transfer->ranges[0];
    const struct http_reply *reply = http_await(first->exchange, err);
    if (!reply)
        return false;
    int status = reply->status;
    struct http_range sent = { .file_size = http_content_length(reply) };
    if (status == 404 || status == 410 || status == 412 || status == 416)
        return SERVER_FAIL(server, FAULT_CHANGED, err, 0, STORE_FILE_CHANGED);
    if (status != 200 && status != 206) {
        http_of(transfer)->dialect->explain(server, first->exchange, reply, err);
        return false;
    }
    bool is_understood = status == 200 || http_content_range(reply, &sent);
    if (is_understood && !http_is_listed_version(&transfer->file, reply, sent.file_size))
        return SERVER_FAIL(server, FAULT_CHANGED, err, 0, STORE_FILE_CHANGED);
    if (!is_understood || (status == 206 && (sent.start != transfer->offset || sent.end > first->end)))
        return SERVER_FAIL(server, FAULT_TRANSIENT, err, 0,
                           "the server sent another part of it than was asked for");
    if (transfer->file.size < 0 && !http_marks_its_end(reply))
        return SERVER_FAIL(server, FAULT_OF_PATH, err, 0,
                           "the server does not say how long it is, so a download that was cut short would "
                           "look whole");
    if (status == 200)
        take_whole_file(transfer, reply);
    else if (http_of(transfer)->ranges == RANGES_UNTRIED)
        http_of(transfer)->ranges = RANGES_WORK;
    return true;
}

/* Gives 0 once the first range has ended where it should. */
static ssize_t read_first_range(struct http_transfer *transfer, void *data, size_t size, struct error *err)
{
    const struct range *first = &transfer->ranges[0];
    ssize_t got = 1;
    for (; transfer->bytes_to_skip && got > 0; transfer->bytes_to_skip -= MAX(got, 0))
        got = http_read(first->exchange, data, (size_t)MIN((int64_t)size, transfer->bytes_to_skip), err);
    if (got > 0)
        got = http_read(first->exchange, data, size, err);
    bool fits = first->end < 0 ? !transfer->bytes_to_skip
                : got          ? got <= first->end - transfer->offset
                               : transfer->offset == first->end;
    if (got >= 0 && !fits) {
        (void)SERVER_FAIL(transfer->server, FAULT_TRANSIENT, err, 0, "the server's reply was %s",
                          got ? "longer than it should be" : "cut short");
        return -1;
    }
    transfer->offset += MAX(got, 0);
    return got;
}

ssize_t http_read_file(struct server *server, void *data, size_t size, struct error *err)
{
    struct http_transfer *transfer = ((struct http_server *)server->state)->active;
    for (;;) {
        if (!ask_ahead(transfer, err))
            return -1;
        if (!transfer->range_count)
            return 0;
        if (!transfer->is_checked && !(check_reply(transfer, err) && ask_ahead(transfer, err)))
            return -1;
        transfer->is_checked = true;
        ssize_t got = read_first_range(transfer, data, size, err);
        if (got)
            return got;
        http_drop(transfer->ranges[0].exchange);
        memmove(transfer->ranges, transfer->ranges + 1, --transfer->range_count * sizeof *transfer->ranges);
        transfer->is_checked = false;
    }
}
