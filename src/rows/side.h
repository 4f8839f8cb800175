/* One side of a comparison: a delivery, a saved state or a table of a database. It is read once into entries,
 * and then again by offset for the rows that differ. */
#ifndef SUMSIGHT_ROWS_SIDE_H
#define SUMSIGHT_ROWS_SIDE_H

#include "columns.h"
#include "entry.h"
#include "window.h"

struct line_mark {
    int64_t offset;
    uint64_t line;
};

struct entry_batch;

/* Another encoding of a row's key and compared values than their plain text. Each thread has its own `state`,
 * a zeroed block of `state_size`. */
struct row_encoder {
    const void *context;
    size_t state_size;
    void (*encode)(const void *context, void *state, struct cell_reader *reader, struct slice *slice,
                   struct entry_batch *batch);
    void (*release)(void *state);
};

struct side {
    struct sheet sheet; /* zeroed for a state or a table of a database */
    struct column_roles roles;
    struct entries entries;
    struct spool copy; /* of text that cannot be read again */
    struct window window;
    struct buffer loaded;              /* for window_load */
    int64_t first_fingerprint_offset;  /* in a state */
    const struct row_encoder *encoder; /* or NULL; set it before reading */
    bool sums_rows;                    /* likewise */
    XXH128_hash_t row_sum;             /* the same for the same rows, in any order */
    VECTOR(struct line_mark) marks;
};

struct state_writer;

/* Reads the sheet into entries, and adds their fingerprints to `state` unless that is NULL. */
bool side_read(struct side *side, const struct row_options *options, struct state_writer *state,
               struct error *err);
/* Always fails, with the error for two rows that have one key. */
bool side_fail_duplicate(const struct side *side, int64_t first, int64_t second, struct error *err);
void side_free(struct side *side);

/* One thread's access to the rows of a side that has been read. */
struct side_cursor {
    struct window window;
    struct slice slice; /* its row is the one that was fetched last */
    struct cell_reader reader;
};

struct side_cursor side_cursor_open(const struct side *side, const struct row_options *options);
bool side_cursor_fetch(struct side_cursor *cursor, int64_t offset, struct error *err);
/* Always fails: the fetched row is not what it was when the side was read. */
bool side_cursor_fail_changed(const struct side_cursor *cursor, struct error *err);
/* Encodes the fetched row's key in `key`, as in a fingerprint. */
struct span side_cursor_key(struct side_cursor *cursor, const struct side *side, struct buffer *key);
void side_cursor_close(struct side_cursor *cursor);

#endif
