/* Which rows are shown, in which order, and where the cursor is. */
#include "browser.h"

/* Reads the states of a list of rows in order, some at a time, so that a huge folder needs little memory. */
struct state_reader {
    struct run *run;
    const struct nodes *rows;
    struct node_state *states;
    size_t first, end; /* the rows that `states` has */
};

#define STATES_AT_ONCE (16 * KIB)

static struct state_reader state_reader_of(const struct view *view)
{
    return (struct state_reader){ view->delivery->run, &view->all,
                                  xcalloc(MIN(view->all.count, STATES_AT_ONCE), sizeof(struct node_state)) };
}

static const struct node_state *state_at(struct state_reader *reader, size_t index)
{
    if (index >= reader->end) {
        reader->first = index;
        reader->end = MIN(index + STATES_AT_ONCE, reader->rows->count);
        results_states(reader->run, reader->rows->items + index, reader->end - index, reader->states, NULL);
    }
    return &reader->states[index - reader->first];
}

static size_t depth_of(const struct node *node)
{
    size_t depth = 0;
    while ((node = node->parent))
        depth++;
    return depth;
}

/* Folders first and natural order, at every level of the tree. */
static int tree_order(const struct node *a, const struct node *b)
{
    if (a->parent != b->parent) {
        size_t depth_a = depth_of(a), depth_b = depth_of(b);
        int deeper = ORDER(depth_a, depth_b);
        for (; depth_a > depth_b; depth_a--)
            a = a->parent;
        for (; depth_b > depth_a; depth_b--)
            b = b->parent;
        if (a == b)
            return deeper;
        for (; a->parent != b->parent; b = b->parent)
            a = a->parent;
    }
    int order = (b->kind == NODE_FOLDER) - (a->kind == NODE_FOLDER);
    return order ? order : text_natural_order(a->name, b->name);
}

/* The key is a copy, since the run may change a row during the sort. */
struct ranked {
    int64_t key;
    struct node *node;
};

static int by_rank(const void *first, const void *second)
{
    const struct ranked *a = first, *b = second;
    return a->key != b->key ? ORDER(a->key, b->key) : tree_order(a->node, b->node);
}

static int64_t rank_of(const struct node_state *state, enum sort_order order)
{
    static const int8_t ranks[STATUS_COUNT] = {
        [STATUS_MISMATCH] = -7, [STATUS_MISSING] = -6, [STATUS_ERROR] = -5, [STATUS_UNLISTED] = -4,
        [STATUS_PENDING] = -3,  [STATUS_SKIPPED] = -2, [STATUS_MATCH] = -1
    };
    return order == BY_SIZE ? -state->size : ranks[state->worst_status];
}

static void add_problems(const struct view *view, struct nodes *problems)
{
    struct run *run = view->delivery->run;
    struct node *root = run_tree(run)->root;
    results_select(run, root, PROBLEM_STATUSES, problems);
    if (problems->count && problems->items[0] == root) /* it is no row of any folder */
        problems->items[0] = problems->items[--problems->count];
}

static void rebuild(struct view *view)
{
    view->all.count = 0;
    if (view->problems_only)
        add_problems(view, &view->all);
    else
        results_folder_rows(view->delivery->run, view->folder, &view->all);
    struct state_reader reader = state_reader_of(view);
    struct ranked *ranked = xcalloc(view->all.count, sizeof *ranked);
    EACH (i, view->all)
        ranked[i] = (struct ranked){ view->order == BY_NAME ? 0 : rank_of(state_at(&reader, i), view->order),
                                     view->all.items[i] };
    free(reader.states);
    size_t in_order = 1;
    while (in_order < view->all.count && by_rank(&ranked[in_order - 1], &ranked[in_order]) < 0)
        in_order++;
    if (in_order < view->all.count)
        qsort(ranked, view->all.count, sizeof *ranked, by_rank);
    EACH (i, view->all)
        view->all.items[i] = ranked[i].node;
    free(ranked);
}

static bool passes_filter(const struct view *view, const struct node *node, const char *needle,
                          struct buffer *scratch)
{
    char *path = view->problems_only ? node_path_string(node) : NULL;
    buffer_cut(scratch, 0);
    text_normalise(scratch, span_of(path ? path : node->name), true);
    free(path);
    return strstr(scratch->data, needle);
}

