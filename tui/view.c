/* Keeping the rows on screen up to date. */
#include "browser.h"

/* More rows than this could hold up a key, so they are left to a job. */
#define MAIN_THREAD_ROW_LIMIT 2000
/* While results arrive, the pause between two builds, as a multiple of the time that one takes. */
#define MAIN_THREAD_PAUSE 200
#define JOB_PAUSE 20

struct build {
    struct job base; /* zeroed unless it is a job */
    uint64_t epoch;
    struct list_request request;
    struct row_list *list; /* the view's own if that is still good; otherwise built */
    struct row_filter filter;
    struct arena text;
    struct filtered_rows rows;
    double seconds;
};

bool view_is_flat(const struct view *view)
{
    return view->problems_only || view->whole_tree;
}

struct node *view_top(const struct view *view)
{
    return view_is_flat(view) ? run_tree(view->delivery->run)->root : view->folder;
}

static struct list_request wanted_list(const struct view *view)
{
    const struct saved_report *saved = view->delivery->saved;
    enum list_kind kind = view->problems_only ? LIST_PROBLEMS : LIST_FOLDER;
    return (struct list_request){
        .run = view->delivery->run,
        .kind = view->whole_tree ? LIST_TREE : kind,
        .folder = view_top(view),
        .statuses = PROBLEM_STATUSES | (view->with_unlisted ? STATUS_BIT(STATUS_UNLISTED) : 0),
        .order = view->order,
        .is_partial_report = saved && !summary_is_whole(&saved->summary),
    };
}

static void drop_rows(struct view *view)
{
    row_list_release(view->list);
    view->list = NULL;
    view->open_fold = NULL;
    view->rows.count = view->row_folds.count = view->row_notices.count = 0;
    view->cursor = view->top = view->hidden_count = 0;
    view_clear_marks(view);
    view->widest_name = 0;
    view->cursor_moved = false;
    view->stale = true;
    view->epoch++;
}

void view_reset(struct view *view)
{
    drop_rows(view);
    view->problems_only = view->whole_tree = false;
    view->opened = NULL;
    buffer_cut(&view->filter, 0);
    free(view->name_to_select);
    view->name_to_select = NULL;
}

static bool notice_passes_filter(const struct notice *notice, const char *filter)
{
    struct buffer text = { 0 }, folded = { 0 }, needle = { 0 };
    notice_describe(notice, TALLY_PATH_LIMIT, &text);
    text_normalise(&folded, span_of(text.data), true);
    text_normalise(&needle, span_of(filter), true);
    bool passes = strstr(folded.data, needle.data);
    buffer_free(&text);
    buffer_free(&folded);
    buffer_free(&needle);
    return passes;
}

static void add_notice_rows(struct view *view)
{
    view->row_notices.count = 0;
    if (view->list->request.kind != LIST_PROBLEMS || !view->with_unlisted || view->open_fold)
        return;
    const struct notices *notices = &delivery_summary(view->delivery)->notices;
    EACH (i, *notices) {
        if (notice_passes_filter(&notices->items[i], buffer_string(&view->filter))) {
            PUSH(view->row_notices, i);
            PUSH(view->rows, run_tree(view->delivery->run)->root);
        }
    }
}

static void prepare(struct view *view, struct build *build)
{
    const char *name = view->name_to_select;
    build->epoch = view->epoch;
    build->request = wanted_list(view);
    build->list = view->stale ? NULL : view->list;
    if (build->list)
        build->list->references++;
    build->filter = (struct row_filter){
        .text = arena_text(&build->text, buffer_string(&view->filter)),
        .show_hidden = view->show_hidden,
        .only_judged = delivery_has_operands(view->delivery),
        .kept_name = name ? arena_text(&build->text, name) : NULL,
        .kept_node = view->cursor_moved ? view_current(view) : NULL,
        .opened = view->opened,
    };
    view->stale = view->needs_job = false;
}

static void build_rows(void *data)
{
    struct build *build = data;
    double started = clock_seconds();
    if (!build->list)
        build->list = row_list_build(&build->request);
    build->rows = row_list_filter(build->list, &build->filter);
    build->seconds = clock_seconds() - started;
}

static void take_rows(struct view *view, struct build *build)
{
    const struct filtered_rows *rows = &build->rows;
    bool is_new_list = view->list != build->list;
    row_list_release(view->list);
    free(view->rows.items);
    free(view->row_folds.items);
    view->list = build->list;
    view->rows = rows->nodes;
    view->row_folds.items = rows->folds.items;
    view->row_folds.count = rows->folds.count;
    view->open_fold = rows->opened;
    view->hidden_count = rows->hidden_count;
    add_notice_rows(view);
    if (is_new_list)
        view_recount_marks(view);
}

