/* An open file of a store belongs to one thread at a time, so each thread borrows a handle for each read. */
#include "archive_file.h"

#include <errno.h>
#include <stdlib.h>

/* Up to this, reading through a gap takes less time than asking a server for a new transfer. */
#define SERVER_GAP_BYTES ((int64_t)(256 * KIB))

static bool fail_as_changed(struct archive_file *file, struct error *err)
{
    file->has_changed = true;
    return FAIL(err, 0, ARCHIVE_CHANGED);
}

static void explain_failure(struct archive_file *file, const struct store_file *handle, struct error *err)
{
    if (handle->fault == READ_CHANGED)
        fail_as_changed(file, err);
}

static struct store_file *open_handle(struct archive_file *file, struct error *err)
{
    struct store_file *handle = xmalloc(sizeof *handle);
    *handle = (struct store_file){ .store = file->store, .node = file->node };
    struct folder_cache cache = { 0 };
    bool is_open = file->store->ops->open(handle, &cache, err);
    folder_cache_clear(&cache);
    if (is_open)
        return handle;
    if (file->stamp)
        explain_failure(file, handle, err);
    free(handle);
    return NULL;
}

static void close_handle(struct store_file *handle)
{
    if (handle)
        handle->store->ops->close(handle);
    free(handle);
}

static struct store_file *open_again(struct archive_file *file, struct error *err)
{
    struct store_file *handle = open_handle(file, err);
    if (!handle || handle->stamp == file->stamp)
        return handle;
    close_handle(handle);
    fail_as_changed(file, err);
    return NULL;
}

/* The handle may be NULL. */
static void return_handle(struct archive_file *file, struct store_file *handle)
{
    if (file->is_serial) {
        file->serial_handle = handle;
        pthread_mutex_unlock(&file->serial_lock);
    } else {
        close_handle(thread_slots_swap(&file->handles, handle));
    }
}

static struct store_file *borrow_handle(struct archive_file *file, struct error *err)
{
    if (file->is_serial)
        pthread_mutex_lock(&file->serial_lock);
    struct store_file *handle =
        file->is_serial ? file->serial_handle : thread_slots_swap(&file->handles, NULL);
    if (!handle && !(handle = open_again(file, err)))
        return_handle(file, NULL);
    return handle;
}

/* A server's listing may give a coarser time than this does, so the node's stamp is no use. 0 if it does not
 * tell. */
static uint64_t stamp_on_server(const struct archive_file *file)
{
    struct store_entry entry;
    struct arena text = { 0 };
    struct error err;
    bool is_answered = file->store->ops->inspect(file->store, NULL, file->node->parent, file->node->name,
                                                 true, &entry, &text, &err);
    arena_free(&text);
    return is_answered ? entry.stamp : 0;
}

bool archive_file_open(struct archive_file *file, const struct archive_place *place, bool is_server_itself,
                       struct error *err)
{
    *file = (struct archive_file){ .store = place->outer,
                                   .node = place->file,
                                   .observer = place->observer,
                                   .reports_progress_only = place->reports_progress_only };
    pthread_mutex_init(&file->serial_lock, NULL);
    struct store_file *handle = open_handle(file, err);
    if (!handle)
        return false;
    file->size = handle->size;
    file->stamp = handle->stamp;
    file->is_slow_to_seek = handle->is_slow_to_seek;
    file->is_serial = file->is_slow_to_seek || file->store->is_serial || file->store->is_server;
    file->is_on_server = is_server_itself;
    file->server_stamp = file->is_on_server ? stamp_on_server(file) : 0;
    if (file->is_serial)
        file->serial_handle = handle;
    else
        thread_slots_swap(&file->handles, handle);
    if (handle->size < 0 || (handle->is_sequential && handle->size))
        return FAIL(err, 0,
                    "an archive of unknown size cannot be opened as a folder; save it as a file first");
    return true;
}

static bool read_exactly(struct archive_file *file, struct store_file *handle, char *data, size_t size,
                         int64_t offset, struct error *err)
{
    for (size_t done = 0; done < size;) {
        ssize_t got = file->store->ops->read(handle, data + done, size - done, offset + (int64_t)done, err);
        if (!got)
            return fail_as_changed(file, err);
        if (got < 0) {
            explain_failure(file, handle, err);
            return false;
        }
        done += (size_t)got;
    }
    return true;
}

