/* An open file of a store belongs to one thread at a time, so each thread borrows a handle for each read. */
#include "archive_file.h"

#include <errno.h>
#include <stdlib.h>

#define ARCHIVE_CHANGED "the archive changed while it was being read; verify it again once it is complete"
#define SERVER_CHECK_SECONDS 1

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

bool archive_file_open(struct archive_file *file, const struct archive_place *place, struct error *err)
{
    *file = (struct archive_file){ .store = place->outer,
                                   .node = place->file,
                                   .observer = place->observer,
                                   .admits_only = place->admits_only };
    pthread_mutex_init(&file->serial_lock, NULL);
    struct store_file *handle = open_handle(file, err);
    if (!handle)
        return false;
    file->size = handle->size;
    file->stamp = handle->stamp;
    file->is_slow_to_seek = handle->is_slow_to_seek;
    file->is_serial = file->is_slow_to_seek || file->store->is_serial || file->store->is_server;
    if (file->is_serial)
        file->serial_handle = handle;
    else
        thread_slots_swap(&file->handles, handle);
    if (handle->size < 0 || (handle->is_sequential && handle->size))
        return FAIL(err, 0,
                    "an archive of unknown size cannot be opened as a folder; save it as a file first");
    return true;
}

bool archive_file_read(struct archive_file *file, void *data, size_t size, int64_t offset, struct error *err)
{
    struct store_file *handle = borrow_handle(file, err);
    if (!handle)
        return false;
    size_t done = 0;
    ssize_t got = 1;
    while (done < size && got > 0) {
        got = file->store->ops->read(handle, (char *)data + done, size - done, offset + (int64_t)done, err);
        done += (size_t)MAX(got, 0);
    }
    if (got < 0)
        explain_failure(file, handle, err);
    return_handle(file, handle);
    if (got <= 0)
        return got < 0 ? false : fail_as_changed(file, err);
    if (file->is_being_listed && file->observer && !file->admits_only && file->observer->see_bytes)
        file->observer->see_bytes(file->observer, offset, (struct span){ data, size });
    return true;
}

bool archive_file_check_unchanged(struct archive_file *file, bool insist, struct error *err)
{
    if (file->has_changed)
        return fail_as_changed(file, err);
    if (!file->store->ops->check_unchanged)
        return true;
    if (file->store->is_server && !insist) {
        if (clock_seconds() < file->next_check)
            return true;
        file->next_check = clock_seconds() + SERVER_CHECK_SECONDS;
    }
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
    if (store->lists_facts)
        return archive_file_check_unchanged(file, true, &err) &&
               (!store->ops->is_in_place || store->ops->is_in_place(store));
    struct store_file *handle = open_again(file, &err);
    bool is_same = handle;
    close_handle(handle);
    return is_same;
}

bool archive_file_admit(struct archive_file *file, size_t bytes, struct error *err)
{
    return !file->observer || file->observer->admit(file->observer, bytes) ||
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
    return !range->is_observed || archive_file_admit(range->file, size, err) ? (ssize_t)size : -1;
}

struct archive_range archive_range(struct archive_file *file, int64_t offset, int64_t end)
{
    return (struct archive_range){ { read_range }, file, offset, MIN(end, file->size) };
}
