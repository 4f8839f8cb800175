/* Ending a wait from outside: each does nothing if the answer has come after all. */
#ifndef SUMSIGHT_SCAN_WAITS_H
#define SUMSIGHT_SCAN_WAITS_H

#include "sumsight/scan.h"

#define NO_ANSWER "timed out: the file system does not answer"

void give_up_inspecting(struct tree *tree, struct node *node);
void give_up_listing(struct tree *tree, struct node *node);

#endif
