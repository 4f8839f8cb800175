/* Reading a file through its local copy, which grows by what the store sends. */
#include "file.h"

#include <errno.h>
#include <unistd.h>

#define WRITEBACK_BYTES ((int64_t)(8 * MIB))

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

/* The copy's bytes and the store's belong together only if the file is still as it was inspected. */
static bool open_as_inspected(struct file *file, struct error *err)
{
    const struct node *node = file->stored.node;
    if (!file_open_stored(file, NULL, err))
        return false;
    if (file->stored.size == node->size && file->stored.time == node->extra->attributes.time)
        return true;
    file_close(file);
    file->stored.fault = READ_CHANGED;
    return FAIL(err, 0, STORE_FILE_CHANGED);
}

static ssize_t fetch(struct file *file, void *data, size_t size, int64_t offset, struct error *err)
{
    if (!file->is_open && !open_as_inspected(file, err))
        return -1;
    /* In small steps, so that a slow rate does not look to a server like a dead client. */
    ssize_t got =
        file_read_stored(file, data, MIN(size, throttle_step_bytes(file->tee->throttle)), offset, err);
    bool is_past_size = file->stored.size >= 0 && offset + got > file->stored.size;
    if (got < 0 || ((!got || is_past_size) && !file_check_stored(file, offset + got, err)))
        return -1;
    file->tee->bytes_fetched += got;
    throttle_admit(file->tee->throttle, (size_t)got);
    return got;
}

static bool append(struct tee *tee, const void *data, size_t length, struct error *err)
{
    int64_t before = tee->length;
    if (!fd_write_all(tee->fd, data, length))
        return give_up_copy(tee, errno, err);
    tee->length += (int64_t)length;
    tee->is_whole = !length;
    /* So that the sync before its delivery has little left to wait for. */
    if (!tee->is_optional && (!length || before / WRITEBACK_BYTES != tee->length / WRITEBACK_BYTES))
        os_start_writeback(tee->fd);
    return true;
}

ssize_t tee_read(struct file *file, void *data, size_t size, int64_t offset, struct error *err)
{
    struct tee *tee = file->tee;
    if (has_copy(tee) && offset < tee->length) {
        ssize_t got = pread(tee->fd, data, (size_t)MIN((int64_t)size, tee->length - offset), offset);
        if (got > 0)
            return got;
        if (!give_up_copy(tee, got ? errno : EIO, err))
            return -1;
    }
    if (tee->is_whole)
        return 0;
    ssize_t got = fetch(file, data, size, offset, err);
    if (got < 0) {
        tee->has_failed = true;
        tee->fault = file->stored.fault;
    } else if (has_copy(tee) && offset == tee->length && !append(tee, data, (size_t)got, err)) {
        return -1;
    }
    return got;
}
