/* Gaps in a run. A part that names promise becomes a missing file. A hole in a series becomes a notice, and a
 * row that only the browser shows. */
#ifndef SUMSIGHT_VERIFY_GAPS_H
#define SUMSIGHT_VERIFY_GAPS_H

#include "../request.h"

/* Unlocked, on the planner's thread, once the lists are read. Searches all that has been asked about so far,
 * and replaces what earlier requests found. */
void gaps_find(struct request_state *request);

#endif