/* Keeps a transfer going where that pays, and otherwise asks for no more than is wanted. */
static bool prepare_transfer(struct archive_file *file, struct store_file *handle, int64_t offset,
                             int64_t end, struct error *err)
{
    int64_t gap_start = file->transfer_offset, gap = offset - gap_start;
    file->transfer_offset = end;
    handle->head_bytes = end;
    if (gap <= 0 || gap > SERVER_GAP_BYTES)
        return true;
    char *discarded = xmalloc((size_t)gap);
    bool is_read = read_exactly(file, handle, discarded, (size_t)gap, gap_start, err);
    free(discarded);
    return is_read;
}

bool archive_file_read(struct archive_file *file, void *data, size_t size, int64_t offset, struct error *err)
{
    struct store_file *handle = borrow_handle(file, err);
    if (!handle)
        return false;
    bool is_read =
        (!file->is_on_server || prepare_transfer(file, handle, offset, offset + (int64_t)size, err)) &&
        read_exactly(file, handle, data, size, offset, err);
    return_handle(file, handle);
    if (is_read && file->is_being_listed && file->observer && !file->reports_progress_only &&
        file->observer->on_archive_bytes)
        file->observer->on_archive_bytes(file->observer, offset, (struct span){ data, size });
    return is_read;
}

bool archive_file_check_unchanged(struct archive_file *file, struct error *err)
{
    if (file->has_changed)
        return fail_as_changed(file, err);
    if (!file->store->ops->check_unchanged)
        return true;
    struct store_file *handle = borrow_handle(file, err);
    if (!handle)
        return false;
    bool is_unchanged = file->store->ops->check_unchanged(handle, err);
    if (!is_unchanged)
        explain_failure(file, handle, err);
    return_handle(file, handle);
    return is_unchanged;
}

bool archive_file_is_in_place(struct archive_file *file)
{
    struct store *store = file->store;
    struct error err;
    if (file->is_on_server)
        return stamp_on_server(file) == file->server_stamp;
    if (store->lists_facts && store->ops->is_in_place)
        return store->ops->is_in_place(store);
    struct store_file *handle = open_again(file, &err);
    bool is_same = handle;
    close_handle(handle);
    return is_same;
}

bool archive_file_report_progress(struct archive_file *file, size_t bytes, struct error *err)
{
    return !file->observer || file->observer->on_progress(file->observer, bytes) ||
           FAIL(err, ECANCELED, "not read");
}

void archive_file_release(struct archive_file *file)
{
    for (struct store_file *handle; (handle = thread_slots_take_any(&file->handles));)
        close_handle(handle);
    close_handle(file->serial_handle);
    file->serial_handle = NULL;
}

void archive_file_close(struct archive_file *file)
{
    archive_file_release(file);
    pthread_mutex_destroy(&file->serial_lock);
}

static bool read_without_waiting(struct archive_file *file, void *data, size_t size, int64_t offset,
                                 struct error *err)
{
    struct store_file *handle = borrow_handle(file, err);
    if (!handle)
        return false;
    ssize_t got = file->store->ops->read_cached(handle, data, size, offset);
    return_handle(file, handle);
    return got == (ssize_t)size || FAIL(err, 0, "it is not cached");
}

static ssize_t read_range(struct stream *stream, void *data, size_t size, struct error *err)
{
    struct archive_range *range = (struct archive_range *)stream;
    if (!size || range->offset >= range->end)
        return 0;
    size = (size_t)MIN((int64_t)size, range->end - range->offset);
    if (!(range->must_not_wait ? read_without_waiting : archive_file_read)(range->file, data, size,
                                                                           range->offset, err))
        return -1;
    range->offset += (int64_t)size;
    return !range->is_observed || archive_file_report_progress(range->file, size, err) ? (ssize_t)size : -1;
}

struct archive_range archive_range(struct archive_file *file, int64_t offset, int64_t end)
{
    return (struct archive_range){ { read_range }, file, offset, MIN(end, file->size) };
}
