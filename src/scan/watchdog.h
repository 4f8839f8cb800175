/* Ending a wait from outside: each does nothing if the answer has come after all. */
#ifndef SUMSIGHT_SCAN_WATCHDOG_H
#define SUMSIGHT_SCAN_WATCHDOG_H

#include "sumsight/scan.h"

#define NO_ANSWER "timed out: the file system does not answer"

void tree_fail_inspection(struct tree *tree, struct node *node);
void tree_fail_scan(struct tree *tree, struct node *node);

#endif
