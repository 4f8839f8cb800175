/* From "every sidecar is known" to a queue of reads. */
#include "run.h"

static void recall(struct run *run, struct node *node, struct buffer *path, struct cached_digests *cached)
{
    buffer_cut(path, 0);
    node_path(path, node, NULL);
    cached->digests.count = 0;
    if (!run->options.recall(run->options.recall_context, run->is_source, path->data, cached) ||
        cached->stamp != node->stamp)
        return;
    run_lock(run);
    if (!(node->flags & (NODE_SKIPPED | NODE_READ))) {
        EACH (i, cached->digests)
            store_digest(run, node, &cached->digests.items[i]);
        node->flags |= NODE_READ;
        if (cached->read_at)
            node_details_of(run, node)->read_at = cached->read_at;
    }
    run_unlock(run);
}

void plan_reads(struct request_state *pass)
{
    struct run *run = pass->run;
    run_lock(run);
    sample_select_files(pass);
    run_unlock(run);

    struct buffer path = { 0 };
    struct cached_digests cached = { 0 };
    for (size_t i = 0; run->options.recall && i < pass->added.count; i++) {
        struct node *node = pass->added.items[i];
        if (node->kind == NODE_FILE && !node_is_sequential(node))
            recall(run, node, &path, &cached);
    }
    buffer_free(&path);
    free(cached.digests.items);

    run_lock(run);
    run->planning = true; /* the largest files must all be known before the first is started */
    EACH (i, pass->added) {
        struct node *node = pass->added.items[i];
        node->flags |= NODE_PLANNED;
        for (struct claim *claim = node->claims; claim; claim = claim->next)
            claim->sidecar->in_scope = true;
        if (node->details && node->details->sidecar)
            node->details->sidecar->in_scope = true;
        schedule_update(run, node);
        run_yield_lock(run, i);
    }
    run->planning = false;
    schedule_submit(run);
    run_unlock(run);
}
