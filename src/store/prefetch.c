#include "prefetch.h"

#include <string.h>

/* How many of a kind are under way or unclaimed at once. Each may hold a handle on the server. */
#define NEAR_LIMIT 12
#define DISTANT_LIMIT 256
#define LISTING_LIMIT 64
/* The first of a queue is dropped once this many later ones have been taken. A few are usual, since a list's
 * signatures are read out of turn. */
#define OVERTAKE_LIMIT 32

static int64_t bytes_of(const struct server *server, const struct prefetch *prefetch)
{
    const struct server_file *file = &prefetch->file;
    int64_t most = server->protocol->prefetch_file_bytes;
    if (prefetch->kind != PREFETCH_CONTENT)
        return 0;
    most = file->head_bytes ? MIN(most, file->head_bytes) : most;
    return file->size < 0 ? most : MIN(most, file->size - file->prefetch_offset);
}

static bool has_room(const struct server *server, const struct prefetch *prefetch)
{
    const struct prefetch_queue *queue = &server->prefetches[prefetch->kind];
    size_t limit = !server_is_distant(server)           ? NEAR_LIMIT
                   : prefetch->kind == PREFETCH_LISTING ? LISTING_LIMIT
                                                        : DISTANT_LIMIT;
    return queue->started < MIN(limit, server->handle_limit) &&
           queue->bytes + bytes_of(server, prefetch) <= server->protocol->prefetch_bytes;
}

static void set_started(struct server *server, struct prefetch *prefetch, bool is_started)
{
    struct prefetch_queue *queue = &server->prefetches[prefetch->kind];
    int change = is_started - prefetch->is_started;
    queue->started += (size_t)change;
    queue->bytes += change * bytes_of(server, prefetch);
    prefetch->is_started = is_started;
}

static void start_more(struct server *server, struct prefetch_queue *queue)
{
    for (struct prefetch *next; (next = queue->to_start) && server->state && !server->given_up;) {
        if (!next->is_started) {
            if (!has_room(server, next))
                return;
            next->job = server->protocol->prefetch_start(server, next);
            set_started(server, next, next->job);
        }
        queue->to_start = next->next;
    }
}

static struct prefetch *unlink_after(struct server *server, struct prefetch_queue *queue,
                                     struct prefetch *before)
{
    struct prefetch **link = before ? &before->next : &queue->first, *prefetch = *link;
    *link = prefetch->next;
    queue->last = queue->last == prefetch ? before : queue->last;
    queue->to_start = queue->to_start == prefetch ? prefetch->next : queue->to_start;
    queue->overtakes = before ? queue->overtakes + 1 : 0;
    set_started(server, prefetch, false);
    return prefetch;
}

static struct prefetch *unlink_path(struct server *server, struct prefetch_queue *queue, const char *path)
{
    for (struct prefetch *at = queue->first, *before = NULL; at; before = at, at = at->next)
        if (!strcmp(at->file.path, path))
            return unlink_after(server, queue, before);
    return NULL;
}

void prefetch_add(struct server *server, enum prefetch_kind kind, struct server_file file)
{
    struct prefetch_queue *queue = &server->prefetches[kind];
    if (kind == PREFETCH_CONTENT) /* a file that is read twice must come from the server twice */
        prefetch_free(server, unlink_path(server, queue, file.path));
    struct prefetch *added = xmalloc(sizeof *added);
    *added = (struct prefetch){ .kind = kind, .file = file };
    *(queue->last ? &queue->last->next : &queue->first) = added;
    queue->last = added;
    queue->to_start = queue->to_start ? queue->to_start : added;
    start_more(server, queue);
}

struct prefetch *prefetch_take(struct server *server, enum prefetch_kind kind, const char *path)
{
    struct prefetch_queue *queue = &server->prefetches[kind];
    struct prefetch *taken = unlink_path(server, queue, path);
    if (queue->first && queue->overtakes > OVERTAKE_LIMIT)
        prefetch_free(server, unlink_after(server, queue, NULL));
    start_more(server, queue);
    return taken;
}

bool prefetch_finish(struct server *server, struct prefetch *prefetch)
{
    if (prefetch && prefetch->job) {
        enum fault fault = server->fault;
        prefetch->is_whole = server->protocol->prefetch_finish(server, prefetch);
        prefetch->job = NULL;
        server->fault = fault;
    }
    return prefetch && prefetch->is_whole;
}

static void cancel(struct server *server, struct prefetch *prefetch)
{
    if (prefetch->job)
        server->protocol->prefetch_cancel(server, prefetch);
    prefetch->job = NULL;
}

static void free_result(struct prefetch *prefetch)
{
    buffer_free(&prefetch->content);
    server_listing_free(&prefetch->listing);
}

void prefetch_clear(struct prefetch *prefetch)
{
    free_result(prefetch);
    free((char *)prefetch->file.path);
}

void prefetch_free(struct server *server, struct prefetch *prefetch)
{
    if (!prefetch)
        return;
    cancel(server, prefetch);
    prefetch_clear(prefetch);
    free(prefetch);
}

size_t prefetch_finish_all(struct server *server)
{
    size_t count = 0;
    for (struct prefetch_queue *queue = server->prefetches; queue < server->prefetches + PREFETCH_KINDS;
         queue++) {
        for (struct prefetch *at = queue->first; at; at = at->next) {
            count += at->job != NULL;
            if (prefetch_finish(server, at))
                continue;
            free_result(at);
            set_started(server, at, false);
        }
        queue->to_start = queue->first;
    }
    return count;
}

/* They do not start again, since one of them may be what broke the connection. */
void prefetch_cancel_all(struct server *server)
{
    for (size_t kind = 0; kind < PREFETCH_KINDS; kind++) {
        for (struct prefetch *at = server->prefetches[kind].first; at; at = at->next) {
            cancel(server, at);
            set_started(server, at, at->is_whole);
        }
    }
}

void prefetch_free_all(struct server *server)
{
    for (size_t kind = 0; kind < PREFETCH_KINDS; kind++)
        while (server->prefetches[kind].first)
            prefetch_free(server, unlink_after(server, &server->prefetches[kind], NULL));
}
