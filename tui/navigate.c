/* Going from one folder to another, within a delivery or to a new one. */
#include "browser.h"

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
    show(browser, delivery, run_tree(delivery->run)->root, NULL);
}

static struct delivery *delivery_at(const struct browser *browser, const char *path)
{
    for (size_t i = browser->deliveries.count; i-- > 0;) {
        struct delivery *delivery = browser->deliveries.items[i];
        if (!delivery->is_placeholder &&
            (!strcmp(delivery->root, path) || (delivery->entered_as && !strcmp(delivery->entered_as, path))))
            return delivery;
    }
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
    size_t row = view_row_of(view, node);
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
    bool is_first; /* what the command line asked for */
    struct delivery *replaces;
    struct node *found;
    struct error error;
};

static bool check_source(const struct run_options *options, const char *copy, struct error *err)
{
    struct place_info source;
    if (!place_inspect(options->source, &options->tree, &source, err))
        return false;
    bool is_other_folder = source.is_folder && !place_is_same(source.location, copy);
    free(source.location);
    return is_other_folder ||
           FAIL(err, 0, "the source must be another folder, and %s is not", options->source);
}

/* A server that cannot be reached is a message, and what is on screen stays. A compressed tar is listed only
 * once it is on screen, since that takes as long as reading it. */
static bool check_server(const struct delivery *delivery, struct error *err)
{
    struct tree *tree = run_tree(delivery->run);
    if (!delivery->is_on_server || tree->store->is_solid || tree_scan(tree, tree->root))
        return true;
    return FAIL(err, 0, "cannot open %s: %s", delivery->root, node_problem(tree->root));
}

static bool open_delivery(struct navigation *navigation, struct error *err)
{
    struct delivery *delivery = navigation->base.delivery;
    if (delivery->options.source && !check_source(&delivery->options, navigation->root, err))
        return false;
    return delivery_open(delivery, navigation->root, navigation->saved, err) && check_server(delivery, err);
}

