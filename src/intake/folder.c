/* A local or mounted folder as a source. Calls that may never return are made on a thread of their own. */
#include "remote.h"

#include <errno.h>
#include <string.h>
#include <sys/stat.h>

#define BLOCK_BYTES (512 * KIB)

/* A call that stalls goes on using this, so it holds everything that a call touches. */
struct folder {
    char *top;
    bool follow_links;
    struct tree *tree;
    struct folder_cache cache;
    struct file file;

    struct buffer path;
    struct remote_file listed;
    int64_t offset;
    struct remote_listing listing;
    struct remote_entry found;
    char *block;
    size_t size; /* of the block: wanted, and then read */
    bool changed;
    struct error error;

    struct thread_pool *workers;
    pthread_mutex_t lock;
    pthread_cond_t returned;
    bool (*step)(struct folder *folder);
    bool busy, succeeded, stalled;
};

static void describe(struct remote_entry *entry, const struct store_entry *found)
{
    entry->size = found->size;
    entry->time = found->attributes.time;
    entry->denied = found->attributes.denied;
}

static struct remote_entry entry_of(const struct node *node)
{
    struct remote_entry entry = { node->name, node->kind, node->size, 0, node_problem(node) };
    if (node->kind == NODE_FILE || node->kind == NODE_FOLDER)
        describe(&entry, &(struct store_entry){ .size = node->size, .attributes = node->extra->attributes });
    if (node->kind == NODE_FOLDER && (node->extra->target || node->extra->repeated)) {
        entry.kind = NODE_SPECIAL;
        entry.problem = LINK_TO_FOLDER;
    }
    return entry;
}

static bool attach_step(struct folder *folder)
{
    struct tree_options options = { .follow_links = folder->follow_links, .keep_attributes = true };
    if (!folder->tree)
        folder->tree = tree_open(folder->top, &options, &folder->error);
    return folder->tree;
}

static bool list_step(struct folder *folder)
{
    if (!attach_step(folder))
        return false;
    struct node *node = tree_find(folder->tree, folder->path.data);
    if (!node || !tree_scan(folder->tree, node))
        return FAIL(&folder->error, 0, "%s", node && node_problem(node) ? node_problem(node) : "it is gone");
    return true;
}

/* A few at a time, since the time limit is for each step. */
static bool inspect_step(struct folder *folder)
{
    const struct node_extra *extra = tree_find(folder->tree, folder->path.data)->extra;
    size_t done = folder->listing.entries.count, count = MIN(extra->child_count - done, 64);
    tree_inspect(folder->tree, extra->children + done, count);
    for (size_t i = done; i < done + count; i++)
        PUSH(folder->listing.entries, entry_of(extra->children[i]));
    folder->size = count;
    return true;
}

static bool stat_step(struct folder *folder)
{
    struct store_entry found;
    folder->found = (struct remote_entry){ .kind = NODE_ABSENT, .size = -1 };
    if (!tree_inspect_again(folder->tree, &folder->cache, tree_find(folder->tree, folder->path.data), &found,
                            &folder->error))
        return false;
    if (found.kind != NODE_ABSENT) {
        folder->found.kind = NODE_FILE;
        describe(&folder->found, &found);
    }
    return true;
}

static bool is_as_listed(struct folder *folder)
{
    folder->changed =
        folder->file.stored.size != folder->listed.size || folder->file.stored.time != folder->listed.time;
    return !folder->changed;
}

static bool open_step(struct folder *folder)
{
    struct node *node = tree_find(folder->tree, folder->path.data);
    if (!file_open(&folder->file, folder->tree, &folder->cache, node, &folder->error)) {
        folder->changed = folder->error.errnum == ENOENT; /* as when an upload gets its final name */
        return false;
    }
    folder->file.offset = folder->offset;
    return is_as_listed(folder);
}

static bool read_into(struct folder *folder, void *data)
{
    ssize_t got = folder->file.stream.read(&folder->file.stream, data, folder->size, &folder->error);
    folder->changed = got < 0 && !folder->error.errnum;
    folder->size = (size_t)MAX(got, 0);
    return got >= 0;
}

static bool read_step(struct folder *folder)
{
    return read_into(folder, folder->block);
}

static bool close_step(struct folder *folder)
{
    file_close(&folder->file);
    return true;
}

static void take_step(void *context, void *item, size_t count)
{
    (void)item, (void)count;
    struct folder *folder = context;
    bool succeeded = folder->step(folder);
    pthread_mutex_lock(&folder->lock);
    folder->succeeded = succeeded;
    folder->busy = false;
    pthread_cond_signal(&folder->returned);
    pthread_mutex_unlock(&folder->lock);
}

static bool pass_on_failure(struct remote *remote, struct error *err)
{
    const struct folder *folder = remote->state;
    *err = folder->error;
    return folder->changed && REMOTE_FAIL(remote, FAULT_CHANGED, err, 0, STILL_CHANGING);
}

