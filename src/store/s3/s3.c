/* The S3 protocol, for AWS and the stores that are compatible with it. It only ever reads. */
#include "s3.h"

static bool s3_list(struct server *server, const char *path, struct server_listing *listing,
                    struct error *err)
{
    return s3_connected(server, err) && s3_list_finish(server, NULL, path, listing, err);
}

static bool s3_checksums(struct server *server, const struct server_file *file, bool must_be_certain,
                         struct store_checksums *checksums, struct error *err)
{
    return s3_checksums_finish(server, s3_checksums_start(server, file), file, must_be_certain, checksums,
                               err);
}

static bool s3_listed_checksum(const struct server_file *file, struct digest *digest)
{
    return file->version && s3_etag_parse(span_of(file->version), digest) &&
           digest->method.algorithm == ALG_MD5;
}

static void *s3_prefetch_start(struct server *server, const struct prefetch *prefetch)
{
    if (prefetch->kind == PREFETCH_CONTENT)
        return http_prefetch_content(server, prefetch);
    if (prefetch->kind == PREFETCH_LISTING)
        return s3_list_start(server, prefetch->file.path);
    return s3_checksums_start(server, &prefetch->file);
}

static void s3_prefetch_cancel(struct server *server, struct prefetch *prefetch)
{
    (void)server;
    if (prefetch->kind == PREFETCH_CONTENT)
        http_cancel_content(prefetch);
    else if (prefetch->kind == PREFETCH_LISTING)
        http_drop(prefetch->job);
    else
        s3_checksums_drop(prefetch->job);
}

static bool s3_prefetch_finish(struct server *server, struct prefetch *prefetch)
{
    struct error err;
    if (prefetch->kind == PREFETCH_LISTING)
        return s3_list_finish(server, prefetch->job, prefetch->file.path, &prefetch->listing, &err);
    if (prefetch->kind == PREFETCH_CHECKSUMS)
        return s3_checksums_finish(server, prefetch->job, &prefetch->file, false, &prefetch->checksums, &err);
    s3_prefetch_cancel(server, prefetch); /* content is taken over, and never finished */
    return false;
}

static ssize_t s3_read(struct server *server, void *data, size_t size, struct error *err)
{
    ssize_t got = http_read_file(server, data, size, err);
    if (got >= 0)
        ((struct s3 *)server->state)->corrections = 0;
    return got;
}

/* A key that may not be examined counts as a folder, so that listing it gives the reason. */
static bool s3_identify(struct server *server, enum store_root *root, struct error *err)
{
    struct store_entry entry = { .name = "", .kind = NODE_ABSENT, .size = -1 };
    bool answered = s3_stat(server, "", &entry, err);
    *root = answered && entry.kind == NODE_FILE ? STORE_ROOT_FILE : STORE_ROOT_FOLDER;
    return answered || server->fault == FAULT_OF_PATH;
}

const struct protocol s3_protocol = {
    .schemes = "s3",
    .connection_limit = 256,
    .descriptors_per_connection = 8,
    /* Even in its own region, S3 takes several milliseconds to answer, and is fast only on many connections.
     */
    .distant_seconds = 0.002,
    .finds_own_credentials = true,
    .prefetch_bytes = HTTP_PREFETCH_BYTES,
    .prefetch_file_bytes = HTTP_PREFETCH_FILE_BYTES,
    .continues_prefetch = true,
    .prefetches_from_offset = true,
    .list = s3_list,
    .stat = s3_stat,
    .identify = s3_identify,
    .checksums = s3_checksums,
    .listed_checksum = s3_listed_checksum,
    .prefetch_start = s3_prefetch_start,
    .prefetch_finish = s3_prefetch_finish,
    .prefetch_cancel = s3_prefetch_cancel,
    .start = http_start_file,
    .read = s3_read,
    .stop = http_stop_file,
    .close = s3_disconnect,
};
