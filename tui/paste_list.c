/* Using a pasted list or mail as a checksum file. It stays in memory, with the options of the run. */
#include "paste.h"

#include "destination.h"
#include "navigate.h"

static bool has_pasted_list(const struct delivery *delivery, const char *folder)
{
    EACH (i, delivery->options.pasted_lists)
        if (!strcmp(delivery->options.pasted_lists.items[i].folder, folder))
            return true;
    return false;
}

static bool has_name(const struct pasted_lists *lists, const char *name)
{
    EACH (i, *lists)
        if (!strcmp(lists->items[i].name, name))
            return true;
    return false;
}

static void restart_with_list(struct browser *browser, bool replaces)
{
    struct run_options options = browser->view.delivery->options;
    const struct pasted_lists earlier = options.pasted_lists;
    char *folder = node_path_string(browser->view.folder), name[32] = "pasted list";
    options.pasted_lists = (struct pasted_lists){ 0 };
    EACH (i, earlier)
        if (!replaces || strcmp(earlier.items[i].folder, folder) != 0)
            PUSH(options.pasted_lists, earlier.items[i]);
    for (unsigned number = 2; has_name(&options.pasted_lists, name); number++)
        snprintf(name, sizeof name, "pasted list %u", number);
    PUSH(options.pasted_lists, (struct pasted_list){ name, folder, span_of(browser->postponed.data) });
    navigate_restart(browser, delivery_new_successor(browser, &options));
    free(options.pasted_lists.items);
    free(folder);
    buffer_free(&browser->postponed);
}

static void replace_earlier(struct browser *browser, size_t index)
{
    (void)index;
    restart_with_list(browser, true);
}

static void keep_earlier(struct browser *browser, size_t index)
{
    (void)index;
    restart_with_list(browser, false);
}

void paste_use_list(struct browser *browser, const char *text, size_t entries, size_t damaged)
{
    const struct delivery *delivery = browser->view.delivery;
    if (delivery->options.source) {
        dialog_message(browser, true, "A comparison uses no checksum files; Esc leaves it.");
        return;
    }
    char *folder = node_path_string(browser->view.folder);
    navigate_postpone(browser, text);
    if (damaged)
        dialog_message(browser, true,
                       "The pasted list has %s entr%s, and %s that cannot be read; p shows why.",
                       label_count((int64_t)entries).text, entries == 1 ? "y" : "ies",
                       label_count((int64_t)damaged).text);
    else
        dialog_message(browser, false, "The pasted list has %s entr%s. It is used until you leave.",
                       label_count((int64_t)entries).text, entries == 1 ? "y" : "ies");
    if (has_pasted_list(delivery, folder))
        dialog_question(browser, "Use it in place of the list pasted here before? (n keeps both)",
                        replace_earlier, keep_earlier);
    else
        restart_with_list(browser, false);
    free(folder);
}
