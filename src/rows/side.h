/* One side of a comparison: a delivery or a saved state, read once into entries, and then by place for the
 * rows that differ. */
#ifndef SUMSIGHT_ROWS_SIDE_H
#define SUMSIGHT_ROWS_SIDE_H

#include "columns.h"
#include "entry.h"

/* Bytes by place, from a file or else from a spool. */
struct window {
    const char *name;
    int fd;
    int64_t base, size;
    const struct spool *spool;
    struct buffer held;
    int64_t held_place;
};

/* At least `size` bytes from a place, or all that remain. They are valid until the next call. */
bool window_at(struct window *window, int64_t place, size_t size, struct span *bytes, struct error *err);

struct line_mark {
    int64_t place;
    uint64_t line;
};

struct side {
    struct sheet sheet; /* zeroed for a state */
    struct roles roles;
    struct entries entries;
    struct spool copy; /* of text that cannot be read again */
    struct window window;
    int64_t first_place;   /* of a state's prints */
    bool sums_rows;        /* set it before reading */
    XXH128_hash_t row_sum; /* the same for the same rows, in any order */
    VECTOR(struct line_mark) marks;
    struct slice fetched;
};

struct state_writer;

/* Reads the sheet into entries, and gives their prints to `state` unless that is NULL. */
bool side_read(struct side *side, const struct row_options *options, struct state_writer *state,
               struct error *err);
/* Makes the row at a place the current row of side->fetched. */
bool side_fetch(struct side *side, int64_t place, struct error *err);
/* The key of the fetched row, as a print has it, in `key`. */
struct span side_fetched_key(struct side *side, struct cell_reader *reader, struct buffer *key);
/* Always fails, with the error for two rows that have one key. */
bool side_fail_duplicate(struct side *side, int64_t first, int64_t second, struct error *err);
void side_free(struct side *side);

#endif
