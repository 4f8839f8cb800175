/* The viewer's state. Each key adds a step, and one job at a time takes the next step in every pane. */
#include "viewer.h"

#include "download_plan.h"

#define STEP_LIMIT 64

bool viewer_can_show(const struct delivery *delivery, const struct node *node)
{
    return node && !delivery->saved && node->kind == NODE_FILE;
}

struct node *viewer_current_row(const struct browser *browser)
{
    return browser->viewer ? browser->viewer->row : view_current(&browser->view);
}

struct viewer *viewer_new(struct browser *browser, struct node *row)
{
    struct viewer *viewer = xcalloc(1, sizeof *viewer);
    viewer->delivery = browser->viewer ? browser->viewer->delivery : browser->view.delivery;
    viewer->delivery->references++;
    viewer->row = row;
    viewer->options.ascii_only = !paint_is_unicode();
    viewer_close(browser);
    return browser->viewer = viewer;
}

void viewer_add_pane(struct viewer *viewer, struct run *run, struct node *node, const char *side)
{
    struct file_content *content = content_new(run_tree(run), node, &viewer->options, &viewer->control);
    viewer->panes[viewer->pane_count++] = (struct pane){ run, node, side, content };
}

void viewer_open(struct browser *browser, struct node *file)
{
    struct viewer *viewer = viewer_new(browser, file);
    viewer_add_pane(viewer, viewer->delivery->run, file, NULL);
    viewer_add_step(browser, (struct viewer_step){ CONTENT_SCROLL });
}

void viewer_plan_download(struct browser *browser, const char *action)
{
    const struct viewer *viewer = browser->viewer;
    struct download_plan *plan =
        download_plan_of(browser, viewer ? viewer->delivery : browser->view.delivery, action);
    if (viewer && viewer->pane_count > 1)
        download_plan_add_source(plan, plan->delivery->options.source);
    else if (viewer && viewer->panes[0].run != plan->run)
        download_plan_use_source(plan);
    plan->is_upper_bound = true;
    PUSH(plan->rows, viewer ? viewer->panes[0].node : view_current(&browser->view));
}

static void drop_steps(struct viewer *viewer, size_t kept)
{
    while (viewer->steps.count > kept)
        free(viewer->steps.items[--viewer->steps.count].pattern);
}

struct closing_job {
    struct job base;
    struct viewer *viewer;
};

static void close_contents(void *data)
{
    const struct viewer *viewer = ((struct closing_job *)data)->viewer;
    for (size_t i = 0; i < viewer->pane_count; i++)
        content_close(viewer->panes[i].content);
}

static void free_viewer(struct browser *browser, void *data)
{
    struct viewer *viewer = ((struct closing_job *)data)->viewer;
    for (size_t i = 0; i < viewer->pane_count; i++)
        window_free(&viewer->panes[i].window);
    drop_steps(viewer, 0);
    free(viewer->steps.items);
    buffer_free(&viewer->pattern);
    buffer_free(&viewer->difference);
    delivery_release(browser, viewer->delivery);
    free(viewer);
}

static void start_closing(struct browser *browser, struct viewer *viewer)
{
    struct closing_job *job = job_new(sizeof *job, NULL, close_contents, free_viewer);
    job->viewer = viewer;
    job_start(browser, job);
}

void viewer_close(struct browser *browser)
{
    struct viewer *viewer = browser->viewer;
    browser->viewer = NULL;
    if (!viewer)
        return;
    viewer->is_closed = true;
    viewer->control.cancelled = true;
    if (!viewer->is_busy)
        start_closing(browser, viewer);
}

void viewer_cancel(struct browser *browser)
{
    browser->viewer->control.cancelled = true;
    drop_steps(browser->viewer, browser->viewer->is_busy);
}

struct step_job {
    struct job base;
    struct viewer *viewer;
    struct content_request request;
    bool finds_difference;
    struct buffer difference;
    struct window windows[2];
    bool is_shown[2];
};

