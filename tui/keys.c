/* One table drives the keys, the help and the key bar. */
#include "keys.h"
#include "command.h"
#include "copy.h"
#include "export_form.h"
#include "external.h"
#include "history.h"
#include "ledger.h"
#include "list_changes.h"
#include "list_columns.h"
#include "navigate.h"
#include "paste.h"
#include "recheck.h"
#include "reconfigure.h"
#include "resend.h"
#include "rows_form.h"
#include "terminal.h"
#include "viewer.h"

#include <curses.h>

static void act_down(struct browser *browser)
{
    view_move(&browser->view, 1);
}

static void act_up(struct browser *browser)
{
    view_move(&browser->view, -1);
}

static void act_page_down(struct browser *browser)
{
    browser->view.top += (size_t)browser->list_height;
    view_move(&browser->view, browser->list_height);
    view_scroll_to_cursor(&browser->view, (size_t)browser->list_height);
}

static void act_page_up(struct browser *browser)
{
    browser->view.top -= MIN(browser->view.top, (size_t)browser->list_height);
    view_move(&browser->view, -browser->list_height);
}

static void act_first(struct browser *browser)
{
    view_move(&browser->view, INT32_MIN);
}

static void act_last(struct browser *browser)
{
    view_move(&browser->view, INT32_MAX);
}

static void act_details(struct browser *browser)
{
    dialog_open(browser, DETAILS, "Details");
}

static void act_result(struct browser *browser)
{
    delivery_summarise(browser, browser->view.delivery);
    dialog_open(browser, RESULT, "Scope and notices");
}

/* Until it is inspected, a node may be a FIFO, or a link that leaves the delivery. What is known to be
 * something else under an archive's name, such as an error page, is for the viewer. */
static bool is_archive(const struct delivery *delivery, const struct node *node)
{
    if (delivery->saved || !node->inspected || node->kind != NODE_FILE || node_is_detached(node) ||
        !archive_type_of_name(node->name))
        return false;
    enum cause cause = results_state(delivery->run, node).cause;
    return cause != CAUSE_ERROR_PAGE && cause != CAUSE_LFS_POINTER && cause != CAUSE_WRONG_TYPE;
}

static void act_open(struct browser *browser)
{
    struct node *node = view_current(&browser->view);
    if (problems_open_row(browser) || !node)
        return;
    if (node->kind == NODE_FOLDER)
        navigate_into(browser, node, NULL);
    else if (is_archive(browser->view.delivery, node))
        navigate_into_archive(browser, node);
    else if (viewer_can_show(browser->view.delivery, node))
        viewer_open(browser, node);
    else
        act_details(browser);
}

/* Among the problems, a file is looked at without leaving the list. */
static void act_enter(struct browser *browser)
{
    const struct view *view = &browser->view;
    struct node *node = view_current(view);
    if (view->problems_only && !view->whole_tree && node && viewer_can_show(view->delivery, node))
        viewer_open(browser, node);
    else
        act_open(browser);
}

static void command_for_enter(struct browser *browser, struct buffer *line)
{
    const struct view *view = &browser->view;
    const struct node *node = view_current(view);
    if (viewer_can_show(view->delivery, node) && (view->problems_only || !is_archive(view->delivery, node)))
        external_pager_command(browser, line);
}

static void act_back(struct browser *browser)
{
    if (!problems_go_back(browser))
        navigate_up(browser);
}

static void act_sort(struct browser *browser)
{
    browser->view.order = (browser->view.order + 1) % SORT_ORDER_COUNT;
    browser->view.stale = true;
    view_refresh(&browser->view, true);
}

static void act_hidden(struct browser *browser)
{
    browser->view.show_hidden = !browser->view.show_hidden;
    view_refresh(&browser->view, true);
}

static void act_mark(struct browser *browser)
{
    view_toggle_mark(&browser->view);
    view_move(&browser->view, 1);
}

static void act_cancel(struct browser *browser)
{
    if (browser->view.filter.length)
        search_end(browser);
    else if (browser->view.mark_count)
        view_clear_marks(&browser->view);
    else if (!problems_go_back(browser))
        comparison_leave(browser);
}

