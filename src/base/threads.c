#include "sumsight/base.h"
#include "sumsight/os.h"

#include <errno.h>
#include <fcntl.h>
#include <pthread.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <time.h>
#include <unistd.h>

struct task {
    struct task *next;
    task_fn *run;
    void *context, *item;
    size_t count;
    pthread_t thread; /* while it runs */
    atomic_bool abandoned;
};

static _Thread_local const struct task *own_task;

struct thread_pool {
    pthread_mutex_t lock;
    pthread_cond_t has_work, all_done;
    struct task *first, *last, *running;
    size_t unfinished, thread_limit, abandoned;
    bool closing;
    VECTOR(pthread_t) threads;
};

/* Called and returns with the lock held. */
static void run_first_task(struct thread_pool *pool)
{
    struct task *task = pool->first, **link = &pool->running;
    pool->first = task->next;
    task->next = pool->running;
    task->thread = pthread_self();
    own_task = pool->running = task;
    pthread_mutex_unlock(&pool->lock);
    task->run(task->context, task->item, task->count);
    pthread_mutex_lock(&pool->lock);
    while (*link != task)
        link = &(*link)->next;
    *link = task->next;
    if (!task->abandoned && --pool->unfinished == 0)
        pthread_cond_broadcast(&pool->all_done);
    free(task);
}

static void *work(void *argument)
{
    struct thread_pool *pool = argument;
    os_name_thread("sumsight-worker");
    pthread_mutex_lock(&pool->lock);
    while (pool->first || !pool->closing) {
        if (pool->first)
            run_first_task(pool);
        else
            pthread_cond_wait(&pool->has_work, &pool->lock);
    }
    pthread_mutex_unlock(&pool->lock);
    return NULL;
}

struct thread_pool *thread_pool_new(size_t thread_limit)
{
    struct thread_pool *pool = xcalloc(1, sizeof *pool);
    mutex_open_spinning(&pool->lock);
    pthread_cond_init(&pool->has_work, NULL);
    condition_open(&pool->all_done);
    pool->thread_limit = MAX(thread_limit, 1);
    return pool;
}

static void add_thread(struct thread_pool *pool)
{
    /* The default of 8 MiB a thread would exhaust a capped address space. */
    pthread_attr_t attributes;
    pthread_attr_init(&attributes);
    pthread_attr_setstacksize(&attributes, 2 * MIB);
    pthread_t thread;
    if (!pthread_create(&thread, &attributes, work, pool))
        PUSH(pool->threads, thread);
    else if (!pool->threads.count)
        memory_exhausted();
    pthread_attr_destroy(&attributes);
}

static void queue_task(struct thread_pool *pool, task_fn *task, void *context, void *item, size_t count)
{
    struct task *added = xmalloc(sizeof *added);
    *added = (struct task){ .run = task, .context = context, .item = item, .count = count };
    *(pool->first ? &pool->last->next : &pool->first) = added;
    pool->last = added;
    if (pool->unfinished + pool->abandoned > pool->threads.count &&
        pool->threads.count < pool->thread_limit + pool->abandoned)
        add_thread(pool);
    pthread_cond_signal(&pool->has_work);
}

void thread_pool_add(struct thread_pool *pool, task_fn *task, void *context, void *item, size_t count)
{
    pthread_mutex_lock(&pool->lock);
    pool->unfinished++;
    queue_task(pool, task, context, item, count);
    pthread_mutex_unlock(&pool->lock);
}

static struct task *task_of(const struct thread_pool *pool, pthread_t thread)
{
    struct task *task = pool->running;
    while (task && (task->abandoned || !pthread_equal(task->thread, thread)))
        task = task->next;
    return task;
}

bool thread_pool_has_thread(struct thread_pool *pool, pthread_t thread)
{
    pthread_mutex_lock(&pool->lock);
    bool found = task_of(pool, thread);
    pthread_mutex_unlock(&pool->lock);
    return found;
}

void thread_pool_abandon(struct thread_pool *pool, pthread_t thread)
{
    pthread_mutex_lock(&pool->lock);
    struct task *task = task_of(pool, thread);
    if (task) {
        task->abandoned = true;
        pool->abandoned++;
        queue_task(pool, task->run, task->context, task->item, task->count);
    }
    pthread_mutex_unlock(&pool->lock);
}

