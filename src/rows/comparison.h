/* One run of `rows changes`. */
#ifndef SUMSIGHT_ROWS_COMPARISON_H
#define SUMSIGHT_ROWS_COMPARISON_H

#include "join.h"
#include "state.h"

struct comparison {
    const struct row_options *options;
    const struct change_options *change;
    struct spool spool; /* for the entries of both sides */
    struct side old, new;
    struct join_result result;
    int64_t free_memory_bytes; /* the part of the budget that the entries have given back */

    /* Used only with --state. */
    char *path, *previous_path;
    int fd, previous_fd; /* -1 if there is none, or it is not needed */
    struct buffer settings;
    struct history history;
    struct state_writer next, previous;

    /* Used only with a run ID: the keys that this run reports, or that it reported the first time. */
    struct state_writer reported;
    char *reported_path;
    int reported_fd; /* or -1 */
};

/* changes.c: narrows an output's permissions to those of the inputs. Call it before anything is written. */
bool comparison_restrict(const struct comparison *comparison, struct output *out, struct error *err);

/* change_writer.c: writes the differences as CSV. */
bool comparison_write_changes(struct comparison *comparison, struct row_sink *sink, struct error *err);

/* retry.c: runs that have an ID. The new side must have been read. */

/* Whether an earlier run with this ID and these rows has already advanced the state. */
bool retry_is_repeat(const struct comparison *comparison);
/* Fills the result with that run's changes, and makes the keys that it saved the old side. */
bool retry_replay(struct comparison *comparison, struct error *err);
/* Adds the run to the history and, if it has an ID, writes its keys under a temporary name. */
bool retry_prepare(struct comparison *comparison, struct error *err);
void retry_remove_expired(const struct comparison *comparison);

/* state_rotation.c: replacing the state file, and keeping the previous one. */

/* Begins a file in the state's format, with this run's settings. */
bool rotation_open_writer(struct comparison *comparison, struct state_writer *writer, const char *path,
                          bool replace, struct error *err);
/* Locks the state, reads it as the old side, and begins the next one. */
bool rotation_begin(struct comparison *comparison, struct error *err);
/* Writes all that is left to write, under temporary names. */
bool rotation_prepare(struct comparison *comparison, struct error *err);
bool rotation_commit(struct comparison *comparison, struct error *err);
void rotation_close(struct comparison *comparison);

#endif
