/* The start, and the main loop. */
#include "copy.h"
#include "download_plan.h"
#include "export_form.h"
#include "external.h"
#include "history.h"
#include "list_changes.h"
#include "navigate.h"
#include "recheck.h"
#include "table_info.h"
#include "terminal.h"
#include "viewer.h"
#include "watch.h"

#include <poll.h>
#include <unistd.h>

#define FRAME_SECONDS 0.05
#define RATE_SAMPLE_SECONDS 0.5
#define STALL_SECONDS 2
#define CONTENT_WAIT_MS 2
#define JOB_THREADS 24

static void sample_rate(struct browser *browser, double now)
{
    const struct progress *progress = &browser->view.delivery->progress;
    if (browser->sampled_at && now < browser->sampled_at + RATE_SAMPLE_SECONDS)
        return;
    if (browser->sampled_at) {
        double rate = (double)(progress->bytes_read - browser->sampled_bytes) / (now - browser->sampled_at);
        memmove(browser->rates, browser->rates + 1, sizeof browser->rates - sizeof *browser->rates);
        browser->rates[RATE_SAMPLES - 1] = rate;
        browser->rate = browser->rate >= 1 ? 0.8 * browser->rate + 0.2 * rate : rate;
    }
    browser->sampled_at = now;
    browser->sampled_bytes = progress->bytes_read;
    browser->dirty = true;
}

static void notice_stall(struct browser *browser, double now)
{
    const struct delivery *delivery = browser->view.delivery;
    uint64_t activity = delivery->progress.generation + (uint64_t)delivery->progress.bytes_read;
    if (activity != browser->activity) {
        browser->activity = activity;
        browser->active_at = now;
        browser->dirty = true;
        buffer_cut(&browser->waiting_for, 0);
    } else if (now > browser->active_at + STALL_SECONDS && !browser->waiting_for.length) {
        const struct node *node = watchdog_awaited(&run_tree(delivery->run)->watchdog);
        if (node)
            node_path(&browser->waiting_for, node, NULL);
        browser->dirty |= node != NULL;
        if (node && !node->parent)
            buffer_text(&browser->waiting_for, delivery->root);
    }
}

/* Returns whether work is under way, so that the loop must wake up regularly. */
static bool update_state(struct browser *browser)
{
    bool working = false;
    job_collect_finished(browser);
    EACH (i, browser->deliveries) {
        struct delivery *delivery = browser->deliveries.items[i];
        delivery_update(browser, delivery);
        working |= delivery->progress.phase != PHASE_IDLE && !delivery->paused &&
                   (delivery->chosen || delivery == browser->view.delivery);
    }
    history_record_changes(browser);
    double now = clock_seconds();
    notice_stall(browser, now);
    recheck_after_stall(browser);
    sign_off_update(browser);
    copy_update(browser);
    download_plan_update(browser);
    if (working)
        sample_rate(browser, now);
    else
        browser->sampled_at = 0;
    view_update(browser);
    viewer_update(browser);
    preview_update(browser);
    table_info_update(browser);
    export_preview_update(browser);
    export_update(browser);
    browser->dirty |= browser->export.job || list_refresh_percent(browser) >= 0;
    return working || copy_is_under_way(browser) ||
           browser->view.delivery->stalls.given_up > browser->view.delivery->stalls.answered;
}

/* When the job began that the viewer or the preview is waiting for; 0 if there is none. */
static double content_busy_since(const struct browser *browser)
{
    if (!browser->viewer)
        return preview_busy_since(browser);
    return browser->viewer->is_busy ? browser->viewer->busy_since : 0;
}

/* Content is mostly there in well under a millisecond, and to wait for it saves a frame without it. */
static void await_content(struct browser *browser)
{
    if (clock_seconds() < content_busy_since(browser) + CONTENT_WAIT_MS / 1000.0 &&
        poll(&(struct pollfd){ browser->wakeup.listen_fd, POLLIN, 0 }, 1, CONTENT_WAIT_MS) > 0)
        job_collect_finished(browser);
}

/* Returns early when a key is pressed or the run finishes. */
static void sleep_until(struct browser *browser, bool was_working, double deadline)
{
    struct pollfd keys = { STDIN_FILENO, POLLIN, 0 };
    while (clock_seconds() < deadline && !(was_working && results_wait(browser->view.delivery->run, 0)) &&
           !poll(&keys, 1, 5))
        continue;
}

/* False if the terminal has gone. Results are looked at once a frame, but a key at once. */
static bool wait_for_events(struct browser *browser, bool working, double frame_at)
{
    struct pollfd fds[] = { { terminal_is_lent() ? -1 : STDIN_FILENO, POLLIN, 0 },
                            { browser->wakeup.listen_fd, POLLIN, 0 },
                            { browser->watch_fd, POLLIN, 0 } };
    double busy_since = content_busy_since(browser);
    int ready = poll(fds, COUNT(fds), busy_since ? 100 : working ? 250 : -1);
    bool awaits_content = clock_seconds() < busy_since + VIEWER_SLOW_SECONDS;
    if (ready > 0 && !fds[0].revents && (fds[2].revents || browser->view.rows.count) &&
        !browser->types_in_flight && !browser->view.is_awaited && !awaits_content)
        sleep_until(browser, browser->view.delivery->progress.phase != PHASE_IDLE, frame_at + FRAME_SECONDS);
    if (fds[1].revents)
        wakeup_clear(&browser->wakeup);
    if (fds[2].revents)
        watch_read_events(browser);
    return !(fds[0].revents & (POLLHUP | POLLERR | POLLNVAL));
}

static void loop(struct browser *browser)
{
    double frame_at = 0;
    while (!browser->quitting) {
        terminal_read(browser);
        bool working = update_state(browser);
        if (browser->quitting)
            break;
        await_content(browser);
        if (browser->dirty && !terminal_is_lent()) {
            draw(browser);
            frame_at = clock_seconds();
            browser->dirty = false;
        }
        preview_update(browser); /* the frame may have changed its size */
        watch_rows(browser);
        browser->quitting = !wait_for_events(browser, working, frame_at);
    }
}

/* NULL on failure. */
static struct delivery *open_first(struct browser *browser, struct error *err)
{
    const struct tui_start *start = &browser->start;
    bool is_url = store_is_url(start->root);
    struct delivery *delivery = is_url ? delivery_new_placeholder(browser, err) : delivery_new_first(browser);
    PUSH(browser->deliveries, delivery);
    if (!is_url)
        delivery_open(delivery, start->root, start->saved, err);
    return delivery->run ? delivery : NULL;
}

void tui_run(const struct tui_start *start, struct error *err)
{
    static struct browser browser = { .finished_jobs_lock = PTHREAD_MUTEX_INITIALIZER,
                                      .watch = -1,
                                      .mouse = true };
    browser.start = *start;
    struct delivery *delivery = wakeup_open(&browser.wakeup, err) ? open_first(&browser, err) : NULL;
    if (!delivery || !terminal_open(&browser.wakeup, err))
        return;
    terminal_set_mouse(true);
    browser.workers = thread_pool_new(JOB_THREADS);
    browser.watch_fd = os_watch_open();
    navigate_begin(&browser, delivery);
    if (delivery->is_placeholder)
        navigate_connect(&browser);
    else
        delivery_start_or_resume(&browser);
    loop(&browser);
    quit_browser(&browser);
}
