/* Lists that another list covers, and whose names do not mark them. Such a list stays a data file with a
 * verdict of its own. It is usually recognised from the read that hashes it, so its claims come late, and it
 * is pending until they have. */
#ifndef SUMSIGHT_VERIFY_LISTS_COVERED_H
#define SUMSIGHT_VERIFY_LISTS_COVERED_H

#include "../request.h"

/* Locked. Whether a list covers the file, and nothing has shown yet whether it is a list itself. */
bool covered_is_untested(const struct run *run, const struct node *node);
/* Locked. If a read has left that open, queues the file for a request that looks into it. */
void covered_queue_if_read(struct run *run, struct node *node);

/* These two are for the planner's thread and its walkers, unlocked. */

/* Looks into the covered files that cannot wait for their read, since it will not come or would be too late.
 * With `only_if_few`, it does so only where that may save looking into many unlisted files. */
void covered_search_early(struct request_state *request, bool only_if_few);
/* Looks into the queued files. */
void covered_search_queued(struct request_state *request);

#endif
