/* The bottom line's keys, which follow what is on screen. */
#include "draw.h"
#include "keys.h"
#include "list_changes.h"
#include "viewer.h"

#define GAP 2

void key_bar_add(struct key_bar *bar, int key, const char *word)
{
    if (bar->count < COUNT(bar->items)) {
        bar->items[bar->count].key = key;
        bar->items[bar->count++].word = word;
    }
}

static void add_for_row(struct browser *browser, struct key_bar *bar)
{
    const struct view *view = &browser->view;
    const struct node *node = view_current(view);
    if (view_row_at(view, view->cursor).fold) {
        key_bar_add(bar, '\n', "open");
        key_bar_add(bar, 'w', "waive");
    }
    if (!node)
        return;
    struct node_state state = results_state(view->delivery->run, node);
    bool is_problem = status_is_problem(state.status);
    if (!view->whole_tree && viewer_can_show(view->delivery, node))
        key_bar_add(bar, '\n', archive_type_of_name(node->name) && !view->problems_only ? "open" : "view");
    else if (view_is_flat(view))
        key_bar_add(bar, '\n', "go to");
    if (is_problem)
        key_bar_add(bar, 'V', view->delivery->options.source ? "difference" : "list");
    if (is_problem || state.status == STATUS_UNLISTED)
        key_bar_add(bar, 'w', state.is_waived ? "withdraw" : "waive");
}

static void add_for_result(const struct delivery *delivery, struct key_bar *bar)
{
    if (delivery->saved || delivery_covers(delivery, "", true))
        key_bar_add(bar, 'A', "sign off");
    else
        key_bar_add(bar, 'v', "verify");
    key_bar_add(bar, 'e', "export");
}

void key_bar_of_list(struct browser *browser, struct key_bar *bar)
{
    const struct view *view = &browser->view;
    bool has_problems =
        totals_have_problems(&view->delivery->progress.totals) || view->delivery->progress.has_gaps;
    if (view->mark_count) {
        key_bar_add(bar, ESCAPE, view->filter.length ? "clear filter" : "unmark");
        if (list_changes_suit_marks(view))
            key_bar_add(bar, 'b', "diff");
        key_bar_add(bar, 'x', "mend");
        key_bar_add(bar, 'f', "download");
        key_bar_add(bar, 'w', "waive");
        key_bar_add(bar, 'r', "again");
        key_bar_add(bar, 'e', "export");
        key_bar_add(bar, 'd', "row changes");
        key_bar_add(bar, 'Y', "copy");
        return;
    }
    bool can_go_back = view_is_flat(view) || view->open_fold;
    if (view->filter.length || can_go_back || view->delivery->options.source)
        key_bar_add(bar, ESCAPE, view->filter.length ? "clear filter" : can_go_back ? "back" : "leave");
    key_bar_add(bar, 'f', "download");
    key_bar_add(bar, 'F', "all");
    key_bar_add(bar, 'x', "mend");
    if (view->problems_only)
        key_bar_add(bar, 'u', view->with_unlisted ? "fewer" : "unlisted");
    else if (has_problems)
        key_bar_add(bar, 'p', "problems");
    add_for_row(browser, bar);
    add_for_result(view->delivery, bar);
    if (has_problems) {
        key_bar_add(bar, 'n', "next");
        key_bar_add(bar, 'R', "resend");
    }
    if (!has_problems)
        key_bar_add(bar, 'Y', "copy");
    key_bar_add(bar, '/', "filter");
    key_bar_add(bar, 'U', "refresh");
    key_bar_add(bar, 'r', "again");
    key_bar_add(bar, 's', "sort");
}

static struct label label_of(int key)
{
    struct label name;
    const char *word = key == '\n'     ? "Enter"
                       : key == ESCAPE ? "Esc"
                       : key == ' '    ? "Space"
                       : key == '\t'   ? "Tab"
                                       : keyname(key);
    snprintf(name.text, sizeof name.text, "%s", word);
    return name;
}

static int width_of(int key, const char *word)
{
    return (int)(strlen(label_of(key).text) + 1 + strlen(word)) + GAP;
}

static int draw_item(int y, int x, int key, const char *word)
{
    x = paint(y, x, COLS - x, A_BOLD, CUT_END, label_of(key).text);
    return paint_format(y, x, COLS - x, A_NORMAL, " %s", word) + GAP;
}

void key_bar_draw(struct browser *browser, int y)
{
    struct key_bar bar = { 0 };
    struct key_table table = keys_in_use(browser);
    table.fill_bar(browser, &bar);
    const char *leave = table.fill_bar == key_bar_of_list ? "quit" : "close";
    int x = 1, end = COLS + GAP - width_of('?', "help") - width_of('q', leave);
    for (size_t i = 0; i < bar.count; i++) {
        int key = bar.items[i].key;
        const struct binding *binding = keys_find(browser, key);
        if (binding && x + width_of(key, bar.items[i].word) <= end && !keys_why_not(browser, binding))
            x = draw_item(y, x, key, bar.items[i].word);
    }
    draw_item(y, draw_item(y, x, '?', "help"), 'q', leave);
}
