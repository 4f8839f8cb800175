/* The viewer's keys. */
#include "viewer.h"

#include "download_plan.h"
#include "external.h"

#include <errno.h>

static const struct window *main_window(const struct browser *browser)
{
    return &browser->viewer->panes[0].window;
}

static void step(struct browser *browser, enum content_action action, int64_t amount)
{
    viewer_add_step(browser, (struct viewer_step){ action, amount });
}

void viewer_scroll(struct browser *browser, int64_t rows)
{
    step(browser, CONTENT_SCROLL, rows);
}

static void act_down(struct browser *browser)
{
    viewer_scroll(browser, 1);
}

static void act_up(struct browser *browser)
{
    viewer_scroll(browser, -1);
}

static int page_rows(const struct browser *browser)
{
    return MAX(browser->viewer->height - (main_window(browser)->mode == CONTENT_TABLE), 1);
}

static void act_page_down(struct browser *browser)
{
    viewer_scroll(browser, page_rows(browser));
}

static void act_page_up(struct browser *browser)
{
    viewer_scroll(browser, -page_rows(browser));
}

static void act_start(struct browser *browser)
{
    step(browser, CONTENT_GO_TO_START, 0);
}

static bool is_read_from_start(const struct browser *browser)
{
    return main_window(browser)->is_unpacking || browser->viewer->delivery->is_in_archive;
}

static void go_to_end(struct browser *browser, size_t index)
{
    (void)index;
    step(browser, CONTENT_GO_TO_END, 0);
}

static void act_end(struct browser *browser)
{
    if (!is_read_from_start(browser)) {
        go_to_end(browser, 0);
        return;
    }
    viewer_plan_download(browser, "Unpacking to the end");
    download_plan_ask(browser, go_to_end);
}

/* By a column, but never by more than half the screen. */
static void scroll_sideways(struct browser *browser, int direction)
{
    struct viewer *viewer = browser->viewer;
    const struct window *window = main_window(browser);
    int limit = viewer_left_limit(window, viewer->width), from = MIN(viewer->left, limit);
    int distance = MAX(viewer->width / 2, 1);
    EACH (i, window->column_widths) {
        int to_column = (viewer_column_start(window, i) - from) * direction;
        distance = to_column > 0 ? MIN(distance, to_column) : distance;
    }
    viewer->left = MAX(MIN(from + distance * direction, limit), 0);
}

static void act_right(struct browser *browser)
{
    scroll_sideways(browser, 1);
}

static void act_left(struct browser *browser)
{
    if (main_window(browser)->mode == CONTENT_TABLE)
        scroll_sideways(browser, -1);
    else
        viewer_close(browser);
}

static void act_first_column(struct browser *browser)
{
    browser->viewer->left = 0;
}

static void act_last_column(struct browser *browser)
{
    browser->viewer->left = viewer_left_limit(main_window(browser), browser->viewer->width);
}

static const char *why_no_columns(struct browser *browser)
{
    return main_window(browser)->mode == CONTENT_TABLE ? NULL : "Only a table scrolls sideways.";
}

static void find(struct browser *browser, enum content_action action)
{
    viewer_add_step(browser, (struct viewer_step){ action, 0, xstrdup(browser->viewer->pattern.data) });
}

static void act_next(struct browser *browser)
{
    find(browser, CONTENT_FIND_NEXT);
}

static void act_previous(struct browser *browser)
{
    find(browser, CONTENT_FIND_PREVIOUS);
}

static void search_for(struct browser *browser, const char *text)
{
    buffer_cut(&browser->viewer->pattern, 0);
    buffer_text(&browser->viewer->pattern, text);
    act_next(browser);
}

static void act_search(struct browser *browser)
{
    dialog_prompt(browser, "Find:", buffer_string(&browser->viewer->pattern), false, search_for);
    viewer_plan_download(browser, "Searching");
    download_plan_show(browser);
}

static const char *why_no_pattern(struct browser *browser)
{
    return browser->viewer->pattern.length ? NULL : "Nothing has been searched for yet; / does that.";
}