static void refilter(struct view *view, const struct node *under_cursor)
{
    bool only_judged = delivery_has_operands(view->delivery);
    struct buffer needle = { 0 }, scratch = { 0 };
    text_normalise(&needle, span_of(buffer_string(&view->filter)), true);
    view->rows.count = view->hidden_count = 0;
    struct state_reader reader = state_reader_of(view);
    EACH (i, view->all) {
        struct node *node = view->all.items[i];
        /* Most rows are shown whatever their state, and to ask for it would double the time. */
        bool is_ignored = node->kind != NODE_FILE && state_at(&reader, i)->status == STATUS_IGNORED;
        bool wanted = view->name_to_select && !strcmp(node->name, view->name_to_select);
        if (node->excluded || is_ignored || (only_judged && !state_at(&reader, i)->worst_status) ||
            (needle.length && !passes_filter(view, node, needle.data, &scratch)))
            continue;
        /* A problem is never hidden. */
        if (node->name[0] == '.' && !view->show_hidden && !wanted && node != under_cursor &&
            !status_is_problem(state_at(&reader, i)->worst_status)) {
            view->hidden_count++;
            continue;
        }
        if (wanted || node == under_cursor)
            view->cursor = view->rows.count;
        if (wanted) {
            free(view->name_to_select);
            view->name_to_select = NULL;
            view->cursor_moved = true;
            under_cursor = NULL;
        }
        PUSH(view->rows, node);
    }
    free(reader.states);
    view->cursor = MIN(view->cursor, MAX(view->rows.count, 1) - 1);
    buffer_free(&needle);
    buffer_free(&scratch);
}

void view_refresh(struct view *view, bool now)
{
    const struct progress *progress = &view->delivery->progress;
    double started = clock_seconds();
    /* A huge folder is refreshed less often, so that most of the time goes to the keys. */
    bool due = progress->phase == PHASE_IDLE || started > view->built_at + 200 * view->build_seconds;
    if (!now && !view->stale && (view->generation == progress->generation || !due))
        return;
    uint64_t extra_rows = results_state(view->delivery->run, view->folder).extra_rows;
    uint64_t row_set_key =
        node_is_scanned(view->folder) + 2 * (progress->phase >= PHASE_READING && extra_rows) + 4 * extra_rows;
    bool follows_verdicts = view->problems_only || view->order != BY_NAME;
    const struct node *under_cursor = view->cursor_moved ? view_current(view) : NULL;
    if (view->stale || row_set_key != view->row_set_key ||
        (follows_verdicts && view->generation != progress->generation))
        rebuild(view);
    double sorted = follows_verdicts ? started : clock_seconds();
    refilter(view, under_cursor);
    view->stale = false;
    view->row_set_key = row_set_key;
    view->generation = progress->generation;
    view->built_at = clock_seconds();
    view->build_seconds = view->built_at - sorted;
}

struct node *view_current(const struct view *view)
{
    return view->cursor < view->rows.count ? view->rows.items[view->cursor] : NULL;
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

struct node *view_next_problem(struct view *view, bool backward)
{
    struct nodes problems = { 0 };
    add_problems(view, &problems);
    const struct node *here = view_current(view) ? view_current(view) : view->folder;
    struct node *next = NULL, *first = NULL;
    int direction = backward ? -1 : 1;
    EACH (i, problems) {
        struct node *node = problems.items[i];
        if (!first || direction * tree_order(node, first) < 0)
            first = node;
        if (direction * tree_order(node, here) > 0 && (!next || direction * tree_order(node, next) < 0))
            next = node;
    }
    free(problems.items);
    return next ? next : first;
}

bool view_is_marked(const struct view *view, const struct node *node)
{
    return view->mark_count && map_get(&view->marks, &node, sizeof(struct node *));
}

void view_toggle_mark(struct view *view, const struct node *node)
{
    void **mark = map_put(&view->marks, &node, sizeof(struct node *));
    view->mark_count += *mark ? (size_t)-1 : 1;
    *mark = *mark ? NULL : view;
}

void view_clear_marks(struct view *view)
{
    map_free(&view->marks);
    view->mark_count = 0;
}

void view_chosen(const struct view *view, struct nodes *chosen)
{
    EACH (i, view->all)
        if (view_is_marked(view, view->all.items[i]))
            PUSH(*chosen, view->all.items[i]);
    if (!chosen->count)
        PUSH(*chosen, view->problems_only ? run_tree(view->delivery->run)->root : view->folder);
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
