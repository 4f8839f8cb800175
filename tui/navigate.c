/* Going from one folder to another, within a delivery or to a new one. */
#include "navigate.h"
#include "destination.h"
#include "download_plan.h"
#include "resend.h"
#include "sumsight/overlay.h"
#include "watch.h"

struct scan_job {
    struct job base;
    struct node *folder;
};

static void scan_folder(void *data)
{
    struct scan_job *job = data;
    tree_scan(run_tree(job->base.delivery->run), job->folder);
}

static void folder_scanned(struct browser *browser, void *data)
{
    browser->dirty = true;
    if (browser->view.folder == ((struct scan_job *)data)->folder)
        view_refresh(&browser->view, true);
}

void navigate_show(struct browser *browser, struct delivery *delivery, struct node *folder,
                   const char *select)
{
    struct view *view = &browser->view;
    char *wanted = select ? xstrdup(select) : NULL;
    if (view->delivery != delivery) {
        /* A folder that was only browsed through is paused while it is off the screen. */
        if (view->delivery && !view->delivery->chosen)
            run_pause(view->delivery->run, true);
        run_pause(delivery->run, delivery->paused);
        memset(browser->rates, 0, sizeof browser->rates);
        browser->sampled_at = browser->rate = 0;
    }
    view->delivery = delivery;
    view->folder = folder;
    view_reset(view);
    view->name_to_select = wanted;
    browser->dirty = browser->restat_wanted = true;
    browser->changed_files.count = 0;
    browser->navigation_serial++;
    if (!delivery->saved) {
        char *path = node_path_string(folder);
        if (!delivery_has_operands(delivery))
            delivery_request_folder(delivery, path, false);
        free(path);
        struct scan_job *job = job_new(sizeof *job, delivery, scan_folder, folder_scanned);
        job->folder = folder;
        job_start(browser, job);
        watch_folder(browser);
    }
    view_refresh(view, true);
}

void navigate_begin(struct browser *browser, struct delivery *delivery)
{
    navigate_show(browser, delivery, run_tree(delivery->run)->root, NULL);
}

void navigate_into(struct browser *browser, struct node *folder, const char *select)
{
    struct delivery *delivery = browser->view.delivery;
    char *path = delivery_full_path(delivery, folder);
    struct delivery *own = select || !folder->parent ? NULL : delivery_at(browser, path);
    free(path);
    if (own)
        navigate_show(browser, own, run_tree(own->run)->root, NULL);
    else
        navigate_show(browser, delivery, folder, select);
}

void navigate_to_row(struct browser *browser, struct node *node)
{
    struct view *view = &browser->view;
    size_t row = view_row_of(view, node);
    if (row < view->rows.count)
        view_move(view, (int64_t)row - (int64_t)view->cursor);
    else
        navigate_into(browser, node->parent, node->name);
}

void navigate_to_parent(struct browser *browser, const char *location)
{
    char *parent = place_parent(location), *name = place_name(location);
    if (parent && store_is_url(parent))
        dialog_message(browser, false, "Opening %s...", parent);
    struct run_options options = navigation_plain_options(browser);
    if (parent)
        job_start(browser, navigation_to(browser, parent, name, &options));
    free(parent);
    free(name);
}

static void enter_archive(struct browser *browser, size_t index)
{
    (void)index;
    const char *place = browser->postponed.data;
    struct run_options options = navigation_inherited_options(browser);
    struct navigation *navigation = navigation_to(browser, place, NULL, &options);
    if (navigation->opens) {
        navigation->base.delivery->entered_as = xstrdup(place);
        delivery_request_folder(navigation->base.delivery, "", true);
    }
    dialog_message(browser, false, "Opening %s...", path_base(place));
    job_start(browser, navigation);
}

void navigate_postpone(struct browser *browser, const char *text)
{
    buffer_cut(&browser->postponed, 0);
    buffer_text(&browser->postponed, text);
}

void navigate_into_archive(struct browser *browser, struct node *file)
{
    const struct delivery *delivery = browser->view.delivery;
    char *place = delivery_full_path(delivery, file);
    /* A zip has an index. Inside another archive, the way to that index may lead through all of it. */
    bool has_index = archive_type_of_name(file->name) == ARCHIVE_ZIP && !delivery->is_in_archive;
    struct download_plan *plan = download_plan_new(browser, "Listing this archive");
    plan->is_upper_bound = true;
    if (!has_index && !delivery_at(browser, place))
        PUSH(plan->rows, file);
    navigate_postpone(browser, place);
    download_plan_ask(browser, enter_archive);
    free(place);
}

/* It goes back to its row, and not to the folder that it really is in. */
static bool leave_resent_archive(struct browser *browser)
{
    const char *place = browser->view.delivery->entered_as;
    for (size_t i = browser->deliveries.count; place && i-- > 0;) {
        struct delivery *outer = browser->deliveries.items[i];
        struct node *row = outer->is_retired ? NULL : resend_row_at(outer, place);
        if (row && !strcmp(node_resent_file(row)->location, place)) {
            navigate_show(browser, outer, row->parent, row->name);
            return true;
        }
    }
    return false;
}

void navigate_up(struct browser *browser)
{
    const struct view *view = &browser->view;
    const struct delivery *delivery = view->delivery;
    if (view->folder->parent)
        navigate_into(browser, view->folder->parent, view->folder->name);
    else if (!delivery->saved && !leave_resent_archive(browser))
        navigate_to_parent(browser, delivery->entered_as ? delivery->entered_as : delivery->root);
}
