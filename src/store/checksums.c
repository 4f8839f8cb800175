/* The checksums that a server keeps of its files. */
#include "prefetch.h"

#include <string.h>

void server_keep_checksums(struct server *server, const char *path, const struct store_checksums *checksums)
{
    pthread_mutex_lock(&server->kept_checksums_lock);
    void **kept = map_put(&server->kept_checksums, path, strlen(path));
    *kept = *kept ? *kept : arena_alloc(&server->kept_checksums.keys, sizeof *checksums);
    memcpy(*kept, checksums, sizeof *checksums);
    pthread_mutex_unlock(&server->kept_checksums_lock);
}

static bool find_kept(struct server *server, const char *path, struct store_checksums *checksums)
{
    pthread_mutex_lock(&server->kept_checksums_lock);
    const struct store_checksums *kept = map_get(&server->kept_checksums, path, strlen(path));
    if (kept)
        *checksums = *kept;
    pthread_mutex_unlock(&server->kept_checksums_lock);
    return kept;
}

static bool take_prefetched(struct server *server, const char *path, struct store_checksums *checksums)
{
    struct prefetch *prefetch = prefetch_take(server, PREFETCH_CHECKSUMS, path);
    bool is_answered = prefetch_finish(server, prefetch);
    if (is_answered)
        *checksums = prefetch->checksums;
    prefetch_free(server, prefetch);
    return is_answered;
}

/* A download that is under way goes on meanwhile. */
static bool ask(struct server *server, const struct server_file *file, bool must_be_certain,
                struct store_checksums *checksums, struct error *err)
{
    unsigned tries = 0;
    pthread_mutex_lock(&server->lock);
    bool is_answered = !must_be_certain && take_prefetched(server, file->path, checksums);
    while (!is_answered) {
        is_answered = server_is_usable(server, err) &&
                      server->protocol->checksums(server, file, must_be_certain, checksums, err);
        if (!is_answered && !server_should_retry(server, &tries, err))
            break;
    }
    if (is_answered)
        server->failed_paths = 0;
    pthread_mutex_unlock(&server->lock);
    return is_answered;
}

bool server_checksums(struct store *store, const struct node *node, enum checksum_effort effort,
                      struct store_checksums *checksums, struct error *err)
{
    struct server *server = (struct server *)store;
    struct server_file file = server_file_of(node, 0);
    *checksums = (struct store_checksums){ 0 };
    if (effort == CHECKSUMS_LISTED) {
        checksums->items[0].is_assumed = true;
        checksums->count = server->protocol->listed_checksum(&file, &checksums->items[0].digest);
    }
    bool is_answered = effort == CHECKSUMS_LISTED ||
                       (effort == CHECKSUMS_USUAL && find_kept(server, file.path, checksums)) ||
                       ask(server, &file, effort == CHECKSUMS_CERTAIN, checksums, err);
    free((char *)file.path);
    return is_answered;
}

void server_prefetch_checksums(struct store *store, const struct node *node)
{
    struct server *server = (struct server *)store;
    struct server_file file = server_file_of(node, 0);
    if (find_kept(server, file.path, &(struct store_checksums){ 0 })) {
        free((char *)file.path);
        return;
    }
    pthread_mutex_lock(&server->lock);
    prefetch_add(server, PREFETCH_CHECKSUMS, file);
    pthread_mutex_unlock(&server->lock);
}
