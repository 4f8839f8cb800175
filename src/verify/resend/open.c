/* Opening resends, and surveying the delivery to see where their files belong. */
#include "resend.h"

#include "sumsight/fingerprint.h"
#include "sumsight/place.h"

#include <string.h>
#include <sys/stat.h>

/* Only what decides which files and lists there are. */
static struct run_options options_for_survey(const struct run_options *options)
{
    return (struct run_options){ .tree = options->tree,
                                 .ignored_sidecars = options->ignored_sidecars,
                                 .encoding = options->encoding,
                                 .columns = options->columns,
                                 .keyring = options->keyring,
                                 .jobs = options->jobs,
                                 .timeout_seconds = options->timeout_seconds,
                                 .pasted_lists = options->pasted_lists };
}

static bool complete(struct run *run, const struct request *request)
{
    run_request(run, request);
    while (!run_wait(run, 0.25))
        continue;
    return !run_has_stalled(run);
}

/* A resend that is only partly known would leave files out in silence. */
static bool count_files(const struct node *folder, size_t *count, struct error *err)
{
    if (node_problem(folder)) {
        char *path = node_path_string(folder);
        error_set(err, 0, "%s%s%s", path, *path ? ": " : "", node_problem(folder));
        free(path);
        return false;
    }
    for (size_t i = 0; node_is_scanned(folder) && i < folder->extra->child_count; i++) {
        const struct node *child = folder->extra->children[i];
        if (child->kind != NODE_FOLDER)
            *count += !child->excluded;
        else if (!count_files(child, count, err))
            return false;
    }
    return true;
}

static bool list_resend(struct run *listing, const char *delivery, struct error *err)
{
    const char *location = listing->tree->store->location;
    char *below = place_below(location, delivery);
    bool holds_delivery = below;
    free(below);
    if (place_is_same(location, delivery))
        return FAIL(err, 0, "it is the delivery itself; name the folder that has the new files");
    if (holds_delivery)
        return FAIL(err, 0, "it holds the delivery; name the folder that has only the new files");
    if (!complete(listing, &(struct request){ .folder = "", .recursive = true, .scan_only = true }))
        return FAIL(err, 0, WATCHDOG_NO_ANSWER);
    size_t count = 0;
    return count_files(listing->tree->root, &count, err) && (count || FAIL(err, 0, "it holds no files"));
}

static struct run *open_listing(const char *place, const struct run_options *options, struct error *err)
{
    struct run_options plain = options_for_survey(options);
    plain.tree.excludes = (struct strings){ 0 }; /* they apply to the paths in the delivery */
    plain.tree.sum_stamps = options->selection.shard_count;
    plain.pasted_lists = (struct pasted_lists){ 0 };
    char *folder = store_is_url(place) ? place_as_folder(place) : xstrdup(place);
    struct run *listing = run_open(folder, &plain, err);
    free(folder);
    return listing;
}

static bool add_resend(struct resends *resends, const char *place, const char *delivery,
                       const struct run_options *options, struct error *err)
{
    struct run *listing = open_listing(place, options, err);
    if (!listing)
        return FAIL(err, 0, "cannot use the resend: %s", err->text);
    PUSH(resends->listings, listing);
    if (!list_resend(listing, delivery, err))
        return FAIL(err, 0, "cannot use the resend %s: %s", place, err->text);
    struct overlay *overlay = &resends->overlay;
    struct resend *resend = arena_alloc(&overlay->arena, sizeof *resend);
    const char *shown = *place == '/' ? listing->tree->store->location : place;
    *resend = (struct resend){ .place = arena_text(&overlay->arena, shown),
                               .tree = listing->tree,
                               .number = (unsigned)overlay->resends.count + 1 };
    PUSH(overlay->resends, resend);
    /* A resend that was saved into the delivery's folder would otherwise be judged twice. */
    char *inside = place_below(delivery, listing->tree->store->location);
    if (inside)
        overlay_hide(overlay, inside);
    free(inside);
    return true;
}

struct hidden_search {
    const char *folder;
    bool is_listed;
};

static void look_for_listed(void *context, struct node *node)
{
    struct hidden_search *search = context;
    if (node->kind != NODE_ABSENT)
        return;
    char *path = node_path_string(node);
    search->is_listed |= path_below(search->folder, path) != NULL;
    free(path);
}

/* A folder that the delivery's lists describe must not get the right to correct them. */
static bool check_not_listed(struct run *survey, const struct resend *resend, struct error *err)
{
    char *inside = place_below(survey->tree->store->location, resend->tree->store->location);
    struct hidden_search search = { inside };
    run_lock(survey);
    if (inside)
        run_visit(survey->tree->root, look_for_listed, &search);
    run_unlock(survey);
    free(inside);
    return !search.is_listed ||
           FAIL(err, 0, "cannot use the resend %s: it is a part of the delivery, whose lists name it",
                resend->place);
}

/* A pipe can be read only once, and is left to the run itself. */
static struct strings lists_to_survey(const struct strings *lists)
{
    struct strings files = { 0 };
    struct stat status;
    EACH (i, *lists)
        if (strcmp(lists->items[i], "-") != 0 && !stat(lists->items[i], &status) && S_ISREG(status.st_mode))
            PUSH(files, lists->items[i]);
    return files;
}

static bool survey_and_place(struct resends *resends, struct resend *resend, const char *place,
                             const struct run_options *options, struct error *err)
{
    struct run_options plain = options_for_survey(options);
    struct run *survey = run_open(place, &plain, err);
    if (!survey)
        return false;
    survey->tree->overlay = &resends->overlay;
    struct request request = {
        .folder = "", .recursive = true, .lists = lists_to_survey(&options->resend_lists), .claims_only = true
    };
    bool answered = complete(survey, &request);
    free(request.lists.items);
    if (!answered) {
        resends->is_in_use = true;
        return FAIL(err, 0, "cannot list %s: " WATCHDOG_NO_ANSWER, place);
    }
    if (!resends->overlay.names.count)
        resends->overlay.original_fingerprint = fingerprint_as_seen(survey->tree, survey->tree->root);
    bool is_usable = check_not_listed(survey, resend, err);
    if (is_usable)
        placement_add_resend(resends, resend, survey);
    run_close(survey);
    return is_usable;
}

struct resends *resends_open(const char *place, const struct run_options *options, struct error *err)
{
    char *delivery = place_location(place, &options->tree.store, err);
    if (!delivery)
        return NULL;
    struct resends *resends = xcalloc(1, sizeof *resends);
    bool is_open = true;
    for (size_t i = 0; is_open && i < options->resends.count; i++)
        is_open = add_resend(resends, options->resends.items[i], delivery, options, err);
    for (size_t i = 0; is_open && i < resends->overlay.resends.count; i++)
        is_open = survey_and_place(resends, resends->overlay.resends.items[i], place, options, err);
    free(delivery);
    if (is_open)
        return resends;
    resends_close(resends);
    return NULL;
}

void resends_close(struct resends *resends)
{
    if (!resends || resends->is_in_use)
        return;
    EACH (i, resends->listings)
        run_close(resends->listings.items[i]);
    free(resends->listings.items);
    overlay_free(&resends->overlay);
    notices_free(&resends->notices);
    free(resends);
}
