/* Reading a file through its local copy, which grows by what the store sends. */
#include "file.h"

#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <unistd.h>

#define WRITEBACK_BYTES ((int64_t)(8 * MIB))
#define HOLE_BYTES (4 * KIB)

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

static void give_up_copy(struct tee *tee, int errnum)
{
    tee->errnum = errnum;
    tee->is_whole = false;
}

static bool may_go_on(const struct tee *first, struct error *err)
{
    for (const struct tee *tee = first; tee; tee = tee->next)
        if (!tee->errnum)
            return true;
    return first->is_optional || FAIL(err, first->errnum, "its local copy cannot be kept");
}

static void create_copies(struct tee *first)
{
    for (struct tee *tee = first; tee; tee = tee->next) {
        if (!tee->to_create.name)
            continue;
        tee->fd = openat(tee->to_create.folder_fd, tee->to_create.name,
                         O_RDWR | O_CREAT | O_EXCL | O_APPEND | O_CLOEXEC, tee->to_create.mode);
        tee->errnum = tee->fd < 0 ? errno : 0;
        tee->to_create.name = NULL;
    }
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

static ssize_t take_from_head(const struct tee *tee, const struct tee_request *request, bool *is_at_end)
{
    struct span rest = span_from(tee->head, (size_t)request->offset), part = span_to(rest, request->size);
    if (part.length)
        memcpy(request->data, part.at, part.length);
    *is_at_end = tee->head_is_whole && part.length == rest.length;
    return (ssize_t)part.length;
}

static ssize_t fetch(struct file *file, const struct tee_request *request, bool *is_at_end, struct error *err)
{
    const struct store_file *stored = &file->stored;
    if (file->tee->head_is_whole || request->offset < (int64_t)file->tee->head.length)
        return take_from_head(file->tee, request, is_at_end);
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

static bool is_zeros(struct span bytes)
{
    return !bytes.at[0] && !memcmp(bytes.at, bytes.at + 1, bytes.length - 1);
}

/* The length of the first blocks that are all zeros, or none of which is. */
static size_t length_of_stretch(struct span bytes, int64_t offset, bool *is_hole)
{
    size_t length = MIN(HOLE_BYTES - (size_t)offset % HOLE_BYTES, bytes.length);
    *is_hole = is_zeros(span_to(bytes, length));
    while (length < bytes.length && is_zeros(span_to(span_from(bytes, length), HOLE_BYTES)) == *is_hole)
        length += HOLE_BYTES;
    return MIN(length, bytes.length);
}

/* A file system that cannot lengthen a file in that way gets the zeros. */
static bool write_with_holes(int fd, struct span bytes, int64_t offset)
{
    for (size_t length; bytes.length; bytes = span_from(bytes, length)) {
        bool is_hole;
        length = length_of_stretch(bytes, offset, &is_hole);
        offset += (int64_t)length;
        if ((!is_hole || ftruncate(fd, offset)) && !fd_write_all(fd, bytes.at, length))
            return false;
    }
    return true;
}

static void append(struct tee *tee, const void *data, size_t length, bool is_at_end)
{
    int64_t before = tee->length;
    if (tee->makes_holes ? !write_with_holes(tee->fd, (struct span){ data, length }, before)
                         : !fd_write_all(tee->fd, data, length)) {
        give_up_copy(tee, errno);
        return;
    }
    tee->length += (int64_t)length;
    tee->is_whole = is_at_end;
    /* So that the sync before its delivery has little left to wait for. Small files are left to that sync,
     * which can write many with one request to the disk. */
    bool is_due = is_at_end ? tee->length >= LARGE_FILE_BYTES
                            : before / WRITEBACK_BYTES != tee->length / WRITEBACK_BYTES;
    if (is_due && !tee->is_optional)
        os_start_writeback(tee->fd);
    if (tee->leaves_cache)
        os_drop_behind(tee->fd, before, tee->length);
}

static ssize_t read_through(struct file *file, const struct tee_request *request, struct error *err)
{
    struct tee *tee = file->tee;
    int64_t offset = request->offset;
    tee->is_whole &= !tee->errnum;
    create_copies(tee);
    if (!may_go_on(tee, err))
        return -1;
    if (has_copy(tee) && offset < tee->length) {
        size_t size = (size_t)MIN((int64_t)request->size, tee->length - offset);
        ssize_t got = (request->cache ? os_read_cached : pread)(tee->fd, request->data, size, offset);
        if (got > 0)
            return got;
        if (request->cache)
            return -1;
        give_up_copy(tee, got ? errno : EIO);
        if (!may_go_on(tee, err))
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
    for (struct tee *copy = tee; copy && got >= 0; copy = copy->next)
        if (has_copy(copy) && offset == copy->length)
            append(copy, request->data, (size_t)got, is_at_end);
    return got < 0 || !may_go_on(tee, err) ? -1 : got;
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
