#include "tree.h"

/* Past this, it is the whole mount that has gone, and more threads would only get stuck too. */
#define GIVE_UP_LIMIT 32

void watchdog_open(struct watchdog *watchdog)
{
    *watchdog = (struct watchdog){ 0 };
    mutex_open_spinning(&watchdog->lock);
}

void watchdog_close(struct watchdog *watchdog)
{
    pthread_mutex_destroy(&watchdog->lock);
}

void watchdog_enter(struct watchdog *watchdog, struct watched_call *call, const struct node *node)
{
    *call = (struct watched_call){ .watchdog = watchdog, .node = (struct node *)node };
    if (!node)
        return;
    call->thread = pthread_self();
    call->since = clock_seconds();
    pthread_mutex_lock(&watchdog->lock);
    call->next = watchdog->calls;
    watchdog->calls = call;
    pthread_mutex_unlock(&watchdog->lock);
}

void watchdog_leave(struct watched_call *call)
{
    struct watchdog *watchdog = call->watchdog;
    if (!call->node)
        return;
    pthread_mutex_lock(&watchdog->lock);
    struct watched_call **link = &watchdog->calls;
    while (*link != call)
        link = &(*link)->next;
    *link = call->next;
    watchdog->calls_ended++;
    watchdog->stalls.answered += call->given_up;
    pthread_mutex_unlock(&watchdog->lock);
}

const struct node *watchdog_awaited(struct watchdog *watchdog)
{
    const struct node *node = NULL;
    pthread_mutex_lock(&watchdog->lock);
    for (const struct watched_call *call = watchdog->calls; call; call = call->next)
        node = call->node;
    pthread_mutex_unlock(&watchdog->lock);
    return node;
}

struct stalls watchdog_stalls(struct watchdog *watchdog)
{
    pthread_mutex_lock(&watchdog->lock);
    struct stalls stalls = watchdog->stalls;
    pthread_mutex_unlock(&watchdog->lock);
    return stalls;
}

bool watchdog_call(task_fn *task, void *context, double seconds)
{
    struct thread_pool *worker = thread_pool_new(1);
    thread_pool_add(worker, task, context, NULL, 0);
    if (!thread_pool_wait_for(worker, seconds))
        return false; /* its thread is stuck in the kernel, and ends with the process */
    thread_pool_free(worker);
    return true;
}

void tree_abandon_stalled(struct tree *tree, struct thread_pool *workers, double seconds)
{
    struct watchdog *watchdog = &tree->watchdog;
    if (tree->store->is_server)
        return;
    pthread_mutex_lock(&watchdog->lock);
    for (struct watched_call *call = watchdog->calls; call && watchdog->stalls.given_up < GIVE_UP_LIMIT;
         call = call->next) {
        struct node *node = call->node;
        bool is_open_or_read = node->inspected && node->kind == NODE_FILE;
        /* The workers may also be held up by a scan that some other thread began. */
        if (call->given_up || tree_store_of(tree, node)->is_server ||
            clock_seconds() < call->since + seconds ||
            (is_open_or_read && !thread_pool_has_thread(workers, call->thread)))
            continue;
        if (!node->inspected)
            tree_fail_inspection(tree, node, WATCHDOG_NO_ANSWER);
        else if (node->kind == NODE_FOLDER)
            tree_fail_scan(tree, node, WATCHDOG_NO_ANSWER);
        node->timed_out = call->given_up = true;
        watchdog->stalls.given_up++;
        thread_pool_abandon(workers, call->thread);
    }
    pthread_mutex_unlock(&watchdog->lock);
}
