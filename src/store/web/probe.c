/* A file's size, time and version come from its own headers, since an index page rounds them or has none. */
#include "web.h"

#include <string.h>

#define PROBES_AHEAD 64

void probes_add(struct probes *probes, const char *name, const char *url, bool is_guess)
{
    PUSH(*probes, (struct probe){ .url = url, .is_guess = is_guess, .entry.name = name });
}

static void send_probe(struct server *server, struct probe *probe)
{
    struct http_request request = { .is_head = !probe->uses_get };
    if (probe->uses_get)
        http_request_add(&request, &request.headers, "Range: bytes=0-0");
    web_address(web_of(server), probe->url, &request);
    request.follows_redirects = probe->follows_redirects;
    probe->exchange = http_start(web_of(server)->http.client, &request);
}

static void drop_request(struct probe *probe)
{
    http_drop(probe->exchange);
    probe->exchange = NULL;
}

static struct span without_query(struct span url)
{
    return span_to(url, MIN(span_index(url, '?'), span_index(url, '#')));
}

static void add_last_name(struct buffer *out, struct span url)
{
    size_t slash = span_last_index(url, '/');
    text_percent_decode(out, span_from(url, slash < url.length ? slash + 1 : 0));
}

static bool has_last_name_of(const struct probe *probe, struct span url)
{
    struct buffer asked = { 0 }, given = { 0 };
    add_last_name(&asked, without_query(span_of(probe->url)));
    add_last_name(&given, url);
    bool is_same = !strcmp(asked.data, given.data);
    buffer_free(&asked);
    buffer_free(&given);
    return is_same;
}

/* This is how a server says that a name is a folder's. It is not followed, since behind a proxy it often has
 * the wrong scheme or port. */
static bool redirect_adds_slash(const struct probe *probe, const struct http_reply *reply)
{
    struct span location = without_query(http_header(reply, "Location"));
    return span_ends_nocase(location, "/") && has_last_name_of(probe, span_to(location, location.length - 1));
}

static void set_problem(struct probe *probe, enum node_kind kind, const char *problem, struct arena *text)
{
    probe->entry = (struct store_entry){ probe->entry.name, probe->is_guess ? NODE_ABSENT : kind,
                                         arena_text(text, problem), .size = -1 };
}

/* Some servers call a .gz an encoded file, and then the bytes that they send are the file's own. */
static bool is_sent_compressed(const struct probe *probe, const struct http_reply *reply)
{
    struct span encoding = http_header(reply, "Content-Encoding"), name = span_of(probe->entry.name);
    return span_among_nocase(encoding, "gzip x-gzip deflate br zstd compress x-compress") &&
           !compression_of_name(name) && !span_among_nocase(path_extension(name), "tgz bgz svgz z br");
}

bool web_is_page_name(const char *name)
{
    return span_among_nocase(path_extension(span_of(name)), "html htm");
}

static void describe_file(struct probe *probe, const struct http_reply *reply, int64_t size,
                          struct arena *text)
{
    struct span etag = http_strong_etag(http_header(reply, "ETag"));
    probe->is_web_page = span_starts_nocase(http_header(reply, "Content-Type"), "text/html");
    probe->entry = (struct store_entry){
        probe->entry.name, NODE_FILE, .size = size,
        .attributes = { .time = http_header_time(reply, "Last-Modified"),
                        .version = etag.length ? arena_copy(text, etag.at, etag.length) : NULL }
    };
    if (probe->is_web_page && !has_last_name_of(probe, without_query(span_of(reply->url))))
        set_problem(probe, NODE_FAULTY, "the server redirects it to a web page, perhaps to log in", text);
    else if (probe->is_web_page && probe->is_guess && !web_is_page_name(probe->entry.name))
        set_problem(probe, NODE_ABSENT, "the server gives a web page for it", text);
    else if (is_sent_compressed(probe, reply))
        set_problem(probe, NODE_FAULTY,
                    "the server sends it only compressed (Content-Encoding), so its own bytes cannot be read",
                    text);
}

/* Some servers refuse HEAD or give no length for it, and a URL is signed for one method only. */
static bool needs_get(const struct probe *probe, const struct http_reply *reply)
{
    int status = reply->status;
    if (status == 200)
        return http_content_length(reply) <= 0;
    if (probe->is_guess)
        return status == 405 || status == 501;
    return status == 501 || (status / 100 == 4 && status != 401 && status != 408 && status != 429);
}

