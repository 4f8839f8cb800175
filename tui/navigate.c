/* Going from one folder to another, within a delivery or to a new one. */
#include "browser.h"

#include <errno.h>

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

static void show(struct browser *browser, struct delivery *delivery, struct node *folder, const char *select)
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
    view->all.count = view->rows.count = view->cursor = view->top = 0;
    view->problems_only = view->cursor_moved = false;
    view->stale = browser->dirty = browser->restat_wanted = true;
    free(view->name_to_select);
    view->name_to_select = wanted;
    buffer_cut(&view->filter, 0);
    view_clear_marks(view);
    browser->changed_files.count = 0;
    browser->navigation_serial++;
    if (!delivery->saved) {
        char *path = delivery_relative_path(folder);
        if (!delivery->operands.files.count && !delivery->operands.lists_only)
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
    show(browser, delivery, run_tree(delivery->run)->root, NULL);
}

static struct delivery *delivery_at(const struct browser *browser, const char *path)
{
    for (size_t i = browser->deliveries.count; i-- > 0;)
        if (!strcmp(browser->deliveries.items[i]->root, path))
            return browser->deliveries.items[i];
    return NULL;
}

void navigate_into(struct browser *browser, struct node *folder, const char *select)
{
    struct delivery *delivery = browser->view.delivery;
    char *path = delivery_full_path(delivery, folder);
    struct delivery *own = select || !folder->parent ? NULL : delivery_at(browser, path);
    free(path);
    if (own)
        show(browser, own, run_tree(own->run)->root, NULL);
    else
        show(browser, delivery, folder, select);
}

void navigate_to_row(struct browser *browser, struct node *node)
{
    struct view *view = &browser->view;
    size_t row = 0;
    while (row < view->rows.count && view->rows.items[row] != node)
        row++;
    if (row < view->rows.count)
        view_move(view, (int64_t)row - (int64_t)view->cursor);
    else
        navigate_into(browser, node->parent, node->name);
}

/* Opening a delivery, or finding a folder in one, and then showing it. */
struct navigation {
    struct job base; /* its delivery is the destination */
    uint64_t navigation_serial;
    char *root, *folder, *select;
    bool opens, saved, failed;
    struct delivery *replaces;
    struct node *found;
    struct error error;
};

static void open_destination(void *data)
{
    struct navigation *navigation = data;
    struct delivery *delivery = navigation->base.delivery;
    const char *source = delivery->options.source;
    if (navigation->opens && source && (!path_is_folder(source) || path_is_same(source, navigation->root)))
        navigation->failed =
            !FAIL(&navigation->error, 0, "the source must be another folder, and %s is not", source);
    else if (navigation->opens)
        navigation->failed =
            !delivery_open(delivery, navigation->root, navigation->saved, &navigation->error);
    if (navigation->failed)
        return;
    struct tree *tree = run_tree(delivery->run);
    navigation->found = tree_find(tree, navigation->folder);
    if (navigation->found)
        tree_inspect(tree, &navigation->found, 1);
    if (!navigation->found || navigation->found->kind != NODE_FOLDER) {
        error_set(&navigation->error, 0, "%s is no longer there", navigation->folder);
        navigation->found = NULL;
    }
}

static void replace(struct browser *browser, struct delivery *old, struct delivery *successor)
{
    EACH (i, browser->deliveries) {
        if (old && browser->deliveries.items[i] == old) {
            browser->deliveries.items[i] = successor;
            run_cancel(old->run);
            if (browser->view.delivery == old)
                browser->view.delivery = NULL;
            delivery_release(browser, old);
            return;
        }
    }
    PUSH(browser->deliveries, successor);
}

static void show_destination(struct browser *browser, void *data)
{
    struct navigation *navigation = data;
    struct delivery *delivery = navigation->base.delivery;
    bool current = navigation->navigation_serial == browser->navigation_serial;
    if (current && !navigation->found)
        dialog_message(browser, true, "%s", navigation->error.text);
    if (current && !navigation->failed) {
        bool problems_only = navigation->replaces && browser->view.problems_only;
        if (navigation->opens) {
            replace(browser, navigation->replaces, delivery);
            delivery_start(delivery);
        }
        show(browser, delivery, navigation->found ? navigation->found : run_tree(delivery->run)->root,
             navigation->select);
        browser->view.problems_only = browser->view.stale = problems_only;
    } else if (navigation->opens) {
        delivery_release(browser, delivery);
    }
    if (navigation->replaces)
        delivery_release(browser, navigation->replaces);
    free(navigation->root);
    free(navigation->folder);
    free(navigation->select);
}

/* With a root, the delivery is new and is opened there. */
static struct navigation *navigation_new(struct browser *browser, struct delivery *delivery, const char *root,
                                         const char *folder, const char *select)
{
    struct navigation *navigation = job_new(sizeof *navigation, delivery, open_destination, show_destination);
    navigation->navigation_serial = ++browser->navigation_serial;
    navigation->opens = root;
    navigation->root = root ? xstrdup(root) : NULL;
    navigation->folder = xstrdup(folder);
    navigation->select = select ? xstrdup(select) : NULL;
    return navigation;
}

