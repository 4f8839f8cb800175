/* The steps of finding sidecars that a survey shares with a run. */
#ifndef SUMSIGHT_VERIFY_SUPPLY_H
#define SUMSIGHT_VERIFY_SUPPLY_H

#include "run.h"
#include "sumsight/survey.h"

/* Whether its name is reason enough to look into it. */
bool discover_by_name(const struct node *node);
/* The files that nothing lists and that nobody has looked into. The caller frees the items. */
struct nodes discover_unlisted(struct request_state *pass);
/* False if it has been looked into. */
bool discover_wants(struct run *run, struct node *node);
/* What can be settled only once every list is known. */
void discover_finish(struct request_state *pass);
/* `supplier` is NULL for a tree on disk. */
void bag_open(struct request_state *pass, const struct supplier *supplier, struct node *folder);
void load_supplied(struct request_state *pass, const struct supplier *supplier, struct node *node);

#endif