enum probe_step { PROBE_DONE, PROBE_ASKS_AGAIN, PROBE_FAILED };

static enum probe_step take_reply(struct server *server, struct probe *probe, struct arena *text,
                                  struct error *err)
{
    const struct http_reply *reply = http_await(probe->exchange, err);
    if (!reply)
        return PROBE_FAILED;
    int status = reply->status;
    struct http_range range = { .file_size = status == 416 ? 0 : http_content_length(reply) };
    if (status / 100 == 3 && !probe->follows_redirects) {
        probe->follows_redirects = !redirect_adds_slash(probe, reply);
        probe->entry = (struct store_entry){ probe->entry.name, probe->is_guess ? NODE_ABSENT : NODE_FOLDER };
        return probe->follows_redirects ? PROBE_ASKS_AGAIN : PROBE_DONE;
    }
    if (!probe->uses_get && needs_get(probe, reply)) {
        probe->uses_get = true;
        return PROBE_ASKS_AGAIN;
    }
    /* Only an empty file has no first byte. */
    if (status == 200 || status == 416 || (status == 206 && http_content_range(reply, &range))) {
        describe_file(probe, reply, range.file_size, text);
        return PROBE_DONE;
    }
    web_fail_by_status(server, reply, err);
    if (status != 404 && status != 410 && !(status == 401 && probe->is_guess))
        return PROBE_FAILED;
    set_problem(probe, NODE_ABSENT, err->text, text);
    return PROBE_DONE;
}

/* Leaves no request under way, unless it asks again. */
static enum probe_step advance(struct server *server, struct probe *probe, struct arena *text,
                               struct error *err)
{
    if (!probe->exchange)
        send_probe(server, probe);
    enum probe_step step = take_reply(server, probe, text, err);
    drop_request(probe);
    if (step == PROBE_ASKS_AGAIN)
        send_probe(server, probe);
    if (step != PROBE_FAILED || server->fault != FAULT_OF_PATH)
        return step;
    set_problem(probe, NODE_FAULTY, err->text, text);
    return PROBE_DONE;
}

bool probe_once(struct server *server, struct probe *probe, struct arena *text, struct error *err)
{
    enum probe_step step;
    while ((step = advance(server, probe, text, err)) == PROBE_ASKS_AGAIN)
        continue;
    return step == PROBE_DONE;
}

static void start_up_to(struct server *server, struct probes *probes, size_t end)
{
    for (; probes->started < MIN(end, probes->count); probes->started++)
        send_probe(server, &probes->items[probes->started]);
}

void probes_start(struct server *server, struct probes *probes)
{
    start_up_to(server, probes, PROBES_AHEAD);
}

static enum probe_step advance_with_retries(struct server *server, struct probe *probe, struct arena *text,
                                            struct error *err)
{
    enum probe_step step;
    for (unsigned tries = 0; (step = advance(server, probe, text, err)) == PROBE_FAILED;) {
        if (server_should_retry(server, &tries, err))
            continue;
        probe->is_guess = false; /* it may be there */
        set_problem(probe, NODE_FAULTY, err->text, text);
        return server->given_up ? PROBE_FAILED : PROBE_DONE;
    }
    server->failed_paths = 0;
    return step;
}

bool probes_finish(struct server *server, struct probes *probes, struct error *err)
{
    /* One that asks again waits at the back, so that those requests run side by side too. */
    size_t queue[PROBES_AHEAD], first = 0, waiting = 0;
    for (size_t next = 0; waiting || next < probes->count;) {
        for (; waiting < PROBES_AHEAD && next < probes->count; next++)
            queue[(first + waiting++) % PROBES_AHEAD] = next;
        start_up_to(server, probes, next);
        size_t index = queue[first++ % PROBES_AHEAD];
        enum probe_step step = advance_with_retries(server, &probes->items[index], &probes->text, err);
        if (step == PROBE_FAILED)
            return false;
        waiting--;
        if (step == PROBE_ASKS_AGAIN)
            queue[(first + waiting++) % PROBES_AHEAD] = index;
    }
    return true;
}

void probes_free(struct probes *probes)
{
    EACH (i, *probes)
        drop_request(&probes->items[i]);
    free(probes->items);
    arena_free(&probes->text);
    *probes = (struct probes){ 0 };
}
