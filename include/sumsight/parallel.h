/* Running one task on several threads, and handing their results on in order. */
#ifndef SUMSIGHT_PARALLEL_H
#define SUMSIGHT_PARALLEL_H

#include "sumsight/base.h"

/* Runs a task on this many threads, the caller's among them, and waits for all. */
void parallel_run(size_t jobs, task_fn *task, void *context);

/* A lock that is granted in the order of the numbers 0, 1, 2 and so on. Each number must be used once. */
struct ordered_lock {
    pthread_mutex_t mutex;
    pthread_cond_t released;
    uint64_t next;
};

#define ORDERED_LOCK_INITIALIZER \
    { \
        PTHREAD_MUTEX_INITIALIZER, PTHREAD_COND_INITIALIZER, 0 \
    }

void ordered_lock_take(struct ordered_lock *lock, uint64_t number);
void ordered_lock_release(struct ordered_lock *lock);
void ordered_lock_destroy(struct ordered_lock *lock);

#endif
