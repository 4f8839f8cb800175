/* Choosing the store for a place. */
#include "folder.h"
#include "server.h"

#include <xxhash.h>

bool store_is_url(const char *place)
{
    struct span text = span_of(place);
    size_t scheme_end = span_find(text, "://");
    return scheme_end < text.length && scheme_end < span_index(text, '/');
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

uint64_t store_stamp(const int64_t *facts, size_t count)
{
    return XXH3_64bits(facts, count * sizeof *facts) | 1;
}
