#include "window.h"

#include <errno.h>

#define SEQUENTIAL_READ_BYTES (64 * KIB)
#define SHORTEST_READ_BYTES ((size_t)256)
/* One short read takes about as long as loading this much. */
#define BYTES_PER_READ_COST ((int64_t)KIB)

struct window window_copy(const struct window *window)
{
    struct window copy = *window;
    copy.buffered = (struct buffer){ 0 };
    return copy;
}

static bool read_into(const struct window *window, int64_t offset, size_t size, struct buffer *out,
                      struct error *err)
{
    buffer_cut(out, 0);
    char *data = buffer_extend(out, size);
    if (window->spool)
        return spool_read(window->spool, offset, data, size, err);
    return fd_read_exactly(window->fd, window->base + offset, data, size) ||
           FAIL(err, errno, "cannot read %s again", window->name);
}

/* It doubles while access stays sequential, so that a chance neighbour does not cause a long read. */
static size_t read_ahead_bytes(const struct window *window, int64_t offset)
{
    int64_t buffered_end = window->buffered_offset + (int64_t)window->buffered.length;
    bool sequential = offset >= window->buffered_offset && offset < buffered_end + (int64_t)(2 * KIB);
    size_t after_jump = MAX(SHORTEST_READ_BYTES, 2 * window->row_bytes);
    return MIN(sequential ? MAX(after_jump, 2 * window->buffered.length) : after_jump, SEQUENTIAL_READ_BYTES);
}

bool window_at(struct window *window, int64_t offset, size_t size, struct span *bytes, struct error *err)
{
    int64_t end = MIN(offset + (int64_t)size, window->size);
    if (window->loaded.length && end <= (int64_t)window->loaded.length) {
        *bytes = span_from(window->loaded, (size_t)offset);
        return true;
    }
    struct buffer *buffered = &window->buffered;
    if (offset < window->buffered_offset || end > window->buffered_offset + (int64_t)buffered->length) {
        size_t ahead = read_ahead_bytes(window, offset);
        size = (size_t)MIN((int64_t)MAX(size, ahead), window->size - offset);
        window->buffered_offset = offset;
        if (!read_into(window, offset, size, buffered, err))
            return false;
    }
    *bytes = span_from((struct span){ buffered->data, buffered->length },
                       (size_t)(offset - window->buffered_offset));
    return true;
}

bool window_load(struct window *window, int64_t fetch_count, int64_t memory_bytes, struct buffer *memory,
                 struct error *err)
{
    if (fetch_count <= window->size / BYTES_PER_READ_COST)
        return true;
    if (!read_into(window, 0, (size_t)MIN(window->size, memory_bytes), memory, err))
        return false;
    window->loaded = (struct span){ memory->data, memory->length };
    return true;
}

void window_prefetch(const struct window *window, int64_t offset)
{
    enum { CACHE_LINE = 64, LINE_COUNT = 3 };
    if (offset < 0 || offset + (int64_t)LINE_COUNT * CACHE_LINE > (int64_t)window->loaded.length)
        return;
    for (size_t i = 0; i < LINE_COUNT; i++)
        __builtin_prefetch(window->loaded.at + offset + i * CACHE_LINE);
}

void window_close(struct window *window)
{
    buffer_free(&window->buffered);
}
