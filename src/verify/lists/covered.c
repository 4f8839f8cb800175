#include "covered.h"

#include "../content/content.h"
#include "../first_pass.h"
#include "../schedule.h"
#include "input.h"
#include "load.h"
#include "ocfl.h"
#include "search.h"

/* How many files are opened only for their first bytes, where the user has asked to read little. */
#define OPEN_LIMIT 1000
/* Covered files are looked into before the unlisted ones if there are this many of those for each. */
#define UNLISTED_PER_COVERED 4

bool covered_is_untested(const struct run *run, const struct node *node)
{
    if (node->flags & (NODE_SEARCHED | NODE_PLAIN_DATA) || node->kind != NODE_FILE || node->role ||
        (run->options.mode != RUN_VERIFY && run->options.mode != RUN_INTAKE))
        return false;
    const struct node_details *of_folder = node->parent ? node->parent->details : NULL;
    return of_folder && of_folder->folder && of_folder->folder->searched &&
           claims_have_digest(node->claims) && !node->excluded && !node_split_file(node) &&
           !node_is_sequential(node) && !ocfl_is_content(node) && !(node->details && node->details->failure);
}

void covered_queue_if_read(struct run *run, struct node *node)
{
    if ((node->flags & (NODE_READ | NODE_AWAITS_SEARCH)) != NODE_READ || run->options.mode != RUN_VERIFY ||
        !covered_is_untested(run, node) || !sidecar_name_allows_list(span_of(node->name)))
        return;
    node->flags |= NODE_AWAITS_SEARCH;
    PUSH(run->to_search, node);
}

static bool has_flag(struct run *run, const struct node *node, enum node_flag flag)
{
    run_lock(run);
    bool has = node->flags & flag;
    run_unlock(run);
    return has;
}

/* Shards must agree on the lists, and a recheck must know all that the run before it did. */
static bool needs_every_list(const struct run *run)
{
    const struct selection *selection = &run->options.selection;
    return selection->shard_count || selection->passed || selection->only;
}

/* A file that cannot be read is left to the read that hashes it, unless the run relies on this one. */
static bool head_may_be_list(struct run *run, struct folder_cache *cache, struct node *node)
{
    struct buffer head = { 0 };
    struct error err;
    bool is_read = input_read_head(run, cache, node, LIST_HEAD_BYTES, &head, &err);
    /* The quick test knows only the usual keys. */
    bool may_be_list =
        is_read && (run->options.columns ||
                    sidecar_head_may_be_list(span_of(node->name), (struct span){ head.data, head.length }));
    buffer_free(&head);
    if (task_is_abandoned())
        return false;
    run_lock(run);
    node->flags |= is_read && !may_be_list ? NODE_PLAIN_DATA : 0;
    if (!is_read && needs_every_list(run))
        run_set_failure(run, node, err.text);
    run_unlock(run);
    return may_be_list;
}

static void search_file(struct request_state *request, struct folder_cache *cache, struct node *node)
{
    /* A file that has been read is here because of its first bytes. */
    if (has_flag(request->run, node, NODE_READ) || head_may_be_list(request->run, cache, node))
        load_covered(request, cache, node);
}

static void search(struct request_state *request, struct nodes *nodes)
{
    search_each_file(request, nodes, search_file);
}

void covered_search_queued(struct request_state *request)
{
    struct run *run = request->run;
    run_lock(run);
    struct nodes nodes = run->to_search;
    run->to_search = (struct nodes){ 0 };
    run->is_search_requested = false;
    run_unlock(run);
    search(request, &nodes);
    run_lock(run);
    for (size_t i = 0; i < nodes.count && !run->throttle.cancelled; i++) {
        struct node *node = nodes.items[i];
        /* Its search stalled, or something else has looked into it meanwhile. */
        if ((node->flags & (NODE_AWAITS_SEARCH | NODE_HAS_ENTRIES)) == NODE_AWAITS_SEARCH) {
            if (!(node->flags & NODE_SEARCHED))
                run_set_failure(run, node, "it may be a checksum file, and could not be read a second time");
            node->flags &= ~NODE_AWAITS_SEARCH;
            schedule_update(run, node);
        }
        run_yield_lock(run, i);
    }
    run_unlock(run);
    free(nodes.items);
}

