/* The steps of finding sidecars that a survey shares with a run. */
#ifndef SUMSIGHT_VERIFY_SUPPLY_H
#define SUMSIGHT_VERIFY_SUPPLY_H

#include "request.h"
#include "sumsight/survey.h"

/* Whether its name is reason enough to look into it. */
bool discover_by_name(const struct node *node);
/* The files that nothing lists and that nobody has looked into. The caller frees the items. */
struct nodes discover_unlisted(struct request_state *request);
/* False if it has been looked into. */
bool discover_wants(struct run *run, struct node *node);
/* What can be settled only once every list is known. */
void discover_finish(struct request_state *request);

#endif
