/* Finding sidecars: first the user's, then files named like lists, then files that nothing lists, and last
 * those that a list covers. */
#include "discover.h"

#include "../first_pass.h"
#include "../walk.h"
#include "bag.h"
#include "covered.h"
#include "load.h"
#include "ocfl.h"
#include "relocations.h"
#include "search.h"
#include "strays.h"
#include "sumsight/fetch.h"
#include "sumsight/overlay.h"
#include "sumsight/place.h"

#include <string.h>

#define NAMES_PER_TASK 1024

/* The files whose names are reason enough to look into them. */
struct candidates {
    struct run *run;
    struct nodes named, likely, file_lists; /* under the run's lock */
};

static bool is_given_list(const struct node *node)
{
    return node->extra && node->extra->attributes.is_given_list && !node_resent_file(node);
}

static void search_file(struct request_state *request, struct folder_cache *cache, struct node *node)
{
    load_sidecar(request, cache, node, is_given_list(node));
}

static bool is_wanted(struct run *run, const struct node *node, enum search_reason reason)
{
    if (!search_is_due(run, node) || ocfl_is_content(node) ||
        (reason == SEARCH_UNLISTED && first_pass_found_data(run, node)))
        return false;
    return search_is_wanted(run, node, reason);
}

/* Frees the candidates. */
static void search(struct request_state *request, struct nodes candidates, enum search_reason reason)
{
    struct run *run = request->run;
    const struct fetch_hooks *hooks = run->options.hooks;
    for (size_t i = 0; hooks && i < candidates.count; i++)
        if (search_is_due(run, candidates.items[i]))
            hooks->expect_search(hooks->context, candidates.items[i], reason);
    size_t count = 0;
    EACH (i, candidates)
        if (is_wanted(run, candidates.items[i], reason))
            candidates.items[count++] = candidates.items[i];
    candidates.count = count;
    search_each_file(request, &candidates, search_file);
    free(candidates.items);
}

static void pick_candidates_by_name(void *context, void *item, size_t count)
{
    struct candidates *found = context;
    struct node **nodes = item;
    for (size_t i = 0; i < count; i++) {
        struct sidecar_name name = sidecar_name_of(node_in_store(nodes[i])->name);
        enum naming naming =
            bag_declaration_for(nodes[i]) || is_given_list(nodes[i]) ? NAMED_SIDECAR : name.naming;
        if (!naming)
            continue;
        struct nodes *list = naming == NAMED_SIDECAR ? &found->named
                             : name.is_file_list     ? &found->file_lists
                                                     : &found->likely;
        run_lock(found->run);
        PUSH(*list, nodes[i]);
        run_unlock(found->run);
    }
}

/* A filelist.csv that a list covers is data too, and is read as such lists are. */
static void drop_covered(struct run *run, struct nodes *nodes)
{
    size_t kept = 0;
    run_lock(run);
    EACH (i, *nodes)
        if (!claims_have_digest(nodes->items[i]->claims))
            nodes->items[kept++] = nodes->items[i];
    run_unlock(run);
    nodes->count = kept;
}

static void search_histories(struct request_state *request, const struct nodes *named)
{
    struct nodes generations = { 0 };
    EACH (i, *named)
        if (mhl_is_generation(named->items[i]) &&
            is_wanted(request->run, named->items[i], SEARCH_NAMED_AS_LIST))
            PUSH(generations, named->items[i]);
    mhl_load_generations(request, &generations);
    free(generations.items);
}

static void search_by_name(struct request_state *request)
{
    struct run *run = request->run;
    struct candidates found = { .run = run };
    EACH (i, request->folders) {
        const struct node_extra *folder = request->folders.items[i]->extra;
        thread_pool_add_batches(run->walkers, pick_candidates_by_name, &found, folder->children,
                                folder->child_count, NAMES_PER_TASK);
    }
    walk_wait(run);
    search_histories(request, &found.named);
    search(request, found.named, SEARCH_NAMED_AS_LIST);
    search(request, found.likely, SEARCH_LIKELY_LIST);
    drop_covered(run, &found.file_lists);
    search(request, found.file_lists, SEARCH_LIKELY_LIST);
}

