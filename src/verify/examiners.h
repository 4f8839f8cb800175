/* Which files are examined, and when. But for the first two, these are called with the run's lock. */
#ifndef SUMSIGHT_VERIFY_EXAMINERS_H
#define SUMSIGHT_VERIFY_EXAMINERS_H

#include "state.h"

struct examiners *examiners_new(size_t threads) NEVER_NULL;
void examiners_free(struct examiners *examiners);

/* Whether these digests, or something else that the node needs, take more than the pool's plain read. */
bool examiners_are_needed(const struct run *run, const struct node *node, const struct methods *methods);
/* The node is busy until its examination has ended, which may have to wait for other reads. */
void examiners_add(struct run *run, struct node *node);
/* Starts the examinations that need wait no longer. */
void examiners_start_waiting(struct run *run);
bool examiners_are_busy(const struct run *run);

#endif
