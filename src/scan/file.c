/* Reading one file of a tree from its store, under the watchdog. */
#include "file.h"

#include "sumsight/overlay.h"
#include "tree.h"

#include <errno.h>

ssize_t file_read_stored(struct file *file, void *data, size_t size, int64_t offset, struct error *err)
{
    struct watched_call call;
    watchdog_enter(&file->tree->watchdog, &call, file->may_stall);
    ssize_t got = file->stored.store->ops->read(&file->stored, data, size, offset, err);
    watchdog_leave(&call);
    return got;
}

ssize_t file_read_at(struct file *file, void *data, size_t size, int64_t offset, struct error *err)
{
    return (file->tee ? tee_read : file_read_stored)(file, data, size, offset, err);
}

ssize_t file_read_cached(struct file *file, struct folder_cache *cache, void *data, size_t size,
                         int64_t offset)
{
    if (file->tee)
        return tee_read_cached(file, cache, data, size, offset);
    return file->stored.store->ops->read_cached(&file->stored, data, size, offset);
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

static struct file closed_file(struct tree *tree, const struct node *node)
{
    return (struct file){ .stream = { read_stream },
                          .stored = { tree_store_of(tree, node), node_in_store(node) },
                          .tree = tree,
                          .may_stall = node };
}

bool file_open_stored(struct file *file, struct folder_cache *cache, struct error *err)
{
    if (file->stored.node->timed_out || (file->may_stall && file->may_stall->timed_out)) {
        file->stored.fault = READ_INTERRUPTED;
        return FAIL(err, 0, WATCHDOG_NO_ANSWER);
    }
    struct folder_cache own_cache = { 0 };
    struct watched_call call;
    watchdog_enter(&file->tree->watchdog, &call, file->may_stall);
    file->is_open = file->stored.store->ops->open(&file->stored, cache ? cache : &own_cache, err);
    watchdog_leave(&call);
    folder_cache_clear(&own_cache);
    return file->is_open;
}

bool file_open(struct file *file, struct tree *tree, struct folder_cache *cache, const struct node *node,
               struct error *err)
{
    const struct node_extra *folder = node->parent->extra;
    bool is_plain = !node->extra || !(node->extra->follow || node->extra->target || node->extra->store);
    *file = closed_file(tree, node);
    if (is_plain && folder->scanned && folder->storage == STORAGE_LOCAL)
        file->may_stall = NULL;
    return file_open_stored(file, cache, err);
}

void file_open_with_tee(struct file *file, struct tree *tree, const struct node *node, struct tee *tee)
{
    *file = closed_file(tree, node);
    file->tee = tee;
    file->stored.size = tee->is_whole ? tee->length : node->size;
}

uint64_t file_stamp(const struct file *file)
{
    return file->tee ? file->stored.node->stamp : file->stored.stamp;
}

static bool check_length(struct store_file *stored, int64_t length, struct error *err)
{
    if (stored->size < 0 || length == stored->size)
        return true;
    stored->fault = READ_CHANGED;
    return FAIL(err, 0, STORE_FILE_CHANGED);
}

bool file_check_stored(struct file *file, int64_t length, struct error *err)
{
    struct store_file *stored = &file->stored;
    struct watched_call call;
    watchdog_enter(&file->tree->watchdog, &call, file->may_stall);
    bool unchanged = !stored->store->ops->check_unchanged || stored->store->ops->check_unchanged(stored, err);
    watchdog_leave(&call);
    return unchanged && check_length(stored, length, err);
}

bool file_check_end(struct file *file, struct error *err)
{
    if (!file->tee)
        return file_check_stored(file, file->offset, err);
    /* The tee has made the other checks when it met the end. */
    if (check_length(&file->stored, file->offset, err))
        return true;
    file->tee->has_failed = true;
    file->tee->fault = READ_CHANGED;
    return false;
}

void file_close(struct file *file)
{
    if (file->is_open)
        file->stored.store->ops->close(&file->stored);
    file->is_open = false;
}

enum small_read tree_inspect_by_reading(struct tree *tree, struct folder_cache *cache, struct node *node,
                                        void *data, size_t size)
{
    struct error err;
    struct store_entry entry = { .name = node->name };
    struct file file = closed_file(tree, node);
    file.may_stall = NULL;
    file.stored.entry = &entry;
    if (!file_open_stored(&file, cache, &err))
        return SMALL_READ_DECLINED;
    tree_apply_entry(tree, node, &entry);
    enum small_read outcome = SMALL_READ_DECLINED;
    /* Another thread may have inspected it first. */
    if (node->stamp == file.stored.stamp && !node->excluded && file.stored.size < (int64_t)size) {
        ssize_t got = file_read_cached(&file, cache, data, size, 0);
        if (got < file.stored.size)
            outcome = SMALL_READ_NOT_CACHED;
        else if (file_check_stored(&file, got, &err))
            outcome = SMALL_READ_DONE;
    }
    file_close(&file);
    return outcome;
}

static void prefetch(struct tree *tree, const struct node *node, int64_t offset, int64_t head_bytes)
{
    struct store *store = tree_store_of(tree, node);
    if (!store->ops->prefetch || !node->inspected)
        return;
    if (node->kind == NODE_FILE ||
        (node->kind == NODE_FOLDER && !node->extra->scanned && !node->extra->only_in_resends))
        store->ops->prefetch(store, node_in_store(node), offset, head_bytes);
}

void file_prefetch(struct tree *tree, const struct node *node, int64_t head_bytes)
{
    prefetch(tree, node, 0, head_bytes);
}

void file_prefetch_from(struct tree *tree, const struct node *node, int64_t offset)
{
    prefetch(tree, node, offset, 0);
}
