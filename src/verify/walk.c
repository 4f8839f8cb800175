/* Bringing the files that a request names into the run. */
#include "run.h"

size_t task_step(const struct run *run)
{
    return run->tree->storage == STORAGE_REMOTE ? 4 : 256;
}

void wait_for_walkers(struct run *run)
{
    while (!crew_wait_for(run->walkers, 0.25))
        if (run->options.patience_seconds)
            tree_give_up_stalled(run->tree, run->walkers, (double)run->options.patience_seconds);
}

void admit(struct pass *pass, struct node *node)
{
    if (node->excluded && !(node->flags & NODE_SKIPPED)) {
        node->flags |= NODE_SKIPPED;
        PUSH(pass->run->left_out, node);
    }
    if (node->status || node->excluded)
        return;
    set_status(pass->run, node, node->kind == NODE_FOLDER ? STATUS_QUIET : STATUS_PENDING);
    PUSH(pass->admitted, node);
}

static void walk_folder(void *context, void *item, size_t count);

static void walk_children(void *context, void *item, size_t count)
{
    struct pass *pass = context;
    struct run *run = pass->run;
    struct node **children = item;
    if (run->throttle.cancelled)
        return;
    size_t rest = count - MIN(count, task_step(run));
    count -= rest;
    tree_inspect(run->tree, children, count);
    if (task_is_written_off())
        return;
    if (rest)
        crew_add(run->walkers, walk_children, pass, children + count, rest);
    run_lock(run);
    for (size_t i = 0; i < count; i++)
        admit(pass, children[i]);
    run_unlock(run);
    for (size_t i = 0; i < count && pass->request.deep; i++)
        if (children[i]->kind == NODE_FOLDER && !children[i]->excluded && !children[i]->extra->repeated)
            crew_add(run->walkers, walk_folder, pass, children[i], 1);
}

/* Locked. */
static void want_search(struct pass *pass, struct node *folder)
{
    struct branch *branch = branch_of(pass->run, folder);
    if (!branch->searched && node_is_listed(folder))
        PUSH(pass->folders, folder);
    branch->searched = true;
}

/* Locked. A folder that cannot be listed is an error, whenever that comes to light. */
static void admit_listed(struct pass *pass, struct node *folder)
{
    admit(pass, folder);
    if (node_problem(folder))
        settle(pass->run, folder);
    want_search(pass, folder);
}

static void walk_folder(void *context, void *item, size_t count)
{
    (void)count;
    struct pass *pass = context;
    struct run *run = pass->run;
    struct node *folder = item;
    if (run->throttle.cancelled)
        return;
    bool listed = tree_list(run->tree, folder);
    if (task_is_written_off())
        return;
    run_lock(run);
    struct branch *branch = branch_of(run, folder);
    branch->wanted = true;
    branch->wanted_deep |= pass->request.deep;
    admit_listed(pass, folder);
    EACH (i, branch->extras)
        admit(pass, branch->extras.items[i]);
    run_unlock(run);
    if (!listed)
        return;
    /* A mount may answer one look-up at a time in each folder, so there the folders take turns. */
    size_t total = folder->extra->child_count,
           share =
               MAX(task_step(run), run->tree->storage == STORAGE_REMOTE ? total / run->budget.walkers : 0);
    if (total <= share)
        walk_children(pass, folder->extra->children, total);
    else
        crew_share(run->walkers, walk_children, pass, folder->extra->children, total, share);
}

static void admit_named(struct pass *pass, struct node *node, bool detached)
{
    struct run *run = pass->run;
    run_lock(run);
    if (detached) {
        struct branch *root = branch_of(run, run->tree->root);
        PUSH(root->extras, node);
    }
    if (pass->request.expected)
        add_claims(node, claim_new(&run->arena, pass->request.expected, -1), run->user);
    node->flags |= NODE_SEARCHED; /* the user says that it is data */
    admit(pass, node);
    run_unlock(run);
}

static void walk_files(struct pass *pass)
{
    struct run *run = pass->run;
    struct node *root = run->tree->root;
    bool listed = tree_list(run->tree, root);
    EACH (i, pass->request.files) {
        const char *name = pass->request.files.items[i];
        struct node *node = listed ? node_child(root, span_of(name)) : NULL;
        /* A file system that ignores letter case let the user spell it otherwise. */
        const struct namesake *namesake =
            listed && !node ? tree_namesakes(run->tree, root, span_of(name)) : NULL;
        char *path = path_join(run->tree->real_path, name);
        if (namesake && !namesake->next && path_exists(path))
            node = namesake->node;
        free(path);
        if (node) {
            tree_inspect_given(run->tree, node);
        } else {
            run_lock(run);
            node = absent_node(run, root, name);
            run_unlock(run);
        }
        admit_named(pass, node, false);
    }
    run_lock(run);
    admit_listed(pass, root);
    run_unlock(run);
}

void walk_request(struct pass *pass)
{
    struct run *run = pass->run;
    EACH (i, pass->request.detached)
        admit_named(pass, tree_detached_file(run->tree, pass->request.detached.items[i]), true);
    if (pass->request.files.count)
        walk_files(pass);
    struct node *folder = pass->request.folder ? tree_find(run->tree, pass->request.folder) : NULL;
    if (!folder)
        return;
    tree_list(run->tree, folder); /* there is no going on without this one, however long it takes */
    crew_add(run->walkers, walk_folder, pass, folder, 1);
    wait_for_walkers(run);
    run_lock(run);
    for (struct node *above = folder->parent; above; above = above->parent)
        want_search(pass, above);
    run_unlock(run);
}

static bool is_wanted(const struct node *node)
{
    for (const struct node *folder = node->parent; folder; folder = folder->parent) {
        const struct branch *branch = folder->note ? folder->note->branch : NULL;
        if (branch && (branch->wanted_deep || (branch->wanted && folder == node->parent)))
            return true;
    }
    return false;
}

static void inspect_reached(void *context, void *item, size_t count)
{
    tree_inspect(context, item, count);
}

void admit_reached(struct pass *pass)
{
    struct run *run = pass->run;
    size_t kept = 0;
    run_lock(run);
    EACH (i, pass->reached)
        if (pass->request.lists_only || is_wanted(pass->reached.items[i]))
            pass->reached.items[kept++] = pass->reached.items[i];
    run_unlock(run);
    crew_share(run->walkers, inspect_reached, run->tree, pass->reached.items, kept, task_step(run));
    wait_for_walkers(run);
    run_lock(run);
    for (size_t i = 0; i < kept; i++) {
        admit(pass, pass->reached.items[i]);
        breathe(run, i);
    }
    run_unlock(run);
}
