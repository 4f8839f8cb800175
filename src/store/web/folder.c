/* Listing a folder: its index page gives the names, and a probe of each file gives the rest. */
#include "web.h"

#include <string.h>
#include <xxhash.h>

#define PAGE_LIMIT (256 * MIB)
#define PAGE_PREFETCH_BYTES (3 * MIB)
/* Real folders are hardly nested this often with the same names in each, and the kernel follows 40 links. */
#define LOOP_ROUNDS 6

struct folder_job {
    struct http_exchange *exchange; /* of the page, until that is read */
    bool is_read;
    struct index_page page;
    struct probes probes;
};

static struct http_exchange *ask_for_page(struct server *server, const char *path)
{
    const struct web *web = web_of(server);
    struct http_request request = { .buffer_bytes = PAGE_PREFETCH_BYTES };
    char *folder = xformat("%s%s", path, *path ? "/" : "");
    /* Caddy then gives JSON, whatever its template. */
    http_request_add(&request, &request.headers, "Accept: text/html, application/json;q=0.9, */*;q=0.1");
    web_address(web, web_url_of(web, folder, &request.text), &request);
    free(folder);
    return http_start(web->http.client, &request);
}

/* A saved index looks like a live one, but may lack what has come since. Only a file has the same ETag under
 * its own name. */
static bool check_not_stored(struct server *server, const char *path, const struct http_reply *reply,
                             struct error *err)
{
    struct span etag = http_strong_etag(http_header(reply, "ETag"));
    if (!etag.length)
        return true;
    struct arena text = { 0 };
    char *file = path_join(path, "index.html");
    struct probe probe = { web_url_of(web_of(server), file, &text), .entry.name = file };
    bool ok = probe_once(server, &probe, &text, err);
    const char *version = ok ? probe.entry.attributes.version : NULL;
    if (version && span_equal(etag, span_of(version)))
        ok = SERVER_FAIL(server, FAULT_OF_PATH, err, 0,
                         "the server gives the folder's index.html, which need not show what is there; %s",
                         INDEX_ADVICE);
    free(file);
    arena_free(&text);
    return ok;
}

static bool read_page(struct server *server, struct http_exchange *exchange, const char *path,
                      struct index_page *page, struct error *err)
{
    struct web *web = web_of(server);
    const struct http_reply *reply = http_await(exchange, err);
    if (!reply)
        return false;
    if (reply->status != 200) {
        web_fail_by_status(server, reply, err);
        if (!*path && (reply->status == 403 || reply->status == 404))
            error_set(err, 0, "%s; if it has no index pages, " INDEX_ADVICE, err->text);
        return false;
    }
    struct span product = http_header(reply, "Server");
    *page =
        (struct index_page){ .url = reply->url,
                             .is_whole = http_marks_its_end(reply),
                             .trusts_json = web->has_json_indexes || span_starts_nocase(product, "nginx") ||
                                            span_starts_nocase(product, "Caddy") };
    struct buffer body = { 0 };
    bool ok = http_read_all(exchange, PAGE_LIMIT, &body, err);
    if (ok && !(ok = index_page_parse(page, (struct span){ buffer_string(&body), body.length }, err)))
        server->fault = page->is_whole ? FAULT_OF_PATH : FAULT_TRANSIENT;
    buffer_free(&body);
    page->url = NULL;
    web->has_json_indexes |= page->is_json;
    return ok && check_not_stored(server, path, reply, err);
}

static bool fetch_page(struct server *server, const char *path, struct index_page *page, struct error *err)
{
    struct http_exchange *exchange = ask_for_page(server, path);
    bool ok = read_page(server, exchange, path, page, err);
    http_drop(exchange);
    return ok;
}

bool web_try_index(struct server *server, struct index_page *page, struct error *err)
{
    bool ok = fetch_page(server, "", page, err);
    server->fault = server->fault == FAULT_PERMANENT ? FAULT_OF_PATH : server->fault;
    return ok;
}

static uint64_t hash_of_names(const struct index_page *page)
{
    uint64_t hash = 0;
    EACH (i, page->names)
        hash = XXH3_64bits_withSeed(page->names.items[i].name, strlen(page->names.items[i].name), hash);
    return hash;
}

/* For a folder that has the names of the one above it at path[:above]. */
static bool check_way_ends(struct server *server, const char *path, size_t above, uint64_t hash,
                           struct error *err)
{
    struct buffer deeper = { 0 };
    struct index_page page = { 0 };
    buffer_text(&deeper, path);
    for (int round = 1; round < LOOP_ROUNDS; round++)
        buffer_format(&deeper, "/%s", path + above + !!above);
    bool is_there = fetch_page(server, deeper.data, &page, err);
    bool is_loop = is_there && hash_of_names(&page) == hash;
    index_page_free(&page);
    buffer_free(&deeper);
    if (is_loop)
        return SERVER_FAIL(server, FAULT_OF_PATH, err, 0,
                           "it repeats a folder above it without end, as a link to that does; --exclude "
                           "leaves it out");
    return is_there || server->fault == FAULT_OF_PATH;
}

