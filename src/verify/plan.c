/* From "every sidecar is known" to a queue of reads. */
#include "run.h"

static void recall(struct run *run, struct node *node, struct buffer *path, struct memory *memory)
{
    buffer_cut(path, 0);
    node_path(path, node, NULL);
    memory->digests.count = 0;
    if (!run->options.recall(run->options.recall_context, run->is_source, path->data, memory) ||
        memory->stamp != node->stamp)
        return;
    run_lock(run);
    if (!(node->flags & (NODE_SKIPPED | NODE_READ))) {
        EACH (i, memory->digests)
            store_digest(run, node, &memory->digests.items[i]);
        node->flags |= NODE_READ;
        if (memory->read_at)
            note_of(run, node)->read_at = memory->read_at;
    }
    run_unlock(run);
}

void plan(struct pass *pass)
{
    struct run *run = pass->run;
    run_lock(run);
    select_files(pass);
    run_unlock(run);

    struct buffer path = { 0 };
    struct memory memory = { 0 };
    for (size_t i = 0; run->options.recall && i < pass->admitted.count; i++) {
        struct node *node = pass->admitted.items[i];
        if (node->kind == NODE_FILE && !(node->extra && node->extra->sequential))
            recall(run, node, &path, &memory);
    }
    buffer_free(&path);
    free(memory.digests.items);

    run_lock(run);
    run->planning = true; /* the largest files must all be known before the first is started */
    EACH (i, pass->admitted) {
        struct node *node = pass->admitted.items[i];
        node->flags |= NODE_PLANNED;
        for (struct claim *claim = node->claims; claim; claim = claim->next)
            claim->sidecar->in_scope = true;
        if (node->note && node->note->sidecar)
            node->note->sidecar->in_scope = true;
        settle(run, node);
        breathe(run, i);
    }
    run->planning = false;
    feed_pool(run);
    run_unlock(run);
}