static void act_pause(struct browser *browser)
{
    struct delivery *delivery = browser->view.delivery;
    delivery->paused = !delivery->paused;
    run_pause(delivery->run, delivery->paused);
}

static void act_expect(struct browser *browser)
{
    dialog_prompt(browser, "Digest to check:", "", false, paste_check_digest);
}

static void act_copy(struct browser *browser)
{
    struct run *run = browser->view.delivery->run;
    const struct node *node = view_current(&browser->view);
    struct buffer text = { 0 };
    struct cached_digests cached = { 0 };
    struct label name = { "" };
    if (node) {
        results_verdict(run, node, "", &browser->verdict);
        const struct check *check = verdict_main_check(&browser->verdict);
        if (check && check->actual) {
            buffer_text(&text, check->actual);
            snprintf(name.text, sizeof name.text, "%s", check->algorithm);
        } else if (results_digests(run, node, &cached)) {
            digest_format(&text, &cached.digests.items[0]);
            name = method_name(cached.digests.items[0].method);
        }
    }
    if (text.length) {
        terminal_copy(text.data);
        dialog_message(browser, false,
                       "Copied the %s, if this terminal allows it; else select it in the details (i).",
                       name.text);
    } else {
        dialog_message(browser, true, "There is no digest to copy here yet.");
    }
    buffer_free(&text);
    free(cached.digests.items);
}

static void act_go(struct browser *browser)
{
    dialog_prompt(browser, "Go to:", "", true, navigate_to);
    browser->dialog.takes_places = true;
}

static void act_compare(struct browser *browser)
{
    dialog_prompt(browser, "Compare with the source folder:", "", true, comparison_start);
    browser->dialog.takes_places = true;
}

void keys_toggle_mouse(struct browser *browser)
{
    terminal_set_mouse(browser->mouse = !browser->mouse);
    dialog_message(browser, false,
                   browser->mouse ? "The mouse moves the cursor." : "The mouse selects text.");
}

void keys_redraw(struct browser *browser)
{
    (void)browser;
    clearok(curscr, TRUE);
}

static const char *why_no_row(struct browser *browser)
{
    return browser->view.rows.count ? NULL : "There is no row here.";
}

