/* Going from one folder to another, within a delivery or to a new one. */
#include "browser.h"

#include <errno.h>

struct listing {
    struct chore chore;
    struct node *folder;
};

static void list_folder(void *chore)
{
    struct listing *listing = chore;
    tree_scan(run_tree(listing->chore.delivery->run), listing->folder);
}

static void folder_listed(struct browser *browser, void *chore)
{
    browser->dirty = true;
    if (browser->view.folder == ((struct listing *)chore)->folder)
        view_refresh(&browser->view, true);
}

static void show(struct browser *browser, struct delivery *delivery, struct node *folder, const char *select)
{
    struct view *view = &browser->view;
    char *wanted = select ? xstrdup(select) : NULL;
    if (view->delivery != delivery) {
        /* A folder that was only passed through rests while it is off the screen. */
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
    free(view->wanted_name);
    view->wanted_name = wanted;
    buffer_cut(&view->filter, 0);
    view_clear_marks(view);
    browser->touched.count = 0;
    browser->journey++;
    if (!delivery->saved) {
        char *path = relative_path(folder);
        if (!delivery->named.files.count && !delivery->named.lists_only)
            delivery_want(delivery, path, false);
        free(path);
        struct listing *listing = chore_new(sizeof *listing, delivery, list_folder, folder_listed);
        listing->folder = folder;
        chore_start(browser, listing);
        watch_folder(browser);
    }
    view_refresh(view, true);
}

void travel_begin(struct browser *browser, struct delivery *delivery)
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

void travel_into(struct browser *browser, struct node *folder, const char *select)
{
    struct delivery *delivery = browser->view.delivery;
    char *path = full_path(delivery, folder);
    struct delivery *own = select || !folder->parent ? NULL : delivery_at(browser, path);
    free(path);
    if (own)
        show(browser, own, run_tree(own->run)->root, NULL);
    else
        show(browser, delivery, folder, select);
}

void travel_to_row(struct browser *browser, struct node *node)
{
    struct view *view = &browser->view;
    size_t row = 0;
    while (row < view->rows.count && view->rows.items[row] != node)
        row++;
    if (row < view->rows.count)
        view_move(view, (int64_t)row - (int64_t)view->cursor);
    else
        travel_into(browser, node->parent, node->name);
}

/* Opening a delivery, or finding a folder in one, and then showing it. */
struct trip {
    struct chore chore; /* its delivery is the destination */
    uint64_t journey;
    char *root, *folder, *select;
    bool opens, saved, failed;
    struct delivery *replaces;
    struct node *found;
    struct error error;
};

static void make_trip(void *chore)
{
    struct trip *trip = chore;
    struct delivery *delivery = trip->chore.delivery;
    const char *source = delivery->options.source;
    if (trip->opens && source && (!path_is_folder(source) || path_is_same(source, trip->root)))
        trip->failed = !FAIL(&trip->error, 0, "the source must be another folder, and %s is not", source);
    else if (trip->opens)
        trip->failed = !delivery_open(delivery, trip->root, trip->saved, &trip->error);
    if (trip->failed)
        return;
    struct tree *tree = run_tree(delivery->run);
    trip->found = tree_find(tree, trip->folder);
    if (trip->found)
        tree_inspect(tree, &trip->found, 1);
    if (!trip->found || trip->found->kind != NODE_FOLDER) {
        error_set(&trip->error, 0, "%s is no longer there", trip->folder);
        trip->found = NULL;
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

static void arrive(struct browser *browser, void *chore)
{
    struct trip *trip = chore;
    struct delivery *delivery = trip->chore.delivery;
    bool current = trip->journey == browser->journey;
    if (current && !trip->found)
        say(browser, true, "%s", trip->error.text);
    if (current && !trip->failed) {
        bool problems_only = trip->replaces && browser->view.problems_only;
        if (trip->opens) {
            replace(browser, trip->replaces, delivery);
            delivery_start(delivery);
        }
        show(browser, delivery, trip->found ? trip->found : run_tree(delivery->run)->root, trip->select);
        browser->view.problems_only = browser->view.stale = problems_only;
    } else if (trip->opens) {
        delivery_release(browser, delivery);
    }
    if (trip->replaces)
        delivery_release(browser, trip->replaces);
    free(trip->root);
    free(trip->folder);
    free(trip->select);
}

/* With a root, the delivery is new and is opened there. */
static struct trip *plan_trip(struct browser *browser, struct delivery *delivery, const char *root,
                              const char *folder, const char *select)
{
    struct trip *trip = chore_new(sizeof *trip, delivery, make_trip, arrive);
    trip->journey = ++browser->journey;
    trip->opens = root;
    trip->root = root ? xstrdup(root) : NULL;
    trip->folder = xstrdup(folder);
    trip->select = select ? xstrdup(select) : NULL;
    return trip;
}

void travel_restart(struct browser *browser, struct delivery *successor)
{
    const struct view *view = &browser->view;
    char *folder = relative_path(view->folder);
    struct trip *trip = plan_trip(browser, successor, view->delivery->root, folder,
                                  view_current(view) ? view_current(view)->name : NULL);
    trip->replaces = view->delivery;
    view->delivery->holders++;
    free(folder);
    chore_start(browser, trip);
}

static struct run_options plain_options(const struct browser *browser)
{
    struct run_options options = browser->start.options;
    options.selection = (struct selection){ 0 };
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
    struct trip *trip = plan_trip(browser, delivery ? delivery : delivery_new(browser, &options),
                                  delivery ? NULL : real_folder, inside, select);
    trip->saved = saved;
    chore_start(browser, trip);
}

void travel_up(struct browser *browser)
{
    const struct view *view = &browser->view;
    const char *root = view->delivery->root;
    if (view->folder->parent) {
        travel_into(browser, view->folder->parent, view->folder->name);
    } else if (strcmp(root, "/") != 0 && !view->delivery->saved) {
        char *parent = path_folder(root);
        go(browser, parent, path_base(root), false);
        free(parent);
    }
}

char *typed_path(const struct browser *browser, const char *typed)
{
    const char *home = getenv("HOME");
    if (home && typed[0] == '~' && (!typed[1] || typed[1] == '/'))
        return xformat("%s%s", home, typed + 1);
    if (typed[0] == '/')
        return xstrdup(typed);
    const struct delivery *delivery = browser->view.delivery;
    char *here = delivery->saved ? path_folder(delivery->root) : full_path(delivery, browser->view.folder);
    char *path = xformat("%s/%s", strcmp(here, "/") ? here : "", typed);
    free(here);
    return path;
}

struct lookup {
    struct chore chore;
    uint64_t journey;
    char *path, *real;
    int errnum;
    bool is_folder, is_report;
};

static void look_up(void *chore)
{
    struct lookup *lookup = chore;
    lookup->real = realpath(lookup->path, NULL);
    lookup->errnum = errno;
    lookup->is_folder = path_is_folder(lookup->path);
    lookup->is_report = path_is_saved_report(lookup->path);
}

static void looked_up(struct browser *browser, void *chore)
{
    struct lookup *lookup = chore;
    char *folder = lookup->real ? path_folder(lookup->real) : NULL;
    bool whole = lookup->is_folder || lookup->is_report;
    if (lookup->journey == browser->journey && !folder)
        say(browser, true, "cannot open %s: %s", lookup->path, strerror(lookup->errnum));
    else if (lookup->journey == browser->journey)
        go(browser, whole ? lookup->real : folder, whole ? NULL : path_base(lookup->real), lookup->is_report);
    free(folder);
    free(lookup->path);
    free(lookup->real);
}

void travel_to(struct browser *browser, const char *typed)
{
    struct lookup *lookup = chore_new(sizeof *lookup, NULL, look_up, looked_up);
    lookup->journey = ++browser->journey;
    lookup->path = typed_path(browser, typed);
    chore_start(browser, lookup);
}

void travel_compare(struct browser *browser, const char *source)
{
    struct run_options options = plain_options(browser);
    char *from = typed_path(browser, source), *copy = full_path(browser->view.delivery, browser->view.folder);
    options.source = from;
    struct delivery *delivery = delivery_new(browser, &options);
    delivery->chosen = true;
    delivery_want(delivery, "", true);
    struct trip *trip = plan_trip(browser, delivery, copy, "", NULL);
    if (!browser->view.folder->parent) {
        trip->replaces = browser->view.delivery;
        trip->replaces->holders++;
    }
    chore_start(browser, trip);
    free(from);
    free(copy);
}
