/* The layout: title, list, details, the delivery's state, and the bottom line. */
#include "copy.h"
#include "download_plan.h"
#include "terminal.h"
#include "viewer.h"

#define DETAIL_LINES 5

static void add_place(const struct browser *browser, struct buffer *out)
{
    const struct view *view = &browser->view;
    char *path = delivery_full_path(view->delivery, view_top(view));
    const char *home = getenv("HOME"), *below = home && strlen(home) > 1 ? path_below(home, path) : NULL;
    buffer_format(out, "%s%s", !below ? "" : *below ? "~/" : "~", below ? below : path);
    if (view->open_fold)
        buffer_format(out, "/%s", view_is_flat(view) ? view->open_fold->path : view->open_fold->name);
    free(path);
}

static void add_download(const struct delivery *delivery, struct buffer *out)
{
    const struct extent *rest = &delivery->to_download;
    bool is_whole = !rest->lacks_files && !rest->lacks_sizes;
    if (!rest->files || !delivery_summary(delivery)->scope.unread_files ||
        delivery->progress.phase != PHASE_IDLE)
        return;
    if (rest->lacks_sizes && !rest->bytes)
        buffer_format(out, "  %s%s file%s", rest->lacks_files ? "at least " : "",
                      label_count(rest->files).text, label_plural(rest->files));
    else
        buffer_format(out, "  %s%s", is_whole ? "" : "at least ", label_size(rest->bytes).text);
    buffer_text(out, download_is_paid(&delivery->options, delivery->root) ? " to download, at your cost"
                                                                          : " to download");
}

static void add_modes(const struct browser *browser, struct buffer *out)
{
    const struct view *view = &browser->view;
    buffer_text(out, view->delivery->is_in_archive ? "  archive" : "");
    buffer_text(out, view->delivery->saved && !view->delivery->is_placeholder
                         ? "  SAVED REPORT, not checked now"
                         : "");
    buffer_text(out, view->delivery->options.source ? "  comparing" : "");
    buffer_text(out, view->delivery->options.ignores_store_checksums ? " by download" : "");
    buffer_text(out, view->delivery->options.deep ? "  deep" : "");
    buffer_text(out, view->delivery->options.keyring && !view->delivery->options.source ? "  keyring" : "");
    add_download(view->delivery, out);
    if (view->whole_tree)
        buffer_text(out, search_is_listing(view) ? "  whole tree, still listing" : "  whole tree");
    else if (view->problems_only)
        buffer_text(out, view->with_unlisted ? "  problems, unlisted, notices" : "  problems only");
    if (view->filter.length)
        buffer_format(out, "  /%.20s", view->filter.data);
    if (view->mark_count)
        buffer_format(out, "  %s marked", label_count((int64_t)view->mark_count).text);
    if (view->hidden_count)
        buffer_format(out, "  %s hidden", label_count((int64_t)view->hidden_count).text);
    if (view->rows.count > (size_t)browser->list_height)
        buffer_format(out, "  %s/%s", label_count((int64_t)view->cursor + 1).text,
                      label_count((int64_t)view->rows.count).text);
    buffer_char(out, ' ');
}

static void draw_title(const struct browser *browser)
{
    struct buffer place = { 0 }, modes = { 0 };
    add_place(browser, &place);
    add_modes(browser, &modes);
    paint_fill(0, 0, COLS, A_REVERSE, " ");
    int x = paint(0, 0, COLS, A_REVERSE | A_BOLD, CUT_END, " sumsight  ");
    int right = MAX(COLS - paint_text_width(modes.data), MIN(x + 12, COLS));
    paint(0, x, right - x, A_REVERSE, CUT_START, place.data);
    paint(0, right, COLS - right, A_REVERSE | A_BOLD, CUT_END, modes.data);
    buffer_free(&place);
    buffer_free(&modes);
}

static void draw_details(struct browser *browser, int y, int height)
{
    const struct view *view = &browser->view;
    paint_fill(y, 0, COLS, A_DIM, paint_glyph("\u2500", "-"));
    if (!view->rows.count)
        return;
    struct row row = view_row_at(view, view->cursor);
    char *name = row.notice ? xstrdup("notice") : draw_row_name(view, row);
    paint(y, 1, 1, A_NORMAL, CUT_END, " ");
    paint(y, paint(y, 2, COLS - 6, A_BOLD, CUT_MIDDLE, name), 1, A_NORMAL, CUT_END, " ");
    free(name);
    struct lines lines = { .width = COLS - 2 };
    draw_describe_current(browser, false, &lines);
    lines_paint(&lines, 0, y + 1, 1, height);
    if (lines.count > (size_t)height && COLS > 40)
        paint(y, COLS - 14, 13, A_DIM, CUT_END, " i for more ");
    lines_free(&lines);
}

static void draw_delivery(struct browser *browser)
{
    int state_lines = LINES >= 12 ? 3 : LINES >= 6 ? 1 : 0;
    int detail_lines = LINES >= 40 ? DETAIL_LINES + 3 : LINES >= 18 ? DETAIL_LINES : 0;
    bool with_headings = LINES >= 8;
    int bottom = LINES - 1 - copy_has_status_line(browser);
    browser->list_width = preview_list_width(browser);
    browser->list_top = 1 + with_headings;
    browser->list_height =
        MAX(bottom - state_lines - (detail_lines ? detail_lines + 1 : 0) - browser->list_top, 0);
    view_scroll_to_cursor(&browser->view, (size_t)browser->list_height);

    draw_title(browser);
    draw_list(browser, with_headings);
    preview_draw(browser);
    if (detail_lines)
        draw_details(browser, browser->list_top + browser->list_height, detail_lines);
    if (state_lines == 3)
        draw_state(browser, bottom - 3);
    else if (state_lines)
        draw_totals(browser, bottom - 1);
    if (copy_has_status_line(browser))
        copy_draw_status_line(browser, bottom);
}

void draw(struct browser *browser)
{
    erase();
    if (browser->viewer)
        viewer_draw(browser);
    else
        draw_delivery(browser);
    draw_overlay(browser);
    draw_bottom_line(browser);
    terminal_show_frame();
}
