/* Marks, and the files that an action is about. */
#include "browser.h"

bool view_is_marked(const struct view *view, const struct node *node)
{
    return view->mark_count && map_get(&view->marks, &node, sizeof(struct node *));
}

static size_t count_marks(const struct view *view, size_t first, size_t count)
{
    size_t marked = 0;
    for (size_t i = first; view->mark_count && i < first + count; i++)
        marked += view_is_marked(view, view->list->nodes.items[i]);
    return marked;
}

size_t view_marks_in_fold(const struct view *view, const struct fold *fold)
{
    return count_marks(view, fold->first, fold->count);
}

static void set_mark(struct view *view, const struct node *node, bool is_marked)
{
    void **mark = map_put(&view->marks, &node, sizeof(struct node *));
    view->mark_count += (size_t)is_marked - (*mark != NULL);
    *mark = is_marked ? view : NULL;
}

void view_toggle_mark(struct view *view)
{
    struct row row = view_row_at(view, view->cursor);
    if (row.node)
        set_mark(view, row.node, !view_is_marked(view, row.node));
    if (!row.fold)
        return;
    bool marks_all = view_marks_in_fold(view, row.fold) < row.fold->count;
    for (size_t i = 0; i < row.fold->count; i++)
        set_mark(view, view->list->nodes.items[row.fold->first + i], marks_all);
}

void view_clear_marks(struct view *view)
{
    map_free(&view->marks);
    view->mark_count = 0;
}

/* An action on marks that have all gone would otherwise be about the whole folder. */
void view_recount_marks(struct view *view)
{
    if (count_marks(view, 0, view->list->nodes.count) == view->mark_count)
        return;
    struct view earlier = { .marks = view->marks, .mark_count = view->mark_count };
    view->marks = (struct map){ 0 };
    view->mark_count = 0;
    EACH (i, view->list->nodes)
        if (view_is_marked(&earlier, view->list->nodes.items[i]))
            set_mark(view, view->list->nodes.items[i], true);
    map_free(&earlier.marks);
}

static bool is_in_marked_folder(const struct view *view, const struct node *node)
{
    while (view_is_flat(view) && (node = node->parent))
        if (view_is_marked(view, node))
            return true;
    return false;
}

static void add_marked(const struct view *view, struct nodes *chosen)
{
    for (size_t i = 0; view->mark_count && view->list && i < view->list->nodes.count; i++) {
        struct node *node = view->list->nodes.items[i];
        if (view_is_marked(view, node) && !is_in_marked_folder(view, node))
            PUSH(*chosen, node);
    }
}

void view_chosen(const struct view *view, struct nodes *chosen)
{
    add_marked(view, chosen);
    if (!chosen->count)
        PUSH(*chosen, view_top(view));
}

void view_marked_or_current(const struct view *view, struct nodes *chosen)
{
    struct row row = view->mark_count ? (struct row){ 0 } : view_row_at(view, view->cursor);
    add_marked(view, chosen);
    if (row.node)
        PUSH(*chosen, row.node);
    for (size_t i = 0; row.fold && i < row.fold->count; i++)
        PUSH(*chosen, view->list->nodes.items[row.fold->first + i]);
}

bool view_is_file(const struct node *node)
{
    return node && node->inspected && node->kind == NODE_FILE;
}

bool view_marked_pair(const struct view *view, struct node *pair[2])
{
    struct nodes chosen = { 0 };
    if (view->mark_count == 2)
        view_chosen(view, &chosen);
    bool found = chosen.count == 2 && view_is_file(chosen.items[0]) && view_is_file(chosen.items[1]);
    for (size_t i = 0; found && i < 2; i++)
        pair[i] = chosen.items[i];
    free(chosen.items);
    return found;
}

void view_chosen_paths(const struct view *view, struct map *paths)
{
    struct nodes chosen = { 0 };
    view_chosen(view, &chosen);
    EACH (i, chosen) {
        char *path = node_path_string(chosen.items[i]);
        *map_put(paths, path, strlen(path)) = paths;
        free(path);
    }
    free(chosen.items);
}

struct nodes view_chosen_files(const struct view *view, unsigned statuses)
{
    struct nodes chosen = { 0 }, files = { 0 };
    view_chosen(view, &chosen);
    EACH (i, chosen)
        results_select(view->delivery->run, chosen.items[i], statuses, &files);
    free(chosen.items);
    size_t kept = 0;
    EACH (i, files)
        if (files.items[i]->kind == NODE_FILE)
            files.items[kept++] = files.items[i];
    files.count = kept;
    return files;
}
