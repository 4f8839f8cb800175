/* A marker such as a.csv.done may hold the digest of its file, or an id that only looks like one. It counts
 * as a digest until every marker of its kind has been found to differ, so a run that reads only some files
 * errs toward a mismatch. All of these are locked. */
#ifndef SUMSIGHT_VERIFY_MARKERS_H
#define SUMSIGHT_VERIFY_MARKERS_H

#include "state.h"

/* Call it for each such list, before its claims are judged. */
void markers_add(struct run *run, struct sidecar *marker, const struct parsed *parsed);
/* Withdraws the claims of a kind if this node's is the last to differ, or restores them if it agrees. */
void markers_review(struct run *run, struct node *node);
void markers_free(struct markers *markers);

#endif
