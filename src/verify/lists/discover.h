/* Finding a request's checksum files, and putting their claims on the nodes. Only the planner's thread calls
 * these, unlocked. */
#ifndef SUMSIGHT_VERIFY_LISTS_DISCOVER_H
#define SUMSIGHT_VERIFY_LISTS_DISCOVER_H

#include "../request.h"

void discover_sidecars(struct request_state *request);
/* The same for the files that their reads have shown to be possible lists. False if none is one. */
bool discover_covered_lists(struct request_state *request);

#endif
