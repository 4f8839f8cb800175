/* Finding sidecars: first the user's, then files named like lists, then files that nothing lists. */
#include "discover.h"

#include "../first_pass.h"
#include "../supply.h"
#include "../walk.h"
#include "bag.h"
#include "load.h"
#include "relocations.h"
#include "sumsight/place.h"

#include <string.h>

bool discover_wants(struct run *run, struct node *node)
{
    run_lock(run);
    bool first = !(node->flags & NODE_SEARCHED);
    run_unlock(run);
    return first;
}

static void search(struct request_state *request, struct folder_cache *cache, struct node *node)
{
    struct run *run = request->run;
    if (node->excluded || run->throttle.cancelled ||
        (first_pass_found_data(run, node) && !discover_by_name(node)))
        return;
    tree_inspect(run->tree, &node, 1);
    if (!task_is_abandoned() && node->kind == NODE_FILE && !node->excluded && discover_wants(run, node))
        load_sidecar(request, cache, node, false);
}

bool discover_by_name(const struct node *node)
{
    return sidecar_name_of(node->name).naming || bag_declaration_for(node);
}

static void search_named(void *context, void *item, size_t count)
{
    struct request_state *request = context;
    struct node **nodes = item;
    struct folder_cache cache = { 0 };
    for (size_t i = 0; i < count && !task_is_abandoned(); i++)
        if (discover_by_name(nodes[i]))
            search(request, &cache, nodes[i]);
    folder_cache_clear(&cache);
}

static void search_all(void *context, void *item, size_t count)
{
    struct request_state *request = context;
    struct folder_cache cache = { 0 };
    for (size_t i = 0; i < count && !task_is_abandoned(); i++)
        search(request, &cache, ((struct node **)item)[i]);
    folder_cache_clear(&cache);
}

struct nodes discover_unlisted(struct request_state *request)
{
    struct run *run = request->run;
    struct nodes unlisted = { 0 };
    run_lock(run);
    EACH (f, request->folders) {
        const struct node_extra *folder = request->folders.items[f]->extra;
        for (size_t i = 0; i < folder->child_count; i++) {
            struct node *node = folder->children[i];
            if (node->kind == NODE_FILE && !(node->flags & NODE_SEARCHED) &&
                !claims_have_digest(node->claims))
                PUSH(unlisted, node);
        }
        run_yield_lock(run, f);
    }
    run_unlock(run);
    return unlisted;
}

/* The files that have just been asked for, and that nothing lists. */
static struct nodes requested_unlisted(struct request_state *request)
{
    struct nodes unlisted = { 0 };
    run_lock(request->run);
    EACH (i, request->to_read)
        if (!claims_have_digest(request->to_read.items[i]->claims))
            PUSH(unlisted, request->to_read.items[i]);
    run_unlock(request->run);
    return unlisted;
}

/* The one walker of a solid archive must go forward through it. */
static void search_in_store_order(struct request_state *request, struct nodes *nodes)
{
    SORT(*nodes, node_compare_store_order);
    thread_pool_add(request->run->walkers, search_all, request, nodes->items, nodes->count);
    walk_wait(request->run);
    free(nodes->items);
}

static void search_by_name(struct request_state *request)
{
    struct run *run = request->run;
    struct nodes named = { 0 };
    EACH (i, request->folders) {
        const struct node_extra *folder = request->folders.items[i]->extra;
        for (size_t k = 0; run->tree->store->is_solid && k < folder->child_count; k++)
            if (discover_by_name(folder->children[k]))
                PUSH(named, folder->children[k]);
        if (!run->tree->store->is_solid)
            thread_pool_add_batches(run->walkers, search_named, request, folder->children,
                                    folder->child_count, walk_batch_size(run));
    }
    if (named.count)
        search_in_store_order(request, &named);
    else
        walk_wait(run);
}

static void search_unlisted(struct request_state *request)
{
    struct run *run = request->run;
    struct nodes unlisted = run->options.on_demand ? requested_unlisted(request) : discover_unlisted(request);
    if (run->tree->store->is_solid) {
        search_in_store_order(request, &unlisted);
        return;
    }
    thread_pool_add_batches(run->walkers, search_all, request, unlisted.items, unlisted.count,
                            MIN(walk_batch_size(run), 32));
    walk_wait(run);
    free(unlisted.items);
}

/* A list that is inside the tree is that file, and is not to be found a second time. */
static struct node *node_for_list(struct run *run, const char *path)
{
    char *folder = path_folder(path), *real = strcmp(path, "-") ? realpath(folder, NULL) : NULL;
    const char *inside = real && place_is_local(path) ? path_below(run->tree->store->location, real) : NULL;
    char *relative = inside ? path_join(inside, path_base(path)) : NULL;
    if (!place_is_local(path))
        relative = place_below(run->tree->store->location, path);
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

static void load_given_lists(struct request_state *request)
{
    struct run *run = request->run;
    struct folder_cache cache = { 0 };
    EACH (i, request->what.lists) {
        struct node *node = node_for_list(run, request->what.lists.items[i]);
        run_lock(run);
        bool known = node->role == ROLE_LIST || node->role == ROLE_DAMAGED_LIST;
        node->flags |= NODE_SEARCHED;
        run_unlock(run);
        if (!known)
            load_sidecar(request, &cache, node, true);
    }
    folder_cache_clear(&cache);
}

void discover_finish(struct request_state *request)
{
    struct run *run = request->run;
    run_lock(run);
    relocations_review(request);
    /* A file that is only named like a checksum file is data if a list covers it. */
    EACH (i, run->left_out) {
        struct node *node = run->left_out.items[i];
        if (node->role == ROLE_IGNORED_LIST && node->details->has_no_entries &&
            claims_have_digest(node->claims))
            node->role = ROLE_DATA;
    }
    run_unlock(run);
}

void discover_sidecars(struct request_state *request)
{
    struct run *run = request->run;
    if (request->what.expected)
        return;
    EACH (i, request->folders)
        bag_open(run, request->folders.items[i]);
    load_given_lists(request);
    search_by_name(request);
    search_unlisted(request);
    discover_finish(request);
}