static void open_destination(void *data)
{
    struct navigation *navigation = data;
    struct delivery *delivery = navigation->base.delivery;
    navigation->failed = navigation->opens && !open_delivery(navigation, &navigation->error);
    if (navigation->failed)
        return;
    struct tree *tree = run_tree(delivery->run);
    navigation->found = tree_find(tree, navigation->folder);
    if (navigation->found && navigation->found != tree->root)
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

static void show_failure(struct browser *browser, const struct error *err)
{
    struct delivery *delivery = browser->view.delivery;
    if (delivery->is_placeholder)
        delivery->failure = arena_text(&delivery->text, err->text);
    dialog_message(browser, true, "%s", delivery->is_placeholder ? "" : err->text);
}

static void show_destination(struct browser *browser, void *data)
{
    struct navigation *navigation = data;
    struct delivery *delivery = navigation->base.delivery;
    bool current = navigation->navigation_serial == browser->navigation_serial;
    if (current && !navigation->found)
        show_failure(browser, &navigation->error);
    else if (current && !delivery_is_local(delivery))
        buffer_cut(&browser->message, 0); /* that it is being opened */
    if (current && !navigation->failed) {
        bool problems_only = navigation->replaces && browser->view.problems_only;
        if (navigation->opens)
            replace(browser,
                    browser->view.delivery->is_placeholder ? browser->view.delivery : navigation->replaces,
                    delivery);
        if (navigation->opens && !navigation->is_first)
            delivery_start(delivery);
        show(browser, delivery, navigation->found ? navigation->found : run_tree(delivery->run)->root,
             problems_only ? NULL : navigation->select);
        if (problems_only) {
            browser->view.problems_only = true;
            browser->view.name_to_select = navigation->select ? xstrdup(navigation->select) : NULL;
        }
        if (navigation->is_first)
            delivery_start_or_resume(browser);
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
    char *folder = node_path_string(view->folder);
    char *select = view->whole_tree ? NULL : view_current_name(view);
    struct navigation *navigation = navigation_new(browser, successor, view->delivery->root, folder, select);
    free(select);
    navigation->replaces = view->delivery;
    view->delivery->references++;
    successor->entered_as = view->delivery->entered_as ? xstrdup(view->delivery->entered_as) : NULL;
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

/* The delivery that is at a location, or that already verifies the folder there. Sets *inside to the path. */
static struct delivery *delivery_with(const struct browser *browser, const char *location, char **inside)
{
    *inside = NULL;
    struct delivery *found = delivery_at(browser, location);
    for (size_t i = browser->deliveries.count; !found && i-- > 0;) {
        struct delivery *other = browser->deliveries.items[i];
        char *below = place_below(other->root, location);
        const struct node *node = below ? tree_find_scanned(run_tree(other->run), below) : NULL;
        if (node && node->kind == NODE_FOLDER && delivery_covers(other, below, false)) {
            *inside = below;
            return other;
        }
        free(below);
    }
    return found;
}

static struct navigation *navigation_to(struct browser *browser, const char *location, const char *select)
{
    char *inside;
    struct delivery *known = delivery_with(browser, location, &inside);
    struct run_options options = plain_options(browser);
    struct navigation *navigation = navigation_new(browser, known ? known : delivery_new(browser, &options),
                                                   known ? NULL : location, inside ? inside : "", select);
    free(inside);
    return navigation;
}

static void go_to_parent(struct browser *browser, const char *location)
{
    char *parent = place_parent(location), *name = place_name(location);
    if (parent && store_is_url(parent))
        dialog_message(browser, false, "Opening %s...", parent);
    if (parent)
        job_start(browser, navigation_to(browser, parent, name));
    free(parent);
    free(name);
}

static void enter_archive(struct browser *browser, size_t index)
{
    (void)index;
    const char *place = browser->postponed.data;
    struct navigation *navigation = navigation_to(browser, place, NULL);
    if (navigation->opens) {
        navigation->base.delivery->entered_as = xstrdup(place);
        delivery_request_folder(navigation->base.delivery, "", true);
    }
    dialog_message(browser, false, "Opening %s...", path_base(place));
    job_start(browser, navigation);
}

static void postpone(struct browser *browser, const char *text)
{
    buffer_cut(&browser->postponed, 0);
    buffer_text(&browser->postponed, text);
}

void navigate_into_archive(struct browser *browser, const struct node *file)
{
    const struct delivery *delivery = browser->view.delivery;
    char *place = delivery_full_path(delivery, file);
    /* A zip has an index. Inside another archive, the way to that index may lead through all of it. */
    bool has_index = archive_type_of_name(file->name) == ARCHIVE_ZIP && !delivery->is_in_archive;
    char *action = xformat("To list it may download all of its %s", label_size(MAX(file->size, 0)).text);
    postpone(browser, place);
    dialog_ask_to_download(browser, delivery->is_on_server && !has_index && !delivery_at(browser, place),
                           action, enter_archive);
    free(action);
    free(place);
}

void navigate_up(struct browser *browser)
{
    const struct view *view = &browser->view;
    const struct delivery *delivery = view->delivery;
    if (view->folder->parent)
        navigate_into(browser, view->folder->parent, view->folder->name);
    else if (!delivery->saved)
        go_to_parent(browser, delivery->entered_as ? delivery->entered_as : delivery->root);
}

struct place_lookup {
    struct job base;
    uint64_t navigation_serial;
    char *place;
    struct place_info info;
    bool is_first, is_report, found;
    struct error error;
};

static void look_up(void *data)
{
    struct place_lookup *lookup = data;
    const struct tree_options *options = &lookup->base.browser->start.options.tree;
    lookup->found = place_inspect(lookup->place, options, &lookup->info, &lookup->error);
    lookup->is_report = lookup->found && lookup->info.is_local && saved_report_is_at(lookup->place);
}

static void go_to_found(struct browser *browser, const struct place_lookup *lookup)
{
    const char *location = lookup->info.location;
    if (!lookup->info.is_folder && !lookup->is_report) {
        go_to_parent(browser, location);
        return;
    }
    struct navigation *navigation;
    if (lookup->is_first || lookup->is_report) {
        struct run_options options = plain_options(browser);
        struct delivery *delivery =
            lookup->is_first ? delivery_new_first(browser) : delivery_new(browser, &options);
        navigation = navigation_new(browser, delivery, location, "", NULL);
    } else {
        navigation = navigation_to(browser, location, NULL);
    }
    navigation->saved = lookup->is_report;
    navigation->is_first = lookup->is_first;
    job_start(browser, navigation);
}

static void looked_up(struct browser *browser, void *data)
{
    struct place_lookup *lookup = data;
    if (lookup->navigation_serial == browser->navigation_serial && lookup->found)
        go_to_found(browser, lookup);
    else if (lookup->navigation_serial == browser->navigation_serial)
        show_failure(browser, &lookup->error);
    free(lookup->place);
    free(lookup->info.location);
}

/* Takes `place`. */
static void start_lookup(struct browser *browser, char *place, bool is_first)
{
    struct place_lookup *lookup = job_new(sizeof *lookup, NULL, look_up, looked_up);
    lookup->navigation_serial = ++browser->navigation_serial;
    lookup->place = place;
    lookup->is_first = is_first;
    job_start(browser, lookup);
}

void navigate_to(struct browser *browser, const char *typed)
{
    char *place = typed_place(browser, typed);
    if (store_is_url(place)) /* which is not shown, since it may hold a password */
        dialog_message(browser, false, "Connecting...");
    start_lookup(browser, place, false);
}

void navigate_connect(struct browser *browser)
{
    browser->view.delivery->failure = NULL;
    start_lookup(browser, xstrdup(browser->start.root), true);
}

static void compare_with_postponed(struct browser *browser, size_t index)
{
    (void)index;
    struct run_options options = plain_options(browser);
    char *copy = delivery_full_path(browser->view.delivery, browser->view.folder);
    options.mode = RUN_COMPARE;
    options.source = browser->postponed.data;
    struct delivery *delivery = delivery_new(browser, &options);
    delivery->chosen = true;
    delivery_request_folder(delivery, "", true);
    struct navigation *navigation = navigation_new(browser, delivery, copy, "", NULL);
    if (!browser->view.folder->parent) {
        navigation->replaces = browser->view.delivery;
        navigation->replaces->references++;
    }
    job_start(browser, navigation);
    free(copy);
}

void navigate_compare(struct browser *browser, const char *typed)
{
    char *source = typed_place(browser, typed);
    postpone(browser, source);
    dialog_ask_to_download(browser, browser->view.delivery->is_on_server || store_is_url(source),
                           "To compare them downloads every file", compare_with_postponed);
    free(source);
}
