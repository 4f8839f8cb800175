#include "sumsight/base.h"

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
    atomic_bool written_off;
};

static _Thread_local const struct task *own_task;

struct crew {
    pthread_mutex_t lock;
    pthread_cond_t work, rest;
    struct task *first, *last, *running;
    size_t unfinished, thread_limit, written_off;
    bool closing;
    VECTOR(pthread_t) threads;
};

/* Called and returns with the lock held. */
static void run_first_task(struct crew *crew)
{
    struct task *task = crew->first, **link = &crew->running;
    crew->first = task->next;
    task->next = crew->running;
    task->thread = pthread_self();
    own_task = crew->running = task;
    pthread_mutex_unlock(&crew->lock);
    task->run(task->context, task->item, task->count);
    pthread_mutex_lock(&crew->lock);
    while (*link != task)
        link = &(*link)->next;
    *link = task->next;
    if (!task->written_off && --crew->unfinished == 0)
        pthread_cond_broadcast(&crew->rest);
    free(task);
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
    condition_open(&crew->rest);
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

static void queue_task(struct crew *crew, task_fn *task, void *context, void *item, size_t count)
{
    struct task *added = xmalloc(sizeof *added);
    *added = (struct task){ .run = task, .context = context, .item = item, .count = count };
    *(crew->first ? &crew->last->next : &crew->first) = added;
    crew->last = added;
    if (crew->unfinished + crew->written_off > crew->threads.count &&
        crew->threads.count < crew->thread_limit + crew->written_off)
        add_thread(crew);
    pthread_cond_signal(&crew->work);
}

void crew_add(struct crew *crew, task_fn *task, void *context, void *item, size_t count)
{
    pthread_mutex_lock(&crew->lock);
    crew->unfinished++;
    queue_task(crew, task, context, item, count);
    pthread_mutex_unlock(&crew->lock);
}

static struct task *task_of(const struct crew *crew, pthread_t thread)
{
    struct task *task = crew->running;
    while (task && (task->written_off || !pthread_equal(task->thread, thread)))
        task = task->next;
    return task;
}

bool crew_employs(struct crew *crew, pthread_t thread)
{
    pthread_mutex_lock(&crew->lock);
    bool found = task_of(crew, thread);
    pthread_mutex_unlock(&crew->lock);
    return found;
}

void crew_write_off(struct crew *crew, pthread_t thread)
{
    pthread_mutex_lock(&crew->lock);
    struct task *task = task_of(crew, thread);
    if (task) {
        task->written_off = true;
        crew->written_off++;
        queue_task(crew, task->run, task->context, task->item, task->count);
    }
    pthread_mutex_unlock(&crew->lock);
}

bool task_is_written_off(void)
{
    return own_task && own_task->written_off;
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

bool crew_wait_for(struct crew *crew, double seconds)
{
    double deadline = clock_seconds() + seconds;
    pthread_mutex_lock(&crew->lock);
    while (crew->unfinished && condition_wait_until(&crew->rest, &crew->lock, deadline))
        continue;
    bool finished = !crew->unfinished;
    pthread_mutex_unlock(&crew->lock);
    return finished;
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

void pause_seconds(double seconds)
{
    struct timespec rest = { (time_t)seconds, (long)((seconds - (double)(time_t)seconds) * 1e9) };
    while (seconds > 0 && nanosleep(&rest, &rest) && errno == EINTR)
        continue;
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
