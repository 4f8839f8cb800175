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

#endif
