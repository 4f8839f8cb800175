/* Files on a server are downloaded only when the user asks for it. */
#include "recheck.h"

static void download(struct browser *browser, struct node *node)
{
    struct delivery *delivery = browser->view.delivery;
    if (node->kind == NODE_FOLDER) {
        char *path = node_path_string(node);
        if (!delivery_has_operands(delivery))
            delivery_request_folder(delivery, path, true);
        free(path);
    }
    PUSH(delivery->downloads, node);
    delivery->chosen = delivery->has_downloads = true;
}

static void start(const struct delivery *delivery)
{
    run_read_nodes(delivery->run, delivery->downloads.items, delivery->downloads.count);
}

void download_chosen(struct browser *browser)
{
    const struct view *view = &browser->view;
    struct nodes chosen = { 0 };
    view_marked_or_current(view, &chosen);
    if (!chosen.count)
        return;
    EACH (i, chosen)
        download(browser, chosen.items[i]);
    free(chosen.items);
    start(view->delivery);
}

void download_all(struct browser *browser)
{
    download(browser, run_tree(browser->view.delivery->run)->root);
    start(browser->view.delivery);
}

void download_rest(struct delivery *delivery)
{
    if (!delivery->downloads.count || !delivery->started || !results_wait(delivery->run, 0))
        return;
    start(delivery);
    delivery->downloads.count = 0;
}
