/* Many HTTP requests at once, on connections that are kept open. A thread of the client's own moves them all
 * along, so they go on while the caller is busy. The caller holds the server's lock, which that thread never
 * takes. A call that fails sets the server's fault. */
#ifndef SUMSIGHT_STORE_HTTP_CLIENT_H
#define SUMSIGHT_STORE_HTTP_CLIENT_H

#include "../server.h"
#include "reply.h"

/* Its strings live in `text`. A zeroed one is an empty GET. */
struct http_request {
    const char *url;
    bool is_head;
    bool follows_redirects;        /* never from https:// to http:// */
    bool is_for_other_origin;      /* than the server's, as if a redirect had led there */
    struct strings headers;        /* "Name: value" */
    struct strings secret_headers; /* these are not sent again once a redirect has left the URL's origin */
    /* How much of the body may wait to be read, beyond a small allowance. Past that, a request that is being
     * awaited is held up, and any other fails. */
    size_t buffer_bytes;
    struct arena text;
};

void http_request_add(struct http_request *request, struct strings *headers, const char *format, ...)
    PRINTF_LIKE(3, 4);
void http_request_free(struct http_request *request);

struct http_client *http_client_open(struct server *server, struct error *err);
/* Every exchange must have been dropped. It may be NULL. */
void http_client_close(struct http_client *client);

/* An exchange is a request and its reply. It takes over the request, and starts in its turn. */
struct http_exchange *http_start(struct http_client *client, struct http_request *request) NEVER_NULL;
/* Puts it first, and waits for the headers, whatever the status. They live as long as the exchange. */
const struct http_reply *http_await(struct http_exchange *exchange, struct error *err);
/* After http_await: the body, as in struct stream. A body that is shorter than it said is a failure. */
ssize_t http_read(struct http_exchange *exchange, void *data, size_t size, struct error *err);
/* Likewise, all of it. It fails past the limit. */
bool http_read_all(struct http_exchange *exchange, size_t limit, struct buffer *body, struct error *err);
/* Without waiting: whether it has broken off, or has a status that is not a success. */
bool http_has_failed(struct http_exchange *exchange);
/* Without waiting: whether all of it has come, or it has broken off. */
bool http_has_ended(struct http_exchange *exchange);
/* Ends it wherever it stands. It may be NULL. */
void http_drop(struct http_exchange *exchange);

/* For a reply that is no success: sets the server's fault by the status, and has the next try wait as long as
 * Retry-After asks. `words` are what the server said, or NULL. Returns false. */
bool http_fail_by_status(struct server *server, const struct http_reply *reply, const char *words,
                         struct error *err);

#endif
