/* The causes that involve two files: content under another listed name, or under a name that is not listed.
 * All calls are locked. */
#ifndef SUMSIGHT_VERIFY_RENAMES_H
#define SUMSIGHT_VERIFY_RENAMES_H

#include "state.h"

/* For every file. False if unlisted files must be read first; then call it again once they are. */
bool renames_find(struct run *run);
/* Queues those reads ahead of time, so that they can be made in one pass with the others. */
void renames_queue_reads(struct run *run);
/* For one mismatch: whether its content is listed for another name. */
void renames_find_swapped(struct run *run, struct node *node);

#endif
