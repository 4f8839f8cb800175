/* Split files. A listed file that is on disk only in parts gets a node of its own, the "whole", whose store
 * joins them. The whole takes the claims, and is scheduled, read and judged like any file. It is in no
 * folder's rows and no totals: its parts are, and they take its verdict. */
#ifndef SUMSIGHT_VERIFY_SPLIT_H
#define SUMSIGHT_VERIFY_SPLIT_H

#include "../request.h"
#include "series.h"

struct split_file {
    struct node *whole;
    struct series series;
    struct nodes parts; /* those on disk, in order; once it is planned, the absent ones follow */
    bool has_absent_rows;
};

/* Unlocked, and may block. As other_forms.find_joined; the same name always gives the same answer. */
size_t split_find(struct run *run, struct node *folder, struct span name, struct node *found[2]);
/* Unlocked. Every read must have ended. */
void split_free_all(struct run *run);

/* The others are locked. */

/* Call it when a node gets claims. */
void split_on_claimed(const struct node *node);
/* Adds to the request the whole of each part in it, and the parts of each whole in it. */
void split_add_to_request(struct request_state *request);
/* Whether a part before the first or after the last is among the paths, which are from the root. */
bool split_had_more_parts(const struct node *whole, const struct map *paths);

/* explain.c */

/* Whether the parts start at 1, and the listed size shows that there was a part 0. */
bool split_lacks_part_zero(const struct node *whole);
/* For a whole that is a mismatch: adds what the sizes suggest about absent or short parts, if anything. */
void split_add_hint(const struct node *whole, struct buffer *reason);

#endif