bool task_is_abandoned(void)
{
    return own_task && own_task->abandoned;
}

void thread_pool_add_batches(struct thread_pool *pool, task_fn *task, void *context, void *pointers,
                             size_t count, size_t step)
{
    for (size_t at = 0; at < count; at += step)
        thread_pool_add(pool, task, context, (char *)pointers + at * sizeof(void *), MIN(step, count - at));
}

void thread_pool_wait(struct thread_pool *pool)
{
    pthread_mutex_lock(&pool->lock);
    while (pool->unfinished)
        pthread_cond_wait(&pool->all_done, &pool->lock);
    pthread_mutex_unlock(&pool->lock);
}

bool thread_pool_wait_for(struct thread_pool *pool, double seconds)
{
    double deadline = clock_seconds() + seconds;
    pthread_mutex_lock(&pool->lock);
    while (pool->unfinished && condition_wait_until(&pool->all_done, &pool->lock, deadline))
        continue;
    bool finished = !pool->unfinished;
    pthread_mutex_unlock(&pool->lock);
    return finished;
}

void thread_pool_free(struct thread_pool *pool)
{
    if (!pool)
        return;
    thread_pool_wait(pool);
    pthread_mutex_lock(&pool->lock);
    pool->closing = true;
    pthread_cond_broadcast(&pool->has_work);
    pthread_mutex_unlock(&pool->lock);
    EACH (i, pool->threads)
        pthread_join(pool->threads.items[i], NULL);
    pthread_mutex_destroy(&pool->lock);
    pthread_cond_destroy(&pool->has_work);
    pthread_cond_destroy(&pool->all_done);
    free(pool->threads.items);
    free(pool);
}

bool wakeup_open(struct wakeup *wakeup, struct error *err)
{
    int fds[2];
    if (pipe2(fds, O_CLOEXEC | O_NONBLOCK))
        return FAIL(err, errno, "cannot make a pipe");
    *wakeup = (struct wakeup){ fds[0], fds[1] };
    return true;
}

void wakeup_send(const struct wakeup *wakeup)
{
    int saved = errno;
    ssize_t written = write(wakeup->send_fd, "", 1); /* if the pipe is full, it is readable already */
    (void)written;
    errno = saved;
}

void wakeup_clear(const struct wakeup *wakeup)
{
    char bytes[256];
    while (read(wakeup->listen_fd, bytes, sizeof bytes) > 0)
        continue;
}

void wakeup_close(struct wakeup *wakeup)
{
    close(wakeup->listen_fd);
    close(wakeup->send_fd);
}

double clock_seconds(void)
{
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (double)now.tv_sec + (double)now.tv_nsec / 1e9;
}

void clock_sleep(double seconds)
{
    struct timespec rest = { (time_t)seconds, (long)((seconds - (double)(time_t)seconds) * 1e9) };
    while (seconds > 0 && nanosleep(&rest, &rest) && errno == EINTR)
        continue;
}

void mutex_open_spinning(pthread_mutex_t *mutex)
{
    pthread_mutexattr_t attributes;
    pthread_mutexattr_init(&attributes);
#ifdef __GLIBC__
    pthread_mutexattr_settype(&attributes, PTHREAD_MUTEX_ADAPTIVE_NP);
#endif
    pthread_mutex_init(mutex, &attributes);
    pthread_mutexattr_destroy(&attributes);
}

void condition_open(pthread_cond_t *condition)
{
    pthread_condattr_t attributes;
    pthread_condattr_init(&attributes);
    pthread_condattr_setclock(&attributes, CLOCK_MONOTONIC);
    pthread_cond_init(condition, &attributes);
    pthread_condattr_destroy(&attributes);
}

bool condition_wait_until(pthread_cond_t *condition, pthread_mutex_t *lock, double deadline)
{
    struct timespec until = { (time_t)deadline, (long)((deadline - (double)(time_t)deadline) * 1e9) };
    return !pthread_cond_timedwait(condition, lock, &until);
}