static void add_unlisted(struct run *run, struct node *const *nodes, size_t count, struct nodes *unlisted)
{
    run_lock(run);
    for (size_t i = 0; i < count; i++) {
        if (nodes[i]->kind == NODE_FILE && !(nodes[i]->flags & NODE_SEARCHED) &&
            !claims_have_digest(nodes[i]->claims))
            PUSH(*unlisted, nodes[i]);
        run_yield_lock(run, i);
    }
    run_unlock(run);
}

/* The files that nothing lists. Where reading is on demand, only those that have just been asked for; but
 * hooks choose for themselves. */
static struct nodes unlisted_files(struct request_state *request)
{
    struct run *run = request->run;
    struct nodes unlisted = { 0 };
    add_unlisted(run, request->to_read.items, request->to_read.count, &unlisted);
    for (size_t i = 0; i < request->folders.count && !run_reads_only_if_asked(run); i++) {
        const struct node_extra *folder = request->folders.items[i]->extra;
        add_unlisted(run, folder->children, folder->child_count, &unlisted);
    }
    return unlisted;
}

static void search_earlier_lists(struct request_state *request)
{
    const struct fetch_hooks *hooks = request->run->options.hooks;
    struct nodes unlisted = unlisted_files(request);
    size_t count = 0;
    EACH (i, unlisted)
        if (search_is_due(request->run, unlisted.items[i]) &&
            hooks->was_list(hooks->context, unlisted.items[i]))
            unlisted.items[count++] = unlisted.items[i];
    unlisted.count = count;
    search(request, unlisted, SEARCH_LIKELY_LIST);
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
        bool known = node->role == ROLE_LIST || node->role == ROLE_DAMAGED_LIST || node_is_covered_list(node);
        node->flags |= NODE_SEARCHED;
        run_unlock(run);
        if (!known)
            load_sidecar(request, &cache, node, true);
    }
    folder_cache_clear(&cache);
}

static void load_pasted_lists(struct request_state *request)
{
    struct run *run = request->run;
    while (run->pasted_lists.count < run->options.pasted_lists.count) {
        const struct pasted_list *pasted = &run->options.pasted_lists.items[run->pasted_lists.count];
        struct node *node = tree_file_in_memory(run->tree, pasted->name, pasted->text);
        run_lock(run);
        struct folder_state *root = folder_state_of(run, run->tree->root);
        PUSH(root->extras, node);
        PUSH(run->pasted_lists, node);
        run_unlock(run);
        load_pasted(request, node, pasted);
    }
}

static void discover_finish(struct request_state *request)
{
    struct run *run = request->run;
    run_lock(run);
    relocations_review(request);
    EACH (i, request->folders)
        bag_check_manifests(run, request->folders.items[i]);
    /* A file that is only named like a checksum file is data if a list covers it. */
    EACH (i, run->left_out) {
        struct node *node = run->left_out.items[i];
        if (node->role == ROLE_IGNORED_LIST && node->details->has_no_entries &&
            claims_have_digest(node->claims))
            node->role = ROLE_DATA;
    }
    run_unlock(run);
}

bool discover_covered_lists(struct request_state *request)
{
    struct run *run = request->run;
    size_t lists_before = run->sidecars.count;
    covered_search_queued(request);
    /* Where a stray list leads depends on all the others, so it must not depend on the order of the reads. */
    run_lock(run);
    bool places_strays = run->has_late_strays && !run->progress.files_unread && !run->to_search.count;
    run->has_late_strays &= !places_strays;
    run_unlock(run);
    if (places_strays)
        strays_publish(request);
    if (run->sidecars.count == lists_before)
        return false;
    discover_finish(request);
    return true;
}

void discover_sidecars(struct request_state *request)
{
    struct run *run = request->run;
    if (request->what.expected || request->what.scan_only)
        return;
    strays_add_side_folders(request);
    EACH (i, request->folders) {
        ocfl_open(run, request->folders.items[i]);
        bag_open(run, request->folders.items[i]);
    }
    load_given_lists(request);
    load_pasted_lists(request);
    search_by_name(request);
    walk_plain_files(request);
    if (run->options.hooks)
        search_earlier_lists(request);
    covered_search_early(request, true);
    search(request, unlisted_files(request), SEARCH_UNLISTED);
    covered_search_early(request, false);
    strays_publish(request);
    discover_finish(request);
}