static void go_to_number(struct browser *browser, const char *text)
{
    struct buffer digits = { 0 };
    for (const char *c = text; *c; c++)
        if (!strchr(", ", *c))
            buffer_char(&digits, *c);
    const char *start = buffer_string(&digits);
    char *end;
    errno = 0;
    int64_t number = strtoll(start, &end, span_starts_nocase(span_of(start), "0x") ? 16 : 10);
    bool is_hex = main_window(browser)->mode == CONTENT_HEX;
    if (errno || *end || !char_is_digit(*start) || (!number && !is_hex))
        dialog_message(browser, true, "Type a number such as %s.", is_hex ? "4096 or 0x1000" : "1 or 2500");
    else
        step(browser, is_hex ? CONTENT_MARK_BYTE : CONTENT_MARK_LINE, number);
    buffer_free(&digits);
}

static void act_go(struct browser *browser)
{
    dialog_prompt(browser, main_window(browser)->mode == CONTENT_HEX ? "Go to offset:" : "Go to line:", "",
                  false, go_to_number);
    if (main_window(browser)->mode != CONTENT_HEX || is_read_from_start(browser)) {
        viewer_plan_download(browser, "Getting there");
        download_plan_show(browser);
    }
}

static void act_mode(struct browser *browser)
{
    step(browser, CONTENT_NEXT_MODE, 0);
}

static void act_stored(struct browser *browser)
{
    step(browser, CONTENT_TOGGLE_STORED, 0);
}

static const char *why_not_compressed(struct browser *browser)
{
    const struct viewer *viewer = browser->viewer;
    if (viewer->pane_count > 1)
        return "Both sides are shown in the form in which they differ.";
    return !viewer->has_windows || main_window(browser)->is_compressed
               ? NULL
               : "This file is not compressed; t shows its bytes in hex.";
}

static void act_join(struct browser *browser)
{
    struct node *row = browser->viewer->row, *whole = results_whole(browser->viewer->delivery->run, row);
    struct node *shown = browser->viewer->panes[0].node == whole ? row : whole;
    struct viewer *viewer = viewer_new(browser, row);
    viewer_add_pane(viewer, viewer->delivery->run, shown, NULL);
    viewer_scroll(browser, 0);
}

static const char *why_no_whole(struct browser *browser)
{
    const struct node *whole = results_whole(browser->viewer->delivery->run, browser->viewer->row);
    return !whole                     ? "This is not a part of a split file that a list names."
           : whole->kind != NODE_FILE ? "The parts cannot be joined, since not all of them are there."
                                      : NULL;
}

static bool can_cancel(const struct viewer *viewer)
{
    return viewer->is_busy && viewer->has_windows && !viewer->control.cancelled &&
           (viewer->steps.items[viewer->steps.count - 1].action != CONTENT_SCROLL ||
            clock_seconds() > viewer->busy_since + VIEWER_SLOW_SECONDS);
}

static void act_escape(struct browser *browser)
{
    if (can_cancel(browser->viewer))
        viewer_cancel(browser);
    else
        viewer_close(browser);
}

