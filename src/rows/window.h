/* Buffered random access to a file, or else to a spool. Each thread needs its own copy of a window. */
#ifndef SUMSIGHT_ROWS_WINDOW_H
#define SUMSIGHT_ROWS_WINDOW_H

#include "spool.h"

struct window {
    const char *name;
    int fd;
    int64_t base, size;
    const struct spool *spool;
    size_t row_bytes;   /* of a typical row, which sets how much is read after a jump; or 0 */
    struct span loaded; /* the start of the bytes, if window_load has put them in memory */
    struct buffer buffered;
    int64_t buffered_offset;
};

/* The copy shares all but the buffer. */
struct window window_copy(const struct window *window);
/* At least `size` bytes from an offset, or all that remain. They are valid until the next call. */
bool window_at(struct window *window, int64_t offset, size_t size, struct span *bytes, struct error *err);
/* For a caller that will jump to `fetch_count` rows. Where that is cheaper than a read for each, it loads up
 * to `memory_bytes` into `memory`, which must outlive the window's use and that of later copies. */
bool window_load(struct window *window, int64_t fetch_count, int64_t memory_bytes, struct buffer *memory,
                 struct error *err);
void window_prefetch(const struct window *window, int64_t offset);
void window_close(struct window *window);

#endif
