/* A small file costs mostly system calls, of which a look-up of its name is the slowest. So once the lists
 * that are named as such are known, a small local file is inspected by the open that reads it. Only what the
 * page cache holds is read. Everything else is left to the pool, and no file is judged before it is planned.
 */
#ifndef SUMSIGHT_VERIFY_EARLY_READS_H
#define SUMSIGHT_VERIFY_EARLY_READS_H

#include "request.h"

#define EARLY_READS_LIMIT 256

/* Whether the request will read every file that it finds a digest for. */
bool early_reads_are_possible(const struct request_state *request);
/* Unlocked. Reads those of the nodes that it can, which inspects them. There are no more than
 * EARLY_READS_LIMIT. */
void early_reads_run(struct request_state *request, struct node *const *nodes, size_t count);

#endif