/* clang-format off */
static const struct binding bindings[] = {
    { { '\n' }, GROUP_LOOK, ANYWHERE, "Enter", "view a file, or open a folder or an archive", act_enter, NULL, command_for_enter },
    { { 'V' }, GROUP_LOOK, NEEDS_FILES, "V", "its line in the list, or both sides of a comparison", viewer_open_evidence, viewer_why_no_evidence },
    { { '|' }, GROUP_LOOK, NEEDS_FILES, "|", "hand the file to $PAGER", external_open_pager, external_why_no_pager, external_pager_command },
    { { '!' }, GROUP_LOOK, NEEDS_FILES, "!", "open $SHELL in this folder", external_open_shell, external_why_no_shell, external_shell_command },
    { { 'i' }, GROUP_LOOK, ANYWHERE, "i", "all details of a file", act_details, why_no_row, command_for_row },
    { { 'I' }, GROUP_LOOK, ANYWHERE, "I", "scope and notices of the result", act_result, NULL, command_for_delivery },
    { { 'H' }, GROUP_LOOK, NEEDS_FILES, "H", "history: past checks of the row or folder", history_dialog_open, history_dialog_why_not, history_dialog_command },

    { { 'p' }, GROUP_FIND, ANYWHERE, "p", "problems only, of the whole tree", problems_toggle, NULL, command_for_problems },
    { { 'u' }, GROUP_FIND, ANYWHERE, "u", "problems, files with no checksum, and notices", problems_toggle_unlisted, NULL, command_for_problems },
    { { 'n' }, GROUP_FIND, ANYWHERE, "n", "next problem or gap", problems_next, NULL, command_for_problems },
    { { 'N' }, GROUP_FIND, ANYWHERE, "N", "previous problem", problems_previous, NULL, command_for_problems },
    { { '/' }, GROUP_FIND, ANYWHERE, "/", "filter by name; Tab searches the whole tree", search_prompt },
    { { 's' }, GROUP_FIND, ANYWHERE, "s", "sort by name, size or verdict", act_sort },
    { { '.' }, GROUP_FIND, ANYWHERE, ".", "show or hide hidden files", act_hidden },

    { { ' ' }, GROUP_DECIDE, ANYWHERE, "Space", "mark a row, for the next action", act_mark, why_no_row },
    { { 'w' }, GROUP_DECIDE, NEEDS_FILES, "w", "waive a problem with a reason, or withdraw its waiver", waive_chosen, waive_why_not, waive_command_line },
    { { 'A' }, GROUP_DECIDE, NEEDS_FILES, "A", "sign off: accept or reject, and write the report", sign_off_prompt, sign_off_why_not, sign_off_command },
    { { 'e' }, GROUP_DECIDE, ANYWHERE, "e", "export a report, a note for the vendor or a manifest", export_prompt, export_why_not, export_command },

    { { 'Y', KEY_F(5) }, GROUP_COPY, NEEDS_FILES, "Y F5", "copy the marks or this folder, with proof", copy_prompt, copy_why_not, copy_command_line },
    { { 'x' }, GROUP_COPY, NEEDS_FILES, "x", "mend: repair a comparison's problems from the source", mend_ask, mend_why_not, mend_command_line },
    { { 'J' }, GROUP_COPY, ANYWHERE, "J", "stop the copy or mend, or show its result", copy_stop_or_show, copy_why_none },

    { { 'v' }, GROUP_VERIFY, NEEDS_FILES, "v", "verify the marks or this row; twice, the whole folder", recheck_subtree, NULL, command_for_chosen },
    { { 'r' }, GROUP_VERIFY, NEEDS_FILES, "r", "verify the marks or this row again; twice, the whole folder", recheck_chosen, NULL, command_for_chosen },
    { { 'f' }, GROUP_VERIFY, NEEDS_SERVER, "f", "download and verify a row", download_chosen, NULL, command_for_chosen },
    { { 'F' }, GROUP_VERIFY, NEEDS_SERVER, "F", "download and verify all", download_all, NULL, command_for_delivery },
    { { '=' }, GROUP_VERIFY, NEEDS_FILES, "=", "check a digest (or paste one, or a whole list)", act_expect, NULL, command_for_digest },
    { { 'c' }, GROUP_VERIFY, NEEDS_FILES, "c", "use a checksum file from elsewhere", recheck_prompt_checksum_file, reconfigure_why_no_lists, command_for_checksum_file },
    { { 'T' }, GROUP_VERIFY, NEEDS_FILES, "T", "name the columns or keys of this list", list_columns_open, list_columns_why_not, list_columns_command },
    { { 'b' }, GROUP_VERIFY, NEEDS_FILES, "b", "diff: changes between two marked lists or reports", list_changes_open, list_changes_why_not, list_changes_command },
    { { 'U' }, GROUP_VERIFY, NEEDS_FILES, "U", "refresh: bring this list up to date with its folder", list_refresh_start, list_refresh_why_not, list_refresh_command },
    { { 'R' }, GROUP_VERIFY, NEEDS_FILES, "R", "judge it together with a resend", resend_prompt, resend_why_not, resend_command },
    { { 'X' }, GROUP_VERIFY, NEEDS_FILES, "X", "set this checksum file aside, or take it back", reconfigure_set_aside, reconfigure_why_not_aside, reconfigure_command_for_aside },
    { { 'K' }, GROUP_VERIFY, NEEDS_FILES, "K", "check signatures with a keyring", reconfigure_prompt_keyring, reconfigure_why_no_lists, reconfigure_command_for_keyring },
    { { 'D' }, GROUP_VERIFY, NEEDS_FILES, "D", "deep: look into archives and tables, or stop", reconfigure_deep, NULL, reconfigure_command_for_deep },
    { { 'C' }, GROUP_VERIFY, NEEDS_FILES, "C", "compare with a source folder", act_compare, NULL, command_for_comparison },
    { { 'S' }, GROUP_VERIFY, NEEDS_FILES, "S", "read only a sample", recheck_prompt_sample, NULL, command_for_sample },
    { { 'a' }, GROUP_VERIFY, NEEDS_FILES, "a", "hash with another algorithm", recheck_prompt_algorithm, NULL, command_for_algorithm },
    { { 'y' }, GROUP_VERIFY, ANYWHERE, "y", "copy the digest", act_copy, why_no_row, command_for_row },
    { { 'P' }, GROUP_VERIFY, NEEDS_FILES, "P", "pause or resume reading", act_pause },

    { { 't' }, GROUP_TABLES, NEEDS_FILES, "t", "checksum the rows of a table", rows_form_open_checksums, rows_form_why_no_checksums, rows_form_checksums_command },
    { { 'd' }, GROUP_TABLES, NEEDS_FILES, "d", "row changes between two marked tables", rows_form_open_changes, rows_form_why_no_changes, rows_form_changes_command },
    { { 'L' }, GROUP_TABLES, NEEDS_FILES, "L", "record matching files in a feed's ledger", ledger_record_prompt, ledger_record_why_not, ledger_record_command },

    { { 'j', KEY_DOWN }, GROUP_MOVE, ANYWHERE, "j Down", "next row", act_down },
    { { 'k', KEY_UP }, GROUP_MOVE, ANYWHERE, "k Up", "previous row", act_up },
    { { KEY_NPAGE, CONTROL('f'), CONTROL('d') }, GROUP_MOVE, ANYWHERE, "PgDn ^F", "next page", act_page_down },
    { { KEY_PPAGE, CONTROL('b'), CONTROL('u') }, GROUP_MOVE, ANYWHERE, "PgUp ^B", "previous page", act_page_up },
    { { 'g', KEY_HOME }, GROUP_MOVE, ANYWHERE, "g Home", "first row", act_first },
    { { 'G', KEY_END }, GROUP_MOVE, ANYWHERE, "G End", "last row", act_last },
    { { 'l', KEY_RIGHT }, GROUP_MOVE, ANYWHERE, "l Right", "open; among the problems, go to the row in its folder", act_open },
    { { 'h', KEY_LEFT, KEY_BACKSPACE }, GROUP_MOVE, ANYWHERE, "h Left", "parent folder", act_back },
    { { 'o', ':' }, GROUP_MOVE, ANYWHERE, "o", "go to a typed path or URL", act_go, NULL, command_for_place },
    { { 'm' }, GROUP_MOVE, ANYWHERE, "m", "pick a mounted file system", mounts_prompt },

    { { ESCAPE }, GROUP_SCREEN, ANYWHERE, "Esc", "cancel the filter or the marks; leave a comparison", act_cancel },
    { { 'z' }, GROUP_SCREEN, NEEDS_FILES, "z", "preview beside the list on or off", preview_toggle, preview_why_not },
    { { 'M' }, GROUP_SCREEN, ANYWHERE, "M", "mouse on or off", keys_toggle_mouse },
    { { CONTROL('l') }, GROUP_SCREEN, ANYWHERE, "^L", "redraw the screen", keys_redraw },
    { { '?', KEY_F(1) }, GROUP_SCREEN, ANYWHERE, "?", "help: this menu", help_open },
    { { 'q' }, GROUP_SCREEN, ANYWHERE, "q", "quit", copy_ask_and_quit },
};
/* clang-format on */

