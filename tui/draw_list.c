#include "draw.h"

#define SIZE_COLUMNS 10

struct columns {
    int name_width, size_x, type_x, type_width, verdict_x, verdict_width;
};

/* The part of a row's verdict column that is still free. */
struct cell {
    int y, x, end;
    bool is_current;
};

static struct columns lay_out(int width)
{
    struct columns at = { .verdict_width = width >= 110 ? 34 : width >= 76 ? 22 : MIN(12, width / 2) };
    at.type_width = width >= 110 ? 26 : width >= 76 ? 16 : 0;
    at.verdict_x = MIN(width, 160) - at.verdict_width;
    at.type_x = at.verdict_x - at.type_width - (at.type_width ? 1 : 0);
    at.size_x = at.type_x - (width >= 44 ? SIZE_COLUMNS + 2 : 0);
    at.name_width = at.size_x - 3;
    return at;
}

static void cell_add(struct cell *cell, attr_t style, const char *text)
{
    cell->x = paint(cell->y, cell->x, cell->end - cell->x,
                    cell->is_current ? A_REVERSE | (style & A_BOLD) : style, CUT_END, text);
}

const char *draw_status_word(const struct delivery *delivery, enum status status)
{
    if (status == STATUS_UNLISTED && delivery->options.source)
        return "not in source";
    return status == STATUS_PENDING && delivery->options.on_demand ? "not downloaded"
                                                                   : paint_status_word(status);
}

/* Problems first, and as many as fit. */
static void draw_counts(const struct delivery *delivery, struct cell *cell, const struct totals *totals)
{
    static const enum status order[] = { STATUS_MISMATCH, STATUS_MISSING, STATUS_ERROR,  STATUS_PENDING,
                                         STATUS_UNLISTED, STATUS_MATCH,   STATUS_SKIPPED };
    int start = cell->x;
    for (size_t i = 0; i < COUNT(order); i++) {
        if (totals->files[order[i]] <= 0)
            continue;
        char *text = xformat("%s%s %s", cell->x > start ? ", " : "",
                             label_count(totals->files[order[i]]).text, draw_status_word(delivery, order[i]));
        bool fits = cell->x == start || cell->x + (int)strlen(text) <= cell->end;
        cell_add(cell, fits ? paint_status_style(order[i]) : A_DIM, fits ? text : paint_glyph("\u2026", "+"));
        free(text);
        if (!fits)
            break;
    }
}

static const char *verdict_word(const struct browser *browser, const struct node_state *state)
{
    static const char *const roles[] = {
        [ROLE_DATA] = "",
        [ROLE_LIST] = "checksum file",
        [ROLE_DAMAGED_LIST] = "",
        [ROLE_FAILED_LIST] = "",
        [ROLE_SIGNATURE] = "signature",
        [ROLE_BAG_TAG] = "bag tag file",
        [ROLE_IGNORED_LIST] = "set aside",
    };
    if (state->status == STATUS_QUIET)
        return roles[state->role];
    if (state->status == STATUS_PENDING && state->is_being_read && !browser->view.delivery->paused)
        return browser->view.delivery->is_on_server ? "downloading" : "reading";
    return draw_status_word(browser->view.delivery, state->status);
}

/* What follows a row's own verdict or totals, the most important first, since the column may cut it short. */
static void draw_suffix(const struct browser *browser, const struct columns *at, struct cell *cell,
                        const struct node *node, const struct node_state *state)
{
    const struct ledger_mark *mark = ledger_mark_of(browser->view.delivery, node, state->status);
    if (state->cause && at->verdict_width > 20) {
        cell_add(cell, A_DIM, " ");
        cell_add(cell, A_DIM, cause_name(state->cause));
    }
    if (mark) {
        cell_add(cell, A_DIM, " taken: ");
        cell_add(cell, A_DIM, mark->feed);
    }
}