static bool call(struct remote *remote, bool (*step)(struct folder *), bool may_stall, struct error *err)
{
    struct folder *folder = remote->state;
    folder->changed = false;
    if (!may_stall)
        return step(folder) || pass_on_failure(remote, err);
    double deadline = clock_seconds() + (double)remote->access->timeout_seconds;
    folder->step = step;
    folder->busy = true;
    thread_pool_add(folder->workers, take_step, folder, NULL, 0);
    pthread_mutex_lock(&folder->lock);
    while (folder->busy && condition_wait_until(&folder->returned, &folder->lock, deadline))
        continue;
    folder->stalled = folder->busy;
    pthread_mutex_unlock(&folder->lock);
    if (folder->stalled)
        return REMOTE_FAIL(remote, FAULT_PERMANENT, err, 0, "timed out: %s gave no answer for %s seconds",
                           folder->top, label_count(remote->access->timeout_seconds).text);
    return folder->succeeded || pass_on_failure(remote, err);
}

static struct folder *folder_at(struct remote *remote, const char *path)
{
    struct folder *folder = remote->state;
    if (!folder) {
        remote->state = folder = xcalloc(1, sizeof *folder);
        folder->top = xstrdup(remote->address.path);
        folder->follow_links = remote->access->follow_links;

        folder->block = xmalloc(BLOCK_BYTES);
        folder->workers = thread_pool_new(1);
        pthread_mutex_init(&folder->lock, NULL);
        condition_open(&folder->returned);
    }
    buffer_cut(&folder->path, 0);
    buffer_text(&folder->path, path);
    return folder;
}

const char *remote_local_path(struct remote *remote)
{
    if (remote->transport != &folder_transport || remote->given_up)
        return NULL;
    const struct folder *folder = folder_at(remote, "");
    bool attached = call(remote, attach_step, true, &remote->last_error);
    remote->given_up = folder->stalled;
    return attached ? folder->tree->store->location : NULL;
}

static bool folder_list(struct remote *remote, const char *path, struct remote_listing *listing,
                        struct error *err)
{
    struct folder *folder = folder_at(remote, path);
    bool listed = call(remote, list_step, true, err);
    while (listed && (listed = call(remote, inspect_step, true, err)) && folder->size)
        continue;
    if (listed) {
        remote->has_our_clock = folder->tree->store->storage != STORAGE_REMOTE;
        *listing = folder->listing;
        folder->listing = (struct remote_listing){ 0 };
    }
    return listed;
}

static bool is_on_a_mount(const struct folder *folder)
{
    return tree_find_scanned(folder->tree, folder->path.data)->parent->extra->storage == STORAGE_REMOTE;
}

static bool folder_stat(struct remote *remote, const char *path, struct remote_entry *entry,
                        struct error *err)
{
    struct folder *folder = folder_at(remote, path);
    if (!call(remote, stat_step, is_on_a_mount(folder), err))
        return false;
    *entry = folder->found;
    return true;
}

static bool folder_start(struct remote *remote, const struct remote_file *file, int64_t offset,
                         struct error *err)
{
    struct folder *folder = folder_at(remote, file->path);
    folder->listed = (struct remote_file){ NULL, file->size, file->time };
    folder->offset = offset;
    return call(remote, open_step, is_on_a_mount(folder), err);
}

static ssize_t folder_read(struct remote *remote, void *data, size_t size, struct error *err)
{
    struct folder *folder = remote->state;
    folder->size = MIN(size, BLOCK_BYTES);
    if (!is_on_a_mount(folder))
        return read_into(folder, data) || pass_on_failure(remote, err) ? (ssize_t)folder->size : -1;
    if (!call(remote, read_step, true, err))
        return -1;
    memcpy(data, folder->block, folder->size);
    return (ssize_t)folder->size;
}

static void folder_stop(struct remote *remote)
{
    struct folder *folder = remote->state;
    if (!folder->stalled && !call(remote, close_step, is_on_a_mount(folder), &remote->last_error))
        remote->given_up = true;
}

static void folder_close(struct remote *remote)
{
    struct folder *folder = remote->state;
    if (folder->stalled)
        return; /* its thread is stuck in the kernel, and ends with the process */
    thread_pool_free(folder->workers);
    folder_cache_clear(&folder->cache);
    if (folder->tree)
        tree_close(folder->tree);
    pthread_mutex_destroy(&folder->lock);
    pthread_cond_destroy(&folder->returned);
    buffer_free(&folder->path);
    remote_listing_free(&folder->listing);
    free(folder->block);
    free(folder->top);
    free(folder);
}

const struct transport folder_transport = {
    .schemes = "",
    .ticks_per_second = 1000000000,
    .list = folder_list,
    .stat = folder_stat,
    .start = folder_start,
    .read = folder_read,
    .stop = folder_stop,
    .close = folder_close,
};
