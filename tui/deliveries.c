/* Finding one of the browser's deliveries by its place. */
#include "browser.h"

static bool is_at(const struct delivery *delivery, const char *place)
{
    return !delivery->is_placeholder &&
           (!strcmp(delivery->root, place) || (delivery->entered_as && !strcmp(delivery->entered_as, place)));
}

struct delivery *delivery_at(const struct browser *browser, const char *place)
{
    for (size_t i = browser->deliveries.count; i-- > 0;)
        if (!browser->deliveries.items[i]->is_retired && is_at(browser->deliveries.items[i], place))
            return browser->deliveries.items[i];
    return NULL;
}

const struct delivery *delivery_in_row(const struct browser *browser, const struct node *node)
{
    if (browser->deliveries.count < 2 || browser->view.delivery->saved ||
        (node->kind != NODE_FOLDER && !archive_type_of_name(node->name)))
        return NULL;
    char *place = delivery_full_path(browser->view.delivery, node);
    const struct delivery *found = delivery_at(browser, place);
    /* A folder may have been both verified and compared. */
    EACH (i, browser->deliveries)
        if (is_at(browser->deliveries.items[i], place) &&
            totals_have_problems(&browser->deliveries.items[i]->progress.totals))
            found = browser->deliveries.items[i];
    free(place);
    return found && !found->saved ? found : NULL;
}

bool delivery_is_outdated(const struct delivery *inner, const struct node *node)
{
    return inner->is_in_archive && node->kind == NODE_FILE && node->inspected &&
           node->stamp != archive_store_stamp(run_tree(inner->run)->store);
}
