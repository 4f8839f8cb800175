/* The problems view, opening its rows, and going from one problem to the next. */
#include "navigate.h"

void problems_toggle(struct browser *browser)
{
    struct view *view = &browser->view;
    bool problems_only = !view->problems_only || view->whole_tree;
    view_reset(view);
    view->problems_only = problems_only;
    view_refresh(view, true);
}

static void announce_unlisted(struct browser *browser)
{
    const struct delivery *delivery = browser->view.delivery;
    int64_t files = delivery->progress.totals.files[STATUS_UNLISTED];
    int64_t notices = (int64_t)delivery_summary(delivery)->notices.count;
    dialog_message(browser, false, "Also showing %s file%s %s and %s notice%s; u hides them.",
                   label_count(files).text, label_plural(files),
                   delivery->options.source ? "not in the source" : "with no checksum",
                   label_count(notices).text, label_plural(notices));
}

void problems_toggle_unlisted(struct browser *browser)
{
    struct view *view = &browser->view;
    bool is_in_problems = view->problems_only && !view->whole_tree;
    view->with_unlisted = !is_in_problems || !view->with_unlisted;
    view->opened = NULL;
    view->stale = true;
    if (is_in_problems)
        view_refresh(view, true);
    else
        problems_toggle(browser);
    if (view->with_unlisted)
        announce_unlisted(browser);
}

/* With NULL, it closes the fold. Marks stay, since they are on the files. */
static void open_fold_of(struct view *view, const struct node *file)
{
    view->opened = file;
    view->cursor_moved = true;
    view->widest_name = 0;
    view_refresh(view, true);
}

/* The node's own row, in its folder. */
static void go_to_node(struct browser *browser, const struct node *node)
{
    struct view *view = &browser->view;
    navigate_into(browser, node->parent, node->name);
    if (node->kind != NODE_ABSENT)
        return;
    free(view->name_to_select);
    view->name_to_select = xstrdup(node->name);
    open_fold_of(view, node);
}

static const struct node *only_file_of(const struct view *view, const struct notice *notice)
{
    if (notice->tally.count != 1 || !notice->tally.paths.count)
        return NULL;
    const struct node *node = tree_find_scanned(run_tree(view->delivery->run), notice->tally.paths.items[0]);
    bool has_row =
        node && node->parent && !node->excluded &&
        (!delivery_has_operands(view->delivery) || results_state(view->delivery->run, node).status);
    return has_row ? node : NULL;
}

bool problems_open_row(struct browser *browser)
{
    struct view *view = &browser->view;
    struct row row = view_row_at(view, view->cursor);
    const struct node *node = row.notice ? only_file_of(view, row.notice) : row.gap ? row.gap->row : row.node;
    if (row.fold)
        open_fold_of(view, view->rows.items[view->cursor]);
    else if (node && view_is_flat(view))
        go_to_node(browser, node);
    else if (row.notice || row.gap)
        dialog_open(browser, DETAILS, row.gap ? "Gap" : "Notice");
    else
        return false;
    return true;
}

bool problems_go_back(struct browser *browser)
{
    struct view *view = &browser->view;
    if (view->open_fold)
        open_fold_of(view, NULL);
    else if (view->whole_tree)
        search_end(browser);
    else if (view->problems_only)
        problems_toggle(browser);
    else
        return false;
    return true;
}

/* Looking for the next problem a folder at a time, so that the others need not be gathered or sorted. */
struct problem_search {
    struct run *run;
    int direction; /* 1 or -1 */
};

static bool is_open_problem(const struct node_state *state)
{
    return status_is_problem(state->status) && !state->is_waived;
}

static bool has_problem(const struct node_state *state)
{
    return status_is_problem(state->worst_status) && !state->is_waived;
}

/* The nearest row of a folder that is or holds a problem, beyond its row `after`, which may be NULL. */
static struct node *nearest_row(const struct problem_search *search, const struct node *folder,
                                const struct node *after)
{
    struct nodes rows = { 0 };
    struct state_reader reader = { search->run, &rows };
    struct node *nearest = NULL;
    results_folder_rows(search->run, folder, &rows);
    /* The rows are roughly in order, so this way most of them take one comparison. */
    for (size_t i = 0; i < rows.count; i++) {
        size_t index = search->direction > 0 ? i : rows.count - 1 - i;
        struct node *row = rows.items[index];
        if (has_problem(state_reader_at(&reader, index)) &&
            (!nearest || search->direction * row_list_order(row, nearest) < 0) &&
            (!after || search->direction * row_list_order(row, after) > 0))
            nearest = row;
    }
    free(reader.states);
    free(rows.items);
    return nearest;
}

