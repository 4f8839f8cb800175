/* Work that may wait, done on another thread and completed on the main one. */
#include "browser.h"

void *job_new(size_t size, struct delivery *delivery, void (*work)(void *),
              void (*done)(struct browser *, void *))
{
    struct job *job = xcalloc(1, size);
    *job = (struct job){ .delivery = delivery, .work = work, .done = done };
    if (delivery)
        delivery->references++;
    return job;
}

static void run_job(void *context, void *item, size_t count)
{
    (void)count;
    struct browser *browser = context;
    struct job *job = item;
    job->work(job);
    pthread_mutex_lock(&browser->finished_jobs_lock);
    job->next = browser->finished_jobs;
    browser->finished_jobs = job;
    pthread_mutex_unlock(&browser->finished_jobs_lock);
    wakeup_send(&browser->wakeup);
}

void job_start(struct browser *browser, void *job)
{
    ((struct job *)job)->browser = browser;
    thread_pool_add(browser->workers, run_job, browser, job, 1);
}

void job_collect_finished(struct browser *browser)
{
    pthread_mutex_lock(&browser->finished_jobs_lock);
    struct job *job = browser->finished_jobs;
    browser->finished_jobs = NULL;
    pthread_mutex_unlock(&browser->finished_jobs_lock);
    for (struct job *next; job; job = next) {
        next = job->next;
        if (job->done)
            job->done(browser, job);
        if (job->delivery)
            delivery_release(browser, job->delivery);
        free(job);
    }
}