/* Locked. */
static bool can_wait_for_read(const struct request_state *request, const struct node *node)
{
    const struct run *run = request->run;
    if (run->options.mode == RUN_INTAKE || request->what.claims_only || needs_every_list(run) ||
        selection_is_sample(&run->options.selection) || first_pass_has_seen(run, node))
        return false;
    return node->status || run->options.on_demand;
}

static struct nodes find_untested(struct request_state *request, bool only_if_few)
{
    struct run *run = request->run;
    struct nodes found = { 0 };
    size_t unlisted = 0;
    run_lock(run);
    EACH (i, request->folders) {
        const struct node_extra *folder = request->folders.items[i]->extra;
        for (size_t k = 0; k < folder->child_count; k++) {
            struct node *node = folder->children[k];
            unlisted += !node->claims && node->kind == NODE_FILE && !(node->flags & NODE_SEARCHED);
            if ((only_if_few || !can_wait_for_read(request, node)) && covered_is_untested(run, node))
                PUSH(found, node);
            run_yield_lock(run, k);
        }
    }
    run_unlock(run);
    if (only_if_few && (found.count * UNLISTED_PER_COVERED > unlisted || run_reads_only_if_asked(run)))
        found.count = 0;
    return found;
}

static bool is_wanted(struct run *run, const struct node *node)
{
    return sidecar_name_allows_list(span_of(node->name)) && !first_pass_found_no_list(run, node) &&
           !run->throttle.cancelled && search_is_wanted(run, node, SEARCH_COVERED);
}

static struct node **first_of_series(struct map *firsts, const struct node *node)
{
    struct buffer key = { 0 };
    sisters_key_of_node(&key, node);
    struct node **first = (struct node **)map_put(firsts, key.data, key.length);
    buffer_free(&key);
    return first;
}

/* Files whose paths differ only in their numbers are of one kind, so the first speaks for the others. */
static void search_by_series(struct request_state *request, struct nodes *nodes)
{
    struct run *run = request->run;
    struct map firsts = { 0 };
    struct nodes chosen = { 0 };
    for (size_t i = 0; i < nodes->count && chosen.count < OPEN_LIMIT; i++) {
        struct node **first = first_of_series(&firsts, nodes->items[i]);
        if (!*first && is_wanted(run, nodes->items[i]))
            PUSH(chosen, *first = nodes->items[i]);
    }
    search(request, &chosen);
    chosen.count = 0;
    EACH (i, *nodes) {
        struct node *node = nodes->items[i], *first = *first_of_series(&firsts, node);
        if (first && first != node && has_flag(run, first, NODE_HAS_ENTRIES) && is_wanted(run, node))
            PUSH(chosen, node);
    }
    search(request, &chosen);
    free(chosen.items);
    map_free(&firsts);
}

static bool opens_every_file(const struct request_state *request, size_t count)
{
    const struct run *run = request->run;
    const struct store *store = run->tree->store;
    if (needs_every_list(run) || store->is_solid)
        return true;
    return !store->is_server &&
           (run->options.mode == RUN_INTAKE || request->what.claims_only || count <= OPEN_LIMIT);
}

static size_t search_once(struct request_state *request, bool only_if_few)
{
    struct run *run = request->run;
    const struct fetch_hooks *hooks = run->options.hooks;
    struct nodes nodes = find_untested(request, only_if_few), chosen = { 0 };
    bool opens_all = opens_every_file(request, nodes.count);
    size_t rest = 0;
    EACH (i, nodes) {
        struct node *node = nodes.items[i];
        if (!opens_all && !(hooks && hooks->was_list(hooks->context, node)))
            nodes.items[rest++] = node;
        else if (is_wanted(run, node))
            PUSH(chosen, node);
    }
    nodes.count = rest;
    size_t lists_before = run->sidecars.count;
    search(request, &chosen);
    search_by_series(request, &nodes);
    free(chosen.items);
    free(nodes.items);
    return run->sidecars.count - lists_before;
}

void covered_search_early(struct request_state *request, bool only_if_few)
{
    /* Before the unlisted files are looked into, a list may cover a further one. */
    while (request->run->sidecars.count && search_once(request, only_if_few) && only_if_few)
        continue;
}
