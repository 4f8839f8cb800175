#include "abbreviate.h"
#include "draw.h"
#include "history.h"
#include "ledger.h"
#include "watch.h"

#define SIZE_COLUMNS 10
#define INNER_COLUMNS 29 /* for "inside: 1 mismatch, 12 match" */
#define WIDEST_LIST 160  /* unless the names need more */

struct columns {
    int name_width, size_x, type_x, type_width, verdict_x, verdict_width;
};

/* The part of a row's verdict column that is still free. */
struct cell {
    int y, x, end;
    bool is_current;
};

/* A row on screen, with what is needed to draw it. */
struct shown_row {
    struct row row;
    const char *name; /* shortened to fit */
    const struct node_state *state;
    const struct totals *totals;
    int y;
    bool is_current;
};

static struct columns place_columns(int width, bool with_type, bool with_size)
{
    struct columns at = { .verdict_width = width >= 110 ? 34 : width >= 76 ? 22 : MIN(12, width / 2) };
    at.type_width = !with_type ? 0 : width >= 110 ? 26 : 16;
    at.verdict_x = width - at.verdict_width;
    at.type_x = at.verdict_x - at.type_width - (at.type_width ? 1 : 0);
    at.size_x = at.type_x - (with_size ? SIZE_COLUMNS + 2 : 0);
    at.name_width = at.size_x - (with_size ? 3 : 4);
    return at;
}

