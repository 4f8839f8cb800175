#include "sumsight/parallel.h"

void parallel_run(size_t jobs, task_fn *task, void *context)
{
    struct thread_pool *workers = thread_pool_new(jobs - 1);
    for (size_t i = 1; i < jobs; i++)
        thread_pool_add(workers, task, context, NULL, 0);
    task(context, NULL, 0);
    thread_pool_free(workers);
}

void ordered_lock_take(struct ordered_lock *lock, uint64_t number)
{
    pthread_mutex_lock(&lock->mutex);
    while (lock->next != number)
        pthread_cond_wait(&lock->released, &lock->mutex);
    pthread_mutex_unlock(&lock->mutex);
}

void ordered_lock_release(struct ordered_lock *lock)
{
    pthread_mutex_lock(&lock->mutex);
    lock->next++;
    pthread_mutex_unlock(&lock->mutex);
    pthread_cond_broadcast(&lock->released);
}

void ordered_lock_destroy(struct ordered_lock *lock)
{
    pthread_cond_destroy(&lock->released);
    pthread_mutex_destroy(&lock->mutex);
}
