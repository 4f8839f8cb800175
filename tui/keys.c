/* One table drives the keys, the help and the key bar. */
#include "browser.h"

#include <curses.h>

#define CONTROL(letter) ((letter)&0x1f)
#define ESCAPE 27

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
    if (view_current(&browser->view))
        dialog_open(browser, DETAILS, "Details");
}

static void act_result(struct browser *browser)
{
    delivery_summarise(browser, browser->view.delivery);
    dialog_open(browser, RESULT, "Scope and notices");
}

/* Until it is inspected, a node may be a FIFO, or a link that leaves the delivery. */
static bool is_archive(const struct delivery *delivery, const struct node *node)
{
    return !delivery->saved && node->inspected && node->kind == NODE_FILE && !node_is_detached(node) &&
           archive_type_of_name(node->name);
}

static void act_open(struct browser *browser)
{
    struct node *node = view_current(&browser->view);
    if (node && browser->view.problems_only)
        navigate_into(browser, node->parent, node->name);
    else if (node && node->kind == NODE_FOLDER)
        navigate_into(browser, node, NULL);
    else if (node && is_archive(browser->view.delivery, node))
        navigate_into_archive(browser, node);
    else
        act_details(browser);
}

static void relist(struct browser *browser)
{
    browser->view.stale = true;
    view_refresh(&browser->view, true);
}

static void act_problems(struct browser *browser)
{
    struct view *view = &browser->view;
    view->problems_only = !view->problems_only;
    view->cursor = 0;
    view_clear_marks(view);
    buffer_cut(&view->filter, 0);
    relist(browser);
}

static void act_back(struct browser *browser)
{
    if (browser->view.problems_only)
        act_problems(browser);
    else
        navigate_up(browser);
}

static void set_filter(struct browser *browser, const char *text)
{
    buffer_cut(&browser->view.filter, 0);
    buffer_text(&browser->view.filter, text);
    browser->view.cursor = browser->view.cursor_moved ? browser->view.cursor : 0;
    view_refresh(&browser->view, true);
}

static void act_filter(struct browser *browser)
{
    dialog_prompt(browser, "Filter:", buffer_string(&browser->view.filter), false, set_filter);
    browser->dialog.live = true;
}

static void act_sort(struct browser *browser)
{
    browser->view.order = (browser->view.order + 1) % SORT_ORDER_COUNT;
    relist(browser);
}

static void act_hidden(struct browser *browser)
{
    browser->view.show_hidden = !browser->view.show_hidden;
    view_refresh(&browser->view, true);
}

static void jump_to_problem(struct browser *browser, bool backward)
{
    struct view *view = &browser->view;
    struct node *node = view_next_problem(view, backward);
    if (node)
        navigate_to_row(browser, node);
    else if (delivery_root_problem(browser))
        dialog_message(browser, true, "%s", delivery_root_problem(browser));
    else
        dialog_message(browser, false, "There are no problems%s.",
                       view->delivery->progress.phase == PHASE_IDLE ? "" : " so far");
}

static void act_next_problem(struct browser *browser)
{
    jump_to_problem(browser, false);
}

static void act_previous_problem(struct browser *browser)
{
    jump_to_problem(browser, true);
}

static void act_mark(struct browser *browser)
{
    if (view_current(&browser->view))
        view_toggle_mark(&browser->view, view_current(&browser->view));
    view_move(&browser->view, 1);
}

static void act_cancel(struct browser *browser)
{
    if (browser->view.filter.length)
        set_filter(browser, "");
    else if (browser->view.mark_count)
        view_clear_marks(&browser->view);
    else if (browser->view.problems_only)
        act_problems(browser);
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
    dialog_prompt(browser, "Compare with the source folder:", "", true, navigate_compare);
    browser->dialog.takes_places = true;
}

static void act_mouse(struct browser *browser)
{
    terminal_set_mouse(browser->mouse = !browser->mouse);
    dialog_message(browser, false,
                   browser->mouse ? "The mouse moves the cursor." : "The mouse selects text.");
}

static void act_redraw(struct browser *browser)
{
    (void)browser;
    clearok(curscr, TRUE);
}

static void act_help(struct browser *browser)
{
    dialog_open(browser, HELP, "Keys");
}

static void act_quit(struct browser *browser)
{
    browser->quitting = true;
}

