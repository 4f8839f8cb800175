/* The slow way to read a file: for unpacked digests, --deep, pipes, and the cause of a mismatch. */
#ifndef SUMSIGHT_VERIFY_EXAMINE_H
#define SUMSIGHT_VERIFY_EXAMINE_H

#include "state.h"

/* Locked, but lets go of the lock while it reads. Leaves what it found on the node. */
void examine_file(struct run *run, struct node *node, bool for_cause);
/* Locked. Gives a mismatch that is not to be read the cause that its size shows. */
void examine_size(struct run *run, struct node *node);

#endif
