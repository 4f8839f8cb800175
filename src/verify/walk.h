/* Bringing the files that a request names into the run. Only the planner's thread calls these, unlocked. */
#ifndef SUMSIGHT_VERIFY_WALK_H
#define SUMSIGHT_VERIFY_WALK_H

#include "request.h"

void walk_request(struct request_state *request);
/* Adds the files that walk_request has left, so that they can be read early. */
void walk_plain_files(struct request_state *request);
/* Adds the files that lists have claimed, and that the walk did not come by, if they were asked about. */
void walk_add_claimed(struct request_state *request);
/* Waits for the walkers' tasks. No verdict can be given until then, so a path that stalls is given up. */
void walk_wait(struct run *run);
/* How many nodes to give one of those tasks. */
size_t walk_batch_size(const struct run *run);

#endif
