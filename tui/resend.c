/* The action that judges the delivery on screen again, together with a resend. */
#include "resend.h"

#include "command.h"
#include "destination.h"
#include "download_plan.h"
#include "navigate.h"
#include "reconfigure.h"
#include "sumsight/overlay.h"

/* A resend may hold a file for any folder, so the whole tree is verified. */
static void restart(struct browser *browser, const struct run_options *options)
{
    struct delivery *successor = delivery_new_successor(browser, options);
    successor->chosen = true;
    successor->folder_requests.count = 0;
    delivery_request_folder(successor, "", true);
    navigate_restart(browser, successor);
}

static void add_resend(struct browser *browser, const char *typed)
{
    struct run_options options = browser->view.delivery->options;
    const struct strings earlier = options.resends;
    char *place = typed_place(browser, typed);
    options.resends = (struct strings){ 0 };
    EACH (i, earlier)
        if (strcmp(earlier.items[i], place) != 0)
            PUSH(options.resends, earlier.items[i]);
    PUSH(options.resends, place);
    if (store_is_url(place)) /* the short one that suits a mount would not let a server connect */
        options.timeout_seconds = browser->start.options.timeout_seconds;
    struct node *top = inner_delivery_top(&browser->view);
    if (top->parent)
        inner_delivery_open(browser, top, &options);
    else
        restart(browser, &options);
    dialog_message(browser, false, "Judging the delivery together with %s; neither is changed.", typed);
    free(options.resends.items);
    free(place);
}

static void resend_given(struct browser *browser, const char *typed)
{
    struct run_options options = browser->view.delivery->options;
    if (*typed) {
        add_resend(browser, typed);
    } else if (options.resends.count) {
        dialog_message(browser, false, "%s is no longer used.",
                       options.resends.items[--options.resends.count]);
        restart(browser, &options);
    }
}

static void explain(struct browser *browser, const char *input, struct buffer *out)
{
    if (!store_is_url(input) || browser->view.delivery->options.on_demand)
        return;
    buffer_text(out,
                "All files of the resend are downloaded. To see how much that is, open it with o first.\n");
    download_describe_payer(browser, input, out);
}

void resend_prompt(struct browser *browser)
{
    const struct view *view = &browser->view;
    char *place = delivery_full_path(view->delivery, inner_delivery_top(view)), *name = place_name(place);
    char *title = view->delivery->options.resends.count
                      ? xstrdup("Another resend (Enter alone drops the last):")
                      : xformat("Resend for %.30s:", name);
    dialog_prompt(browser, title, "", true, resend_given);
    browser->dialog.takes_places = browser->dialog.may_be_empty = true;
    browser->dialog.explain = explain;
    free(title);
    free(name);
    free(place);
}

const char *resend_why_not(struct browser *browser)
{
    if (delivery_has_operands(browser->view.delivery))
        return "A resend goes with a whole delivery; open its folder first.";
    return reconfigure_why_no_lists(browser);
}

void resend_command(struct browser *browser, struct buffer *line)
{
    command_for_delivery(browser, line);
    buffer_text(line, " --resend DIR");
}

struct node *resend_row_at(const struct delivery *delivery, const char *location)
{
    const struct tree *tree = run_tree(delivery->run);
    for (size_t i = 0; tree->overlay && i < tree->overlay->files.count; i++) {
        const struct resent_file *file = tree->overlay->files.items[i];
        struct node *node = path_below(file->location, location) ? tree_find_scanned(tree, file->path) : NULL;
        if (node && node_resent_file(node) == file)
            return node;
    }
    return NULL;
}
