/* Looking into files on the walkers' threads. All of these are unlocked. */
#ifndef SUMSIGHT_VERIFY_LISTS_SEARCH_H
#define SUMSIGHT_VERIFY_LISTS_SEARCH_H

#include "../request.h"
#include "sumsight/fetch.h"

/* Whether it is a file that may be looked into, and has not been. */
bool search_is_due(struct run *run, const struct node *node);
/* For the planner's thread. Asks intake whether to look into the file; true in any other run. */
bool search_is_wanted(struct run *run, const struct node *node, enum search_reason reason);

typedef void search_fn(struct request_state *request, struct folder_cache *cache, struct node *node);
/* For the planner's thread. Calls `search` for each file that is still due once it is inspected, and waits.
 * It may reorder the nodes. */
void search_each_file(struct request_state *request, struct nodes *nodes, search_fn *search);

#endif
