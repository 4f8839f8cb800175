/* Whether a file that has vanished is there under a new name. Equal sizes and times only point to it, since a
 * batch may give one time to many files. So the content must agree too, wherever a copy or a listed digest
 * shows it. */
#include "state.h"

#include <string.h>

struct size_and_time {
    int64_t size, time;
};

/* Each is a set. */
struct arrivals {
    struct map names, digests;
    struct map all, listed, unread; /* of sizes and times; the last have neither a copy nor a digest */
};

static void add_key(struct map *set, const void *key, size_t length)
{
    *map_put(set, key, length) = set;
}

static struct size_and_time last_size_and_time(const struct item *vanished)
{
    const struct kept_copy *copy = vanished->kept;
    return copy ? (struct size_and_time){ copy->row.size, copy->row.time }
                : (struct size_and_time){ vanished->seen.size, vanished->seen.time };
}

/* None if it cannot be read. */
static struct content_id digests_of(struct intake *intake, const struct kept_copy *copy)
{
    struct content_id content;
    char *path = path_join(intake->to.staging_path, staging_kept_name(copy->row.token).text);
    bool read = digest_file(path, &intake->identifying, &intake->digests, &content, &(struct error){ 0 });
    free(path);
    return read ? content : (struct content_id){ 0 };
}

static void add_content(struct intake *intake, struct arrivals *arrivals, const struct item *item,
                        struct size_and_time key)
{
    struct content_id content = item->kept ? digests_of(intake, item->kept) : (struct content_id){ 0 };
    add_key(&arrivals->all, &key, sizeof key);
    for (size_t i = 0; i < content.digest_count; i++)
        add_key(&arrivals->digests, content.digests[i].bytes, content.digests[i].method.length);
    for (const struct claim *claim = item->node->claims; claim; claim = claim->next)
        add_key(&arrivals->digests, claim->bytes, claim->length);
    if (!item->kept)
        add_key(item->node->claims ? &arrivals->listed : &arrivals->unread, &key, sizeof key);
}

struct arrivals *arrivals_find(struct intake *intake)
{
    struct arrivals *arrivals = xcalloc(1, sizeof *arrivals);
    struct map sought = { 0 };
    EACH (i, intake->items) {
        struct size_and_time key = last_size_and_time(&intake->items.items[i]);
        if (intake->items.items[i].is_gone)
            add_key(&sought, &key, sizeof key);
    }
    EACH (i, intake->items) {
        const struct item *item = &intake->items.items[i];
        struct size_and_time key = { item->size, item->time };
        if (item->node->kind != NODE_FILE || times_unchanged_since_seen(item))
            continue;
        SET_ADD(&arrivals->names, item->node->name);
        if (map_get(&sought, &key, sizeof key))
            add_content(intake, arrivals, item, key);
    }
    map_free(&sought);
    return arrivals;
}

static bool has_content_of(struct intake *intake, const struct arrivals *arrivals,
                           const struct kept_copy *copy)
{
    struct content_id content = digests_of(intake, copy);
    for (size_t i = 0; i < content.digest_count; i++)
        if (map_get(&arrivals->digests, content.digests[i].bytes, content.digests[i].method.length))
            return true;
    return false;
}

bool arrivals_explain(struct intake *intake, const struct arrivals *arrivals, const struct item *vanished)
{
    const char *path = vanished->result.path;
    const struct kept_copy *copy = vanished->kept;
    struct size_and_time key = last_size_and_time(vanished);
    if (upload_is_temporary_path(path))
        return arrivals->names.count || upload_is_lock_name(path_base(path));
    bool was_growing = *vanished->seen.outcome && !vanished->seen.since;
    if (was_growing && SET_HAS(&arrivals->names, path_base(path)))
        return true;
    if (!map_get(&arrivals->all, &key, sizeof key))
        return false;
    return !copy || map_get(&arrivals->unread, &key, sizeof key) ||
           (!copy->row.is_whole && map_get(&arrivals->listed, &key, sizeof key)) ||
           has_content_of(intake, arrivals, copy);
}

void arrivals_free(struct arrivals *arrivals)
{
    if (!arrivals)
        return;
    struct map *sets[] = { &arrivals->names, &arrivals->digests, &arrivals->all, &arrivals->listed,
                           &arrivals->unread };
    for (size_t i = 0; i < COUNT(sets); i++)
        map_free(sets[i]);
    free(arrivals);
}