/* clang-format off */
static const struct binding bindings[] = {
    { { 't', '\t' }, GROUP_LOOK, ANYWHERE, "t Tab", "show as a table or schema, as text or in hex", act_mode },
    { { 'r' }, GROUP_LOOK, ANYWHERE, "r", "raw bytes of a compressed file, or its content", act_stored, why_not_compressed },
    { { 'J' }, GROUP_LOOK, ANYWHERE, "J", "the joined parts of a split file, or this part", act_join, why_no_whole },
    { { 'V' }, GROUP_LOOK, ANYWHERE, "V", "its line in the list, or the first difference", viewer_open_evidence, viewer_why_no_evidence },
    { { '|' }, GROUP_LOOK, ANYWHERE, "|", "hand the file to $PAGER", external_open_pager, external_why_no_pager, external_pager_command },
    { { '!' }, GROUP_LOOK, ANYWHERE, "!", "open $SHELL in this folder", external_open_shell, external_why_no_shell, external_shell_command },

    { { '/' }, GROUP_FIND, ANYWHERE, "/", "search for text; \\x00 stands for a byte", act_search },
    { { 'n' }, GROUP_FIND, ANYWHERE, "n", "next match", act_next, why_no_pattern },
    { { 'N' }, GROUP_FIND, ANYWHERE, "N", "previous match", act_previous, why_no_pattern },
    { { ':' }, GROUP_FIND, ANYWHERE, ":", "go to a line, or in hex to an offset", act_go },

    { { 'j', KEY_DOWN }, GROUP_MOVE, ANYWHERE, "j Down", "next row", act_down },
    { { 'k', KEY_UP }, GROUP_MOVE, ANYWHERE, "k Up", "previous row", act_up },
    { { KEY_NPAGE, CONTROL('f'), ' ' }, GROUP_MOVE, ANYWHERE, "PgDn ^F", "next page (also Space)", act_page_down },
    { { KEY_PPAGE, CONTROL('b'), 'b' }, GROUP_MOVE, ANYWHERE, "PgUp ^B", "previous page (also b)", act_page_up },
    { { 'g', KEY_HOME }, GROUP_MOVE, ANYWHERE, "g Home", "start of the file", act_start },
    { { 'G', KEY_END }, GROUP_MOVE, ANYWHERE, "G End", "end of the file, and whether it is cut", act_end },
    { { 'l', KEY_RIGHT }, GROUP_MOVE, ANYWHERE, "l Right", "next column", act_right, why_no_columns },
    { { 'h', KEY_LEFT }, GROUP_MOVE, ANYWHERE, "h Left", "previous column; outside a table, close", act_left },
    { { '0' }, GROUP_MOVE, ANYWHERE, "0", "first column", act_first_column, why_no_columns },
    { { '$' }, GROUP_MOVE, ANYWHERE, "$", "last column", act_last_column, why_no_columns },

    { { ESCAPE }, GROUP_SCREEN, ANYWHERE, "Esc", "cancel a search or unpacking, else close", act_escape },
    { { 'M' }, GROUP_SCREEN, ANYWHERE, "M", "mouse on or off", keys_toggle_mouse },
    { { CONTROL('l') }, GROUP_SCREEN, ANYWHERE, "^L", "redraw the screen", keys_redraw },
    { { '?', KEY_F(1) }, GROUP_SCREEN, ANYWHERE, "?", "help: this menu", help_open },
    { { 'q', KEY_BACKSPACE }, GROUP_SCREEN, ANYWHERE, "q", "close the viewer", viewer_close },
};
/* clang-format on */

static const char *const mode_names[] = {
    [CONTENT_TABLE] = "table", [CONTENT_TEXT] = "text", [CONTENT_HEX] = "hex", [CONTENT_SCHEMA] = "schema"
};

static void fill_bar(struct browser *browser, struct key_bar *bar)
{
    const struct viewer *viewer = browser->viewer;
    const struct window *window = main_window(browser);
    key_bar_add(bar, 'G', "end");
    key_bar_add(bar, '/', "find");
    key_bar_add(bar, 'n', "next");
    key_bar_add(bar, 't', mode_names[window->next_mode]);
    if (window->is_compressed)
        key_bar_add(bar, 'r', window->is_unpacking ? "raw" : "unpack");
    key_bar_add(bar, 'J', viewer->panes[0].node == viewer->row ? "joined" : "part");
    if (viewer->left < viewer_left_limit(window, viewer->width))
        key_bar_add(bar, 'l', "right");
    key_bar_add(bar, 'V', viewer->delivery->options.source ? "difference" : "list");
    key_bar_add(bar, '|', "pager");
    key_bar_add(bar, '!', "shell");
}

struct key_table viewer_keys(void)
{
    return (struct key_table){ bindings, COUNT(bindings), fill_bar };
}
