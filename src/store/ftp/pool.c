#include "pool.h"

#include "ftp.h"

/* A connection is added for this much work, which takes about as long as its login. A folder is listed twice,
 * and mostly has files that will follow. */
#define WORK_PER_LOGIN 3
#define WORK_OF_LISTING 3
#define IDLE_SECONDS 5

enum job_state { JOB_WAITING, JOB_RUNNING, JOB_DONE };

struct ftp_job {
    struct ftp_job *next;
    enum job_state state;
    bool is_abandoned;       /* while it was running */
    struct prefetch request; /* a copy, which only the connection that runs the job touches */
};

struct ftp_pool {
    struct server *server;
    struct thread_pool *threads;
    atomic_bool is_stopping;

    pthread_mutex_t lock; /* guards all that follows, and the states of the jobs */
    pthread_cond_t changed;
    struct ftp_job *first, *last; /* that wait */
    size_t waiting_work, workers, logged_in;
    double next_login_at;
    const struct worker *sends_password;
    bool was_refused;
};

struct worker {
    struct ftp_observer observer;
    struct ftp_pool *pool;
    struct server server; /* borrows the address and password, and has a connection and faults of its own */
    double login_at;
};

struct ftp_pool *ftp_pool_new(struct server *server)
{
    struct ftp_pool *pool = xcalloc(1, sizeof *pool);
    pool->server = server;
    pool->threads = thread_pool_new(server->protocol->connection_limit);
    pthread_mutex_init(&pool->lock, NULL);
    condition_open(&pool->changed);
    return pool;
}

static void free_job(struct ftp_job *job)
{
    prefetch_clear(&job->request);
    free(job);
}

static size_t work_of(const struct ftp_job *job)
{
    return job->request.kind == PREFETCH_LISTING ? WORK_OF_LISTING : 1;
}

/* Locked, as are the functions below that take no lock. */
static void unlink_job(struct ftp_pool *pool, const struct ftp_job *job)
{
    struct ftp_job *before = NULL, **link = &pool->first;
    for (; *link != job; link = &before->next)
        before = *link;
    *link = job->next;
    pool->last = pool->last == job ? before : pool->last;
    pool->waiting_work -= work_of(job);
}

/* Releases the lock meanwhile. False if the connection failed. */
static bool run_job(struct ftp_pool *pool, struct ftp_job *job, struct server *server)
{
    unlink_job(pool, job);
    job->state = JOB_RUNNING;
    pthread_mutex_unlock(&pool->lock);
    server->fault = FAULT_OF_PATH;
    job->request.is_whole = ftp_fetch_ahead(server, &job->request);
    pthread_mutex_lock(&pool->lock);
    job->state = JOB_DONE;
    pthread_cond_broadcast(&pool->changed);
    return server->fault == FAULT_OF_PATH || server->fault == FAULT_CHANGED;
}

static bool run_first_job(struct ftp_pool *pool, struct server *server)
{
    struct ftp_job *job = pool->first;
    bool is_connected = run_job(pool, job, server);
    if (job->is_abandoned)
        free_job(job);
    return is_connected;
}

static void end_password_turn(struct worker *worker)
{
    if (worker->pool->sends_password != worker)
        return;
    worker->pool->sends_password = NULL;
    pthread_cond_broadcast(&worker->pool->changed);
}

/* Refused passwords can lock an account. So one is sent at a time, and none after a refusal. */
static bool hear_reply(struct ftp_observer *observer, struct span line)
{
    struct worker *worker = (struct worker *)observer;
    struct ftp_pool *pool = worker->pool;
    bool asks_for_password = span_starts_nocase(line, "331 "), goes_on = true;
    if (!asks_for_password && !span_starts_nocase(line, "230"))
        return true;
    pthread_mutex_lock(&pool->lock);
    end_password_turn(worker);
    if (asks_for_password) {
        while (pool->sends_password && !pool->is_stopping)
            pthread_cond_wait(&pool->changed, &pool->lock);
        goes_on = !pool->was_refused && !pool->is_stopping;
        if (goes_on)
            pool->sends_password = worker;
    }
    pthread_mutex_unlock(&pool->lock);
    return goes_on;
}

/* Releases the lock meanwhile. */
static bool log_in(struct worker *worker)
{
    struct ftp_pool *pool = worker->pool;
    while (!pool->is_stopping && condition_wait_until(&pool->changed, &pool->lock, worker->login_at))
        continue;
    if (!pool->first || pool->was_refused)
        return false;
    pthread_mutex_unlock(&pool->lock);
    bool is_in = ftp_log_in(&worker->server);
    pthread_mutex_lock(&pool->lock);
    /* The server is full, so one more is given up, for whatever else uses the account. */
    if (!is_in && !pool->was_refused)
        server_limit_connections(pool->server, pool->logged_in);
    pool->was_refused |= !is_in;
    end_password_turn(worker);
    return is_in;
}

