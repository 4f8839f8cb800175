/* Going to a typed place, which may turn out to be a folder, a file or a saved report. */
#include "destination.h"
#include "navigate.h"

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

/* It is shown by itself, since a web server may have no index of its folder. */
static void go_to_web_file(struct browser *browser, const struct place_lookup *lookup)
{
    static struct arena names; /* operands live as long as the command line's */
    char *parent = place_parent(lookup->info.location), *name = place_name(lookup->info.location);
    const char **kept = arena_alloc(&names, sizeof *kept);
    *kept = arena_text(&names, name);
    struct run_options options = navigation_plain_options(browser);
    struct delivery *delivery = delivery_new(browser, &options);
    delivery->operands = (struct request){ .files = { kept, 1 } };
    for (size_t i = 0; lookup->is_first && i < browser->start.request.lists.count; i++)
        PUSH(delivery->lists, browser->start.request.lists.items[i]);
    job_start(browser, navigation_new(browser, delivery, parent, "", name));
    free(parent);
    free(name);
}

static void go_to_found(struct browser *browser, const struct place_lookup *lookup)
{
    const char *location = lookup->info.location;
    if (lookup->info.is_data) {
        go_to_web_file(browser, lookup);
        return;
    }
    if (!lookup->info.is_folder && !lookup->is_report) {
        navigate_to_parent(browser, location);
        return;
    }
    struct run_options options = navigation_plain_options(browser);
    struct navigation *navigation;
    if (lookup->is_first || lookup->is_report) {
        struct delivery *delivery =
            lookup->is_first ? delivery_new_first(browser) : delivery_new(browser, &options);
        navigation = navigation_new(browser, delivery, location, "", NULL);
    } else {
        navigation = navigation_to(browser, location, NULL, &options);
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
        navigation_show_failure(browser, &lookup->error);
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
