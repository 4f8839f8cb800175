#include "walk.h"

#include "early_reads.h"
#include "schedule.h"

#include <string.h>

static const struct notice_topic set_aside = {
    NOTICE_SET_ASIDE, "files that were replaced or are unfinished were not checked, in", "folder"
};

size_t walk_batch_size(const struct run *run)
{
    const struct store *store = run->tree->store;
    return store->storage == STORAGE_REMOTE && !store->lists_facts ? 4 : EARLY_READS_LIMIT;
}

void walk_wait(struct run *run)
{
    while (!thread_pool_wait_for(run->walkers, 0.25))
        /* Intake takes nothing from a source that is only partly known, and its hooks cannot be abandoned. */
        if (run->options.timeout_seconds && run->options.mode != RUN_INTAKE)
            tree_abandon_stalled(run->tree, run->walkers, (double)run->options.timeout_seconds);
}

static void walk_folder(void *context, void *item, size_t count);

/* What a repair has replaced is no part of the copy that a comparison judges. In a delivery, a folder of that
 * name may be the vendor's. */
static bool needs_set_aside_notice(const struct run *run, const struct node *node)
{
    return node->kind == NODE_FOLDER && !node->excluded && node->extra->is_set_aside &&
           !(run->options.mode == RUN_COMPARE && !strcmp(node->name, REPLACED_FOLDER));
}

static void add_inspected(struct request_state *request, struct node *const *nodes, size_t count)
{
    struct run *run = request->run;
    run_lock(run);
    for (size_t i = 0; i < count && !request->what.scan_only; i++) {
        if (!nodes[i]->status && needs_set_aside_notice(run, nodes[i]))
            run_add_notice(run, nodes[i], &set_aside);
        request_add_node(request, nodes[i]);
    }
    run_notify(run);
    run_unlock(run);
    for (size_t i = 0; i < count && request->what.recursive; i++)
        if (nodes[i]->kind == NODE_FOLDER && !nodes[i]->excluded && !nodes[i]->extra->repeated) {
            file_prefetch(run->tree, nodes[i], 0);
            thread_pool_add(run->walkers, walk_folder, request, nodes[i], 1);
        }
}

static void walk_children(void *context, void *item, size_t count)
{
    struct request_state *request = context;
    struct run *run = request->run;
    struct node **children = item, **now = children, *others[EARLY_READS_LIMIT];
    if (run->throttle.cancelled)
        return;
    size_t taken = MIN(count, walk_batch_size(run)), now_count = taken;
    if (request->defers_plain_files) {
        now = others;
        now_count = 0;
        for (size_t i = 0; i < taken; i++)
            if (!children[i]->is_plain_file)
                others[now_count++] = children[i];
    }
    tree_inspect(run->tree, now, now_count);
    if (task_is_abandoned())
        return;
    if (count > taken)
        thread_pool_add(run->walkers, walk_children, request, children + taken, count - taken);
    add_inspected(request, now, now_count);
}

static void add_plain_files(void *context, void *item, size_t count)
{
    struct request_state *request = context;
    if (request->run->throttle.cancelled)
        return;
    early_reads_run(request, item, count);
    tree_inspect(request->run->tree, item, count);
    add_inspected(request, item, count);
}

void walk_plain_files(struct request_state *request)
{
    struct nodes files = { 0 };
    request->defers_plain_files = false;
    EACH (i, request->walked) {
        const struct node_extra *folder = request->walked.items[i]->extra;
        for (size_t k = 0; k < folder->child_count; k++)
            if (folder->children[k]->is_plain_file)
                PUSH(files, folder->children[k]);
    }
    if (!files.count)
        return;
    request_enter_phase(request->run, PHASE_SMALL_FILES);
    thread_pool_add_batches(request->run->walkers, add_plain_files, request, files.items, files.count,
                            EARLY_READS_LIMIT);
    walk_wait(request->run);
    request_enter_phase(request->run, PHASE_SIDECARS);
    free(files.items);
}

/* Locked. */
static void want_search(struct request_state *request, struct node *folder)
{
    struct folder_state *state = folder_state_of(request->run, folder);
    if (!state->searched && node_is_scanned(folder))
        PUSH(request->folders, folder);
    state->searched = true;
}