struct key_table keys_in_use(const struct browser *browser)
{
    if (browser->viewer)
        return viewer_keys();
    return (struct key_table){ bindings, COUNT(bindings), key_bar_of_list };
}

const struct binding *keys_find(const struct browser *browser, int key)
{
    struct key_table table = keys_in_use(browser);
    for (size_t i = 0; key && i < table.count; i++)
        if (key == table.rows[i].keys[0] || key == table.rows[i].keys[1] || key == table.rows[i].keys[2])
            return &table.rows[i];
    return NULL;
}

static void begin_input(struct browser *browser)
{
    buffer_cut(&browser->message, 0);
    browser->dirty = browser->restat_wanted = true;
    browser->input_count++;
}

static const char *why_nothing_is_read(const struct delivery *delivery)
{
    if (delivery->is_placeholder)
        return NOTHING_IS_OPEN;
    return delivery->saved ? "In a saved report nothing can be read; go to the folder itself with o." : NULL;
}

bool keys_can_read(struct browser *browser)
{
    const char *why = why_nothing_is_read(browser->view.delivery);
    if (why)
        dialog_message(browser, true, "%s", why);
    return !why;
}

static bool connects_again(const struct browser *browser, const struct binding *binding)
{
    return binding->act == recheck_chosen && browser->view.delivery->is_placeholder;
}

