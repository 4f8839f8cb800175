/* Telling a run that has stalled as a whole from one that is slow. */
#ifndef SUMSIGHT_VERIFY_STALL_H
#define SUMSIGHT_VERIFY_STALL_H

#include "state.h"

#define STALL_CHECK_SECONDS 0.25

/* The caller frees it. */
struct stall_detector *stall_detector_new(void) NEVER_NULL;
/* Unlocked; call it that often while waiting. True once the run has been given up. */
bool stall_check(struct run *run);
/* Whether some of the run's threads were given up, and may never return. */
bool stall_has_stuck_threads(struct run *run);

#endif
