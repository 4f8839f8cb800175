/* Gaps in a run. A part that names promise becomes a missing file. A hole in a series becomes a notice, and a
 * row that only the browser shows. */
#ifndef SUMSIGHT_VERIFY_GAPS_H
#define SUMSIGHT_VERIFY_GAPS_H

#include "../request.h"

/* Both are unlocked, on the planner's thread. They search all that has been asked about so far, and replace
 * what earlier requests found. */

/* Once the lists are read, and before the request is planned. NULL if there is nothing to search. */
struct gap_job *gaps_find_parts(struct request_state *request);
/* Afterwards, so that files are read meanwhile. Frees the job, which may be NULL. */
void gaps_find_holes(struct gap_job *job);

#endif
