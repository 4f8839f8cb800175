/* Reading a file through its local copy, which grows by what the store sends. */
#include "file.h"

#include <errno.h>
#include <fcntl.h>
#include <unistd.h>

#define WRITEBACK_BYTES ((int64_t)(8 * MIB))

/* One read. Only one that must not wait has a folder cache. */
struct tee_request {
    struct folder_cache *cache;
    void *data;
    size_t size;
    int64_t offset;
};

static bool has_copy(const struct tee *tee)
{
    return tee->fd >= 0 && !tee->errnum;
}

/* Returns whether reading may go on. */
static bool give_up_copy(struct tee *tee, int errnum, struct error *err)
{
    tee->errnum = errnum;
    tee->is_whole = false;
    return tee->is_optional || FAIL(err, errnum, "its local copy cannot be kept");
}

static void create_copy(struct tee *tee)
{
    tee->fd = openat(tee->to_create.folder_fd, tee->to_create.name,
                     O_RDWR | O_CREAT | O_EXCL | O_APPEND | O_CLOEXEC, tee->to_create.mode);
    tee->errnum = tee->fd < 0 ? errno : 0;
    tee->to_create.name = NULL;
}

/* The copy's bytes and the store's belong together only if the file is still as it was inspected. */
static bool open_as_inspected(struct file *file, struct folder_cache *cache, struct error *err)
{
    const struct node *node = file->stored.node;
    if (!file_open_stored(file, cache, err))
        return false;
    if (file->stored.size == node->size && file->stored.time == node->extra->attributes.time)
        return true;
    file_close(file);
    file->stored.fault = READ_CHANGED;
    return FAIL(err, 0, STORE_FILE_CHANGED);
}

static ssize_t fetch(struct file *file, const struct tee_request *request, bool *is_at_end, struct error *err)
{
    const struct store_file *stored = &file->stored;
    if (!file->is_open && !open_as_inspected(file, request->cache, err))
        return -1;
    /* In small steps, so that a slow rate does not look to a server like a dead client. */
    size_t size = MIN(request->size, throttle_step_bytes(file->tee->throttle));
    ssize_t got = request->cache
                      ? stored->store->ops->read_cached(stored, request->data, size, request->offset)
                      : file_read_stored(file, request->data, size, request->offset, err);
    if (got < 0)
        return -1;
    int64_t end = request->offset + got;
    *is_at_end = !got || (request->cache && end == stored->size && (size_t)got < size);
    bool is_past_size = stored->size >= 0 && end > stored->size;
    if ((*is_at_end || is_past_size) && !file_check_stored(file, end, err))
        return -1;
    file->tee->bytes_fetched += got;
    throttle_admit(file->tee->throttle, (size_t)got);
    return got;
}

static bool append(struct tee *tee, const void *data, size_t length, bool is_at_end, struct error *err)
{
    int64_t before = tee->length;
    if (!fd_write_all(tee->fd, data, length))
        return give_up_copy(tee, errno, err);
    tee->length += (int64_t)length;
    tee->is_whole = is_at_end;
    /* So that the sync before its delivery has little left to wait for. Small files are left to that sync,
     * which can write many with one request to the disk. */
    bool is_due = is_at_end ? tee->length >= LARGE_FILE_BYTES
                            : before / WRITEBACK_BYTES != tee->length / WRITEBACK_BYTES;
    if (is_due && !tee->is_optional)
        os_start_writeback(tee->fd);
    return true;
}

static ssize_t read_through(struct file *file, const struct tee_request *request, struct error *err)
{
    struct tee *tee = file->tee;
    int64_t offset = request->offset;
    if (tee->to_create.name)
        create_copy(tee);
    if (tee->errnum && !give_up_copy(tee, tee->errnum, err))
        return -1;
    if (has_copy(tee) && offset < tee->length) {
        size_t size = (size_t)MIN((int64_t)request->size, tee->length - offset);
        ssize_t got = (request->cache ? os_read_cached : pread)(tee->fd, request->data, size, offset);
        if (got > 0)
            return got;
        if (request->cache || !give_up_copy(tee, got ? errno : EIO, err))
            return -1;
    }
    if (tee->is_whole)
        return 0;
    bool is_at_end;
    ssize_t got = fetch(file, request, &is_at_end, err);
    if (got < 0 && !request->cache) {
        tee->has_failed = true;
        tee->fault = file->stored.fault;
    }
    bool extends_copy = got >= 0 && has_copy(tee) && offset == tee->length;
    return extends_copy && !append(tee, request->data, (size_t)got, is_at_end, err) ? -1 : got;
}

ssize_t tee_read(struct file *file, void *data, size_t size, int64_t offset, struct error *err)
{
    return read_through(file, &(struct tee_request){ NULL, data, size, offset }, err);
}

ssize_t tee_read_cached(struct file *file, struct folder_cache *cache, void *data, size_t size,
                        int64_t offset)
{
    struct error ignored;
    return read_through(file, &(struct tee_request){ cache, data, size, offset }, &ignored);
}
