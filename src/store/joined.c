#include "sumsight/joined.h"

#include "sumsight/overlay.h"

#include <stdlib.h>

struct part {
    struct store *store;
    const struct node *node; /* as that store knows it */
    int64_t start, size;
    uint64_t stamp;
};

struct joined_store {
    struct store store;
    struct store *inner;
    int64_t size;
    uint64_t stamp;
    struct file_attributes attributes;
    size_t count;
    struct part parts[];
};

struct joined_file {
    const struct part *part; /* that is open; NULL if none is */
    struct store_file stored;
    struct folder_cache cache;
};

static const struct joined_store *store_of(const struct store_file *file)
{
    return (const struct joined_store *)file->store;
}

static bool fail_in_part(struct store_file *file, const struct part *part, enum read_fault fault,
                         struct error *err)
{
    struct error cause = *err;
    file->fault = fault;
    error_set(err, 0, "%s: %s", part->node->name, cause.text);
    err->errnum = cause.errnum;
    return false;
}

static bool fail_as_changed(struct store_file *file, const struct part *part, struct error *err)
{
    error_set(err, 0, STORE_FILE_CHANGED);
    return fail_in_part(file, part, READ_CHANGED, err);
}

static void close_part(struct joined_file *joined)
{
    if (joined->part)
        joined->stored.store->ops->close(&joined->stored);
    joined->part = NULL;
}

static bool open_part(struct store_file *file, const struct part *part, struct error *err)
{
    struct joined_file *joined = file->state;
    struct store *inner = part->store;
    close_part(joined);
    joined->stored = (struct store_file){ inner, part->node, file->head_bytes };
    bool is_open = inner->ops->open(&joined->stored, &joined->cache, err);
    folder_cache_clear(&joined->cache);
    if (!is_open)
        return fail_in_part(file, part, joined->stored.fault, err);
    joined->part = part;
    if (joined->stored.stamp == part->stamp && joined->stored.size == part->size)
        return true;
    close_part(joined);
    return fail_as_changed(file, part, err);
}

/* A server or an archive may report a fault only at the end of a file, so that end is read too. */
static bool finish_part(struct store_file *file, struct error *err)
{
    struct joined_file *joined = file->state;
    const struct part *part = joined->part;
    const struct store_ops *ops = joined->stored.store->ops;
    char extra;
    ssize_t got = ops->read(&joined->stored, &extra, 1, part->size, err);
    bool is_whole = !got && (!ops->check_unchanged || ops->check_unchanged(&joined->stored, err));
    close_part(joined);
    if (got > 0)
        return fail_as_changed(file, part, err);
    return is_whole || fail_in_part(file, part, joined->stored.fault, err);
}

/* The part that holds a byte of the file. */
static const struct part *part_at(const struct joined_store *store, int64_t offset)
{
    size_t low = 0;
    for (size_t high = store->count - 1; low < high;) {
        size_t middle = low + (high - low) / 2;
        if (store->parts[middle].start + store->parts[middle].size <= offset)
            low = middle + 1;
        else
            high = middle;
    }
    return &store->parts[low];
}

static bool open_file(struct store_file *file, struct folder_cache *cache, struct error *err)
{
    (void)cache, (void)err;
    file->size = store_of(file)->size;
    file->stamp = store_of(file)->stamp;
    file->time = store_of(file)->attributes.time;
    file->is_slow_to_seek = store_of(file)->inner->is_solid;
    file->state = xcalloc(1, sizeof(struct joined_file));
    return true;
}

static ssize_t read_file(struct store_file *file, void *data, size_t size, int64_t offset, struct error *err)
{
    struct joined_file *joined = file->state;
    if (offset >= file->size || !size)
        return 0;
    const struct part *part = part_at(store_of(file), offset);
    if (joined->part != part && !open_part(file, part, err))
        return -1;
    int64_t left = part->start + part->size - offset;
    ssize_t got = joined->stored.store->ops->read(&joined->stored, data, (size_t)MIN((int64_t)size, left),
                                                  offset - part->start, err);
    if (got < 0)
        fail_in_part(file, part, joined->stored.fault, err);
    else if (!got)
        fail_as_changed(file, part, err);
    else if (got < left || finish_part(file, err))
        return got;
    return -1;
}

/* An early part may have changed while a later one was read. */
static bool check_unchanged(struct store_file *file, struct error *err)
{
    const struct joined_store *store = store_of(file);
    struct joined_file *joined = file->state;
    struct arena text = { 0 };
    bool is_unchanged = true;
    for (size_t i = 0; i < store->count && is_unchanged; i++) {
        const struct part *part = &store->parts[i];
        struct store_entry entry;
        if (part->store->lists_facts)
            continue;
        if (!part->store->ops->inspect(part->store, &joined->cache, part->node->parent, part->node->name,
                                       true, &entry, &text, err))
            is_unchanged = fail_in_part(file, part, READ_INTERRUPTED, err);
        else if (entry.stamp != part->stamp)
            is_unchanged = fail_as_changed(file, part, err);
    }
    folder_cache_clear(&joined->cache);
    arena_free(&text);
    return is_unchanged;
}

static void close_file(struct store_file *file)
{
    close_part(file->state);
    free(file->state);
}

static void free_store(struct store *store)
{
    free(store);
}

static const struct store_ops joined_ops = {
    .open = open_file,
    .read = read_file,
    .close = close_file,
    .free = free_store,
    .check_unchanged = check_unchanged,
};

struct store *joined_store_open(struct store *inner, const struct nodes *parts, struct store_entry *entry)
{
    struct joined_store *store = xmalloc(sizeof *store + parts->count * sizeof *store->parts);
    *store = (struct joined_store){ .store = *inner, .inner = inner, .count = parts->count };
    store->store.ops = &joined_ops;
    EACH (i, *parts) {
        const struct node *node = parts->items[i];
        /* The sizes are an archive's or a server's word, and their sum must not overflow. */
        int64_t size = MIN(node->size, INT64_MAX - store->size);
        store->parts[i] = (struct part){ node_resent_file(node) ? node->extra->store : inner,
                                         node_in_store(node), store->size, size, node->stamp };
        store->size += size;
        const int64_t facts[] = { (int64_t)store->stamp, (int64_t)store->parts[i].stamp, size };
        store->stamp = store_stamp(facts, COUNT(facts));
        if (node->extra) {
            store->attributes.time = MAX(store->attributes.time, node->extra->attributes.time);
            store->attributes.denied |= node->extra->attributes.denied;
        }
    }
    *entry = (struct store_entry){
        .kind = NODE_FILE, .size = store->size, .stamp = store->stamp, .attributes = store->attributes
    };
    return &store->store;
}
