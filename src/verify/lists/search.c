#include "search.h"

#include "../walk.h"
#include "input.h"

struct search_job {
    struct request_state *request;
    search_fn *search;
};

bool search_is_due(struct run *run, const struct node *node)
{
    run_lock(run);
    bool unsearched = !(node->flags & NODE_SEARCHED);
    run_unlock(run);
    return unsearched && node->kind == NODE_FILE && !node->excluded && !run->throttle.cancelled;
}

bool search_is_wanted(struct run *run, const struct node *node, enum search_reason reason)
{
    const struct fetch_hooks *hooks = run->options.hooks;
    run->is_in_hook = hooks;
    bool wanted = !hooks || hooks->wants_search(hooks->context, node, reason);
    run->is_in_hook = false;
    return wanted;
}

static void search_files(void *context, void *item, size_t count)
{
    const struct search_job job = *(struct search_job *)context; /* a task that stalls outlives it */
    struct run *run = job.request->run;
    struct node **nodes = item;
    struct folder_cache cache = { 0 };
    for (size_t i = 0, prefetched = 0; i < count && !task_is_abandoned() && !run->throttle.cancelled; i++) {
        for (; prefetched < MIN(count, i + PREFETCH_FILES); prefetched++)
            input_prefetch(run, nodes[prefetched]);
        tree_inspect(run->tree, &nodes[i], 1);
        if (!task_is_abandoned() && search_is_due(run, nodes[i]))
            job.search(job.request, &cache, nodes[i]);
    }
    folder_cache_clear(&cache);
}

void search_each_file(struct request_state *request, struct nodes *nodes, search_fn *search)
{
    struct run *run = request->run;
    struct search_job job = { request, search };
    bool one_by_one = run->options.hooks || run->tree->store->is_serial;
    if (!nodes->count)
        return;
    if (run->tree->store->is_serial)
        SORT(*nodes, node_compare_store_order);
    thread_pool_add_batches(run->walkers, search_files, &job, nodes->items, nodes->count,
                            one_by_one ? nodes->count : MIN(walk_batch_size(run), 32));
    walk_wait(run);
}
