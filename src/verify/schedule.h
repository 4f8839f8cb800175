/* Which file the pool reads next, which go to the examiners, and what becomes of a read. All but the first
 * two are locked. */
#ifndef SUMSIGHT_VERIFY_SCHEDULE_H
#define SUMSIGHT_VERIFY_SCHEDULE_H

#include "state.h"

struct schedule *schedule_new(struct run *run) NEVER_NULL;
/* Every read must have ended. */
void schedule_free(struct schedule *schedule);

/* Judges a planned node anew, and queues whatever read it still needs. */
void schedule_update(struct run *run, struct node *node);
/* Has one more digest of the node computed. */
void schedule_add_method(struct run *run, struct node *node, struct method method);
/* Starts queued reads while there is room. Call it after either of the above. */
void schedule_submit(struct run *run);
/* While held, no read starts, so that the largest files are all known before the first is chosen. */
void schedule_hold(struct run *run, bool held);

/* Takes the result of a read. False if it failed, or saw another file than an earlier read did. */
bool schedule_accept_read(struct run *run, struct node *node, const struct error *failure, int64_t size,
                          uint64_t stamp);

/* For the examiners. */
void schedule_rejudge(struct run *run, struct node *node);
bool schedule_needs_cause(const struct run *run, const struct node *node);
void schedule_end_read(struct run *run, struct node *node);
bool schedule_pool_is_empty(const struct run *run);

#endif
