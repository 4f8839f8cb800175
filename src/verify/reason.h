/* Why a node has its status, in a sentence. These are locked, and add nothing if there is nothing to say. The
 * verdict must have its cause and its checks, with each count still a check of its own. */
#ifndef SUMSIGHT_VERIFY_REASON_H
#define SUMSIGHT_VERIFY_REASON_H

#include "state.h"

void reason_of_verdict(const struct run *run, const struct node *node, const struct verdict *verdict,
                       struct buffer *reason);
/* For a part of a split file: its whole's reason, unless it has its own. */
void reason_of_part(const struct run *run, const struct node *part, const struct verdict *verdict,
                    const struct verdict *of_whole, struct buffer *reason);
/* For an error: the kind of fault that its reason tells of. */
enum fault_kind reason_fault(const struct run *run, const struct node *node);

#endif