static bool has_job_for_worker(struct ftp_pool *pool)
{
    for (double deadline = clock_seconds() + IDLE_SECONDS; !pool->is_stopping;) {
        if (pool->logged_in >= pool->server->connection_limit)
            return false;
        if (pool->first)
            return true;
        if (!condition_wait_until(&pool->changed, &pool->lock, deadline))
            return false;
    }
    return false;
}

static void work(void *context, void *item, size_t count)
{
    (void)item, (void)count;
    struct worker *worker = context;
    struct ftp_pool *pool = worker->pool;
    pthread_mutex_lock(&pool->lock);
    if (log_in(worker)) {
        bool is_connected = true;
        pool->logged_in++;
        while (is_connected && has_job_for_worker(pool)) {
            is_connected = run_first_job(pool, &worker->server);
            /* libcurl logs in again by itself if it finds the connection closed. */
            pool->was_refused |= pool->sends_password == worker;
            end_password_turn(worker);
        }
        if (!is_connected)
            server_limit_connections(pool->server, pool->logged_in);
        pool->logged_in--;
    }
    pool->workers--;
    pthread_cond_broadcast(&pool->changed);
    pthread_mutex_unlock(&pool->lock);
    ftp_free(worker->server.state);
    free(worker);
}

static void add_worker_if_needed(struct ftp_pool *pool)
{
    struct server *server = pool->server;
    if (pool->was_refused || 1 + pool->workers >= server_connection_limit(server) ||
        pool->waiting_work < WORK_PER_LOGIN * (1 + pool->workers))
        return;
    struct worker *worker = xmalloc(sizeof *worker);
    *worker = (struct worker){ .observer = { hear_reply, &pool->is_stopping },
                               .pool = pool,
                               .server = { .protocol = server->protocol,
                                           .options = server->options,
                                           .address = server->address,
                                           .password = server->password },
                               .login_at = MAX(clock_seconds(), pool->next_login_at) };
    worker->server.state = ftp_new_like(server->state, &worker->server, &worker->observer);
    pool->next_login_at = worker->login_at + server->round_trip_seconds;
    pool->workers++;
    server->has_further_connections = true;
    thread_pool_add(pool->threads, work, worker, NULL, 0);
}

struct ftp_job *ftp_pool_add(struct ftp_pool *pool, const struct prefetch *prefetch)
{
    struct ftp_job *job = xmalloc(sizeof *job);
    *job = (struct ftp_job){ .request = { .kind = prefetch->kind, .file = prefetch->file } };
    job->request.file.path = xstrdup(prefetch->file.path);
    pthread_mutex_lock(&pool->lock);
    *(pool->last ? &pool->last->next : &pool->first) = job;
    pool->last = job;
    pool->waiting_work += work_of(job);
    add_worker_if_needed(pool);
    pthread_cond_broadcast(&pool->changed);
    pthread_mutex_unlock(&pool->lock);
    return job;
}

void ftp_pool_cancel(struct ftp_pool *pool, struct ftp_job *job)
{
    pthread_mutex_lock(&pool->lock);
    if (job->state == JOB_WAITING)
        unlink_job(pool, job);
    if (job->state == JOB_RUNNING)
        job->is_abandoned = true;
    else
        free_job(job);
    pthread_mutex_unlock(&pool->lock);
}

bool ftp_pool_finish(struct ftp_pool *pool, struct ftp_job *job, struct prefetch *prefetch)
{
    /* A job would break off the file that the first connection is reading. */
    bool can_help = !pool->server->active && !pool->server->given_up;
    pthread_mutex_lock(&pool->lock);
    if (can_help && job->state == JOB_WAITING)
        run_job(pool, job, pool->server);
    while (job->state == JOB_RUNNING) {
        if (can_help && pool->first)
            can_help = run_first_job(pool, pool->server);
        else
            pthread_cond_wait(&pool->changed, &pool->lock);
    }
    bool is_whole = job->request.is_whole;
    if (job->state == JOB_WAITING)
        unlink_job(pool, job);
    pthread_mutex_unlock(&pool->lock);
    if (is_whole) {
        prefetch->content = job->request.content;
        prefetch->listing = job->request.listing;
        prefetch->time = job->request.time;
        job->request = (struct prefetch){ .file = job->request.file };
    }
    free_job(job);
    return is_whole;
}

void ftp_pool_shed(struct ftp_pool *pool)
{
    pthread_mutex_lock(&pool->lock);
    pool->was_refused = true;
    pthread_cond_broadcast(&pool->changed);
    while (pool->workers >= pool->server->connection_limit)
        pthread_cond_wait(&pool->changed, &pool->lock);
    pthread_mutex_unlock(&pool->lock);
}

void ftp_pool_stop(struct ftp_pool *pool)
{
    pthread_mutex_lock(&pool->lock);
    pool->is_stopping = true;
    pthread_cond_broadcast(&pool->changed);
    pthread_mutex_unlock(&pool->lock);
}

void ftp_pool_free(struct ftp_pool *pool)
{
    thread_pool_free(pool->threads);
    pthread_mutex_destroy(&pool->lock);
    pthread_cond_destroy(&pool->changed);
    free(pool);
}
