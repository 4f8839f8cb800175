/* What the source's checksum files, sound or broken, mean for the files that none of them lists. */
#include "state.h"

static bool is_named_as_list(const struct node *node)
{
    return sidecar_name_of(node->name).naming == NAMED_SIDECAR;
}

static bool is_broken_list(struct run *run, const struct node *node)
{
    const struct node_state state = results_state(run, node);
    bool has_failed = state.status == STATUS_ERROR || (node->inspected && node->kind == NODE_FAULTY);
    return state.role == ROLE_DAMAGED_LIST ||
           (state.role == ROLE_FAILED_LIST && state.status != STATUS_MATCH) ||
           (has_failed && (state.role || is_named_as_list(node)));
}

static void note_if_broken(void *context, struct node *node, const struct node_state *state)
{
    (void)state;
    struct copier *copier = context;
    copier->has_broken_list |= is_broken_list(copier->run, node);
}

static bool could_cover_chosen(const struct copier *copier, const struct node *list, size_t chosen_count)
{
    for (size_t i = 0; i < chosen_count; i++) {
        const struct node *node = copier->chosen.items[i];
        if (node_is_detached(list) ||
            (node_is_within(node, list->parent) && sidecar_could_cover(list, node->name)))
            return true;
    }
    return false;
}

/* Chosen files may be unlisted only because a list beside or above them is broken, so that is reported too.
 */
static void check_folder_above(struct copier *copier, const struct node *folder, size_t chosen_count)
{
    struct nodes rows = { 0 };
    results_folder_rows(copier->run, folder, &rows);
    EACH (i, rows) {
        struct node *list = rows.items[i];
        if (!is_broken_list(copier->run, list) || !could_cover_chosen(copier, list, chosen_count))
            continue;
        char *path = node_path_string(list);
        copier->has_broken_list = true;
        if (!path_set_covers(&copier->only, path))
            PUSH(copier->chosen, list);
        free(path);
    }
    free(rows.items);
}

static void find_broken_lists(struct copier *copier)
{
    size_t chosen_count = copier->chosen.count;
    struct map checked = { 0 };
    /* A list that could not be parsed may have been read for its copy since. */
    EACH (i, copier->items)
        copier->has_broken_list |=
            copier->items.items[i].earlier_error && is_named_as_list(copier->items.items[i].node);
    if (!chosen_count)
        results_visit(copier->run, copier->tree->root, STATUS_BIT(STATUS_ERROR), note_if_broken, copier);
    for (size_t i = 0; i < chosen_count; i++) {
        struct node *node = copier->chosen.items[i];
        results_visit(copier->run, node, STATUS_BIT(STATUS_ERROR), note_if_broken, copier);
        for (const struct node *above = node->parent;
             above && !map_get(&checked, &above, sizeof(struct node *)); above = above->parent) {
            *map_put(&checked, &above, sizeof(struct node *)) = copier;
            check_folder_above(copier, above, chosen_count);
        }
    }
    map_free(&checked);
}

/* Of a few chosen files, only the lists that name one of them count. */
static bool has_lists(struct copier *copier)
{
    struct nodes lists = { 0 };
    results_lists(copier->run, &lists);
    bool has_any = lists.count && !copier->chosen.count;
    for (size_t i = 0; lists.count && !has_any && i < copier->items.count; i++)
        has_any = fetch_is_listed(copier->run, copier->items.items[i].node);
    free(lists.items);
    return has_any;
}

void lists_review(struct copier *copier)
{
    const struct copier_options *options = &copier->options;
    bool expects_lists = options->run.keyring || options->lists.count || has_lists(copier);
    find_broken_lists(copier);
    copier->source_is_list = !expects_lists && !copier->has_broken_list;
}
