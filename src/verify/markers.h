/* A marker such as a.csv.done may hold the digest of its file, or an id that only looks like one. A digest
 * that agrees is used. One that differs is a mismatch if any marker of that kind agrees with its own file,
 * and otherwise a notice. All of these are locked. */
#ifndef SUMSIGHT_VERIFY_MARKERS_H
#define SUMSIGHT_VERIFY_MARKERS_H

#include "state.h"

/* Call it for each such list, before its claims are judged. */
void markers_add(struct run *run, struct sidecar *marker);
/* Withdraws the node's claims that are in doubt, or restores those of others that it bears out. */
void markers_review(struct run *run, struct node *node);
void markers_free(struct markers *markers);

#endif
