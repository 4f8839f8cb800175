#include "reply.h"

#include "../curl.h"

#include <arpa/inet.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>
#include <time.h>

#define ETAG_LIMIT 256

struct span http_header(const struct http_reply *reply, const char *name)
{
    for (struct span rest = reply->headers; rest.length;) {
        struct span line = span_split(&rest, '\n');
        if (span_equals_nocase(span_split(&line, ':'), name))
            return span_trim(line);
    }
    return (struct span){ NULL, 0 };
}

static bool is_chunked(const struct http_reply *reply)
{
    return span_ends_nocase(http_header(reply, "Transfer-Encoding"), "chunked");
}

int64_t http_content_length(const struct http_reply *reply)
{
    int64_t length;
    return !is_chunked(reply) && span_number(http_header(reply, "Content-Length"), &length) ? length : -1;
}

bool http_marks_its_end(const struct http_reply *reply)
{
    return is_chunked(reply) || http_content_length(reply) >= 0;
}

int64_t http_header_time(const struct http_reply *reply, const char *name)
{
    struct span value = http_header(reply, name);
    if (!value.length)
        return 0;
    char *text = xformat("%.*s", (int)value.length, value.at);
    int64_t seconds = curl.getdate(text, NULL);
    free(text);
    return MAX(seconds, 0);
}

int64_t http_retry_after_seconds(const struct http_reply *reply)
{
    int64_t seconds;
    if (span_number(http_header(reply, "Retry-After"), &seconds))
        return seconds;
    int64_t then = http_header_time(reply, "Retry-After"), now = http_header_time(reply, "Date");
    return MAX(then - (now ? now : time(NULL)), 0);
}

struct span http_strong_etag(struct span etag)
{
    struct span bare = span_strip(span_trim(etag), "\"", "\"");
    bool is_usable = bare.length <= ETAG_LIMIT;
    for (size_t i = 0; i < bare.length; i++) /* a weak one has W/ before a quote */
        is_usable &= bare.at[i] > ' ' && bare.at[i] < 0x7f && bare.at[i] != '"';
    return span_to(bare, is_usable ? bare.length : 0);
}

bool http_content_range(const struct http_reply *reply, struct http_range *range)
{
    struct span rest = http_header(reply, "Content-Range");
    int64_t last;
    if (!span_equals_nocase(span_word(&rest), "bytes") ||
        !span_number(span_trim(span_split(&rest, '-')), &range->start) ||
        !span_number(span_split(&rest, '/'), &last) || last < range->start || last == INT64_MAX)
        return false;
    range->end = last + 1;
    range->file_size = -1;
    return span_equals_nocase(rest, "*") ||
           (span_number(rest, &range->file_size) && range->end <= range->file_size);
}

struct span url_authority(const char *url)
{
    const char *mark = strstr(url, "://"), *start = mark ? mark + strlen("://") : "";
    return (struct span){ start, strcspn(start, "/?#") };
}

struct span url_host(const char *url)
{
    struct span host = url_authority(url);
    size_t user_end = span_last_index(host, '@');
    host = span_from(host, user_end < host.length ? user_end + 1 : 0);
    if (span_starts_nocase(host, "["))
        return span_from(span_to(host, span_index(host, ']')), 1);
    return span_to(host, span_index(host, ':'));
}

bool url_is_encrypted(const char *url)
{
    return span_starts_nocase(span_of(url), "https://");
}

bool url_is_loopback(const char *url)
{
    struct span host = url_host(url);
    char *text = xformat("%.*s", (int)host.length, host.at);
    uint8_t address[4];
    bool is_numeric = inet_pton(AF_INET, text, address) == 1;
    free(text);
    return is_numeric ? address[0] == 127 : span_among_nocase(host, "localhost ::1");
}

static struct span without_usual_port(const char *url)
{
    struct span authority = url_authority(url);
    const char *port = url_is_encrypted(url) ? ":443" : ":80";
    return span_to(authority, authority.length - (span_ends_nocase(authority, port) ? strlen(port) : 0));
}

bool url_same_origin(const char *first, const char *second)
{
    struct span a = without_usual_port(first), b = without_usual_port(second);
    return url_is_encrypted(first) == url_is_encrypted(second) && a.length == b.length &&
           !strncasecmp(a.at, b.at, a.length) && span_index(a, '@') == a.length;
}

void url_add_encoded(struct buffer *out, struct span text, bool is_path)
{
    for (size_t i = 0; i < text.length; i++) {
        char c = text.at[i];
        if (char_is_alphanumeric(c) || (c && strchr(is_path ? "-._~/" : "-._~", c)))
            buffer_char(out, c);
        else
            buffer_format(out, "%%%02X", (unsigned char)c);
    }
}
