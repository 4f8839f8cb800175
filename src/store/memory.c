/* Bytes in memory as a store with one file, for a list that was pasted. */
#include "sumsight/store.h"

#include <string.h>

struct memory_store {
    struct store store;
    struct span bytes;
};

static struct span bytes_of(const struct store_file *file)
{
    return ((const struct memory_store *)file->store)->bytes;
}

static bool open_file(struct store_file *file, struct folder_cache *cache, struct error *err)
{
    (void)cache, (void)err;
    file->size = (int64_t)bytes_of(file).length;
    file->stamp = file->node->stamp;
    return true;
}

static ssize_t read_file(struct store_file *file, void *data, size_t size, int64_t offset, struct error *err)
{
    (void)err;
    struct span part = span_to(span_from(bytes_of(file), (size_t)offset), size);
    memcpy(data, part.at, part.length);
    return (ssize_t)part.length;
}

static void close_file(struct store_file *file)
{
    (void)file;
}

struct store *store_in_memory(struct span bytes, struct arena *arena)
{
    static const struct store_ops ops = { .open = open_file, .read = read_file, .close = close_file };
    struct memory_store *store = arena_alloc(arena, sizeof *store);
    *store = (struct memory_store){ { .ops = &ops, .lists_facts = true }, bytes };
    return &store->store;
}
