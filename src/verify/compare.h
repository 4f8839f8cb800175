/* Comparing a copy with its source. The source has a run of its own, read at the same time as the copy, and
 * each digest that it yields becomes a claim on the counterpart in the copy. */
#ifndef SUMSIGHT_VERIFY_COMPARE_H
#define SUMSIGHT_VERIFY_COMPARE_H

#include "request.h"

/* These two are for the planner's thread, unlocked, before and after the copy's reads are planned. */
void compare_pair_up(struct request_state *request);
void compare_collect(struct request_state *request);
/* Locked. The copy's node at a path of the source, or an absent one; or an excluded one on its way. */
struct node *compare_counterpart(struct run *run, const char *path);
/* Locked. These make an error of a file whose original is at fault; the second of one that gave no digest. */
void compare_fail_for_source(struct run *run, struct node *node, const char *why);
void compare_fail_for_unread(struct run *run, struct node *copy, const struct node *original);

/* compare_checksums.c. False for a run that is no comparison. */
bool compare_uses_checksums(const struct run *run);
/* Unlocked. Leaves in the list those that must be downloaded and compared by their content. */
void compare_by_checksums(struct run *run, struct nodes *copies);

#endif
