/* The state file: what is kept of a delivery so that the next can be compared without it.
 *
 *     a line that names the format, its version and the digest
 *     the settings, length-prefixed: the options, the key and the compared columns
 *     a fingerprint for each row, in the order of the delivery
 *     from version 2, the history: its runs, their count in OFFSET_BYTES, and a byte for has_line_ends
 *     the XXH3-128 of all that, the highest byte first */
#ifndef SUMSIGHT_ROWS_STATE_H
#define SUMSIGHT_ROWS_STATE_H

#include "side.h"

/* A run that advanced the state. It is zeroed for one that had no ID. */
struct past_run {
    XXH64_canonical_t id;
    XXH128_canonical_t name; /* of its ID and its rows */
};

/* What is known of earlier deliveries beyond their rows. Version 1 has none of it. */
struct history {
    VECTOR(struct past_run) runs; /* the oldest first */
    bool has_line_ends;           /* after their last rows */
};

/* Adds the comparison's settings, as three rows of CSV: options, key, compared columns. */
void state_describe_settings(struct buffer *settings, const struct side *side,
                             const struct row_options *options);
/* False, with the difference in *err, unless the saved settings are the wanted ones. */
bool state_check_settings(const char *path, struct span saved, struct span wanted, struct error *err);
/* The names of the key's columns, in the arena. The caller frees the list. */
struct strings state_key_names(struct span settings, struct arena *arena);

/* Reads a whole state into the side's entries. The descriptor stays the caller's, and must stay open.
 * `history` may be NULL. */
bool state_read(struct side *side, const char *path, int fd, struct buffer *settings, struct history *history,
                struct error *err);
/* Reads only the history. The caller frees its runs. */
bool state_read_history(const char *path, int fd, struct history *history, struct error *err);
/* The fingerprint at an offset, valid until the next call, and the key in it. */
bool state_fetch(struct window *window, int64_t offset, struct span *fingerprint, struct span *key,
                 struct error *err);
bool state_fail_damaged(const char *path, struct error *err);
/* Whether a file starts like a state of any version. */
bool state_is_recognised(int fd);

struct state_writer {
    struct output out;
    XXH3_state_t *check;
};

/* `out` must be open, and empty. */
bool state_begin(struct state_writer *writer, struct span settings, struct error *err);
bool state_add(struct state_writer *writer, struct span fingerprints, struct error *err);
/* Ends the file and flushes it, which leaves only the commit of `out`. */
bool state_end(struct state_writer *writer, const struct history *history, struct error *err);
/* Discards it unless it was committed. A zeroed writer may be closed too. */
void state_close(struct state_writer *writer);

#endif