static void take_step(void *data)
{
    struct step_job *job = data;
    struct viewer *viewer = job->viewer;
    if (job->finds_difference)
        content_mark_difference(viewer->panes[0].content, viewer->panes[1].content, job->request.amount,
                                &job->difference);
    for (size_t i = 0; i < viewer->pane_count; i++)
        job->is_shown[i] = content_show(viewer->panes[i].content, &job->request, &job->windows[i]);
}

static void take_windows(struct viewer *viewer, struct step_job *job)
{
    for (size_t i = 0; i < viewer->pane_count; i++) {
        struct pane *pane = &viewer->panes[i];
        window_free(job->is_shown[i] ? &pane->window : &job->windows[i]);
        if (job->is_shown[i])
            pane->window = job->windows[i];
    }
    if (job->difference.length) {
        buffer_free(&viewer->difference);
        viewer->difference = job->difference;
    }
}

static void report_step(struct browser *browser, struct viewer *viewer, const struct step_job *job)
{
    const struct window *first = &viewer->panes[0].window,
                        *last = &viewer->panes[viewer->pane_count - 1].window;
    if (!job->is_shown[viewer->pane_count - 1]) {
        dialog_message(browser, false, "Cancelled.");
        return;
    }
    viewer->has_windows = true;
    if (first->failure && last->failure)
        dialog_message(browser, true, "%s", first->failure);
    else if (job->request.action > CONTENT_GO_TO_END)
        viewer->left = viewer_left_for_mark(first, viewer->width, viewer->left);
}

static void start_next_step(struct browser *browser, struct viewer *viewer);

static void step_taken(struct browser *browser, void *data)
{
    struct step_job *job = data;
    struct viewer *viewer = job->viewer;
    take_windows(viewer, job);
    free(viewer->steps.items[0].pattern);
    memmove(viewer->steps.items, viewer->steps.items + 1,
            --viewer->steps.count * sizeof *viewer->steps.items);
    viewer->is_busy = false;
    if (viewer->is_closed) {
        start_closing(browser, viewer);
        return;
    }
    report_step(browser, viewer, job);
    browser->dirty = true;
    start_next_step(browser, viewer);
}

static void start_next_step(struct browser *browser, struct viewer *viewer)
{
    if (viewer->is_busy || !viewer->steps.count)
        return;
    const struct viewer_step *step = &viewer->steps.items[0];
    struct box box = viewer_pane_box(viewer, 0);
    struct step_job *job = job_new(sizeof *job, NULL, take_step, step_taken);
    job->viewer = viewer;
    job->request =
        (struct content_request){ step->action, step->amount, step->pattern, box.width, box.height };
    job->finds_difference = step->finds_difference;
    viewer->width = box.width;
    viewer->height = box.height;
    viewer->control.cancelled = false;
    viewer->is_busy = true;
    viewer->busy_since = clock_seconds();
    job_start(browser, job);
}

/* Scrolling in one direction adds up while it waits, so a key that is held does not run on afterwards. */
static bool adds_to(const struct viewer_step *waiting, const struct viewer_step *step)
{
    return waiting->action == CONTENT_SCROLL && step->action == CONTENT_SCROLL &&
           (waiting->amount < 0) == (step->amount < 0);
}

void viewer_add_step(struct browser *browser, struct viewer_step step)
{
    struct viewer *viewer = browser->viewer;
    size_t count = viewer->steps.count;
    if (count > 1 && adds_to(&viewer->steps.items[count - 1], &step))
        viewer->steps.items[count - 1].amount += step.amount;
    else if (count < STEP_LIMIT)
        PUSH(viewer->steps, step);
    else
        free(step.pattern);
    start_next_step(browser, viewer);
}

void viewer_update(struct browser *browser)
{
    struct viewer *viewer = browser->viewer;
    if (!viewer)
        return;
    struct box box = viewer_pane_box(viewer, 0);
    if (viewer->is_busy)
        browser->dirty |= clock_seconds() > viewer->busy_since + VIEWER_SLOW_SECONDS;
    else if (box.width != viewer->width || box.height != viewer->height)
        viewer_add_step(browser, (struct viewer_step){ CONTENT_SCROLL });
}
