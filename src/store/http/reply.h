/* The status and headers of an HTTP reply, and the parts of a URL. These only read text. */
#ifndef SUMSIGHT_STORE_HTTP_REPLY_H
#define SUMSIGHT_STORE_HTTP_REPLY_H

#include "sumsight/base.h"

struct http_reply {
    int status;
    struct span headers; /* their lines */
    const char *url;     /* that gave it, after any redirects. It may be signed, and must never be shown. */
    bool is_from_other_origin;
};

/* The value of the first header of that name, trimmed. Its `at` is NULL if there is none. */
struct span http_header(const struct http_reply *reply, const char *name);
/* Of its body; -1 if it does not say. */
int64_t http_content_length(const struct http_reply *reply);
/* Whether a body that is cut short can be told from a whole one: it has a length, or comes in chunks. */
bool http_marks_its_end(const struct http_reply *reply);
/* The time in a header such as Last-Modified, or 0. libcurl must be loaded. */
int64_t http_header_time(const struct http_reply *reply, const char *name);
/* How long Retry-After asks us to wait, or 0. libcurl must be loaded. */
int64_t http_retry_after_seconds(const struct http_reply *reply);
/* An ETag without its quotes. Empty for a weak one, and for one that could not be sent back in a header. */
struct span http_strong_etag(struct span etag);

struct http_range {
    int64_t start, end; /* the end is the first byte after it */
    int64_t file_size;  /* -1 if it does not say */
};

bool http_content_range(const struct http_reply *reply, struct http_range *range);

/* What follows "://", up to the path: the host with any port, and any user. */
struct span url_authority(const char *url);
/* Without the port, the user, and the brackets of an IPv6 address. */
struct span url_host(const char *url);
bool url_is_encrypted(const char *url);
bool url_is_loopback(const char *url);
/* Whether they have the same scheme, host and port. False if either has a user. */
bool url_same_origin(const char *first, const char *second);
/* Adds text with all but letters, digits and "-._~" percent-encoded. A path keeps its slashes. */
void url_add_encoded(struct buffer *out, struct span text, bool is_path);

#endif
