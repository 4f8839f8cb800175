/* Which paths threads are waiting for, so that a stall can be put a name to, and given up. */
#include "watchdog.h"

/* Past this, it is the whole mount that has gone, and more threads would only get stuck too. */
#define GIVE_UP_LIMIT 32

void watchdog_enter(struct watched_call *wait, struct tree *tree, const struct node *node)
{
    *wait = (struct watched_call){ .tree = tree, .node = (struct node *)node };
    if (!node)
        return;
    wait->thread = pthread_self();
    wait->since = clock_seconds();
    pthread_mutex_lock(&tree->waits_lock);
    wait->next = tree->waits;
    tree->waits = wait;
    pthread_mutex_unlock(&tree->waits_lock);
}

void watchdog_leave(struct watched_call *wait)
{
    if (!wait->node)
        return;
    pthread_mutex_lock(&wait->tree->waits_lock);
    struct watched_call **link = &wait->tree->waits;
    while (*link != wait)
        link = &(*link)->next;
    *link = wait->next;
    wait->tree->waits_ended++;
    wait->tree->stalls.answered += wait->given_up;
    pthread_mutex_unlock(&wait->tree->waits_lock);
}

const struct node *tree_awaited(struct tree *tree)
{
    const struct node *node = NULL;
    pthread_mutex_lock(&tree->waits_lock);
    for (const struct watched_call *wait = tree->waits; wait; wait = wait->next)
        node = wait->node;
    pthread_mutex_unlock(&tree->waits_lock);
    return node;
}

void tree_give_up_stalled(struct tree *tree, struct thread_pool *workers, double seconds)
{
    pthread_mutex_lock(&tree->waits_lock);
    for (struct watched_call *wait = tree->waits; wait && tree->stalls.given_up < GIVE_UP_LIMIT;
         wait = wait->next) {
        struct node *node = wait->node;
        bool is_open_or_read = node->inspected && node->kind == NODE_FILE;
        /* The crew may also be held up by a listing that some other thread began. */
        if (wait->given_up || clock_seconds() < wait->since + seconds ||
            (is_open_or_read && !thread_pool_has_thread(workers, wait->thread)))
            continue;
        if (!node->inspected)
            tree_fail_inspection(tree, node);
        else if (node->kind == NODE_FOLDER)
            tree_fail_scan(tree, node);
        node->timed_out = wait->given_up = true;
        tree->stalls.given_up++;
        thread_pool_abandon(workers, wait->thread);
    }
    pthread_mutex_unlock(&tree->waits_lock);
}

struct stalls tree_stalls(struct tree *tree)
{
    pthread_mutex_lock(&tree->waits_lock);
    struct stalls stalls = tree->stalls;
    pthread_mutex_unlock(&tree->waits_lock);
    return stalls;
}
