/* The viewer's layout: a title, the reason for the verdict, one or two panes, and a status line. Two panes
 * are stacked, so that the same columns of both files line up. */
#include "viewer.h"

static int reason_lines(void)
{
    return LINES >= 10;
}

struct box viewer_pane_box(const struct viewer *viewer, size_t index)
{
    int top = 1 + reason_lines(), headings = viewer->pane_count > 1;
    int each = MAX(LINES - 2 - top, 0) / (int)viewer->pane_count;
    return (struct box){ top + (int)index * each + headings, 0, MAX(each - headings, 0), COLS };
}

/* The row comes first, since the verdict beside it is the row's. */
static void add_name(const struct viewer *viewer, struct buffer *out)
{
    const struct pane *pane = &viewer->panes[0];
    node_path(out, viewer->row, NULL);
    if (pane->node == viewer->row)
        return;
    if (pane->side) {
        buffer_text(out, ", as it is in the source");
        return;
    }
    buffer_text(out, viewer->options.is_list ? ", as listed in " : " and the other parts of ");
    node_path(out, pane->node, NULL);
}

/* A run that has been replaced no longer speaks for the file. */
static bool has_current_verdict(const struct browser *browser)
{
    return browser->viewer->delivery == browser->view.delivery;
}

static void add_verdict(const struct browser *browser, struct buffer *out)
{
    const struct viewer *viewer = browser->viewer;
    struct node_state state = results_state(viewer->delivery->run, viewer->row);
    if (!has_current_verdict(browser))
        buffer_text(out, "see the list for its verdict");
    else if (state.status == STATUS_QUIET)
        buffer_text(out, state.role == ROLE_LIST ? "checksum file" : "not judged");
    else
        buffer_text(out, state.status ? draw_status_word(viewer->delivery, state.status) : "not judged");
    if (has_current_verdict(browser) && state.cause)
        buffer_format(out, " %s", cause_name(state.cause));
    buffer_text(out, has_current_verdict(browser) && state.is_suspect ? ", suspect" : "");
    buffer_text(out, has_current_verdict(browser) && state.is_waived ? ", waived" : "");
}

static void draw_title(const struct browser *browser)
{
    const struct viewer *viewer = browser->viewer;
    struct buffer name = { 0 }, verdict = { 0 };
    add_name(viewer, &name);
    add_verdict(browser, &verdict);
    buffer_char(&verdict, ' ');
    struct node_state state = results_state(viewer->delivery->run, viewer->row);
    attr_t style = state.is_suspect ? draw_suspect_style() : paint_status_style(state.status);
    attr_t colour = has_current_verdict(browser) ? style & A_COLOR : A_NORMAL;
    int right = MAX(COLS - paint_text_width(verdict.data) - 1, COLS / 2);
    paint_fill(0, 0, COLS, A_REVERSE, " ");
    paint(0, 1, right - 2, A_REVERSE | A_BOLD, CUT_MIDDLE, name.data);
    paint_format(0, right, COLS - right, A_REVERSE | A_BOLD | colour, " %s", verdict.data);
    buffer_free(&name);
    buffer_free(&verdict);
}

static void draw_reason(struct browser *browser)
{
    const struct viewer *viewer = browser->viewer;
    struct verdict *verdict = &browser->verdict;
    results_verdict(viewer->delivery->run, viewer->row, "", verdict);
    if (viewer->difference.length)
        paint(1, 1, COLS - 1, A_BOLD, CUT_END, viewer->difference.data);
    else if (verdict->reason && has_current_verdict(browser))
        paint(1, 1, COLS - 1, paint_status_style(verdict->status), CUT_END, verdict->reason);
}

static void draw_heading(const struct pane *pane, int y)
{
    const char *location = run_tree(pane->run)->store->location;
    char *path = node_path_string(pane->node);
    char *place = node_is_detached(pane->node) ? xstrdup(path) : place_join(location, path);
    paint_fill(y, 0, COLS, A_DIM, paint_glyph("\u2500", "-"));
    int x = paint_format(y, 1, COLS - 1, A_BOLD, " %s: ", pane->side);
    paint(y, paint(y, x, COLS - x - 2, A_NORMAL, CUT_START, place), 1, A_NORMAL, CUT_END, " ");
    free(place);
    free(path);
}

static void add_progress(const struct viewer *viewer, struct buffer *out)
{
    const struct viewer_step *step = &viewer->steps.items[0];
    int64_t offset = viewer->control.offset, size = viewer->control.size;
    if (viewer->control.cancelled) {
        buffer_text(out, "Cancelling, once the read under way has ended; Esc closes");
        return;
    }
    buffer_text(out, step->finds_difference                 ? "Comparing"
                     : step->pattern                        ? "Searching"
                     : viewer->panes[0].window.is_unpacking ? "Unpacking"
                                                            : "Reading");
    if (size > 0)
        buffer_format(out, ": %d%%, at %s of %s", (int)(100.0 * (double)offset / (double)size),
                      label_size(offset).text, label_size(size).text);
    buffer_text(out, "; Esc cancels");
}

static void add_position(const struct window *window, struct buffer *out)
{
    const struct window_row *last = window->rows.count ? &window->rows.items[window->rows.count - 1] : NULL;
    if (!last || window->mode == CONTENT_SCHEMA)
        return;
    buffer_format(out, "offset %s", label_count(window->rows.items[0].offset).text);
    if (window->size > 0)
        buffer_format(out, " of %s  %d%%", label_size(window->size).text,
                      (int)(100.0 * (double)last->end / (double)window->size));
}

/* The first fault is repeated here, since in its row it may lie beyond the screen's edge. */
static const char *first_fault(const struct window *window)
{
    EACH (i, window->rows)
        if (window->rows.items[i].fault)
            return window->rows.items[i].fault;
    return NULL;
}

static void draw_status(const struct viewer *viewer, int y)
{
    const struct window *window = &viewer->panes[0].window;
    struct buffer text = { 0 };
    paint_fill(y, 0, COLS, A_REVERSE, " ");
    if (viewer->is_busy && clock_seconds() > viewer->busy_since + VIEWER_SLOW_SECONDS) {
        add_progress(viewer, &text);
        paint(y, 1, COLS - 1, A_REVERSE | A_BOLD, CUT_END, text.data);
    } else if (viewer->has_windows) {
        add_position(window, &text);
        int right = MAX(COLS - 1 - (int)text.length, COLS / 3);
        int x = paint(y, 1, right - 2, A_REVERSE, CUT_END, window->format);
        if (first_fault(window))
            paint_format(y, x, right - 1 - x, A_REVERSE | A_BOLD, "  ! %s", first_fault(window));
        paint(y, right, COLS - right, A_REVERSE, CUT_END, buffer_string(&text));
    }
    buffer_free(&text);
}

void viewer_draw(struct browser *browser)
{
    const struct viewer *viewer = browser->viewer;
    draw_title(browser);
    if (reason_lines())
        draw_reason(browser);
    for (size_t i = 0; i < viewer->pane_count; i++) {
        struct box box = viewer_pane_box(viewer, i);
        if (viewer->pane_count > 1 && box.height)
            draw_heading(&viewer->panes[i], box.y - 1);
        viewer_draw_window(&viewer->panes[i].window, box, viewer->left);
    }
    if (LINES > 3)
        draw_status(viewer, LINES - 2);
}
