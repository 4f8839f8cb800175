/* Background work for the rows on screen: their types, and whether their files are still what was read. */
#include "watch.h"
#include "history.h"
#include "ledger.h"

#define TYPES_AT_ONCE 2
#define TYPE_HEAD_BYTES (2 * KIB)

const char *watch_type_of(const struct delivery *delivery, const struct node *node)
{
    return map_get(&delivery->types, &node, sizeof(struct node *));
}

struct type_job {
    struct job base;
    struct node *node;
    struct buffer type;
};

static void find_type(void *data)
{
    struct type_job *job = data;
    struct tree *tree = run_tree(job->base.delivery->run);
    struct file file;
    struct error err;
    tree_inspect(tree, &job->node, 1);
    const struct node *node = job->node;
    if (node->kind == NODE_FILE && !(node_is_sequential(node) && node->size) &&
        file_open(&file, tree, NULL, node, &err)) {
        char head[TYPE_HEAD_BYTES];
        ssize_t got =
            !file.stored.is_sequential ? file.stream.read(&file.stream, head, sizeof head, &err) : -1;
        if (got >= 0)
            content_type((struct span){ head, (size_t)got }, &job->type);
        file_close(&file);
    }
}

static void type_found(struct browser *browser, void *data)
{
    struct type_job *job = data;
    struct map *types = &job->base.delivery->types;
    char *type = arena_text(&types->keys, buffer_string(&job->type));
    *map_put(types, &job->node, sizeof(struct node *)) = type;
    buffer_free(&job->type);
    browser->types_in_flight--;
    browser->dirty = true;
}

struct restat_job {
    struct job base;
    struct nodes nodes;
};

static void restat(void *data)
{
    const struct restat_job *job = data;
    struct run *run = job->base.delivery->run;
    struct folder_cache cache = { 0 };
    EACH (i, job->nodes) {
        struct node *node = job->nodes.items[i];
        if (!node->inspected || node->kind != NODE_FILE)
            continue;

        uint64_t before = node->stamp;
        uint64_t stamp = tree_current_stamp(run_tree(run), &cache, node);
        run_check_stamp(run, node, before, stamp);
    }
    folder_cache_clear(&cache);
}

static void restated(struct browser *browser, void *data)
{
    free(((struct restat_job *)data)->nodes.items);
    browser->restat_busy = false;
}

static void find_types(struct browser *browser, struct node *const *rows, size_t count)
{
    struct delivery *delivery = browser->view.delivery;
    for (size_t i = 0; i < count && browser->types_in_flight < TYPES_AT_ONCE; i++) {
        const struct store *store = tree_store_of(run_tree(delivery->run), rows[i]); /* or that of a resend */
        if (rows[i]->kind != NODE_FILE || store->is_solid || store->is_server ||
            watch_type_of(delivery, rows[i]))
            continue;
        struct type_job *job = job_new(sizeof *job, delivery, find_type, type_found);
        job->node = rows[i];
        *map_put(&delivery->types, &job->node, sizeof(struct node *)) = "";
        browser->types_in_flight++;
        job_start(browser, job);
    }
}

static void check_stamps(struct browser *browser, struct node *const *rows, size_t count)
{
    if (browser->restat_busy || !(browser->restat_wanted || browser->changed_files.count))
        return;
    struct restat_job *job = job_new(sizeof *job, browser->view.delivery, restat, restated);
    job->nodes = browser->changed_files;
    browser->changed_files = (struct nodes){ 0 };
    for (size_t i = 0; i < count; i++)
        PUSH(job->nodes, rows[i]);
    browser->restat_busy = true;
    browser->restat_wanted = false;
    job_start(browser, job);
}

void watch_rows(struct browser *browser)
{
    struct view *view = &browser->view;
    const struct delivery *delivery = view->delivery;
    /* The rows may have changed since the last frame. */
    view_scroll_to_cursor(view, (size_t)browser->list_height);
    size_t count = MIN(view->rows.count - view->top, (size_t)browser->list_height);
    if (delivery->saved || !count)
        return;
    struct node *const *visible = view->rows.items + view->top;
    /* To read a solid archive out of order would unpack it again for each row. */
    bool is_solid = run_tree(delivery->run)->store->is_solid;
    if (!is_solid)
        run_focus(delivery->run, visible, count);
    ledger_marks_look_up(browser, visible, count);
    history_recall_rows(browser, visible, count);
    if (!is_solid && !delivery->is_on_server)
        find_types(browser, visible, count);
    if (delivery_is_local(delivery))
        check_stamps(browser, visible, count);
}

struct watch_job {
    struct job base;
    char *path;
    int watch;
    const struct node *folder;
};

static void add_watch(void *data)
{
    struct watch_job *job = data;
    job->watch = os_watch_add(job->base.browser->watch_fd, job->path);
}

static void watch_added(struct browser *browser, void *data)
{
    struct watch_job *job = data;
    bool current = job->folder == browser->view.folder;
    if (job->watch != browser->watch)
        os_watch_remove(browser->watch_fd, current ? browser->watch : job->watch);
    if (current)
        browser->watch = job->watch;
    free(job->path);
}

void watch_folder(struct browser *browser)
{
    if (!delivery_is_local(browser->view.delivery)) {
        os_watch_remove(browser->watch_fd, browser->watch);
        browser->watch = -1;
        return;
    }
    struct watch_job *job = job_new(sizeof *job, browser->view.delivery, add_watch, watch_added);
    job->path = delivery_full_path(browser->view.delivery, browser->view.folder);
    job->folder = browser->view.folder;
    job_start(browser, job);
}

static void note_change(void *context, const char *name)
{
    struct browser *browser = context;
    struct nodes *changed_files = &browser->changed_files;
    struct node *node =
        node_is_scanned(browser->view.folder) ? node_child(browser->view.folder, span_of(name)) : NULL;
    if (node && (!changed_files->count || changed_files->items[changed_files->count - 1] != node) &&
        changed_files->count < 100000)
        PUSH(*changed_files, node);
}

void watch_read_events(struct browser *browser)
{
    os_watch_read(browser->watch_fd, note_change, browser);
}
