#include "stray_scan.h"

#include "../walk.h"

/* Of folders that are scanned only to place a list. A lone x.md5 must not set off a walk of a whole disk. */
#define LOCAL_FOLDER_LIMIT 10000
#define REMOTE_FOLDER_LIMIT 200

static void scan_folders(void *context, void *item, size_t count)
{
    struct run *run = context;
    struct node **folders = item;
    for (size_t i = 0; i < count && !task_is_abandoned() && !run->throttle.cancelled; i++)
        tree_scan(run->tree, folders[i]);
}

static bool is_entered(const struct node *node)
{
    return node->kind == NODE_FOLDER && !node->excluded && !(node->inspected && node->extra->repeated);
}

static struct nodes subfolders_of(const struct nodes *folders, struct map *seen)
{
    struct nodes below = { 0 };
    EACH (i, *folders) {
        const struct node *folder = folders->items[i];
        void **was_seen = map_put(seen, &folder, sizeof(struct node *));
        for (size_t k = 0; !*was_seen && node_is_scanned(folder) && k < folder->extra->child_count; k++)
            if (is_entered(folder->extra->children[k]))
                PUSH(below, folder->extra->children[k]);
        *was_seen = seen;
    }
    return below;
}

bool stray_scan_below(struct run *run, struct nodes folders)
{
    const struct store *store = run->tree->store;
    size_t limit =
        store->is_server || store->storage == STORAGE_REMOTE ? REMOTE_FOLDER_LIMIT : LOCAL_FOLDER_LIMIT;
    size_t total = 0;
    struct map seen = { 0 };
    while (folders.count) {
        struct nodes unscanned = { 0 };
        EACH (i, folders)
            if (!node_is_scanned(folders.items[i]))
                PUSH(unscanned, folders.items[i]);
        total += unscanned.count;
        if (total <= limit && unscanned.count) {
            thread_pool_add_batches(run->walkers, scan_folders, run, unscanned.items, unscanned.count, 1);
            walk_wait(run);
        }
        free(unscanned.items);
        struct nodes below = total <= limit ? subfolders_of(&folders, &seen) : (struct nodes){ 0 };
        free(folders.items);
        folders = below;
    }
    free(folders.items);
    map_free(&seen);
    return total <= limit;
}

static bool is_searched(struct run *run, const struct node *folder)
{
    run_lock(run);
    bool searched = folder->details && folder->details->folder && folder->details->folder->searched;
    run_unlock(run);
    return searched;
}

static bool has_unread_list(struct run *run, const struct node *folder)
{
    bool has_list = false;
    for (size_t i = 0; i < folder->extra->child_count && !has_list; i++) {
        const struct node *child = folder->extra->children[i];
        if (sidecar_name_of(child->name).naming < NAMED_MANIFEST)
            continue;
        run_lock(run);
        has_list = !(child->flags & NODE_SEARCHED);
        run_unlock(run);
    }
    return has_list;
}

bool stray_scan_may_be_covered(struct run *run, const struct node *file, struct map *cache)
{
    static char yes, no;
    for (const struct node *folder = file->parent; folder && folder->parent; folder = folder->parent) {
        void **answer = map_put(cache, &folder, sizeof(struct node *));
        if (!*answer)
            *answer = has_unread_list(run, folder) ? &yes : &no;
        if (*answer == &yes)
            return true;
    }
    return false;
}

static void search_too(struct request_state *request, struct node *folder)
{
    struct run *run = request->run;
    if (!is_entered(folder) || is_searched(run, folder))
        return;
    thread_pool_add(run->walkers, scan_folders, run, &folder, 1);
    walk_wait(run);
    if (!node_is_scanned(folder) || !is_entered(folder))
        return;
    run_lock(run);
    folder_state_of(run, folder)->searched = true;
    PUSH(request->folders, folder);
    run_unlock(run);
}

/* For sub and md5, searches md5 and md5/sub. Returns the last, or NULL if there is none. */
static struct node *search_mirror(struct request_state *request, const struct node *folder, struct node *side)
{
    struct node *mirror = side;
    if (folder != side->parent) {
        struct node *above = search_mirror(request, folder->parent, side);
        mirror = above && node_is_scanned(above) ? node_child(above, span_of(folder->name)) : NULL;
    }
    if (mirror)
        search_too(request, mirror);
    return mirror;
}

void strays_add_side_folders(struct request_state *request)
{
    const struct request *what = &request->what;
    struct tree *tree = request->run->tree;
    struct node *asked = what->folder        ? tree_find_scanned(tree, what->folder)
                         : what->files.count ? tree->root
                                             : NULL;
    for (const struct node *above = asked; above; above = above->parent) {
        for (size_t i = 0; node_is_scanned(above) && i < above->extra->child_count; i++) {
            struct node *child = above->extra->children[i];
            if (child->kind == NODE_FOLDER && folder_name_is_side(child->name))
                search_mirror(request, asked, child);
        }
    }
}
