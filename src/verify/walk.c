/* Bringing the files that a request names into the run. */
#include "run.h"

size_t walk_batch_size(const struct run *run)
{
    return run->tree->store->storage == STORAGE_REMOTE ? 4 : 256;
}

void walk_wait(struct run *run)
{
    while (!thread_pool_wait_for(run->walkers, 0.25))
        if (run->options.timeout_seconds)
            tree_abandon_stalled(run->tree, run->walkers, (double)run->options.timeout_seconds);
}

void run_add_node(struct request_state *pass, struct node *node)
{
    if (node->excluded && !(node->flags & NODE_SKIPPED)) {
        node->flags |= NODE_SKIPPED;
        PUSH(pass->run->left_out, node);
    }
    if (node->status || node->excluded)
        return;
    run_set_status(pass->run, node, node->kind == NODE_FOLDER ? STATUS_QUIET : STATUS_PENDING);
    PUSH(pass->added, node);
}

static void walk_folder(void *context, void *item, size_t count);

static void walk_children(void *context, void *item, size_t count)
{
    struct request_state *pass = context;
    struct run *run = pass->run;
    struct node **children = item;
    if (run->throttle.cancelled)
        return;
    size_t rest = count - MIN(count, walk_batch_size(run));
    count -= rest;
    tree_inspect(run->tree, children, count);
    if (task_is_abandoned())
        return;
    if (rest)
        thread_pool_add(run->walkers, walk_children, pass, children + count, rest);
    run_lock(run);
    for (size_t i = 0; i < count; i++)
        run_add_node(pass, children[i]);
    run_unlock(run);
    for (size_t i = 0; i < count && pass->request.recursive; i++)
        if (children[i]->kind == NODE_FOLDER && !children[i]->excluded && !children[i]->extra->repeated)
            thread_pool_add(run->walkers, walk_folder, pass, children[i], 1);
}

/* Locked. */
static void want_search(struct request_state *pass, struct node *folder)
{
    struct folder_state *state = folder_state_of(pass->run, folder);
    if (!state->searched && node_is_scanned(folder))
        PUSH(pass->folders, folder);
    state->searched = true;
}

/* Locked. A folder that cannot be listed is an error, whenever that comes to light. */
static void add_scanned_folder(struct request_state *pass, struct node *folder)
{
    run_add_node(pass, folder);
    if (node_problem(folder))
        schedule_update(pass->run, folder);
    want_search(pass, folder);
}

static void walk_folder(void *context, void *item, size_t count)
{
    (void)count;
    struct request_state *pass = context;
    struct run *run = pass->run;
    struct node *folder = item;
    if (run->throttle.cancelled)
        return;
    bool listed = tree_scan(run->tree, folder);
    if (task_is_abandoned())
        return;
    run_lock(run);
    struct folder_state *state = folder_state_of(run, folder);
    state->wanted = true;
    state->wanted_recursively |= pass->request.recursive;
    add_scanned_folder(pass, folder);
    EACH (i, state->extras)
        run_add_node(pass, state->extras.items[i]);
    run_unlock(run);
    if (!listed)
        return;
    /* A mount may answer one look-up at a time in each folder, so there the folders take turns. */
    size_t total = folder->extra->child_count,
           share = MAX(walk_batch_size(run),
                       run->tree->store->storage == STORAGE_REMOTE ? total / run->budget.walkers : 0);
    if (total <= share)
        walk_children(pass, folder->extra->children, total);
    else
        thread_pool_add_batches(run->walkers, walk_children, pass, folder->extra->children, total, share);
}

static void add_named(struct request_state *pass, struct node *node, bool detached)
{
    struct run *run = pass->run;
    run_lock(run);
    if (detached) {
        struct folder_state *root = folder_state_of(run, run->tree->root);
        PUSH(root->extras, node);
    }
    if (pass->request.expected)
        node_add_claims(node, claim_new(&run->arena, pass->request.expected, -1), run->user);
    node->flags |= NODE_SEARCHED; /* the user says that it is data */
    run_add_node(pass, node);
    run_unlock(run);
}

static void walk_files(struct request_state *pass)
{
    struct run *run = pass->run;
    struct node *root = run->tree->root;
    bool listed = tree_scan(run->tree, root);
    EACH (i, pass->request.files) {
        const char *name = pass->request.files.items[i];
        struct node *node = listed ? node_child(root, span_of(name)) : NULL;
        /* A file system that ignores letter case let the user spell it otherwise. */
        const struct name_match *match =
            listed && !node ? tree_find_ignoring_case(run->tree, root, span_of(name)) : NULL;
        char *path = path_join(run->tree->store->location, name);
        if (match && !match->next && path_exists(path))
            node = match->node;
        free(path);
        if (node) {
            tree_inspect_given(run->tree, node);
        } else {
            run_lock(run);
            node = run_absent_node(run, root, name);
            run_unlock(run);
        }
        add_named(pass, node, false);
    }
    run_lock(run);
    add_scanned_folder(pass, root);
    run_unlock(run);
}

void walk_request(struct request_state *pass)
{
    struct run *run = pass->run;
    EACH (i, pass->request.detached)
        add_named(pass, tree_detached_file(run->tree, pass->request.detached.items[i]), true);
    if (pass->request.files.count)
        walk_files(pass);
    struct node *folder = pass->request.folder ? tree_find(run->tree, pass->request.folder) : NULL;
    if (!folder)
        return;
    tree_scan(run->tree, folder); /* there is no going on without this one, however long it takes */
    thread_pool_add(run->walkers, walk_folder, pass, folder, 1);
    walk_wait(run);
    run_lock(run);
    for (struct node *above = folder->parent; above; above = above->parent)
        want_search(pass, above);
    run_unlock(run);
}

static bool is_wanted(const struct node *node)
{
    for (const struct node *folder = node->parent; folder; folder = folder->parent) {
        const struct folder_state *state = folder->details ? folder->details->folder : NULL;
        if (state && (state->wanted_recursively || (state->wanted && folder == node->parent)))
            return true;
    }
    return false;
}

static void inspect_claimed(void *context, void *item, size_t count)
{
    tree_inspect(context, item, count);
}

void walk_add_claimed(struct request_state *pass)
{
    struct run *run = pass->run;
    size_t kept = 0;
    run_lock(run);
    EACH (i, pass->claimed)
        if (pass->request.lists_only || is_wanted(pass->claimed.items[i]))
            pass->claimed.items[kept++] = pass->claimed.items[i];
    run_unlock(run);
    thread_pool_add_batches(run->walkers, inspect_claimed, run->tree, pass->claimed.items, kept,
                            walk_batch_size(run));
    walk_wait(run);
    run_lock(run);
    for (size_t i = 0; i < kept; i++) {
        run_add_node(pass, pass->claimed.items[i]);
        run_yield_lock(run, i);
    }
    run_unlock(run);
}
