/* Waivers on a run's files. They never change a status; they only count beside it. */
#ifndef SUMSIGHT_VERIFY_WAIVERS_H
#define SUMSIGHT_VERIFY_WAIVERS_H

#include "state.h"

/* Both are locked. */

/* Decides for each file whether its waiver holds, and starts the reads that this takes. */
void waivers_apply(struct run *run);
/* For a node whose verdict is about to change: no waiver holds until waivers_apply has looked again. */
void waivers_suspend(struct run *run, struct node *node);

#endif
