/* The journal of a delivery's run, and resuming from it. */
#include "browser.h"

static void load_journal(void *data)
{
    journal_load(((struct job *)data)->delivery->journal);
}

static void journal_loaded(struct browser *browser, void *data)
{
    (void)browser;
    struct delivery *delivery = ((struct job *)data)->delivery;
    delivery->resumed = true;
    delivery_start(delivery);
}

static void resume(struct browser *browser, size_t index)
{
    (void)index;
    job_start(browser, job_new(sizeof(struct job), browser->view.delivery, load_journal, journal_loaded));
}

static void start_afresh(struct browser *browser, size_t index)
{
    (void)index;
    delivery_start(browser->view.delivery);
}

void delivery_start_or_resume(struct browser *browser)
{
    struct delivery *delivery = browser->view.delivery;
    if (delivery->can_resume && browser->start.policy.resume)
        resume(browser, 0);
    else if (delivery->can_resume && !browser->dialog.kind)
        dialog_question(browser, "An earlier run here was interrupted. Resume it?", resume, start_afresh);
    else
        delivery_start(delivery);
}

static void write_journal(void *data)
{
    struct delivery *delivery = ((struct job *)data)->delivery;
    journal_update(delivery->journal, delivery->run);
}

static void remove_journal(void *data)
{
    journal_remove(((struct job *)data)->delivery->journal);
}

static void journal_written(struct browser *browser, void *data)
{
    (void)browser;
    ((struct job *)data)->delivery->journal_busy = false;
}

void delivery_update_journal(struct browser *browser, struct delivery *delivery, bool idle)
{
    const int64_t *files = delivery->progress.totals.files;
    /* Only to look at a server is no run to resume, and it does not finish one that was interrupted. */
    bool only_looked = delivery->options.on_demand && !delivery->has_downloads;
    bool finished = idle && !files[STATUS_PENDING];
    double now = clock_seconds();
    if (!delivery->journal || !delivery->started || only_looked || delivery->journal_busy ||
        delivery->journal_done || (!finished && now < delivery->journal_at))
        return;
    delivery->journal_busy = true;
    delivery->journal_done = finished;
    delivery->journal_at = now + 0.5;
    job_start(browser,
              job_new(sizeof(struct job), delivery,
                      finished && !files[STATUS_ERROR] ? remove_journal : write_journal, journal_written));
}
