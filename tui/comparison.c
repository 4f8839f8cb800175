/* Starting a comparison, and leaving it. The ordinary delivery is kept meanwhile, to come back to. */
#include "destination.h"
#include "download_plan.h"
#include "navigate.h"

static bool has_failed(const struct delivery *comparison)
{
    struct totals totals = results_progress(comparison->run).totals;
    return totals_have_problems(&totals);
}

static void pause_if_working(struct delivery *delivery)
{
    delivery->paused = results_progress(delivery->run).phase != PHASE_IDLE;
    run_pause(delivery->run, delivery->paused);
}

static void discard(struct browser *browser, struct delivery *comparison)
{
    size_t kept = 0;
    EACH (i, browser->deliveries)
        if (browser->deliveries.items[i] != comparison)
            browser->deliveries.items[kept++] = browser->deliveries.items[i];
    browser->deliveries.count = kept;
    run_cancel(comparison->run);
    delivery_release(browser, comparison);
}

/* It is kept for the exit status, unless it was given up before it found anything. Returns whether it was. */
static bool retire(struct browser *browser, struct delivery *comparison)
{
    pause_if_working(comparison);
    comparison->is_retired = true;
    bool is_kept = !comparison->paused || comparison->repeats_failure || has_failed(comparison);
    if (!is_kept)
        discard(browser, comparison);
    return is_kept;
}

/* A comparison takes the place of an earlier one of the same two folders. */
static void comparison_shown(struct browser *browser, struct delivery *left)
{
    (void)left;
    struct delivery *comparison = browser->view.delivery;
    if (!browser->message_is_bad)
        buffer_cut(&browser->message, 0); /* what it downloads, which hides the comparison's keys */
    for (size_t i = browser->deliveries.count; i-- > 0;) {
        struct delivery *other = browser->deliveries.items[i];
        if (other == comparison || strcmp(other->root, comparison->root) != 0)
            continue;
        if (!other->options.source) {
            pause_if_working(other);
        } else if (!strcmp(other->options.source, comparison->options.source)) {
            comparison->repeats_failure = other->repeats_failure || has_failed(other);
            discard(browser, other);
        } else {
            retire(browser, other);
        }
    }
}

/* The items of the menu for a bucket. */
enum { BY_CHECKSUMS, BY_DOWNLOAD };

static struct run_options options_for_postponed(const struct browser *browser)
{
    struct run_options options = navigation_inherited_options(browser);
    options.mode = RUN_COMPARE;
    options.source = browser->postponed.data;
    return options;
}

static void compare_with_postponed(struct browser *browser, size_t index)
{
    const struct delivery *origin = browser->view.delivery;
    struct run_options options = options_for_postponed(browser);
    options.ignores_store_checksums = index == BY_DOWNLOAD;
    struct delivery *comparison = delivery_new(browser, &options);
    comparison->chosen = true;
    comparison->ordinary_root =
        arena_text(&comparison->text, origin->ordinary_root ? origin->ordinary_root : origin->root);
    delivery_request_folder(comparison, "", true);
    char *copy = delivery_full_path(origin, browser->view.folder);
    struct navigation *navigation = navigation_new(browser, comparison, copy, "", NULL);
    if (!browser->view.folder->parent && origin->entered_as)
        comparison->entered_as = xstrdup(origin->entered_as);
    navigation->on_arrival = comparison_shown;
    job_start(browser, navigation);
    free(copy);
}

static void explain_proof(struct browser *browser, const char *input, struct buffer *out)
{
    (void)input;
    struct download_plan shown = *browser->download.plan;
    shown.uses_checksums = browser->dialog.selected == BY_CHECKSUMS;
    download_plan_describe(&shown, out);
}

static void ask_for_proof(struct browser *browser)
{
    dialog_menu(browser, "Compare", compare_with_postponed);
    dialog_add(browser, xstrdup("by the bucket's own checksums"), NULL);
    dialog_add(browser, xstrdup("by downloading every object (--download)"), NULL);
    browser->dialog.explain = explain_proof;
    download_plan_show(browser);
}

void comparison_start(struct browser *browser, const char *typed)
{
    char *source = typed_place(browser, typed);
    navigate_postpone(browser, source);
    struct download_plan *plan = download_plan_new(browser, "Comparing");
    download_plan_add_source(plan, source);
    PUSH(plan->rows, browser->view.folder);
    struct run_options options = options_for_postponed(browser);
    if (download_is_spared(&options, plan->delivery->root))
        ask_for_proof(browser);
    else
        download_plan_ask(browser, compare_with_postponed);
    free(source);
}

static void comparison_left(struct browser *browser, struct delivery *comparison)
{
    bool is_failure = has_failed(comparison);
    if (!retire(browser, comparison))
        dialog_message(browser, false, "The comparison was not finished, and does not count.");
    else if (is_failure)
        dialog_message(browser, true, "The comparison found problems, which still count in the exit status.");
    else
        dialog_message(browser, false, "Back to the verdicts of the checksum files.");
}

struct delivery *comparison_ordinary_delivery(const struct browser *browser,
                                              const struct delivery *comparison)
{
    for (size_t i = browser->deliveries.count; comparison->ordinary_root && i-- > 0;) {
        struct delivery *delivery = browser->deliveries.items[i];
        if (!delivery->options.source && !delivery->saved &&
            !strcmp(delivery->root, comparison->ordinary_root))
            return delivery;
    }
    return NULL;
}

/* A run that was paused for the comparison starts again, so that it can use what the comparison has read. */
static struct navigation *navigation_back(struct browser *browser, struct delivery *ordinary,
                                          const char *folder, const char *select)
{
    struct delivery *comparison = browser->view.delivery;
    if (!ordinary->paused || strcmp(ordinary->root, comparison->root) != 0)
        return navigation_new(browser, ordinary, NULL, folder, select);
    struct delivery *successor = delivery_new_successor_of(browser, ordinary, &ordinary->options);
    successor->second_predecessor = comparison;
    comparison->references++;
    struct navigation *navigation = navigation_new(browser, successor, ordinary->root, folder, select);
    navigation_replace(navigation, ordinary);
    return navigation;
}

void comparison_leave(struct browser *browser)
{
    const struct view *view = &browser->view;
    struct delivery *ordinary = comparison_ordinary_delivery(browser, view->delivery);
    if (!ordinary)
        return;
    char *place = delivery_full_path(view->delivery, view->folder);
    char *folder = place_below(ordinary->root, place), *select = view_current_name(view);
    struct navigation *navigation = navigation_back(browser, ordinary, folder ? folder : "", select);
    navigation->on_arrival = comparison_left;
    job_start(browser, navigation);
    free(select);
    free(folder);
    free(place);
}

bool comparison_stands_in_for(const struct browser *browser, const struct delivery *delivery)
{
    const struct delivery *latest = delivery_at(browser, delivery->root);
    return !delivery->options.source && latest && latest->options.source;
}
