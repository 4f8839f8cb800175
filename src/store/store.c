/* Choosing the store for a place, and what all stores share. */
#include "folder.h"
#include "server.h"

#include <sys/stat.h>
#include <xxhash.h>

bool store_is_url(const char *place)
{
    struct span text = span_of(place);
    size_t scheme_end = span_find(text, "://");
    return scheme_end < text.length && scheme_end < span_index(text, '/');
}

bool store_is_on_web(const char *place)
{
    return span_starts_nocase(span_of(place), "https://") || span_starts_nocase(span_of(place), "http://");
}

bool store_is_bucket(const char *place)
{
    return span_starts_nocase(span_of(place), BUCKET_SCHEME);
}

bool store_encodes_path(const char *place)
{
    return store_is_url(place) && !store_is_bucket(place);
}

struct store *store_open(const char *place, const struct store_options *options, struct error *err)
{
    return store_is_url(place) ? server_store_open(place, options, err)
                               : folder_store_open(place, options, err);
}

void store_close(struct store *store)
{
    if (store)
        store->ops->free(store);
}

bool store_has_failed(struct store *store, struct error *err)
{
    return store->ops->has_failed && store->ops->has_failed(store, err);
}

bool store_is_partial(struct store *store)
{
    return store->ops->is_partial && store->ops->is_partial(store);
}

void store_entry_set_link(struct store_entry *entry, const char *real_root, const char *real_path,
                          struct arena *text)
{
    const char *inside = path_below(real_root, real_path);
    entry->link = inside ? LINK_INSIDE : path_below(real_path, real_root) ? LINK_ABOVE : LINK_OUTSIDE;
    entry->target = inside ? arena_text(text, inside) : NULL;
}

const char *store_special_file_problem(mode_t mode)
{
    return S_ISFIFO(mode)   ? "it is a named pipe (FIFO), not a file"
           : S_ISSOCK(mode) ? "it is a socket, not a file"
                            : "it is a device, not a file";
}

mode_t store_denied_by(mode_t mode)
{
    return mode & 0777 ? ~mode & 0777 : 0;
}

uint64_t store_stamp(const int64_t *facts, size_t count)
{
    return XXH3_64bits(facts, count * sizeof *facts) | 1;
}
