/* Reading a file from a server, and resuming where a transfer broke off. */
#include "prefetch.h"

/* A gap of up to this size is on its way already, so reading through it is quicker than a new transfer. */
#define SKIP_BYTES ((int64_t)(2 * MIB))

/* An open file. Its transfer starts at the first read, and again whenever another call has come between. */
struct download {
    struct server_file file;
    int64_t offset;
    unsigned tries;
    bool has_been_read;
    struct prefetch *prefetch; /* kept if it has the whole file */
};

bool server_open_file(struct store_file *file, struct folder_cache *cache, struct error *err)
{
    (void)cache, (void)err;
    struct download *download = xmalloc(sizeof *download);
    *download = (struct download){ .file = server_file_of(file->node, file->head_bytes) };
    file->state = download;
    file->size = download->file.size;
    file->time = download->file.time;
    file->stamp = file->node->stamp;
    return true;
}

/* For the first read. A file that has come whole is read even once the server has failed, since the server
 * may have removed it. */
static void take_prefetched_content(struct server *server, struct download *download)
{
    struct prefetch *prefetch = prefetch_take(server, PREFETCH_CONTENT, download->file.path);
    if (prefetch && !server->protocol->continues_prefetch)
        prefetch_finish(server, prefetch);
    if (prefetch && !prefetch->is_whole && download->offset != prefetch->file.prefetch_offset)
        prefetch_free(server, prefetch);
    else
        download->prefetch = prefetch;
}

static void drop_prefetch(struct server *server, struct download *download)
{
    prefetch_free(server, download->prefetch);
    download->prefetch = NULL;
}

static ssize_t receive(struct server *server, struct download *download, void *data, size_t size,
                       struct error *err)
{
    if (download->prefetch && download->prefetch->is_whole) {
        const struct buffer *content = &download->prefetch->content;
        struct span all = { content->length ? content->data : "", content->length };
        struct span_stream rest = span_stream(span_from(all, (size_t)download->offset));
        return rest.stream.read(&rest.stream, data, size, err);
    }
    bool is_ready = server_is_usable(server, err);
    if (is_ready && server->active != download) {
        server_stop_active(server);
        server->active = download;
        is_ready =
            server->protocol->start(server, &download->file, download->offset, download->prefetch, err);
    }
    drop_prefetch(server, download);
    return is_ready ? server->protocol->read(server, data, size, err) : -1;
}

/* It fails unless the file ends at the listed size, if there is one. */
static ssize_t read_once(struct server *server, struct download *download, void *data, size_t size,
                         struct error *err)
{
    ssize_t got = receive(server, download, data, size, err);
    int64_t left = download->file.size - download->offset;
    if (download->file.size >= 0 && (got > left || (!got && left))) {
        (void)SERVER_FAIL(server, FAULT_CHANGED, err, 0, STORE_FILE_CHANGED);
        return -1;
    }
    return got;
}

static ssize_t read_with_retries(struct server *server, struct store_file *file, void *data, size_t size,
                                 struct error *err)
{
    static const enum read_fault faults[] = { [FAULT_OF_PATH] = READ_REFUSED,
                                              [FAULT_CHANGED] = READ_CHANGED,
                                              [FAULT_TRANSIENT] = READ_INTERRUPTED,
                                              [FAULT_CORRECTED] = READ_INTERRUPTED,
                                              [FAULT_PERMANENT] = READ_REFUSED };
    struct download *download = file->state;
    bool had_given_up = server->given_up;
    ssize_t got;
    while ((got = read_once(server, download, data, size, err)) < 0) {
        server_stop_active(server);
        if (!server_should_retry(server, &download->tries, err)) {
            file->fault = had_given_up ? READ_NOT_TRIED : faults[server->fault];
            return -1;
        }
    }
    download->offset += got;
    if (got)
        download->tries = server->failed_paths = 0;
    return got;
}

/* A failure shows again in the read that follows. */
static void skip_forward(struct server *server, struct download *download, int64_t offset)
{
    char block[32 * KIB];
    struct error err;
    while (server->active == download && offset > download->offset &&
           offset - download->offset <= SKIP_BYTES) {
        size_t size = (size_t)MIN(offset - download->offset, (int64_t)sizeof block);
        ssize_t got = read_once(server, download, block, size, &err);
        if (got > 0)
            download->offset += got;
        else
            server_stop_active(server);
    }
}

ssize_t server_read_file(struct store_file *file, void *data, size_t size, int64_t offset, struct error *err)
{
    struct server *server = (struct server *)file->store;
    struct download *download = file->state;
    if (file->size >= 0 && offset > file->size)
        return 0;
    pthread_mutex_lock(&server->lock);
    skip_forward(server, download, offset);
    if (offset != download->offset && server->active == download)
        server_stop_active(server);
    download->offset = offset;
    download->file.head_bytes = file->head_bytes;
    if (!download->has_been_read)
        take_prefetched_content(server, download);
    download->has_been_read = true;
    ssize_t got = read_with_retries(server, file, data, size, err);
    pthread_mutex_unlock(&server->lock);
    return got;
}

void server_close_file(struct store_file *file)
{
    struct server *server = (struct server *)file->store;
    struct download *download = file->state;
    pthread_mutex_lock(&server->lock);
    if (server->active == download)
        server_stop_active(server);
    drop_prefetch(server, download);
    pthread_mutex_unlock(&server->lock);
    free((char *)download->file.path);
    free(download);
}
