/* Where a request goes, what it carries, and the words for a refusal. */
#include "web.h"

#include <string.h>

void web_add_sendable(struct buffer *out, struct span path)
{
    for (size_t i = 0; i < path.length; i++) {
        struct span next = span_to(span_from(path, i + 1), 2);
        char c = path.at[i];
        if (c == '%' ? next.length == 2 && span_is_hex(next) : c && strchr("/?:@!$&'()*+,;=", c))
            buffer_char(out, c);
        else
            url_add_encoded(out, (struct span){ path.at + i, 1 }, true);
    }
    buffer_string(out);
}

const char *web_url_of(const struct web *web, const char *path, struct arena *text)
{
    const char *listed = named_tree_url(&web->named, path);
    if (listed)
        return arena_text(text, listed);
    struct buffer url = { 0 };
    buffer_format(&url, "%s%s", web->origin, web->base);
    url_add_encoded(&url, span_of(path), true);
    const char *kept = arena_text(text, url.data);
    buffer_free(&url);
    return kept;
}

void web_address(const struct web *web, const char *url, struct http_request *request)
{
    request->url = arena_text(&request->text, url);
    request->follows_redirects = true;
    request->is_for_other_origin = !url_same_origin(web->origin, url);
    for (size_t i = 0; !request->is_for_other_origin && i < web->secret_headers.count; i++)
        http_request_add(request, &request->secret_headers, "%s", web->secret_headers.items[i]);
}

/* The server's own words are not used, since it may repeat a signed URL in them. */
static const char *words_for(int status)
{
    static const struct {
        int status;
        const char *words;
    } known[] = { { 400, "Bad Request" },
                  { 401, "Unauthorized" },
                  { 403, "Forbidden" },
                  { 404, "Not Found" },
                  { 410, "Gone" },
                  { 429, "Too Many Requests" },
                  { 500, "Internal Server Error" },
                  { 502, "Bad Gateway" },
                  { 503, "Service Unavailable" },
                  { 504, "Gateway Timeout" } };
    for (size_t i = 0; i < COUNT(known); i++)
        if (known[i].status == status)
            return known[i].words;
    return NULL;
}

bool web_fail_by_status(struct server *server, const struct http_reply *reply, struct error *err)
{
    http_fail_by_status(server, reply, words_for(reply->status), err);
    struct span host = url_host(reply->url);
    if (reply->status == 401 && !reply->is_from_other_origin) {
        server->fault = FAULT_PERMANENT;
        web_explain_refused_login(server, err);
    } else if (reply->is_from_other_origin) {
        bool lacks_login =
            (reply->status == 401 || reply->status == 403) && web_of(server)->secret_headers.count;
        error_set(err, 0, "it is at %.*s, and %s%s", (int)host.length, host.at, err->text,
                  lacks_login ? "; credentials go only to the scheme, host and port that you named" : "");
    }
    return false;
}

static bool address_file(struct server *server, const char *path, struct http_request *request,
                         struct error *err)
{
    (void)err;
    const struct web *web = web_of(server);
    char *whole = xformat("%s%s", web->root_folder, path);
    web_address(web, web_url_of(web, whole, &request->text), request);
    free(whole);
    return true;
}

static void explain(struct server *server, struct http_exchange *exchange, const struct http_reply *reply,
                    struct error *err)
{
    (void)exchange;
    web_fail_by_status(server, reply, err);
}

const struct http_dialect web_dialect = { .address = address_file, .explain = explain };