const struct binding key_bindings[] = {
    { { 'j', KEY_DOWN }, ANYWHERE, "j Down", "next row", NULL, act_down },
    { { 'k', KEY_UP }, ANYWHERE, "k Up", "previous row", NULL, act_up },
    { { KEY_NPAGE, CONTROL('f'), CONTROL('d') }, ANYWHERE, "PgDn ^F", "next page", NULL, act_page_down },
    { { KEY_PPAGE, CONTROL('b'), CONTROL('u') }, ANYWHERE, "PgUp ^B", "previous page", NULL, act_page_up },
    { { 'g', KEY_HOME }, ANYWHERE, "g Home", "first row", NULL, act_first },
    { { 'G', KEY_END }, ANYWHERE, "G End", "last row", NULL, act_last },
    { { 'l', KEY_RIGHT, '\n' }, ANYWHERE, "l Enter", "open a folder, archive, file", NULL, act_open },
    { { 'h', KEY_LEFT, KEY_BACKSPACE }, ANYWHERE, "h Left", "parent folder", NULL, act_back },
    { { 'o', ':' }, ANYWHERE, "o", "go to a typed path or URL", NULL, act_go },
    { { 'm' }, ANYWHERE, "m", "pick a mounted file system", NULL, mounts_prompt },
    { { 'f' }, NEEDS_SERVER, "f", "download and verify a row", "download", download_chosen },
    { { 'F' }, NEEDS_SERVER, "F", "download and verify all", "all", download_all },
    { { 'p' }, ANYWHERE, "p", "problems only, of the tree", "problems", act_problems },
    { { 'n' }, ANYWHERE, "n", "next problem", "next", act_next_problem },
    { { 'N' }, ANYWHERE, "N", "previous problem", NULL, act_previous_problem },
    { { '/' }, ANYWHERE, "/", "filter by name", "filter", act_filter },
    { { 's' }, ANYWHERE, "s", "sort by name, size, verdict", "sort", act_sort },
    { { '.' }, ANYWHERE, ".", "show or hide hidden files", NULL, act_hidden },
    { { 'i' }, ANYWHERE, "i", "all details of a file", NULL, act_details },
    { { 'I' }, ANYWHERE, "I", "scope and notices", NULL, act_result },
    { { ' ' }, ANYWHERE, "Space", "mark, for r, a, e, d, f, L", NULL, act_mark },
    { { 'v' }, NEEDS_FILES, "v", "verify the whole subtree", NULL, recheck_subtree },
    { { 'r' }, NEEDS_FILES, "r", "verify again", "again", recheck_chosen },
    { { 'a' }, NEEDS_FILES, "a", "hash with another algorithm", NULL, recheck_prompt_algorithm },
    { { 'e' }, ANYWHERE, "e", "export a manifest or report", "export", export_prompt },
    { { '=' }, NEEDS_FILES, "=", "check a digest (or paste it)", NULL, act_expect },
    { { 'y' }, ANYWHERE, "y", "copy the digest", NULL, act_copy },
    { { 'c' }, NEEDS_FILES, "c", "choose a checksum file", NULL, recheck_prompt_checksum_file },
    { { 'C' }, NEEDS_FILES, "C", "compare with a source folder", NULL, act_compare },
    { { 't' }, NEEDS_FILES, "t", "checksum the rows of a table", NULL, rows_form_open_checksums },
    { { 'd' }, NEEDS_FILES, "d", "row changes of two tables", NULL, rows_form_open_changes },
    { { 'L' }, NEEDS_FILES, "L", "record matches in a feed", NULL, ledger_record_prompt },
    { { 'S' }, NEEDS_FILES, "S", "read only a sample", NULL, recheck_prompt_sample },
    { { 'P' }, NEEDS_FILES, "P", "pause or resume hashing", NULL, act_pause },
    { { 'M' }, ANYWHERE, "M", "mouse on or off", NULL, act_mouse },
    { { CONTROL('l') }, ANYWHERE, "^L", "redraw the screen", NULL, act_redraw },
    { { ESCAPE }, ANYWHERE, "Esc", "cancel filter or marks", NULL, act_cancel },
    { { '?', KEY_F(1) }, ANYWHERE, "?", "help: list the keys", "help", act_help },
    { { 'q' }, ANYWHERE, "q", "quit", "quit", act_quit },
};
const size_t key_binding_count = COUNT(key_bindings);

static void begin_input(struct browser *browser)
{
    buffer_cut(&browser->message, 0);
    browser->dirty = browser->restat_wanted = true;
}

bool keys_can_read(struct browser *browser)
{
    const struct delivery *delivery = browser->view.delivery;
    if (delivery->is_placeholder)
        dialog_message(browser, true, "Nothing is open yet; r connects again, and o goes elsewhere.");
    else if (delivery->saved)
        dialog_message(browser, true,
                       "In a saved report nothing can be read; go to the folder itself with o.");
    return !delivery->saved;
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
    for (size_t i = 0; key && i < key_binding_count; i++) {
        const struct binding *binding = &key_bindings[i];
        if (key != binding->keys[0] && key != binding->keys[1] && key != binding->keys[2])
            continue;
        if (binding->act == recheck_chosen && browser->view.delivery->is_placeholder)
            navigate_connect(browser);
        else if (binding->scope == ANYWHERE || keys_can_read(browser))
            binding->act(browser);
    }
}

void keys_mouse_event(struct browser *browser, int row, int wheel)
{
    struct view *view = &browser->view;
    size_t index = view->top + (size_t)(row - browser->list_top);
    begin_input(browser);
    if (browser->dialog.kind && wheel)
        dialog_key(browser, wheel > 0 ? KEY_DOWN : KEY_UP);
    else if (browser->rows_form)
        rows_form_key(browser, wheel > 0 ? KEY_NPAGE : wheel ? KEY_PPAGE : 0);
    else if (wheel)
        view_move(view, (int64_t)3 * wheel);
    else if (browser->dialog.kind || row < browser->list_top ||
             row >= browser->list_top + browser->list_height || index >= view->rows.count)
        return;
    else if (index == view->cursor && view->rows.items[index]->kind == NODE_FOLDER)
        act_open(browser);
    else
        view_move(view, (int64_t)index - (int64_t)view->cursor);
}

void keys_paste(struct browser *browser, const char *text)
{
    begin_input(browser);
    if (browser->dialog.kind == PROMPT)
        dialog_insert(browser, text);
    else if (!browser->rows_form && (browser->dialog.kind == NO_DIALOG || browser->dialog.kind == DETAILS))
        paste_check_digest(browser, text);
}
