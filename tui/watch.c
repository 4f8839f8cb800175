/* Background work for the rows on screen: their types, and whether their files are still what was read. */
#include "browser.h"

#define TYPES_AT_ONCE 2
#define TYPE_HEAD_BYTES (2 * KIB)

const char *row_type(const struct delivery *delivery, const struct node *node)
{
    return map_get(&delivery->types, &node, sizeof(struct node *));
}

struct typing {
    struct chore chore;
    struct node *node;
    struct buffer type;
};

static void find_type(void *chore)
{
    struct typing *typing = chore;
    struct opener opener = { .tree = run_tree(typing->chore.delivery->run) };
    struct file file;
    struct error err;
    tree_inspect(opener.tree, &typing->node, 1);
    const struct node *node = typing->node;
    if (node->kind == NODE_FILE && !(node->extra && node->extra->sequential && node->size) &&
        file_open(&file, &opener, node, &err)) {
        char head[TYPE_HEAD_BYTES];
        ssize_t got = file.regular ? file.stream.read(&file.stream, head, sizeof head, &err) : -1;
        if (got >= 0)
            content_type((struct span){ head, (size_t)got }, &typing->type);
        file_close(&file);
    }
    opener_close(&opener);
}

static void type_found(struct browser *browser, void *chore)
{
    struct typing *typing = chore;
    struct map *types = &typing->chore.delivery->types;
    char *type = arena_text(&types->keys, buffer_string(&typing->type));
    *map_put(types, &typing->node, sizeof(struct node *)) = type;
    buffer_free(&typing->type);
    browser->types_in_flight--;
    browser->dirty = true;
}

struct restat {
    struct chore chore;
    struct nodes nodes;
};

static void restat(void *chore)
{
    const struct restat *job = chore;
    struct run *run = job->chore.delivery->run;
    struct opener opener = { .tree = run_tree(run) };
    EACH (i, job->nodes) {
        struct node *node = job->nodes.items[i];
        if (!node->inspected || node->kind != NODE_FILE)
            continue;
        /* A read that ended meanwhile saw the file later than this look did. */
        uint64_t before = node->stamp, stamp = file_current_stamp(&opener, node);
        run_lock(run);
        if (node->stamp == before)
            run_check_stamp(run, node, stamp);
        run_unlock(run);
    }
    opener_close(&opener);
}

static void restated(struct browser *browser, void *chore)
{
    free(((struct restat *)chore)->nodes.items);
    browser->restat_busy = false;
}

void watch_rows(struct browser *browser)
{
    struct view *view = &browser->view;
    struct delivery *delivery = view->delivery;
    view_scroll_to_cursor(view,
                          (size_t)browser->list_height); /* the rows may have changed since the last frame */
    size_t count = MIN(view->rows.count - view->top, (size_t)browser->list_height);
    if (delivery->saved || !count)
        return;
    struct node *const *visible = view->rows.items + view->top;
    run_lock(delivery->run);
    run_focus(delivery->run, visible, count);
    run_unlock(delivery->run);
    ledger_marks_seek(browser, visible, count);
    for (size_t i = 0; i < count && browser->types_in_flight < TYPES_AT_ONCE; i++) {
        if (visible[i]->kind != NODE_FILE || row_type(delivery, visible[i]))
            continue;
        struct typing *typing = chore_new(sizeof *typing, delivery, find_type, type_found);
        typing->node = visible[i];
        *map_put(&delivery->types, &typing->node, sizeof(struct node *)) = "";
        browser->types_in_flight++;
        chore_start(browser, typing);
    }
    if (browser->restat_busy || !(browser->restat_wanted || browser->touched.count))
        return;
    struct restat *job = chore_new(sizeof *job, delivery, restat, restated);
    job->nodes = browser->touched;
    browser->touched = (struct nodes){ 0 };
    for (size_t i = 0; i < count; i++)
        PUSH(job->nodes, visible[i]);
    browser->restat_busy = true;
    browser->restat_wanted = false;
    chore_start(browser, job);
}

struct watching {
    struct chore chore;
    char *path;
    int watch;
    const struct node *folder;
};

static void add_watch(void *chore)
{
    struct watching *job = chore;
    job->watch = os_watch_add(job->chore.browser->watch_fd, job->path);
}

static void watch_added(struct browser *browser, void *chore)
{
    struct watching *job = chore;
    bool current = job->folder == browser->view.folder;
    if (job->watch != browser->watch)
        os_watch_remove(browser->watch_fd, current ? browser->watch : job->watch);
    if (current)
        browser->watch = job->watch;
    free(job->path);
}

void watch_folder(struct browser *browser)
{
    struct watching *job = chore_new(sizeof *job, browser->view.delivery, add_watch, watch_added);
    job->path = full_path(browser->view.delivery, browser->view.folder);
    job->folder = browser->view.folder;
    chore_start(browser, job);
}

static void note_change(void *context, const char *name)
{
    struct browser *browser = context;
    struct nodes *touched = &browser->touched;
    struct node *node =
        node_is_scanned(browser->view.folder) ? node_child(browser->view.folder, span_of(name)) : NULL;
    if (node && (!touched->count || touched->items[touched->count - 1] != node) && touched->count < 100000)
        PUSH(*touched, node);
}

void watch_read_events(struct browser *browser)
{
    os_watch_read(browser->watch_fd, note_change, browser);
}
