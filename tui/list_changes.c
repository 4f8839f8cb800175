#include "list_changes.h"

#include "command.h"

/* The dialog wraps all of its lines for each frame. */
#define CHANGES_SHOWN 2000

struct diff_job {
    struct job base;
    uint64_t dialog_serial;
    struct node *pair[2];
    struct diff diff;
    bool is_done;
    struct error error;
};

static bool needs_attention(const struct change *change)
{
    return change->kind == CHANGE_KEPT || change->kind == CHANGE_UNKNOWN;
}

/* An item with a value is a warning. */
static void add_changes(struct browser *browser, const struct diff *diff, bool with_attention)
{
    for (size_t i = 0; i < diff->changes.count && browser->dialog.items.count < CHANGES_SHOWN; i++) {
        if (needs_attention(&diff->changes.items[i]) != with_attention)
            continue;
        struct buffer line = { 0 };
        change_describe(&diff->changes.items[i], &line);
        dialog_add(browser, line.data, with_attention ? xstrdup("") : NULL);
    }
}

void list_changes_show(struct browser *browser, const char *title, const char *first_line,
                       const struct diff *diff)
{
    dialog_open(browser, CHANGES, title);
    dialog_add(browser, xstrdup(first_line), NULL);
    if (!diff)
        return;
    struct buffer counts = { 0 };
    diff_describe_counts(diff, &counts);
    dialog_add(browser, counts.data, NULL);
    EACH (i, diff->notices)
        dialog_add(browser, xformat("Notice: %s", diff->notices.items[i]), xstrdup(""));
    if (diff->changes.count)
        dialog_add(browser, xstrdup(" "), NULL);
    size_t heading_count = browser->dialog.items.count;
    add_changes(browser, diff, true);
    add_changes(browser, diff, false);
    size_t left_out = diff->changes.count - (browser->dialog.items.count - heading_count);
    if (left_out)
        dialog_add(browser,
                   xformat("and %s more; the help has the command that prints them all",
                           label_count((int64_t)left_out).text),
                   NULL);
}

void list_changes_describe(const struct browser *browser, struct lines *lines)
{
    const struct dialog *dialog = &browser->dialog;
    EACH (i, dialog->items) {
        attr_t style = dialog->values.items[i] ? paint_status_style(STATUS_ERROR) : A_NORMAL;
        lines_add(lines, i ? style : A_BOLD, dialog->items.items[i]);
    }
    if (list_refresh_percent(browser) >= 0) {
        char *progress = xformat("%d%%", list_refresh_percent(browser));
        lines_add(lines, A_NORMAL, progress);
        free(progress);
    }
}

static int64_t time_of(struct tree *tree, const struct node *node)
{
    struct store_entry entry = { 0 };
    return tree_inspect_again(tree, NULL, node, &entry, &(struct error){ 0 }) ? entry.attributes.time : 0;
}

static bool read_side(struct diff_job *job, struct inventory *side, const struct node *node)
{
    const struct delivery *delivery = job->base.delivery;
    char *path = node_path_string(node);
    bool is_read =
        inventory_read_node(side, run_tree(delivery->run), node, path, &delivery->options, &job->error);
    free(path);
    return is_read;
}

static void compare_lists(void *data)
{
    struct diff_job *job = data;
    struct tree *tree = run_tree(job->base.delivery->run);
    bool is_second_older = time_of(tree, job->pair[1]) < time_of(tree, job->pair[0]);
    job->is_done = read_side(job, &job->diff.old, job->pair[is_second_older]) &&
                   read_side(job, &job->diff.new, job->pair[!is_second_older]) &&
                   diff_compare(&job->diff, &job->error);
}

static void show_comparison(struct browser *browser, const struct diff_job *job)
{
    if (!job->is_done) {
        dialog_close(browser);
        dialog_message(browser, true, "%s", job->error.text);
        return;
    }
    char *title = xformat("From %s to %s", job->diff.old.name, job->diff.new.name);
    struct buffer conclusion = { 0 };
    diff_conclusion(&job->diff, &conclusion);
    list_changes_show(browser, title, conclusion.data, &job->diff);
    buffer_free(&conclusion);
    free(title);
}

static void lists_compared(struct browser *browser, void *data)
{
    struct diff_job *job = data;
    if (browser->dialog.serial == job->dialog_serial)
        show_comparison(browser, job);
    diff_free(&job->diff);
}

void list_changes_open(struct browser *browser)
{
    list_changes_show(browser, "Changes", "Reading the two lists...", NULL);
    struct diff_job *job = job_new(sizeof *job, browser->view.delivery, compare_lists, lists_compared);
    job->dialog_serial = browser->dialog.serial;
    view_marked_pair(&browser->view, job->pair);
    job_start(browser, job);
}

const char *list_changes_why_not(struct browser *browser)
{
    struct node *pair[2];
    return view_marked_pair(&browser->view, pair)
               ? NULL
               : "Mark two checksum files or jsonl reports with Space first.";
}

static bool looks_like_list(const struct view *view, const struct node *node)
{
    return results_state(view->delivery->run, node).role != ROLE_DATA || sidecar_name_of(node->name).naming ||
           span_ends_nocase(span_of(node->name), ".jsonl");
}

bool list_changes_suit_marks(const struct view *view)
{
    struct node *pair[2];
    return view_marked_pair(view, pair) && looks_like_list(view, pair[0]) && looks_like_list(view, pair[1]);
}

void list_changes_command(struct browser *browser, struct buffer *line)
{
    struct node *pair[2];
    if (!view_marked_pair(&browser->view, pair))
        return;
    buffer_text(line, "sumsight diff");
    command_add_place(line, browser->view.delivery, pair[0]);
    command_add_place(line, browser->view.delivery, pair[1]);
    command_add_option(line, "--columns", browser->view.delivery->options.columns);
    command_add_option(line, "--encoding", browser->view.delivery->options.encoding);
    command_add_server_options(line, browser);
}
