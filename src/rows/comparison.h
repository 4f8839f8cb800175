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
    struct outcome outcome;

    /* With a state. */
    char *path, *previous_path;
    int fd, previous_fd; /* -1 if there is none, or it is not needed */
    struct buffer terms;
    struct history history;
    struct state_writer next, previous;

    /* With a run's ID: the keys that it reports, or that it reported before. */
    struct state_writer reported;
    char *reported_path;
    int reported_fd; /* or -1 */
};

/* changes.c: keeps an output, to which nothing is written yet, as private as both sides. */
bool comparison_restrict(const struct comparison *comparison, struct output *out, struct error *err);

/* listing.c: writes the differences as CSV. */
bool listing_write(struct comparison *comparison, struct row_sink *sink, struct error *err);

/* retry.c: runs that have an ID. These need the new side read. */

/* Whether the state has moved on for this run already. */
bool retry_is_due(const struct comparison *comparison);
/* Fills the outcome with that run's changes, and makes its keys the old side. */
bool retry_repeat(struct comparison *comparison, struct error *err);
/* Adds the run to the history and, if it has an ID, writes its keys under a temporary name. */
bool retry_prepare(struct comparison *comparison, struct error *err);
void retry_remove_expired(const struct comparison *comparison);

/* succession.c: the state's files, from one run to the next. */

/* Begins a file in the state's format, under the terms of this run. */
bool succession_open_writer(struct comparison *comparison, struct state_writer *writer, const char *path,
                            bool replace, struct error *err);
/* Locks the state, reads it as the old side, and begins the next one. */
bool succession_begin(struct comparison *comparison, struct error *err);
/* Writes all that is left to write, under temporary names. */
bool succession_prepare(struct comparison *comparison, struct error *err);
bool succession_commit(struct comparison *comparison, struct error *err);
void succession_close(struct comparison *comparison);

#endif
