/* Calls that may never return, as on a mount whose server has gone. A thread announces each one, so that a
 * stall can be put a name to, and given up. Any thread may call. */
#ifndef SUMSIGHT_WATCHDOG_H
#define SUMSIGHT_WATCHDOG_H

#include "sumsight/node.h"

#define WATCHDOG_NO_ANSWER "timed out: the file system does not answer"

/* Calls that were given up, and those of them that have returned since. */
struct stalls {
    size_t given_up, answered;
};

struct watched_call {
    struct watched_call *next;
    struct watchdog *watchdog;
    struct node *node;
    pthread_t thread;
    _Atomic double since; /* the calling thread may renew it, on a sign of life */
    bool given_up;
};

struct watchdog {
    pthread_mutex_t lock;
    struct watched_call *calls;
    struct stalls stalls;
    _Atomic uint64_t calls_ended;
};

void watchdog_open(struct watchdog *watchdog);
void watchdog_close(struct watchdog *watchdog);
/* These go around a call about a node. With a NULL node they do nothing. */
void watchdog_enter(struct watchdog *watchdog, struct watched_call *call, const struct node *node);
void watchdog_leave(struct watched_call *call);
/* The node that has been waited for longest, or NULL. */
const struct node *watchdog_awaited(struct watchdog *watchdog);
struct stalls watchdog_stalls(struct watchdog *watchdog);

/* For a thread that must not be abandoned itself: makes a call on another thread. False if that has not
 * returned in time; then the context must never be freed or used again. */
bool watchdog_call(task_fn *task, void *context, double seconds);

#endif
