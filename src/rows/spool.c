#include "spool.h"

#include "sumsight/os.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#define SLAB_BYTES (256 * KIB)
#define PAGE_BYTES (4 * KIB)

static bool fail_scratch(struct error *err)
{
    int errnum = errno;
    const char *folder = getenv("TMPDIR");
    return FAIL(err, errnum, "cannot use a scratch file in %s (TMPDIR names another folder)",
                folder && *folder ? folder : "/tmp");
}

/* These slabs stay in memory. One more gathers bytes for the file, which takes them faster in long writes. */
static size_t kept_slabs(const struct spool *spool)
{
    return (size_t)spool->memory_bytes / SLAB_BYTES;
}

static bool write_slab(struct spool *spool, const char *slab)
{
    if (!spool->has_file)
        spool->fd = os_scratch_file();
    spool->has_file = spool->fd >= 0;
    for (size_t done = 0; spool->has_file && done < SLAB_BYTES;) {
        ssize_t written = write(spool->fd, slab + done, SLAB_BYTES - done);
        if (written < 0 && errno != EINTR)
            return false;
        done += (size_t)MAX(written, 0);
    }
    return spool->has_file;
}

bool spool_add(struct spool *spool, struct span bytes, struct error *err)
{
    while (bytes.length) {
        size_t number = MIN((size_t)spool->length / SLAB_BYTES, kept_slabs(spool));
        size_t used = (size_t)spool->length % SLAB_BYTES, length = MIN(bytes.length, SLAB_BYTES - used);
        if (number == spool->slabs.count)
            PUSH(spool->slabs, xmalloc(SLAB_BYTES));
        memcpy(spool->slabs.items[number] + used, bytes.at, length);
        spool->length += (int64_t)length;
        bytes = span_from(bytes, length);
        if (used + length == SLAB_BYTES && number == kept_slabs(spool) &&
            !write_slab(spool, spool->slabs.items[number]))
            return fail_scratch(err);
    }
    return true;
}

bool spool_read(const struct spool *spool, int64_t offset, char *data, size_t size, struct error *err)
{
    size_t kept = kept_slabs(spool), last = (size_t)spool->length / SLAB_BYTES;
    while (size) {
        size_t number = (size_t)offset / SLAB_BYTES;
        size_t within = (size_t)offset % SLAB_BYTES, length = MIN(size, SLAB_BYTES - within);
        if (number < kept || number == last)
            memcpy(data, spool->slabs.items[MIN(number, kept)] + within, length);
        else if (!fd_read_exactly(spool->fd, offset - (int64_t)(kept * SLAB_BYTES), data, length))
            return fail_scratch(err);
        data += length;
        size -= length;
        offset += (int64_t)length;
    }
    return true;
}

void spool_free(struct spool *spool)
{
    EACH (i, spool->slabs)
        free(spool->slabs.items[i]);
    free(spool->slabs.items);
    if (spool->has_file)
        close(spool->fd);
    *spool = (struct spool){ 0 };
}

bool bins_add(struct bins *bins, size_t number, struct span bytes, struct error *err)
{
    struct bin *bin = &bins->bins[number];
    if (!bin->tail)
        bin->tail = xmalloc(PAGE_BYTES);
    for (;;) {
        size_t length = MIN(bytes.length, PAGE_BYTES - bin->tail_length);
        memcpy(bin->tail + bin->tail_length, bytes.at, length);
        bin->tail_length += length;
        if (bin->tail_length < PAGE_BYTES)
            return true;
        PUSH(bin->pages, bins->spool->length);
        bin->tail_length = 0;
        if (!spool_add(bins->spool, (struct span){ bin->tail, PAGE_BYTES }, err))
            return false;
        bytes = span_from(bytes, length);
    }
}

size_t bins_size(const struct bins *bins, size_t number)
{
    return bins->bins[number].pages.count * PAGE_BYTES + bins->bins[number].tail_length;
}

bool bins_load(const struct bins *bins, size_t number, size_t size, struct buffer *out, struct error *err)
{
    const struct bin *bin = &bins->bins[number];
    buffer_cut(out, 0);
    char *data = buffer_extend(out, size);
    for (size_t page = 0, at = 0; at < size; page++, at += PAGE_BYTES) {
        size_t length = MIN(PAGE_BYTES, size - at);
        if (page == bin->pages.count)
            memcpy(data + at, bin->tail, length);
        else if (!spool_read(bins->spool, bin->pages.items[page], data + at, length, err))
            return false;
    }
    return true;
}

void bins_free(struct bins *bins)
{
    for (size_t i = 0; i < BIN_COUNT; i++) {
        free(bins->bins[i].pages.items);
        free(bins->bins[i].tail);
        bins->bins[i] = (struct bin){ 0 };
    }
}
