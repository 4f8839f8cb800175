/* Reading one file of a tree from its store, under the watchdog. */
#include "sumsight/scan.h"

#include <errno.h>

ssize_t file_read_at(struct file *file, void *data, size_t size, int64_t offset, struct error *err)
{
    struct watched_call call;
    watchdog_enter(&file->tree->watchdog, &call, file->may_stall);
    ssize_t got = file->stored.store->ops->read(&file->stored, data, size, offset, err);
    watchdog_leave(&call);
    return got;
}

static ssize_t read_stream(struct stream *stream, void *data, size_t size, struct error *err)
{
    struct file *file = (struct file *)stream;
    ssize_t got = file_read_at(file, data, size, file->offset, err);
    if (got < 0)
        return -1;
    file->offset += got;
    if (file->throttle && !throttle_admit(file->throttle, (size_t)got)) {
        error_set(err, ECANCELED, "not read");
        return -1;
    }
    bool is_past_size = file->stored.size >= 0 && file->offset > file->stored.size;
    if (!file->stored.is_sequential && (!got || is_past_size) && !file_check_end(file, err))
        return -1;
    return got;
}

bool file_open(struct file *file, struct tree *tree, struct folder_cache *cache, const struct node *node,
               struct error *err)
{
    const struct node_extra *folder = node->parent->extra;
    bool is_plain = !node->extra || !(node->extra->follow || node->extra->target || node->extra->store);
    bool is_local = is_plain && folder->scanned && folder->storage == STORAGE_LOCAL;
    *file = (struct file){ .stream = { read_stream },
                           .stored = { tree_store_of(tree, node), node },
                           .tree = tree,
                           .may_stall = is_local ? NULL : node };
    if (node->timed_out) {
        file->stored.fault = READ_INTERRUPTED;
        return FAIL(err, 0, WATCHDOG_NO_ANSWER);
    }
    struct folder_cache own_cache = { 0 };
    struct watched_call call;
    watchdog_enter(&tree->watchdog, &call, file->may_stall);
    file->is_open = file->stored.store->ops->open(&file->stored, cache ? cache : &own_cache, err);
    watchdog_leave(&call);
    folder_cache_clear(&own_cache);
    return file->is_open;
}

bool file_check_end(struct file *file, struct error *err)
{
    struct store_file *stored = &file->stored;
    struct watched_call call;
    watchdog_enter(&file->tree->watchdog, &call, file->may_stall);
    bool unchanged = !stored->store->ops->check_unchanged || stored->store->ops->check_unchanged(stored, err);
    watchdog_leave(&call);
    if (!unchanged || stored->size < 0 || file->offset == stored->size)
        return unchanged;
    stored->fault = READ_CHANGED;
    return FAIL(err, 0, STORE_FILE_CHANGED);
}

void file_close(struct file *file)
{
    if (file->is_open)
        file->stored.store->ops->close(&file->stored);
    file->is_open = false;
}
