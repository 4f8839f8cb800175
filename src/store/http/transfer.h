/* Reading files over HTTP, for buckets and web servers alike. A large file comes in ranges, several at once,
 * and every reply must be of the version that was listed. All calls need the server's lock. */
#ifndef SUMSIGHT_STORE_HTTP_TRANSFER_H
#define SUMSIGHT_STORE_HTTP_TRANSFER_H

#include "../prefetch.h"
#include "client.h"

#define HTTP_PREFETCH_BYTES ((int64_t)(64 * MIB))
#define HTTP_PREFETCH_FILE_BYTES ((int64_t)(32 * MIB))

/* What differs between kinds of HTTP server. */
struct http_dialect {
    /* Gives a request for a file its URL and credentials. It has its other headers already. */
    bool (*address)(struct server *server, const char *path, struct http_request *request, struct error *err);
    /* For a reply that is no success: words the error and sets the server's fault. */
    void (*explain)(struct server *server, struct http_exchange *exchange, const struct http_reply *reply,
                    struct error *err);
    /* Optional. Is shown a reply that brings a whole file. */
    void (*see_whole_file)(struct server *server, const struct server_file *file,
                           const struct http_reply *reply);
};

enum range_support { RANGES_UNTRIED, RANGES_WORK, RANGES_IGNORED };

/* The start of the protocol's state, which must be there before a file is read. */
struct http_server {
    const struct http_dialect *dialect;
    struct http_client *client;
    enum range_support ranges;
    struct http_transfer *active;
};

/* Whether a reply, which gives that size for the whole file or -1, is of the version that was listed. */
bool http_is_listed_version(const struct server_file *file, const struct http_reply *reply, int64_t size);

/* As in struct protocol, with continues_prefetch. The prefetches are of PREFETCH_CONTENT. */
void *http_prefetch_content(struct server *server, const struct prefetch *prefetch);
void http_cancel_content(struct prefetch *prefetch);
bool http_start_file(struct server *server, const struct server_file *file, int64_t offset,
                     struct prefetch *prefetch, struct error *err);
ssize_t http_read_file(struct server *server, void *data, size_t size, struct error *err);
void http_stop_file(struct server *server);

#endif