/* A web server shows a link as what it leads to, so a loop can only be told by its names. */
static bool check_no_loop(struct server *server, const char *path, const struct index_page *page,
                          struct error *err)
{
    struct web *web = web_of(server);
    uint64_t hash = hash_of_names(page);
    uint64_t **kept = (uint64_t **)map_put(&web->page_hashes, path, strlen(path));
    *kept = *kept ? *kept : arena_alloc(&web->text, sizeof **kept);
    **kept = hash;
    for (struct span above = span_of(path); above.length;) {
        size_t slash = span_last_index(above, '/');
        above = span_to(above, slash < above.length ? slash : 0);
        const uint64_t *other = map_get(&web->page_hashes, above.at, above.length);
        if (other && *other == hash && !check_way_ends(server, path, above.length, hash, err))
            return false;
    }
    return true;
}

static bool needs_probe(const struct index_name *name)
{
    return !name->is_folder || name->is_doubtful;
}

static void start_probes(struct server *server, struct folder_job *job, const char *path, struct error *err)
{
    job->is_read = read_page(server, job->exchange, path, &job->page, err) &&
                   check_no_loop(server, path, &job->page, err);
    http_drop(job->exchange);
    job->exchange = NULL;
    for (size_t i = 0; job->is_read && i < job->page.names.count; i++) {
        const struct index_name *name = &job->page.names.items[i];
        char *file = path_join(path, name->name);
        if (needs_probe(name))
            probes_add(&job->probes, name->name, web_url_of(web_of(server), file, &job->probes.text), false);
        free(file);
    }
    probes_start(server, &job->probes);
}

/* So that the probes of many small folders share one round trip. */
static void start_probes_ahead(struct server *server)
{
    const struct prefetch_queue *queue = &server->prefetches[PREFETCH_LISTING];
    for (struct prefetch *next = queue->first; next != queue->to_start; next = next->next) {
        struct folder_job *job = next->job;
        if (job && job->exchange && http_has_ended(job->exchange))
            start_probes(server, job, next->file.path, &(struct error){ 0 });
    }
}

static void add_entries(struct folder_job *job, struct server_listing *listing)
{
    const struct probe *probe = job->probes.items;
    EACH (i, job->page.names) {
        const struct index_name *name = &job->page.names.items[i];
        struct store_entry entry = { name->name, NODE_FOLDER };
        if (needs_probe(name))
            entry = probe++->entry;
        if (entry.kind == NODE_ABSENT && name->is_doubtful)
            continue;
        if (entry.kind == NODE_ABSENT) {
            char *problem = xformat("the index page shows it, but %s", entry.problem);
            entry = (struct store_entry){ name->name, NODE_FAULTY, arena_text(&listing->text, problem) };
            free(problem);
        }
        PUSH(listing->entries, entry);
    }
    arena_adopt(&listing->text, &job->page.text);
    arena_adopt(&listing->text, &job->probes.text);
}

static void free_job(struct folder_job *job)
{
    http_drop(job->exchange);
    probes_free(&job->probes);
    index_page_free(&job->page);
    free(job);
}

static bool finish_job(struct server *server, struct folder_job *job, const char *path,
                       struct server_listing *listing, struct error *err)
{
    if (job->exchange)
        start_probes(server, job, path, err);
    if (job->is_read)
        start_probes_ahead(server);
    bool is_listed = job->is_read && probes_finish(server, &job->probes, err);
    if (is_listed)
        add_entries(job, listing);
    free_job(job);
    return is_listed;
}

void *web_prefetch_folder(struct server *server, const char *path)
{
    struct folder_job *job = xcalloc(1, sizeof *job);
    job->exchange = ask_for_page(server, path);
    return job;
}

bool web_finish_folder(struct server *server, struct prefetch *prefetch)
{
    if (!server->given_up)
        return finish_job(server, prefetch->job, prefetch->file.path, &prefetch->listing,
                          &(struct error){ 0 });
    free_job(prefetch->job);
    return false;
}

void web_cancel_folder(struct prefetch *prefetch)
{
    free_job(prefetch->job);
}

bool web_list_folder(struct server *server, const char *path, struct server_listing *listing,
                     struct error *err)
{
    if (finish_job(server, web_prefetch_folder(server, path), path, listing, err))
        return true;
    return FAIL(err, 0, "cannot list the folder: %s", err->text);
}
