/* Nodes that wait for their turn. A zeroed queue is empty, and its owner frees the items. */
#ifndef SUMSIGHT_VERIFY_NODE_QUEUE_H
#define SUMSIGHT_VERIFY_NODE_QUEUE_H

#include "state.h"

struct node_queue {
    struct nodes nodes;
    size_t next;
    bool unsorted;
};

void node_queue_add(struct node_queue *queue, struct node *node);
/* Sorts those that wait, if any were added since the last time. */
void node_queue_sort(struct node_queue *queue, int (*order)(const void *, const void *));
/* The next node that still has the flag, or NULL. */
struct node *node_queue_peek(struct node_queue *queue, enum node_flag flag);

#endif