static bool needs_file_at_gap(const struct browser *browser, const struct binding *binding)
{
    const struct view *view = &browser->view;
    int key = binding->keys[0];
    if (browser->viewer || key <= 0 || key > '~' || !view_row_at(view, view->cursor).gap)
        return false;
    return strchr(view->mark_count ? " V|yXt" : " V|yXtwfa", key);
}

const char *keys_why_not(struct browser *browser, const struct binding *binding)
{
    const struct delivery *delivery = browser->view.delivery;
    if (connects_again(browser, binding))
        return NULL;
    if (binding->scope != ANYWHERE && why_nothing_is_read(delivery))
        return why_nothing_is_read(delivery);
    if (binding->scope == NEEDS_SERVER && !delivery->options.on_demand)
        return delivery->is_on_server ? "A sample or a comparison downloads its files by itself."
                                      : "These files are not on a server, so they are read anyway.";
    if (needs_file_at_gap(browser, binding))
        return "This row is a gap in a series: there is no file to act on.";
    return binding->why_not ? binding->why_not(browser) : NULL;
}

void keys_run(struct browser *browser, const struct binding *binding)
{
    const char *why_not = keys_why_not(browser, binding);
    if (why_not)
        dialog_message(browser, true, "%s", why_not);
    else if (connects_again(browser, binding))
        navigate_connect(browser);
    else
        binding->act(browser);
}

void keys_press(struct browser *browser, int key)
{
    begin_input(browser);
    if (browser->dialog.kind) {
        dialog_key(browser, key);
        return;
    }
    if (browser->rows_form && key != CONTROL('l')) {
        rows_form_key(browser, key);
        return;
    }
    if (export_form_is_shown(browser) && key != CONTROL('l')) {
        export_form_key(browser, key);
        return;
    }
    const struct binding *binding = keys_find(browser, key);
    if (binding)
        keys_run(browser, binding);
}

void keys_mouse_event(struct browser *browser, int row, int wheel)
{
    struct view *view = &browser->view;
    size_t index = view->top + (size_t)(row - browser->list_top);
    begin_input(browser);
    if (browser->dialog.kind && wheel)
        dialog_key(browser, wheel > 0 ? KEY_DOWN : KEY_UP);
    else if (browser->viewer)
        viewer_scroll(browser, (int64_t)3 * wheel);
    else if (browser->rows_form)
        rows_form_key(browser, wheel > 0 ? KEY_NPAGE : wheel ? KEY_PPAGE : 0);
    else if (export_form_is_shown(browser))
        export_form_key(browser, wheel > 0 ? KEY_DOWN : wheel ? KEY_UP : 0);
    else if (wheel)
        view_move(view, (int64_t)3 * wheel);
    else if (browser->dialog.kind || row < browser->list_top ||
             row >= browser->list_top + browser->list_height || index >= view->rows.count)
        return;
    else if (index == view->cursor &&
             (view_row_at(view, index).fold || view->rows.items[index]->kind == NODE_FOLDER))
        act_open(browser);
    else
        view_move(view, (int64_t)index - (int64_t)view->cursor);
}

void keys_paste(struct browser *browser, const char *text)
{
    begin_input(browser);
    if (browser->dialog.kind == PROMPT || browser->dialog.kind == HELP)
        dialog_insert(browser, text);
    else if (browser->viewer)
        dialog_message(browser, true,
                       "To search for this text, press / first. To check a digest, close the viewer.");
    else if (export_form_is_shown(browser))
        dialog_message(browser, true, "To paste into a setting, press Enter on it first.");
    else if (!browser->rows_form && (browser->dialog.kind == NO_DIALOG || browser->dialog.kind == DETAILS))
        paste_check_digest(browser, text);
}
