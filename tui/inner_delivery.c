/* Opening one of the deliveries on a mount as a delivery of its own, so that a resend or a sign-off is about
 * it alone. */
#include "destination.h"

bool folder_has_role(struct run *run, const struct node *folder, enum role first, enum role last)
{
    for (size_t i = 0; node_is_scanned(folder) && i < folder->extra->child_count; i++) {
        enum role role = results_state(run, folder->extra->children[i]).role;
        if (role >= first && role <= last)
            return true;
    }
    return false;
}

static bool has_any_checksum_file(struct run *run, const struct node *folder)
{
    return folder_has_role(run, folder, ROLE_LIST, ROLE_FAILED_LIST) ||
           folder_has_role(run, folder, ROLE_IGNORED_LIST, ROLE_IGNORED_LIST);
}

/* What the user gave is tied to the root. In an archive, the archive's own verdict must stay in view. */
static bool must_stay_whole(const struct delivery *delivery)
{
    const struct run_options *options = &delivery->options;
    return delivery->lists.count || options->pasted_lists.count || options->resends.count ||
           options->source || delivery_has_operands(delivery) || delivery->is_in_archive;
}

struct node *inner_delivery_top(const struct view *view)
{
    const struct delivery *delivery = view->delivery;
    if (must_stay_whole(delivery) || delivery->progress.phase < PHASE_READING)
        return run_tree(delivery->run)->root;
    struct node *top = view->folder;
    for (struct node *above = top->parent; above; above = above->parent)
        top = has_any_checksum_file(delivery->run, above) ? above : top;
    return top;
}

struct delivery *inner_delivery_open(struct browser *browser, const struct node *folder,
                                     const struct run_options *options)
{
    struct delivery *outer = browser->view.delivery, *inner = delivery_new(browser, options);
    char *place = delivery_full_path(outer, folder), *path = node_path_string(folder);
    inner->predecessor = outer;
    outer->references++;
    inner->path_in_predecessor = arena_text(&inner->text, path);
    inner->started_at = outer->started_at;
    inner->resumed = outer->resumed;
    inner->chosen = true;
    delivery_request_folder(inner, "", true);
    struct navigation *navigation = navigation_new(browser, inner, place, "", NULL);
    struct delivery *earlier = delivery_at(browser, place);
    if (earlier && !earlier->options.source)
        navigation_replace(navigation, earlier);
    job_start(browser, navigation);
    free(path);
    free(place);
    return inner;
}
