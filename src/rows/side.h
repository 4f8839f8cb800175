/* One side of a comparison: a delivery or a saved state. It is read once into entries, and then again by
 * offset for the rows that differ. */
#ifndef SUMSIGHT_ROWS_SIDE_H
#define SUMSIGHT_ROWS_SIDE_H

#include "columns.h"
#include "entry.h"

/* Buffered random access to a file, or else to a spool. */
struct window {
    const char *name;
    int fd;
    int64_t base, size;
    const struct spool *spool;
    struct buffer buffered;
    int64_t buffered_offset;
};

/* At least `size` bytes from an offset, or all that remain. They are valid until the next call. */
bool window_at(struct window *window, int64_t offset, size_t size, struct span *bytes, struct error *err);

struct line_mark {
    int64_t offset;
    uint64_t line;
};

struct side {
    struct sheet sheet; /* zeroed for a state */
    struct column_roles roles;
    struct entries entries;
    struct spool copy; /* of text that cannot be read again */
    struct window window;
    int64_t first_fingerprint_offset; /* in a state */
    bool sums_rows;                   /* set it before reading */
    XXH128_hash_t row_sum;            /* the same for the same rows, in any order */
    VECTOR(struct line_mark) marks;
    struct slice fetched;
};

struct state_writer;

/* Reads the sheet into entries, and adds their fingerprints to `state` unless that is NULL. */
bool side_read(struct side *side, const struct row_options *options, struct state_writer *state,
               struct error *err);
/* Makes the row at an offset the current row of side->fetched. */
bool side_fetch(struct side *side, int64_t offset, struct error *err);
/* Encodes the fetched row's key in `key`, as in a fingerprint. */
struct span side_fetched_key(struct side *side, struct cell_reader *reader, struct buffer *key);
/* Always fails, with the error for two rows that have one key. */
bool side_fail_duplicate(struct side *side, int64_t first, int64_t second, struct error *err);
void side_free(struct side *side);

#endif
