/* Making absolute what the user types at a prompt. */
#include "navigate.h"

#include <unistd.h>

/* NULL unless the text says by itself where it starts. */
static char *absolute_place(const char *typed)
{
    const char *home = getenv("HOME");
    if (home && typed[0] == '~' && (!typed[1] || typed[1] == '/'))
        return xformat("%s%s", home, typed + 1);
    return typed[0] == '/' || store_is_url(typed) ? xstrdup(typed) : NULL;
}

static bool starts_with_parent(const char *path)
{
    return !strcmp(path, "..") || !strncmp(path, "../", 3);
}

/* Takes `here`. Only a local disk knows ".." by itself. */
static char *join_typed(char *here, bool is_local, const char *typed)
{
    for (char *parent; !is_local && starts_with_parent(typed) && (parent = place_parent(here));) {
        free(here);
        here = parent;
        typed += typed[2] ? 3 : 2;
    }
    char *place = *typed ? place_join(here, typed) : place_as_folder(here);
    free(here);
    return place;
}

char *typed_place(const struct browser *browser, const char *typed)
{
    const struct delivery *delivery = browser->view.delivery;
    char *place = absolute_place(typed);
    if (place)
        return place;
    if (delivery->is_placeholder)
        return typed_path(browser, typed);
    char *here =
        delivery->saved ? path_folder(delivery->root) : delivery_full_path(delivery, browser->view.folder);
    return join_typed(here, delivery_is_local(delivery), typed);
}

char *typed_path(const struct browser *browser, const char *typed)
{
    const struct delivery *delivery = browser->view.delivery;
    if (delivery_is_local(delivery) && !delivery->is_placeholder)
        return typed_place(browser, typed);
    char *path = absolute_place(typed);
    char *working_folder = path ? NULL : getcwd(NULL, 0); /* the kernel knows it without asking a disk */
    return path ? path : join_typed(working_folder ? working_folder : xstrdup("."), true, typed);
}
