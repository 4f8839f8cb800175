#include "node_queue.h"

void node_queue_add(struct node_queue *queue, struct node *node)
{
    PUSH(queue->nodes, node);
    queue->unsorted = true;
}

void node_queue_sort(struct node_queue *queue, int (*order)(const void *, const void *))
{
    if (queue->unsorted && queue->next < queue->nodes.count)
        qsort(queue->nodes.items + queue->next, queue->nodes.count - queue->next, sizeof(struct node *),
              order);
    queue->unsorted = false;
}

struct node *node_queue_peek(struct node_queue *queue, enum node_flag flag)
{
    while (queue->next < queue->nodes.count && !(queue->nodes.items[queue->next]->flags & flag))
        queue->next++;
    if (queue->next < queue->nodes.count)
        return queue->nodes.items[queue->next];
    queue->next = queue->nodes.count = 0;
    return NULL;
}