/* Locked. A folder that cannot be listed is an error, whenever that comes to light. */
static void add_scanned_folder(struct request_state *request, struct node *folder)
{
    request_add_node(request, folder);
    if (node_problem(folder))
        schedule_update(request->run, folder);
    want_search(request, folder);
}

static void want_folder(struct request_state *request, struct node *folder)
{
    struct run *run = request->run;
    run_lock(run);
    struct folder_state *state = folder_state_of(run, folder);
    state->wanted = true;
    state->wanted_recursively |= request->what.recursive;
    add_scanned_folder(request, folder);
    if (request->defers_plain_files && node_is_scanned(folder))
        PUSH(request->walked, folder);
    EACH (i, state->extras)
        request_add_node(request, state->extras.items[i]);
    run_unlock(run);
}

static void walk_folder(void *context, void *item, size_t count)
{
    (void)count;
    struct request_state *request = context;
    struct run *run = request->run;
    struct node *folder = item;
    if (run->throttle.cancelled)
        return;
    bool listed = tree_scan(run->tree, folder);
    if (task_is_abandoned())
        return;
    if (!request->what.scan_only)
        want_folder(request, folder);
    if (!listed)
        return;
    /* A mount may answer one look-up at a time in each folder, so there the folders take turns. */
    size_t total = folder->extra->child_count,
           share = MAX(walk_batch_size(run),
                       run->tree->store->storage == STORAGE_REMOTE ? total / run->budget.walkers : 0);
    if (total <= share)
        walk_children(request, folder->extra->children, total);
    else
        thread_pool_add_batches(run->walkers, walk_children, request, folder->extra->children, total, share);
}

static void add_named(struct request_state *request, struct node *node, bool detached)
{
    struct run *run = request->run;
    run_lock(run);
    if (detached) {
        struct folder_state *root = folder_state_of(run, run->tree->root);
        PUSH(root->extras, node);
    }
    if (request->what.expected)
        run_add_claims(run, node, claim_new(&run->arena, request->what.expected, -1), run->user);
    node->flags |= NODE_SEARCHED; /* the user says that it is data */
    request_add_node(request, node);
    run_unlock(run);
}

static void walk_files(struct request_state *request)
{
    struct run *run = request->run;
    struct node *root = run->tree->root;
    bool listed = tree_scan(run->tree, root);
    EACH (i, request->what.files) {
        const char *name = request->what.files.items[i];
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
        add_named(request, node, false);
    }
    run_lock(run);
    add_scanned_folder(request, root);
    run_unlock(run);
}

void walk_request(struct request_state *request)
{
    struct run *run = request->run;
    EACH (i, request->what.detached)
        add_named(request, tree_detached_file(run->tree, request->what.detached.items[i]), true);
    if (request->what.files.count)
        walk_files(request);
    struct node *folder = request->what.folder ? tree_find(run->tree, request->what.folder) : NULL;
    if (!folder)
        return;
    tree_scan(run->tree, folder); /* there is no going on without this one, however long it takes */
    request->defers_plain_files = early_reads_are_possible(request);
    thread_pool_add(run->walkers, walk_folder, request, folder, 1);
    walk_wait(run);
    run_lock(run);
    for (struct node *above = folder->parent; above && !request->what.scan_only; above = above->parent)
        want_search(request, above);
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
    struct request_state *request = context;
    if (early_reads_are_possible(request))
        early_reads_run(request, item, count);
    tree_inspect(request->run->tree, item, count);
}

void walk_add_claimed(struct request_state *request)
{
    struct run *run = request->run;
    size_t kept = 0;
    run_lock(run);
    EACH (i, request->claimed)
        if (request->what.lists_only || is_wanted(request->claimed.items[i]))
            request->claimed.items[kept++] = request->claimed.items[i];
    run_unlock(run);
    thread_pool_add_batches(run->walkers, inspect_claimed, request, request->claimed.items, kept,
                            walk_batch_size(run));
    walk_wait(run);
    run_lock(run);
    for (size_t i = 0; i < kept; i++) {
        request_add_node(request, request->claimed.items[i]);
        run_yield_lock(run, i);
    }
    run_unlock(run);
}
