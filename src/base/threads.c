#include "sumsight/base.h"

#include <errno.h>
#include <fcntl.h>
#include <pthread.h>
#include <stdlib.h>
#include <time.h>
#include <unistd.h>

struct task {
    struct task *next;
    task_fn *run;
    void *context, *item;
    size_t count;
};

struct crew {
    pthread_mutex_t lock;
    pthread_cond_t work, rest;
    struct task *first, *last;
    size_t unfinished, thread_limit;
    bool closing;
    VECTOR(pthread_t) threads;
};

/* Called and returns with the lock held. */
static void run_first_task(struct crew *crew)
{
    struct task *task = crew->first;
    crew->first = task->next;
    pthread_mutex_unlock(&crew->lock);
    task->run(task->context, task->item, task->count);
    free(task);
    pthread_mutex_lock(&crew->lock);
    if (--crew->unfinished == 0)
        pthread_cond_broadcast(&crew->rest);
}

static void *work(void *argument)
{
    struct crew *crew = argument;
    pthread_mutex_lock(&crew->lock);
    while (crew->first || !crew->closing) {
        if (crew->first)
            run_first_task(crew);
        else
            pthread_cond_wait(&crew->work, &crew->lock);
    }
    pthread_mutex_unlock(&crew->lock);
    return NULL;
}

struct crew *crew_new(size_t thread_limit)
{
    struct crew *crew = xcalloc(1, sizeof *crew);
    pthread_mutex_init(&crew->lock, NULL);
    pthread_cond_init(&crew->work, NULL);
    pthread_cond_init(&crew->rest, NULL);
    crew->thread_limit = MAX(thread_limit, 1);
    return crew;
}

static void add_thread(struct crew *crew)
{
    /* The default of 8 MiB a thread would exhaust a capped address space. */
    pthread_attr_t attributes;
    pthread_attr_init(&attributes);
    pthread_attr_setstacksize(&attributes, 2 * MIB);
    pthread_t thread;
    if (!pthread_create(&thread, &attributes, work, crew))
        PUSH(crew->threads, thread);
    else if (!crew->threads.count)
        memory_exhausted();
    pthread_attr_destroy(&attributes);
}

void crew_add(struct crew *crew, task_fn *task, void *context, void *item, size_t count)
{
    struct task *added = xmalloc(sizeof *added);
    *added = (struct task){ NULL, task, context, item, count };
    pthread_mutex_lock(&crew->lock);
    *(crew->first ? &crew->last->next : &crew->first) = added;
    crew->last = added;
    if (++crew->unfinished > crew->threads.count && crew->threads.count < crew->thread_limit)
        add_thread(crew);
    pthread_cond_signal(&crew->work);
    pthread_mutex_unlock(&crew->lock);
}

void crew_share(struct crew *crew, task_fn *task, void *context, void *pointers, size_t count, size_t step)
{
    for (size_t at = 0; at < count; at += step)
        crew_add(crew, task, context, (char *)pointers + at * sizeof(void *), MIN(step, count - at));
}

void crew_wait(struct crew *crew)
{
    pthread_mutex_lock(&crew->lock);
    while (crew->unfinished)
        pthread_cond_wait(&crew->rest, &crew->lock);
    pthread_mutex_unlock(&crew->lock);
}

void crew_free(struct crew *crew)
{
    if (!crew)
        return;
    crew_wait(crew);
    pthread_mutex_lock(&crew->lock);
    crew->closing = true;
    pthread_cond_broadcast(&crew->work);
    pthread_mutex_unlock(&crew->lock);
    EACH (i, crew->threads)
        pthread_join(crew->threads.items[i], NULL);
    pthread_mutex_destroy(&crew->lock);
    pthread_cond_destroy(&crew->work);
    pthread_cond_destroy(&crew->rest);
    free(crew->threads.items);
    free(crew);
}

bool bell_open(struct bell *bell, struct error *err)
{
    int fds[2];
    if (pipe2(fds, O_CLOEXEC | O_NONBLOCK))
        return FAIL(err, errno, "cannot make a pipe");
    *bell = (struct bell){ fds[0], fds[1] };
    return true;
}

void bell_ring(const struct bell *bell)
{
    int saved = errno;
    ssize_t written = write(bell->ring_fd, "", 1); /* a full pipe is ringing already */
    (void)written;
    errno = saved;
}

void bell_silence(const struct bell *bell)
{
    char rings[256];
    while (read(bell->listen_fd, rings, sizeof rings) > 0)
        continue;
}

void bell_close(struct bell *bell)
{
    close(bell->listen_fd);
    close(bell->ring_fd);
}

double clock_seconds(void)
{
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (double)now.tv_sec + (double)now.tv_nsec / 1e9;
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
