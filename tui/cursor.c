/* What each row on screen stands for, and which of them the cursor is on. */
#include "browser.h"

static size_t first_notice_row(const struct view *view)
{
    return view->rows.count - view->row_notices.count;
}

struct row view_row_at(const struct view *view, size_t index)
{
    if (index >= view->rows.count)
        return (struct row){ 0 };
    if (index >= first_notice_row(view)) {
        /* The summary may have been made again since the rows were. */
        const struct notices *notices = &delivery_summary(view->delivery)->notices;
        size_t notice = view->row_notices.items[index - first_notice_row(view)];
        return (struct row){ .notice = notice < notices->count ? &notices->items[notice] : NULL };
    }
    const struct gap *gap = row_list_gap_of(view->list, view->rows.items[index]);
    if (gap)
        return (struct row){ .gap = gap };
    const struct fold *fold = view->row_folds.count ? view->row_folds.items[index] : NULL;
    return (struct row){ fold ? NULL : view->rows.items[index], fold };
}

struct node *view_current(const struct view *view)
{
    return view_row_at(view, view->cursor).node;
}

static size_t row_with(const struct view *view, const struct node *node)
{
    for (size_t i = 0; i < first_notice_row(view); i++)
        if (view->rows.items[i] == node)
            return i;
    return view->rows.count;
}

size_t view_row_of(const struct view *view, const struct node *node)
{
    size_t row = row_with(view, node);
    const struct fold *fold =
        row == view->rows.count && view->list ? row_list_fold_of(view->list, node) : NULL;
    if (!fold)
        return row;
    row = row_with(view, view->list->nodes.items[fold->first]);
    return view_row_at(view, row).fold ? row : view->rows.count;
}

char *view_current_name(const struct view *view)
{
    if (view->cursor >= first_notice_row(view))
        return NULL;
    const struct node *node = view->rows.items[view->cursor];
    return view_is_flat(view) ? node_path_string(node) : xstrdup(node->name);
}

static bool has_path(const struct node *node, struct span path)
{
    for (; node->parent; node = node->parent) {
        size_t length = strlen(node->name);
        if (path.length < length || memcmp(path.at + path.length - length, node->name, length) != 0)
            return false;
        path.length -= length;
        if (node->parent->parent && (!path.length || path.at[--path.length] != '/'))
            return false;
    }
    return !path.length;
}

static const struct node *node_named(const struct view *view, const char *name)
{
    struct span path = span_of(name);
    EACH (i, view->list->nodes) {
        const struct node *node = view->list->nodes.items[i];
        if (view_is_flat(view) ? has_path(node, path) : !strcmp(node->name, name))
            return node;
    }
    return NULL;
}

bool view_select_by_name(struct view *view)
{
    const struct node *node =
        view->name_to_select && view->list ? node_named(view, view->name_to_select) : NULL;
    size_t row = node ? view_row_of(view, node) : view->rows.count;
    if (row < view->rows.count)
        view_move(view, (int64_t)row - (int64_t)view->cursor);
    return row < view->rows.count;
}

void view_move(struct view *view, int64_t rows)
{
    int64_t last = (int64_t)view->rows.count - 1;
    view->cursor = (size_t)MAX(MIN((int64_t)view->cursor + rows, last), 0);
    view->cursor_moved = true;
    free(view->name_to_select);
    view->name_to_select = NULL;
}

void view_scroll_to_cursor(struct view *view, size_t height)
{
    view->top = MIN(view->top, view->rows.count > height ? view->rows.count - height : 0);
    if (view->cursor < view->top)
        view->top = view->cursor;
    if (height && view->cursor >= view->top + height)
        view->top = view->cursor - height + 1;
}