static bool is_problem(const struct problem_search *search, const struct node *node)
{
    struct node_state state = results_state(search->run, node);
    return node->parent && is_open_problem(&state);
}

/* The nearest problem at or below a row. A folder comes before what is in it. */
static struct node *nearest_within(const struct problem_search *search, struct node *node)
{
    if (node->kind != NODE_FOLDER || (search->direction > 0 && is_problem(search, node)))
        return is_problem(search, node) ? node : NULL;
    struct node *row = nearest_row(search, node, NULL), *found = row ? nearest_within(search, row) : NULL;
    return found || !is_problem(search, node) ? found : node;
}

/* It starts again at the other end. NULL if there is no problem anywhere. */
static struct node *problem_beyond(const struct problem_search *search, struct node *here)
{
    struct node *row =
        search->direction > 0 && here->kind == NODE_FOLDER ? nearest_row(search, here, NULL) : NULL;
    for (; !row && here->parent; here = here->parent) {
        row = nearest_row(search, here->parent, here);
        if (!row && search->direction < 0 && is_problem(search, here->parent))
            return here->parent;
    }
    return nearest_within(search, row ? row : here);
}

/* Of two rows, the one that a search from `here` comes to first. Either may be NULL. */
static struct node *reached_first(int direction, const struct node *here, struct node *a, struct node *b)
{
    if (!a || !b)
        return a ? a : b;
    bool a_is_ahead = direction * row_list_order(a, here) > 0,
         b_is_ahead = direction * row_list_order(b, here) > 0;
    if (a_is_ahead != b_is_ahead)
        return a_is_ahead ? a : b;
    return direction * row_list_order(a, b) < 0 ? a : b;
}

static struct node *problem_or_gap_beyond(const struct problem_search *search, struct node *here)
{
    struct node *nearest = problem_beyond(search, here);
    struct gaps gaps = { 0 };
    results_gaps(search->run, NULL, &gaps);
    EACH (i, gaps)
        nearest = reached_first(search->direction, here, nearest, gaps.items[i]->row);
    free(gaps.items);
    return nearest;
}

/* A fold is left at its far end. */
static struct node *node_to_leave(const struct view *view, int direction)
{
    struct row row = view_row_at(view, view->cursor);
    if (row.fold)
        return view->list->nodes.items[row.fold->first + (direction > 0 ? row.fold->count - 1 : 0)];
    return row.node ? row.node : row.gap ? row.gap->row : view->folder;
}

/* In the order on screen, and past the files with no checksum and the notices. */
static bool move_to_listed_problem(struct view *view, int direction)
{
    struct state_reader reader = { view->delivery->run, &view->rows };
    size_t count = view->rows.count, row = view->cursor;
    bool found = false;
    for (size_t step = 0; step < count && !found; step++) {
        row = (row + count + (size_t)direction) % count;
        found = row < count - view->row_notices.count && (is_open_problem(state_reader_at(&reader, row)) ||
                                                          row_list_gap_of(view->list, view->rows.items[row]));
    }
    free(reader.states);
    if (found)
        view_move(view, (int64_t)row - (int64_t)view->cursor);
    return found;
}

static void jump(struct browser *browser, int direction)
{
    struct view *view = &browser->view;
    if (view->problems_only && !view->whole_tree && (!view->list || move_to_listed_problem(view, direction)))
        return;
    struct problem_search search = { view->delivery->run, direction };
    struct node *node = problem_or_gap_beyond(&search, node_to_leave(view, direction));
    if (node)
        navigate_to_row(browser, node);
    else if (delivery_root_problem(browser))
        dialog_message(browser, true, "%s", delivery_root_problem(browser));
    else
        dialog_message(browser, false, "There are no %sproblems%s.",
                       totals_waived(&view->delivery->progress.totals) ? "unwaived " : "",
                       view->delivery->progress.phase == PHASE_IDLE ? "" : " so far");
}

void problems_next(struct browser *browser)
{
    jump(browser, 1);
}

void problems_previous(struct browser *browser)
{
    jump(browser, -1);
}