/* Long names get the room of the type; and paths, unless they are sorted by it, that of the size too. */
static struct columns lay_out(const struct view *view, int width)
{
    struct columns at = place_columns(MIN(width, WIDEST_LIST), width >= 76, width >= 44);
    if (view->widest_name > at.name_width)
        at = place_columns(width, width >= 76, width >= 44);
    if (view->widest_name > at.name_width)
        at = place_columns(width, false, width >= 44);
    if (view->widest_name > at.name_width && view_is_flat(view) && view->order != BY_SIZE)
        at = place_columns(width, false, false);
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

/* Problems first, and as many as fit. STATUS_NONE stands for the waived files. */
static void draw_counts(const struct delivery *delivery, struct cell *cell, const struct totals *totals)
{
    static const enum status order[] = { STATUS_MISMATCH, STATUS_MISSING, STATUS_ERROR, STATUS_PENDING,
                                         STATUS_UNLISTED, STATUS_NONE,    STATUS_MATCH, STATUS_SKIPPED };
    int start = cell->x;
    for (size_t i = 0; i < COUNT(order); i++) {
        int64_t count = order[i] ? totals_unwaived(totals, order[i]) : totals_waived(totals);
        if (count <= 0)
            continue;
        char *text = xformat("%s%s %s", cell->x > start ? ", " : "", label_count(count).text,
                             order[i] ? draw_status_word(delivery, order[i]) : "waived");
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
        [ROLE_OCFL_METADATA] = "OCFL metadata",
        [ROLE_IGNORED_LIST] = "set aside",
    };
    if (state->status == STATUS_QUIET)
        return roles[state->role];
    if (state->status == STATUS_PENDING && state->is_being_read && !browser->view.delivery->paused)
        return browser->view.delivery->is_on_server ? "downloading" : "reading";
    return state->awaits_rule ? "counted, pending" : draw_status_word(browser->view.delivery, state->status);
}

static void draw_gaps_below(const struct view *view, struct cell *cell, const struct node *folder)
{
    int64_t count = row_list_gaps_below(view->list, folder);
    if (!count)
        return;
    char *text = xformat(", %s gap%s", label_count(count).text, label_plural(count));
    cell_add(cell, paint_status_style(STATUS_UNLISTED) | A_BOLD, text);
    free(text);
}

/* What follows a row's own verdict or totals, the most important first, since the column may cut it short. */
static void draw_suffix(const struct browser *browser, const struct columns *at, struct cell *cell,
                        const struct node *node, const struct node_state *state)
{
    const struct ledger_mark *mark = ledger_mark_of(browser->view.delivery, node, state->status);
    if (state->cause && at->verdict_width > (state->is_waived || state->is_resent ? 32 : 20)) {
        cell_add(cell, A_DIM, " ");
        cell_add(cell, A_DIM, cause_name(state->cause));
    }
    if (state->is_suspect)
        cell_add(cell, draw_suspect_style(), ", suspect");
    draw_gaps_below(&browser->view, cell, node);
    if (state->is_waived)
        cell_add(cell, A_BOLD, ", waived");
    if (state->is_resent)
        cell_add(cell, A_BOLD, ", resent");
    if (mark) {
        cell_add(cell, A_DIM, " taken: ");
        cell_add(cell, A_DIM, mark->feed);
    }
}

static struct cell verdict_cell(const struct columns *at, const struct shown_row *shown)
{
    return (struct cell){ shown->y, at->verdict_x, at->verdict_x + at->verdict_width, shown->is_current };
}

/* Returns the column after the name. */
static int draw_name(const struct shown_row *shown, int width, int mark, bool is_bold)
{
    attr_t base = shown->is_current ? A_REVERSE : A_NORMAL;
    paint_format(shown->y, 0, 2, base | A_BOLD, "%c%c", shown->is_current ? '>' : ' ', mark);
    return paint(shown->y, 2, width, base | (is_bold ? A_BOLD : A_NORMAL), CUT_END, shown->name);
}

/* The totals of a delivery that was opened on a row. They are not among those of the delivery on screen. */
static void draw_inner_counts(const struct delivery *inner, struct cell *cell, const char *label)
{
    const struct totals *totals = &inner->progress.totals;
    bool is_idle = inner->progress.phase == PHASE_IDLE;
    bool is_partial = is_idle && !inner->archive_status && !summary_is_whole(delivery_summary(inner));
    cell_add(cell, A_DIM, label);
    if (inner->decision.kind) {
        cell_add(cell, A_BOLD, decision_name(inner->decision.kind));
        cell_add(cell, A_DIM, ": ");
    }
    cell_add(cell, A_DIM, inner->options.source ? "copy: " : inner->options.resends.count ? "resent: " : "");
    cell_add(cell, A_DIM, is_partial && !totals_have_problems(totals) ? "partly: " : "");
    int start = cell->x;
    draw_counts(inner, cell, totals);
    if (cell->x == start)
        cell_add(cell, A_DIM, is_idle ? "no files" : "not finished");
}

/* Returns whether the row shows the totals of `inner`, which may be NULL. Its own verdict always comes first.
 */
static bool draw_verdict(const struct browser *browser, const struct shown_row *shown,
                         const struct delivery *inner, struct cell *cell)
{
    const struct node_state *state = shown->state;
    bool is_folder = shown->row.node->kind == NODE_FOLDER && state->status != STATUS_ERROR;
    if (inner && is_folder && !state->has_totals) {
        draw_inner_counts(inner, cell, "");
        return true;
    }
    if (!state->has_totals || state->status == STATUS_ERROR) {
        cell_add(cell, state->is_suspect ? draw_suspect_style() : paint_status_style(state->status),
                 verdict_word(browser, state));
        return false;
    }
    const struct delivery *delivery = browser->view.delivery;
    if (is_folder && shown->totals->files[STATUS_MATCH] && !totals_have_problems(shown->totals) &&
        delivery_leaves_unread(delivery, shown->row.node))
        cell_add(cell, A_DIM, "partly: ");
    draw_counts(delivery, cell, shown->totals);
    return false;
}

static void draw_size_and_type(const struct view *view, const struct columns *at,
                               const struct shown_row *shown)
{
    const struct node *node = shown->row.node;
    if (at->size_x < at->type_x && shown->state->size >= 0)
        paint_format(shown->y, at->size_x, SIZE_COLUMNS, shown->is_current ? A_REVERSE : A_NORMAL, "%*s",
                     SIZE_COLUMNS, label_size(shown->state->size).text);
    const char *type = node->kind == NODE_FOLDER ? "folder" : watch_type_of(view->delivery, node);
    if (type)
        paint(shown->y, at->type_x, at->type_width, shown->is_current ? A_REVERSE : A_DIM, CUT_END, type);
}

static void draw_node(const struct browser *browser, const struct columns *at, const struct shown_row *shown)
{
    const struct node *node = shown->row.node;
    const struct delivery *inner = delivery_in_row(browser, node);
    bool is_folder = node->kind == NODE_FOLDER, marked = view_is_marked(&browser->view, node);
    int name_end = draw_name(shown, at->name_width, marked ? '*' : ' ', is_folder || marked);
    struct cell cell = verdict_cell(at, shown);
    if (history_draw_row(browser, node,
                         (struct history_columns){ cell.y, at->type_x, cell.x, cell.end, cell.is_current })) {
        struct columns without_type = *at;
        without_type.type_width = 0;
        draw_size_and_type(&browser->view, &without_type, shown);
        return;
    }
    bool has_inner_counts = draw_verdict(browser, shown, inner, &cell);
    draw_suffix(browser, at, &cell, node, shown->state);
    /* Of a folder that both deliveries have verified, the other one's totals matter only if they are worse.
     */
    if (!inner || has_inner_counts || (is_folder && !totals_have_problems(&inner->progress.totals))) {
        draw_size_and_type(&browser->view, at, shown);
        return;
    }
    int x = MAX(name_end + 2, MIN(at->size_x, at->verdict_x - INNER_COLUMNS));
    cell = (struct cell){ shown->y, x, at->verdict_x - 2, shown->is_current };
    if (delivery_is_outdated(inner, node))
        cell_add(&cell, A_DIM, "changed since it was opened");
    else
        draw_inner_counts(inner, &cell, "inside: ");
}

static int64_t count_waived(const struct view *view, const struct fold *fold)
{
    if (!view->delivery->progress.totals.waived[fold->status])
        return 0;
    const struct nodes files = { view->list->nodes.items + fold->first, fold->count };
    struct state_reader reader = { view->delivery->run, &files };
    int64_t count = 0;
    EACH (i, files)
        count += state_reader_at(&reader, i)->is_waived;
    free(reader.states);
    return count;
}

/* The end of the new path is what differs from the old one. */
static void draw_rename(const struct fold *fold, struct cell cell)
{
    bool is_whole = fold->renamed_count == fold->count;
    cell_add(&cell, A_NORMAL, is_whole ? "" : label_count((int64_t)fold->renamed_count).text);
    cell_add(&cell, A_NORMAL, is_whole ? "renamed to " : " of them found in ");
    paint(cell.y, cell.x, cell.end - cell.x, cell.is_current ? A_REVERSE : A_NORMAL, CUT_START,
          fold->renamed_to);
}

/* It has no size or type, so its new name takes their place. */
static void draw_fold(const struct view *view, const struct columns *at, const struct shown_row *shown)
{
    const struct fold *fold = shown->row.fold;
    size_t marks = view_marks_in_fold(view, fold);
    int name_end = draw_name(shown, at->name_width, marks == fold->count ? '*' : marks ? '+' : ' ', true);
    if (fold->renamed_to)
        draw_rename(fold, (struct cell){ shown->y, name_end + 2, at->verdict_x - 2, shown->is_current });
    struct totals totals = { 0 };
    totals.files[fold->status] = (int64_t)fold->count;
    totals.waived[fold->status] = count_waived(view, fold);
    struct cell cell = verdict_cell(at, shown);
    draw_counts(view->delivery, &cell, &totals);
}

static void draw_notice(const struct columns *at, const struct shown_row *shown)
{
    draw_name(shown, at->verdict_x - 4, ' ', false);
    struct cell cell = verdict_cell(at, shown);
    cell_add(&cell, paint_status_style(STATUS_UNLISTED), "notice");
    cell_add(&cell, A_DIM, " ");
    cell_add(&cell, A_DIM, notice_kind_name(shown->row.notice->topic.kind));
}

static void draw_gap(const struct columns *at, const struct shown_row *shown)
{
    const struct gap *gap = shown->row.gap;
    draw_name(shown, at->name_width, ' ', false);
    struct cell cell = verdict_cell(at, shown);
    char *size = xformat(": %s %s%s", label_count((int64_t)gap->count).text, gap->topic.unit,
                         label_plural((int64_t)gap->count));
    cell_add(&cell, paint_status_style(STATUS_UNLISTED) | A_BOLD, "gap");
    cell_add(&cell, paint_status_style(STATUS_UNLISTED), size);
    free(size);
}

static void draw_row(const struct browser *browser, const struct columns *at, const struct shown_row *shown)
{
    paint_fill(shown->y, 0, browser->list_width, shown->is_current ? A_REVERSE : A_NORMAL, " ");
    if (shown->row.node)
        draw_node(browser, at, shown);
    else if (shown->row.fold)
        draw_fold(&browser->view, at, shown);
    else if (shown->row.notice)
        draw_notice(at, shown);
    else if (shown->row.gap)
        draw_gap(at, shown);
}

/* The names of the rows on screen, shortened for the columns that it chooses. The caller frees them all. */
static char **fit_names(struct browser *browser, size_t count, struct columns *at)
{
    struct view *view = &browser->view;
    char **names = xcalloc(count, sizeof *names);
    size_t file_count = 0; /* the notices come after those */
    for (size_t i = 0; i < count; i++) {
        struct row row = view_row_at(view, view->top + i);
        names[i] = draw_row_name(view, row);
        if (row.node || row.fold || row.gap) {
            view->widest_name = MAX(view->widest_name, paint_text_width(names[i]));
            file_count++;
        }
    }
    *at = lay_out(view, browser->list_width);
    abbreviate_all(names, file_count, at->name_width);
    abbreviate_all(names + file_count, count - file_count, at->verdict_x - 4);
    return names;
}

/* Returns the columns that it chose. */
static struct columns draw_rows(struct browser *browser)
{
    const struct view *view = &browser->view;
    size_t count = MIN(view->rows.count - view->top, (size_t)browser->list_height);
    struct columns at;
    char **names = fit_names(browser, count, &at);
    struct node_state *states = xcalloc(count, sizeof *states);
    struct totals *totals = xcalloc(count, sizeof *totals);
    if (count)
        results_states(view->delivery->run, view->rows.items + view->top, count, states, totals);
    for (size_t i = 0; i < count; i++) {
        draw_row(browser, &at,
                 &(struct shown_row){ view_row_at(view, view->top + i), names[i], &states[i], &totals[i],
                                      browser->list_top + (int)i, view->top + i == view->cursor });
        free(names[i]);
    }
    free(names);
    free(states);
    free(totals);
    return at;
}

static const char *why_nothing_passes(const struct browser *browser)
{
    const struct view *view = &browser->view;
    if (search_is_listing(view))
        return "No name has that in it so far. The subfolders are still being listed.";
    if (view->whole_tree && view->delivery->listing.unreadable_count)
        return "No name has that in it, but some folders could not be listed. Esc ends the search.";
    if (view->whole_tree)
        return "No name in the whole tree has that in it. Esc ends the search.";
    return browser->dialog.live ? "No name here has that in it. Tab searches the whole tree."
                                : "No name here has that in it. / and then Tab searches the whole tree; Esc "
                                  "clears the filter.";
}

static const char *why_empty(const struct browser *browser)
{
    const struct view *view = &browser->view;
    if (view->delivery->is_placeholder)
        return "Connecting...";
    if (!view->list || view->is_awaited)
        return "Listing...";
    if (view->filter.length)
        return why_nothing_passes(browser);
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
    const char *problem = view_is_flat(view) ? NULL : node_problem(view->folder);
    return problem ? problem : delivery_root_problem(browser);
}

void draw_list(struct browser *browser, bool with_headings)
{
    const struct view *view = &browser->view;
    const char *problem = find_folder_problem(browser);
    struct columns at = draw_rows(browser);
    if (with_headings && problem && view->rows.count)
        paint_format(1, 2, browser->list_width - 2, paint_status_style(STATUS_ERROR), "error: %s", problem);
    else if (with_headings)
        draw_headings(view, &at);
    if (view->rows.count)
        return;
    struct lines lines = { .width = browser->list_width - 3 };
    lines_add(&lines, problem ? paint_status_style(STATUS_ERROR) : A_DIM,
              problem ? problem : why_empty(browser));
    lines_paint(&lines, 0, browser->list_top, 2, browser->list_height);
    lines_free(&lines);
}
