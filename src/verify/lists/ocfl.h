/* The folders of OCFL objects and storage roots. Any thread may call these, unlocked. */
#ifndef SUMSIGHT_VERIFY_LISTS_OCFL_H
#define SUMSIGHT_VERIFY_LISTS_OCFL_H

#include "../state.h"

/* If the folder is an object or a storage root, keeps its declarations from being reported as unlisted; and
 * makes an error of an object that lacks its inventory, or of an inventory that lacks its digest. */
void ocfl_open(struct run *run, struct node *folder);
/* The folder that an inventory's paths start from: its own, or for a version's the one above. */
struct node *ocfl_object_of(struct node *folder);
/* Whether it is the inventory of a declared object, or of one of its versions. */
bool ocfl_is_inventory(const struct node *node);
/* Whether the node is below a folder of an object's version. A list there describes the files as they were
 * deposited, but a version stores only those that are new, so it is data. */
bool ocfl_is_content(const struct node *node);

#endif
