/* Opening one of the deliveries on a mount as a delivery of its own, so that a verdict and a sign-off are
 * about it alone. */
#include "destination.h"

static bool has_any_checksum_file(struct run *run, const struct node *folder)
{
    return folder_has_role(run, folder, ROLE_LIST, ROLE_FAILED_LIST) ||
           folder_has_role(run, folder, ROLE_IGNORED_LIST, ROLE_IGNORED_LIST);
}

bool folder_has_role(struct run *run, const struct node *folder, enum role first, enum role last)
{
    for (size_t i = 0; node_is_scanned(folder) && i < folder->extra->child_count; i++) {
        enum role role = results_state(run, folder->extra->children[i]).role;
        if (role >= first && role <= last)
            return true;
    }
    return false;
}

struct node *inner_delivery_find(const struct view *view)
{
    const struct delivery *delivery = view->delivery;
    bool has_outside_lists =
        delivery->lists.count || delivery->options.source || delivery_has_operands(delivery);
    if (has_outside_lists || delivery->is_in_archive || delivery->progress.phase < PHASE_READING)
        return NULL;
    struct node *top = view->folder;
    for (struct node *above = top->parent; above; above = above->parent)
        top = has_any_checksum_file(delivery->run, above) ? above : top;
    return top->parent ? top : NULL;
}

void inner_delivery_open(struct browser *browser, const struct node *folder)
{
    struct delivery *outer = browser->view.delivery;
    struct run_options options = navigation_inherited_options(browser);
    char *place = delivery_full_path(outer, folder), *path = node_path_string(folder);
    struct delivery *known = delivery_at(browser, place),
                    *inner = known ? known : delivery_new(browser, &options);
    if (!known) {
        inner->predecessor = outer;
        inner->path_in_predecessor = arena_text(&inner->text, path);
        inner->started_at = outer->started_at;
        inner->resumed = outer->resumed;
        outer->references++;
    }
    inner->chosen = true;
    inner->sign_off_at_input = browser->input_count;
    delivery_request_folder(inner, "", true);
    job_start(browser, navigation_new(browser, inner, known ? NULL : place, "", NULL));
    free(path);
    free(place);
}
