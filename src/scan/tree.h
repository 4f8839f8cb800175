/* What scanning, inspecting and the watchdog share. */
#ifndef SUMSIGHT_SCAN_TREE_H
#define SUMSIGHT_SCAN_TREE_H

#include "sumsight/scan.h"

/* Gives a node the facts of an entry, unless it has been inspected already. */
void tree_apply_entry(struct tree *tree, struct node *node, const struct store_entry *entry);
/* Once for each child, with the tree locked. */
void fingerprint_add_child(struct node *node, const struct store_entry *entry);

/* These end a wait from outside. Each does nothing if the answer has come after all. */
void tree_fail_inspection(struct tree *tree, struct node *node, const char *why);
void tree_fail_scan(struct tree *tree, struct node *folder, const char *why);

#endif
