/* Files on a server are downloaded only when the user asks for it. */
#include "download_plan.h"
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

static void download_planned(struct browser *browser, size_t index)
{
    (void)index;
    const struct nodes *rows = &browser->download.plan->rows;
    EACH (i, *rows)
        download(browser, rows->items[i]);
    start(browser->view.delivery);
}

static struct download_plan *plan_verifying(struct browser *browser)
{
    struct download_plan *plan = download_plan_new(browser, "Verifying");
    plan->filter = DOWNLOAD_UNREAD;
    return plan;
}

void download_chosen(struct browser *browser)
{
    struct download_plan *plan = plan_verifying(browser);
    view_marked_or_current(&browser->view, &plan->rows);
    if (plan->rows.count)
        download_plan_ask(browser, download_planned);
}

void download_all(struct browser *browser)
{
    struct download_plan *plan = plan_verifying(browser);
    PUSH(plan->rows, run_tree(plan->run)->root);
    download_plan_ask(browser, download_planned);
}

void download_rest(struct delivery *delivery)
{
    if (!delivery->downloads.count || !delivery->started || !results_wait(delivery->run, 0))
        return;
    start(delivery);
    delivery->downloads.count = 0;
}
