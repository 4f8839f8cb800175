/* Which paths threads are waiting for, so that a stall can be put a name to. */
#include "sumsight/scan.h"

size_t tree_begin_wait(struct tree *tree, const struct node *node)
{
    for (size_t i = 0; i < COUNT(tree->waits); i++)
        if (!tree->waits[i] &&
            atomic_compare_exchange_strong(&tree->waits[i], &(const struct node *){ NULL }, node))
            return i;
    return COUNT(tree->waits);
}

void tree_end_wait(struct tree *tree, size_t ticket)
{
    if (ticket < COUNT(tree->waits))
        tree->waits[ticket] = NULL;
}

const struct node *tree_awaited(const struct tree *tree)
{
    const struct node *node = NULL;
    for (size_t i = 0; i < COUNT(tree->waits) && !node; i++)
        node = tree->waits[i];
    return node;
}
