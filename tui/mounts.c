/* The picker of mounted file systems. Each one's free space is asked for separately, since one may hang. */
#include "navigate.h"

#include <sys/statvfs.h>

struct free_space_job {
    struct job base;
    uint64_t serial;
    size_t index;
    char *path;
    int64_t free_bytes;
};

static void measure(void *data)
{
    struct free_space_job *space = data;
    struct statvfs system;
    space->free_bytes = statvfs(space->path, &system) ? -1 : (int64_t)(system.f_bavail * system.f_frsize);
}

static void measured(struct browser *browser, void *data)
{
    struct free_space_job *space = data;
    if (browser->dialog.kind == MENU && browser->dialog.serial == space->serial && space->free_bytes >= 0) {
        char **item = &browser->dialog.items.items[space->index];
        char *filled = xformat("%10s free%s", label_size(space->free_bytes).text, *item + 15);
        free(*item);
        *item = filled;
        browser->dirty = true;
    }
    free(space->path);
}

static void add_mount(void *context, const char *path, const char *type)
{
    struct browser *browser = context;
    EACH (i, browser->dialog.values)
        if (!strcmp(browser->dialog.values.items[i], path)) /* one mounted over another */
            return;
    struct free_space_job *space = job_new(sizeof *space, NULL, measure, measured);
    space->serial = browser->dialog.serial;
    space->index = browser->dialog.items.count;
    space->path = xstrdup(path);
    dialog_add(browser, xformat("%15s  %-12s %s", "", type, path), xstrdup(path));
    job_start(browser, space);
}

void mounts_prompt(struct browser *browser)
{
    dialog_menu(browser, "Mounted file systems", NULL);
    browser->dialog.on_answer = navigate_to;
    os_each_mount(add_mount, browser);
}