static void draw_row(const struct browser *browser, const struct columns *at, int y, const struct node *node,
                     const struct node_state *state, const struct totals *totals, bool current)
{
    const struct view *view = &browser->view;
    attr_t base = current ? A_REVERSE : A_NORMAL, faint = current ? A_REVERSE : A_DIM;
    bool folder = node->kind == NODE_FOLDER, marked = view_is_marked(view, node);
    paint_fill(y, 0, browser->list_width, base, " ");
    paint_format(y, 0, 2, base | A_BOLD, "%c%c", current ? '>' : ' ', marked ? '*' : ' ');

    struct buffer name = { 0 };
    node_path(&name, node, view->problems_only ? NULL : node->parent);
    buffer_text(&name, folder ? "/" : "");
    paint(y, 2, at->name_width, base | (folder || marked ? A_BOLD : A_NORMAL), CUT_MIDDLE, name.data);
    buffer_free(&name);
    if (at->size_x < at->type_x && state->size >= 0)
        paint_format(y, at->size_x, SIZE_COLUMNS, base, "%*s", SIZE_COLUMNS, label_size(state->size).text);
    const char *type = folder ? "folder" : watch_type_of(view->delivery, node);
    if (type)
        paint(y, at->type_x, at->type_width, faint, CUT_END, type);

    struct cell cell = { y, at->verdict_x, at->verdict_x + at->verdict_width, current };
    if (state->has_totals && state->status != STATUS_ERROR)
        draw_counts(view->delivery, &cell, totals);
    else
        cell_add(&cell, paint_status_style(state->status), verdict_word(browser, state));
    draw_suffix(browser, at, &cell, node, state);
}

static void draw_rows(const struct browser *browser, const struct columns *at)
{
    const struct view *view = &browser->view;
    size_t count = MIN(view->rows.count - view->top, (size_t)browser->list_height);
    struct node *const *rows = view->rows.items + view->top;
    struct node_state *states = xcalloc(count, sizeof *states);
    struct totals *totals = xcalloc(count, sizeof *totals);
    results_states(view->delivery->run, rows, count, states, totals);
    for (size_t i = 0; i < count; i++)
        draw_row(browser, at, browser->list_top + (int)i, rows[i], &states[i], &totals[i],
                 view->top + i == view->cursor);
    free(states);
    free(totals);
}

static const char *why_empty(const struct view *view)
{
    if (view->delivery->is_placeholder)
        return "Connecting...";
    if (view->filter.length)
        return "No name has that in it. Esc clears the filter.";
    if (view->problems_only)
        return view->delivery->progress.phase == PHASE_IDLE ? "There are no problems."
                                                            : "There are no problems so far.";

    if (!node_is_scanned(view->folder))
        return "Listing...";
    return view->hidden_count ? "There are only hidden files here. Press . to show them."
                              : "There is nothing here.";
}

static void draw_headings(const struct view *view, const struct columns *at)
{
    const char *sorted = paint_glyph(" \u25be", " v");
    paint_format(1, 2, at->name_width, A_DIM, "Name%s", view->order == BY_NAME ? sorted : "");
    if (at->size_x < at->type_x)
        paint_format(1, at->size_x + SIZE_COLUMNS - 4, 6, A_DIM, "Size%s",
                     view->order == BY_SIZE ? sorted : "");
    paint(1, at->type_x, at->type_width, A_DIM, CUT_END, "Type");
    paint_format(1, at->verdict_x, at->verdict_width, A_DIM, "Verdict%s",
                 view->order == BY_VERDICT ? sorted : "");
}

/* A problem that has no row: that of the folder on screen, or of the whole delivery. */
static const char *find_folder_problem(struct browser *browser)
{
    const struct view *view = &browser->view;
    if (view->delivery->failure)
        return view->delivery->failure;
    const char *problem = view->problems_only ? NULL : node_problem(view->folder);
    return problem ? problem : delivery_root_problem(browser);
}

void draw_list(struct browser *browser, bool with_headings)
{
    const struct view *view = &browser->view;
    const char *problem = find_folder_problem(browser);
    struct columns at = lay_out(browser->list_width);
    if (with_headings && problem && view->rows.count)
        paint_format(1, 2, browser->list_width - 2, paint_status_style(STATUS_ERROR), "error: %s", problem);
    else if (with_headings)
        draw_headings(view, &at);
    if (view->rows.count) {
        draw_rows(browser, &at);
        return;
    }
    struct lines lines = { .width = browser->list_width - 3 };
    lines_add(&lines, problem ? paint_status_style(STATUS_ERROR) : A_DIM,
              problem ? problem : why_empty(view));
    lines_paint(&lines, 0, browser->list_top, 2, browser->list_height);
    lines_free(&lines);
}