/* The cursor stays on its file, or on its notice. */
static void show_rows(struct view *view, struct build *build)
{
    size_t to_end = view->rows.count - view->cursor;
    bool on_notice = view->cursor_moved && to_end && to_end <= view->row_notices.count;
    const struct node *under_cursor = view->cursor_moved && to_end ? view->rows.items[view->cursor] : NULL;
    take_rows(view, build);
    if (!view_select_by_name(view) && under_cursor) {
        size_t row = on_notice ? view->rows.count - MIN(to_end, view->row_notices.count)
                               : view_row_of(view, under_cursor);
        view->cursor = row < view->rows.count ? row : view->cursor;
    }
    view->cursor = MIN(view->cursor, MAX(view->rows.count, 1) - 1);
    view->is_awaited &= view->needs_job;
}

static void rows_built(struct browser *browser, void *data)
{
    struct build *build = data;
    struct view *view = &browser->view;
    view->has_job = false;
    arena_free(&build->text);
    if (build->epoch != view->epoch) {
        row_list_release(build->list);
        free(build->rows.nodes.items);
        free(build->rows.folds.items);
        return;
    }
    show_rows(view, build);
    view->next_build_at = clock_seconds() + JOB_PAUSE * build->seconds;
    browser->dirty = true;
}

static void build_at_once(struct view *view)
{
    struct build build = { 0 };
    view->stale |= view->has_job; /* which may have been building the list that is wanted */
    view->epoch++;
    prepare(view, &build);
    build_rows(&build);
    show_rows(view, &build);
    arena_free(&build.text);
    view->next_build_at = clock_seconds() + MAIN_THREAD_PAUSE * build.seconds;
}

static bool is_small(const struct view *view, const struct list_request *request)
{
    struct node_state state;
    struct totals totals = { 0 };
    results_states(request->run, &request->folder, 1, &state, &totals);
    int64_t count = 0;
    if (request->kind == LIST_FOLDER)
        count = state.extra_rows +
                (node_is_scanned(request->folder) ? (int64_t)request->folder->extra->child_count : 0);
    for (enum status status = STATUS_MATCH; request->kind == LIST_PROBLEMS && status < STATUS_COUNT; status++)
        count += request->statuses & STATUS_BIT(status) ? totals.files[status] : 0;
    /* Anything may have been listed by now, so there is no telling how large the tree is. */
    return request->kind != LIST_TREE && count <= MAIN_THREAD_ROW_LIMIT &&
           (view->stale || !view->list || view->list->nodes.count <= MAIN_THREAD_ROW_LIMIT);
}

/* Changes whenever a list may gain or lose rows, or have them in another order. */
static uint64_t row_set_key_of(const struct view *view)
{
    const struct progress *progress = &view->delivery->progress;
    uint64_t listed = view->whole_tree ? view->delivery->listing.node_count : 0;
    if (view->order != BY_NAME || (view->problems_only && !view->whole_tree))
        return progress->generation + listed;
    if (view->whole_tree)
        return listed +
               (uint64_t)(progress->totals.files[STATUS_MISSING] + progress->totals.files[STATUS_ERROR]);
    /* Missing files get their status when the reading starts, and the cause `renamed` when it ends. */
    uint64_t extra_rows = results_state(view->delivery->run, view->folder).extra_rows;
    uint64_t stage = !extra_rows ? 0 : progress->phase == PHASE_IDLE ? progress->generation : progress->phase;
    return node_is_scanned(view->folder) + 2 * stage + (extra_rows << 32) + (progress->gap_generation << 20);
}

void view_refresh(struct view *view, bool now)
{
    const struct progress *progress = &view->delivery->progress;
    struct list_request request = wanted_list(view);
    if (view->kind != request.kind)
        drop_rows(view);
    view->kind = request.kind;
    uint64_t row_set_key = row_set_key_of(view);
    bool has_changed = view->generation != progress->generation || row_set_key != view->row_set_key;
    bool is_due = progress->phase == PHASE_IDLE || (!view->has_job && clock_seconds() > view->next_build_at);
    if (!now && !view->stale && !(has_changed && is_due))
        return;
    view->stale |= row_set_key != view->row_set_key;
    view->row_set_key = row_set_key;
    view->generation = progress->generation;
    view->is_awaited |= now;
    if (is_small(view, &request))
        build_at_once(view);
    else
        view->needs_job = true;
}

void view_update(struct browser *browser)
{
    struct view *view = &browser->view;
    search_update(browser);
    view_refresh(view, false);
    if (!view->needs_job || view->has_job)
        return;
    struct build *build = job_new(sizeof *build, view->delivery, build_rows, rows_built);
    prepare(view, build);
    view->has_job = true;
    job_start(browser, build);
}
