#include "destination.h"
#include "navigate.h"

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
    struct strings only = delivery->folder_requests.count ? (struct strings){ 0 } : delivery->operands.files;
    delivery->options.tree.store.only_files =
        (struct only_files){ arena_text(&delivery->text, navigation->root), only };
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

void navigation_show_failure(struct browser *browser, const struct error *err)
{
    struct delivery *delivery = browser->view.delivery;
    if (delivery->is_placeholder)
        delivery->failure = arena_text(&delivery->text, err->text);
    dialog_message(browser, true, "%s", delivery->is_placeholder ? "" : err->text);
}

/* A run that starts again stays in the problems view. */
static void arrive(struct browser *browser, const struct navigation *navigation)
{
    struct view *view = &browser->view;
    struct delivery *delivery = navigation->base.delivery, *left = view->delivery;
    bool problems_only = view->problems_only && navigation->replaces && navigation->replaces == left;
    left->references++;
    if (navigation->opens)
        replace(browser, left->is_placeholder ? left : navigation->replaces, delivery);
    if (navigation->opens && !navigation->is_first)
        delivery_start(delivery);
    navigate_show(browser, delivery, navigation->found ? navigation->found : run_tree(delivery->run)->root,
                  problems_only ? NULL : navigation->select);
    if (problems_only) {
        view->problems_only = true;
        view->name_to_select = navigation->select ? xstrdup(navigation->select) : NULL;
        view_refresh(view, true);
    }
    if (navigation->is_first)
        delivery_start_or_resume(browser);
    if (navigation->on_arrival)
        navigation->on_arrival(browser, left);
    delivery_release(browser, left);
}

static bool is_open(const struct browser *browser, const struct delivery *delivery)
{
    EACH (i, browser->deliveries)
        if (browser->deliveries.items[i] == delivery)
            return true;
    return false;
}

/* The delivery that it leads to may have been started again meanwhile, off the screen. */
static void redirect_to_successor(struct browser *browser, const struct navigation *navigation)
{
    const struct delivery *old = navigation->base.delivery;
    EACH (i, browser->deliveries) {
        struct delivery *successor = browser->deliveries.items[i];
        if (!strcmp(successor->root, old->root) && successor->options.mode == old->options.mode &&
            !successor->is_retired) {
            struct navigation *again =
                navigation_new(browser, successor, NULL, navigation->folder, navigation->select);
            again->on_arrival = navigation->on_arrival;
            job_start(browser, again);
            return;
        }
    }
}

static void show_destination(struct browser *browser, void *data)
{
    struct navigation *navigation = data;
    struct delivery *delivery = navigation->base.delivery;
    bool current = navigation->navigation_serial == browser->navigation_serial;
    if (current && !navigation->found)
        navigation_show_failure(browser, &navigation->error);
    else if (current && !delivery_is_local(delivery) && !navigation->replaces)
        buffer_cut(&browser->message, 0); /* that it is being opened */
    if (current && !navigation->opens && !is_open(browser, delivery))
        redirect_to_successor(browser, navigation);
    else if (current && !navigation->failed)
        arrive(browser, navigation);
    else if (navigation->opens)
        delivery_release(browser, delivery);
    if (navigation->replaces)
        delivery_release(browser, navigation->replaces);
    free(navigation->root);
    free(navigation->folder);
    free(navigation->select);
}

struct navigation *navigation_new(struct browser *browser, struct delivery *delivery, const char *root,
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

void navigation_replace(struct navigation *navigation, struct delivery *old)
{
    navigation->replaces = old;
    old->references++;
    navigation->base.delivery->entered_as = old->entered_as ? xstrdup(old->entered_as) : NULL;
}

void navigate_restart(struct browser *browser, struct delivery *successor)
{
    const struct view *view = &browser->view;
    char *folder = node_path_string(view->folder);
    char *select = view->whole_tree ? NULL : view_current_name(view);
    struct navigation *navigation = navigation_new(browser, successor, view->delivery->root, folder, select);
    free(select);
    navigation_replace(navigation, view->delivery);
    free(folder);
    job_start(browser, navigation);
}

static void restarted_off_screen(struct browser *browser, void *data)
{
    struct navigation *navigation = data;
    struct delivery *old = navigation->replaces, *successor = navigation->base.delivery;
    if (navigation->failed)
        dialog_message(browser, true, "%s", navigation->error.text);
    if (!navigation->failed && browser->view.delivery != old && is_open(browser, old)) {
        replace(browser, old, successor);
        run_pause(successor->run, successor->paused);
        delivery_start(successor);
    } else {
        delivery_release(browser, successor);
    }
    delivery_release(browser, old);
    free(navigation->root);
    free(navigation->folder);
}

void navigate_restart_off_screen(struct browser *browser, struct delivery *old, struct delivery *successor)
{
    struct navigation *navigation =
        job_new(sizeof *navigation, successor, open_destination, restarted_off_screen);
    navigation->opens = true;
    navigation->root = xstrdup(old->root);
    navigation->folder = xstrdup("");
    navigation_replace(navigation, old);
    job_start(browser, navigation);
}

struct run_options navigation_plain_options(const struct browser *browser)
{
    struct run_options options = browser->start.options;
    options.selection = (struct selection){ 0 };
    options.mode = RUN_VERIFY;
    options.source = NULL;
    options.resends = (struct strings){ 0 };
    return options;
}

struct run_options navigation_inherited_options(const struct browser *browser)
{
    struct run_options options = navigation_plain_options(browser);
    options.deep = browser->view.delivery->options.deep;
    options.keyring = browser->view.delivery->options.keyring;
    options.columns = browser->view.delivery->options.columns;
    return options;
}

/* The delivery that is at a location, or that already verifies the folder there. Sets *inside to the path. */
static struct delivery *delivery_with(const struct browser *browser, const char *location, char **inside)
{
    *inside = NULL;
    struct delivery *found = delivery_at(browser, location);
    for (size_t i = browser->deliveries.count; !found && i-- > 0;) {
        struct delivery *other = browser->deliveries.items[i];
        char *below = other->is_retired ? NULL : place_below(other->root, location);
        const struct node *node = below ? tree_find_scanned(run_tree(other->run), below) : NULL;
        if (node && node->kind == NODE_FOLDER && delivery_covers(other, below, false)) {
            *inside = below;
            return other;
        }
        free(below);
    }
    return found;
}

struct navigation *navigation_to(struct browser *browser, const char *location, const char *select,
                                 const struct run_options *options)
{
    char *inside;
    struct delivery *known = delivery_with(browser, location, &inside);
    struct navigation *navigation = navigation_new(browser, known ? known : delivery_new(browser, options),
                                                   known ? NULL : location, inside ? inside : "", select);
    free(inside);
    return navigation;
}
