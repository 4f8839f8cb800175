/* Finding sidecars: first the user's, then files with telling names, then files that nothing lists. */
#include "supply.h"

#include <string.h>

bool discover_wants(struct run *run, struct node *node)
{
    run_lock(run);
    bool first = !(node->flags & NODE_SEARCHED);
    run_unlock(run);
    return first;
}

static void search(struct request_state *pass, struct folder_cache *cache, struct node *node)
{
    struct run *run = pass->run;
    if (node->excluded || run->throttle.cancelled)
        return;
    tree_inspect(run->tree, &node, 1);
    if (!task_is_abandoned() && node->kind == NODE_FILE && !node->excluded && discover_wants(run, node))
        load_sidecar(pass, cache, node, false);
}

bool discover_by_name(const struct node *node)
{
    return sidecar_name_of(node->name).naming ||
           (bag_is_list_name(node->name) && node_child(node->parent, span_of("bagit.txt")));
}

static void search_named(void *context, void *item, size_t count)
{
    struct request_state *pass = context;
    struct node **nodes = item;
    struct folder_cache cache = { 0 };
    for (size_t i = 0; i < count && !task_is_abandoned(); i++)
        if (discover_by_name(nodes[i]))
            search(pass, &cache, nodes[i]);
    folder_cache_clear(&cache);
}

static void search_all(void *context, void *item, size_t count)
{
    struct request_state *pass = context;
    struct folder_cache cache = { 0 };
    for (size_t i = 0; i < count && !task_is_abandoned(); i++)
        search(pass, &cache, ((struct node **)item)[i]);
    folder_cache_clear(&cache);
}

struct nodes discover_unlisted(struct request_state *pass)
{
    struct run *run = pass->run;
    struct nodes unlisted = { 0 };
    run_lock(run);
    EACH (f, pass->folders) {
        const struct node_extra *folder = pass->folders.items[f]->extra;
        for (size_t i = 0; i < folder->child_count; i++) {
            struct node *node = folder->children[i];
            if (node->kind == NODE_FILE && !(node->flags & NODE_SEARCHED) && !node_has_digest_claim(node))
                PUSH(unlisted, node);
        }
        run_yield_lock(run, f);
    }
    run_unlock(run);
    return unlisted;
}

static void search_unlisted(struct request_state *pass)
{
    struct run *run = pass->run;
    struct nodes unlisted = discover_unlisted(pass);
    thread_pool_add_batches(run->walkers, search_all, pass, unlisted.items, unlisted.count,
                            MIN(walk_batch_size(run), 32));
    walk_wait(run);
    free(unlisted.items);
}

/* A list that is inside the tree is that file, and is not to be found a second time. */
static struct node *node_for_list(struct run *run, const char *path)
{
    char *folder = path_folder(path), *real = strcmp(path, "-") ? realpath(folder, NULL) : NULL;
    const char *inside = real ? path_below(run->tree->store->location, real) : NULL;
    char *relative = inside ? path_join(inside, path_base(path)) : NULL;
    struct node *node = relative ? tree_find(run->tree, relative) : NULL;
    free(relative);
    free(real);
    free(folder);
    if (node)
        tree_inspect_given(run->tree, node);
    if (node && node->kind == NODE_FILE && !node->excluded)
        return node;
    node = tree_detached_file(run->tree, path);
    run_lock(run);
    struct folder_state *root = folder_state_of(run, run->tree->root);
    PUSH(root->extras, node);
    run_unlock(run);
    return node;
}

static void load_given_lists(struct request_state *pass)
{
    struct run *run = pass->run;
    struct folder_cache cache = { 0 };
    EACH (i, pass->request.lists) {
        struct node *node = node_for_list(run, pass->request.lists.items[i]);
        run_lock(run);
        bool known = node->role == ROLE_LIST || node->role == ROLE_DAMAGED_LIST;
        node->flags |= NODE_SEARCHED;
        run_unlock(run);
        if (!known)
            load_sidecar(pass, &cache, node, true);
    }
    folder_cache_clear(&cache);
}

void discover_finish(struct request_state *pass)
{
    struct run *run = pass->run;
    run_lock(run);
    relocations_review(pass);
    /* A file that is only named like a checksum file is data if a list covers it. */
    EACH (i, run->left_out) {
        struct node *node = run->left_out.items[i];
        if (node->role == ROLE_IGNORED_LIST && node->details->has_no_entries && node_has_digest_claim(node))
            node->role = ROLE_DATA;
    }
    run_unlock(run);
}

void discover_sidecars(struct request_state *pass)
{
    struct run *run = pass->run;
    if (pass->request.expected)
        return;
    EACH (i, pass->folders)
        bag_open(pass, NULL, pass->folders.items[i]);
    load_given_lists(pass);
    EACH (i, pass->folders) {
        const struct node_extra *folder = pass->folders.items[i]->extra;
        thread_pool_add_batches(run->walkers, search_named, pass, folder->children, folder->child_count,
                                walk_batch_size(run));
    }
    walk_wait(run);
    search_unlisted(pass);
    discover_finish(pass);
}