void navigate_restart(struct browser *browser, struct delivery *successor)
{
    const struct view *view = &browser->view;
    char *folder = delivery_relative_path(view->folder);
    struct navigation *navigation = navigation_new(browser, successor, view->delivery->root, folder,
                                                   view_current(view) ? view_current(view)->name : NULL);
    navigation->replaces = view->delivery;
    view->delivery->references++;
    free(folder);
    job_start(browser, navigation);
}

static struct run_options plain_options(const struct browser *browser)
{
    struct run_options options = browser->start.options;
    options.selection = (struct selection){ 0 };
    options.mode = RUN_VERIFY;
    options.source = NULL;
    return options;
}

static void go(struct browser *browser, const char *real_folder, const char *select, bool saved)
{
    struct delivery *delivery = saved ? NULL : delivery_at(browser, real_folder);
    const char *inside = "";
    for (size_t i = browser->deliveries.count; !saved && !delivery && i-- > 0;) {
        struct delivery *other = browser->deliveries.items[i];
        const char *below = path_below(other->root, real_folder);
        if (below && delivery_covers(other, below, false)) {
            delivery = other;
            inside = below;
        }
    }
    struct run_options options = plain_options(browser);
    struct navigation *navigation =
        navigation_new(browser, delivery ? delivery : delivery_new(browser, &options),
                       delivery ? NULL : real_folder, inside, select);
    navigation->saved = saved;
    job_start(browser, navigation);
}

void navigate_up(struct browser *browser)
{
    const struct view *view = &browser->view;
    const char *root = view->delivery->root;
    if (view->folder->parent) {
        navigate_into(browser, view->folder->parent, view->folder->name);
    } else if (strcmp(root, "/") != 0 && !view->delivery->saved) {
        char *parent = path_folder(root);
        go(browser, parent, path_base(root), false);
        free(parent);
    }
}

char *navigate_typed_path(const struct browser *browser, const char *typed)
{
    const char *home = getenv("HOME");
    if (home && typed[0] == '~' && (!typed[1] || typed[1] == '/'))
        return xformat("%s%s", home, typed + 1);
    if (typed[0] == '/')
        return xstrdup(typed);
    const struct delivery *delivery = browser->view.delivery;
    char *here =
        delivery->saved ? path_folder(delivery->root) : delivery_full_path(delivery, browser->view.folder);
    char *path = xformat("%s/%s", strcmp(here, "/") ? here : "", typed);
    free(here);
    return path;
}

struct path_lookup {
    struct job base;
    uint64_t navigation_serial;
    char *path, *real;
    int errnum;
    bool is_folder, is_report;
};

static void look_up(void *data)
{
    struct path_lookup *lookup = data;
    lookup->real = realpath(lookup->path, NULL);
    lookup->errnum = errno;
    lookup->is_folder = path_is_folder(lookup->path);
    lookup->is_report = saved_report_is_at(lookup->path);
}

static void looked_up(struct browser *browser, void *data)
{
    struct path_lookup *lookup = data;
    char *folder = lookup->real ? path_folder(lookup->real) : NULL;
    bool whole = lookup->is_folder || lookup->is_report;
    if (lookup->navigation_serial == browser->navigation_serial && !folder)
        dialog_message(browser, true, "cannot open %s: %s", lookup->path, strerror(lookup->errnum));
    else if (lookup->navigation_serial == browser->navigation_serial)
        go(browser, whole ? lookup->real : folder, whole ? NULL : path_base(lookup->real), lookup->is_report);
    free(folder);
    free(lookup->path);
    free(lookup->real);
}

void navigate_to(struct browser *browser, const char *typed)
{
    struct path_lookup *lookup = job_new(sizeof *lookup, NULL, look_up, looked_up);
    lookup->navigation_serial = ++browser->navigation_serial;
    lookup->path = navigate_typed_path(browser, typed);
    job_start(browser, lookup);
}

void navigate_compare(struct browser *browser, const char *source)
{
    struct run_options options = plain_options(browser);
    char *from = navigate_typed_path(browser, source),
         *copy = delivery_full_path(browser->view.delivery, browser->view.folder);
    options.mode = RUN_COMPARE;
    options.source = from;
    struct delivery *delivery = delivery_new(browser, &options);
    delivery->chosen = true;
    delivery_request_folder(delivery, "", true);
    struct navigation *navigation = navigation_new(browser, delivery, copy, "", NULL);
    if (!browser->view.folder->parent) {
        navigation->replaces = browser->view.delivery;
        navigation->replaces->references++;
    }
    job_start(browser, navigation);
    free(from);
    free(copy);
}
