/* Examining a tree again, so that nothing which changed after it was read is certified. Only names, sizes and
 * times are looked at: they can withdraw a verdict, and never give one. */
#include "confirm.h"

#include "compare.h"
#include "resend/resend.h"
#include "sumsight/state.h"
#include "walk.h"

#include <string.h>

#define NODES_PER_TASK 256

/* The copy or the source of a comparison, or the one tree of any other run. */
struct side {
    struct confirmation *confirmation;
    struct run *run;
};

struct confirmation {
    struct run *run; /* that has the verdicts */
    struct side sides[2];
    struct thread_pool *workers;
    VECTOR(struct own_file) written;
    atomic_size_t progress;
};

/* Locked. The node need not have been asked about. */
static void withdraw(struct run *run, struct node *node, const char *why)
{
    if (node->details && node->details->failure)
        return;
    run_set_failure(run, node, why);
    node->details->cause = CAUSE_NONE;
    node->flags |= NODE_PLANNED;
    run_set_status(run, node, STATUS_ERROR);
    if (node_whole(node)) {
        char *text = xformat("%s: %s", node->name, why);
        withdraw(run, node_whole(node), text);
        free(text);
    }
}

static const char *change_of(uint64_t stamp)
{
    return stamp ? "it has changed since it was read" : "it has been removed since it was read";
}

static bool is_part_of_read_file(const struct node *node)
{
    return node_whole(node) && node_whole(node)->flags & NODE_READ;
}

/* Locked. Whether a verdict rests on the file as it was. */
static bool is_relied_on(const struct node *node)
{
    if (!node->inspected || node->kind != NODE_FILE || node->excluded ||
        (node_is_sequential(node) && (node->extra->detached || node->size)))
        return false;
    if (is_part_of_read_file(node))
        return true;
    return node->role || (node->status && node->status != STATUS_PENDING && node->status != STATUS_ERROR);
}

void run_check_stamp(struct run *run, struct node *node, uint64_t before, uint64_t now)
{
    run_lock(run);
    bool has_changed = node->stamp == before && now != before;
    bool was_used = ((node->flags & NODE_READ || node->role) && node->status) || is_part_of_read_file(node);
    if (has_changed && is_relied_on(node) && was_used)
        withdraw(run, node, change_of(now));
    run_unlock(run);
}

/* With a name, it is about that name in the folder `node`. */
static void report(const struct side *side, struct node *node, const char *name, const char *why)
{
    struct run *run = side->confirmation->run;
    run_lock(run);
    if (side->run == run) {
        withdraw(run, name ? run_absent_node(run, node, name) : node, why);
    } else {
        struct buffer path = { 0 };
        if (name)
            node_path_of_name(&path, node, name);
        else
            node_path(&path, node, NULL);
        struct node *counterpart = compare_counterpart(run, path.data);
        char *text = xformat("in the source: %s", why);
        if (!counterpart->excluded)
            withdraw(run, counterpart, text);
        free(text);
        buffer_free(&path);
    }
    run_unlock(run);
}

/* The program makes its state folder, and writes there, also while a folder around it is open. */
static bool is_own_state(const struct store *store, const struct node *folder, const char *name)
{
    struct buffer path = { 0 };
    node_path_of_name(&path, folder, name);
    char *location = path_join(store->location, path.data);
    bool is_own = state_overlaps(location);
    free(location);
    buffer_free(&path);
    return is_own;
}

static bool was_written_here(const struct side *side, struct store *store, const struct node *folder,
                             const char *name)
{
    const struct confirmation *confirmation = side->confirmation;
    bool is_own = output_is_temporary(name) || is_own_state(store, folder, name);
    for (size_t i = 0; !is_own && !store->lists_facts && i < confirmation->written.count; i++) {
        const struct own_file *own = &confirmation->written.items[i];
        struct folder_cache cache = { 0 };
        struct arena text = { 0 };
        struct store_entry entry;
        is_own =
            !strcmp(own->name, name) &&
            store->ops->inspect(store, &cache, folder, name, true, &entry, &text, &(struct error){ 0 }) &&
            file_id_equal(entry.id, own->id);
        folder_cache_clear(&cache);
        arena_free(&text);
    }
    return is_own;
}

static void check_folder(void *context, void *item, size_t count);

static void check_nodes(void *context, void *item, size_t count)
{
    struct side *side = context;
    struct node **nodes = item;
    uint64_t stamps[NODES_PER_TASK]; /* 0 for a node that need not be checked */
    bool may_be_replaced[NODES_PER_TASK];
    run_lock(side->run);
    for (size_t i = 0; i < count; i++) {
        stamps[i] = is_relied_on(nodes[i]) ? nodes[i]->stamp : 0;
        may_be_replaced[i] = !nodes[i]->claims && !nodes[i]->role && !node_whole(nodes[i]);
    }
    run_unlock(side->run);
    struct folder_cache cache = { 0 };
    for (size_t i = 0; i < count; i++) {
        struct node *node = nodes[i];
        if (node_is_scanned(node) && !node_problem(node) && !node->excluded)
            thread_pool_add(side->confirmation->workers, check_folder, side, node, 1);
        uint64_t now = stamps[i] ? tree_current_stamp(side->run->tree, &cache, node) : 0;
        /* A read that ended meanwhile may have seen the file as it is now. */
        if (now != stamps[i] && now != node->stamp &&
            !(may_be_replaced[i] && was_written_here(side, tree_store_of(side->run->tree, node),
                                                     node_in_store(node)->parent, node_in_store(node)->name)))
            report(side, node, NULL, change_of(now));
        side->confirmation->progress++;
    }
    folder_cache_clear(&cache);
}

struct relisting {
    struct side *side;
    struct node *folder;
    bool wanted;      /* else only its checksum files matter */
    uint64_t *stamps; /* by child, as the listing gives them; NULL if it gives none */
};

static bool is_excluded(const struct relisting *job, const char *name)
{
    struct buffer path = { 0 };
    node_path_of_name(&path, job->folder, name);
    bool excluded = path_matches(&job->side->run->options.tree.excludes, path.data);
    buffer_free(&path);
    return excluded;
}

static void check_entry(void *context, const struct store_entry *entry)
{
    struct relisting *job = context;
    const char *name = entry->name;
    if (node_child(job->folder, span_of(name))) {
        if (job->stamps)
            job->stamps[node_child_bound(job->folder, span_of(name))] = entry->stamp;
    } else if ((job->wanted || sidecar_name_of(name).naming) && !is_excluded(job, name) &&
               !was_written_here(job->side, job->side->run->tree->store, job->folder, name)) {
        report(job->side, job->folder, name, "it has appeared since its folder was read");
    }
}

static void compare_stamps(const struct relisting *job)
{
    const struct node_extra *folder = job->folder->extra;
    for (size_t i = 0; i < folder->child_count; i++) {
        struct node *node = folder->children[i];
        run_lock(job->side->run);
        bool has_changed = !node_resent_file(node) && is_relied_on(node) && node->stamp != job->stamps[i];
        run_unlock(job->side->run);
        if (has_changed)
            report(job->side, node, NULL, change_of(job->stamps[i]));
    }
}

static void list_again(struct relisting *job)
{
    struct tree *tree = job->side->run->tree;
    struct error err;
    if (tree->store->lists_facts)
        job->stamps = xcalloc(job->folder->extra->child_count, sizeof *job->stamps);
    if (!tree_scan_again(tree, job->folder, check_entry, job, &err)) {
        error_set(&err, 0, "since it was read: %s", err.text);
        report(job->side, job->folder, NULL, err.text);
    } else if (job->stamps) {
        compare_stamps(job);
    }
    free(job->stamps);
}

static void check_folder(void *context, void *item, size_t count)
{
    (void)count;
    struct side *side = context;
    struct node *folder = item;
    thread_pool_add_batches(side->confirmation->workers, check_nodes, side, folder->extra->children,
                            folder->extra->child_count, MIN(walk_batch_size(side->run), NODES_PER_TASK));
    run_lock(side->run);
    const struct folder_state *state = folder->details ? folder->details->folder : NULL;
    struct relisting job = { side, folder, state && state->wanted };
    bool searched = state && state->searched;
    run_unlock(side->run);
    /* A folder with no state was only listed, as for a search, and no verdict rests on it. */
    if (job.wanted || searched || (state && side->run->tree->store->lists_facts))
        list_again(&job);
    side->confirmation->progress++;
}

/* One folder of a resend, listed again. */
struct resend_relisting {
    const struct side *side;
    struct store *store;
    const struct node *folder;
    size_t unchanged;
    bool has_new_name;
};

static void check_resent_entry(void *context, const struct store_entry *entry)
{
    struct resend_relisting *job = context;
    const struct node *known = node_child(job->folder, span_of(entry->name));
    if (known)
        job->unchanged +=
            !job->store->lists_facts || known->kind != NODE_FILE || known->stamp == entry->stamp;
    else
        job->has_new_name |= !was_written_here(job->side, job->store, job->folder, entry->name);
}

/* A local resent file's own stamp is checked with the nodes of the run. */
static bool is_resend_unchanged(const struct side *side, struct tree *tree, struct node *folder)
{
    struct resend_relisting job = { side, tree->store, folder };
    bool is_unchanged = tree_scan_again(tree, folder, check_resent_entry, &job, &(struct error){ 0 }) &&
                        !job.has_new_name &&
                        (!tree->store->lists_facts || job.unchanged >= folder->extra->child_count);
    side->confirmation->progress++;
    for (size_t i = 0; is_unchanged && i < folder->extra->child_count; i++)
        if (node_is_scanned(folder->extra->children[i]))
            is_unchanged = is_resend_unchanged(side, tree, folder->extra->children[i]);
    return is_unchanged;
}

static void check_resend(void *context, void *item, size_t count)
{
    (void)count;
    const struct side *side = context;
    const struct resend *resend = item;
    if (tree_is_in_place(resend->tree) && is_resend_unchanged(side, resend->tree, resend->tree->root))
        return;
    char *why = xformat("resend %u has changed since it was read", resend->number);
    report(side, side->run->tree->root, NULL, why);
    free(why);
}

static void check_tree(void *context, void *item, size_t count)
{
    (void)item, (void)count;
    struct side *side = context;
    struct node *root = side->run->tree->root;
    if (!tree_is_in_place(side->run->tree))
        report(side, root, NULL, "the folder has been moved or replaced since it was read");
    if (node_is_scanned(root) && !node_problem(root))
        thread_pool_add(side->confirmation->workers, check_folder, side, root, 1);
    const struct overlay *overlay = side->run->tree->overlay;
    for (size_t i = 0; overlay && i < overlay->resends.count; i++)
        thread_pool_add(side->confirmation->workers, check_resend, side, overlay->resends.items[i], 1);
    struct nodes detached = { 0 };
    run_lock(side->run);
    const struct nodes *extras = node_extras(root);
    EACH (i, *extras)
        if (node_is_detached(extras->items[i]))
            PUSH(detached, extras->items[i]);
    run_unlock(side->run);
    EACH (i, detached)
        check_nodes(side, &detached.items[i], 1);
    free(detached.items);
}

struct confirmation *confirmation_start(struct run *run, const struct own_file *written, size_t written_count)
{
    struct confirmation *confirmation = xcalloc(1, sizeof *confirmation);
    confirmation->run = run;
    confirmation->workers =
        thread_pool_new(MAX(run->budget.walkers, run->source ? run->source->budget.walkers : 0));
    run_lock(run);
    for (size_t i = 0; i < written_count; i++)
        PUSH(confirmation->written,
             (struct own_file){ written[i].id, arena_text(&run->arena, written[i].name) });
    PUSH(run->confirmations, confirmation);
    run_unlock(run);
    for (struct side *side = confirmation->sides; run; run = run->source, side++) {
        *side = (struct side){ confirmation, run };
        thread_pool_add(confirmation->workers, check_tree, side, NULL, 0);
    }
    return confirmation;
}

bool confirmation_wait(struct confirmation *confirmation, double seconds)
{
    if (confirmation->workers && thread_pool_wait_for(confirmation->workers, seconds)) {
        thread_pool_free(confirmation->workers);
        confirmation->workers = NULL;
    }
    return !confirmation->workers;
}

size_t confirmation_progress(const struct confirmation *confirmation)
{
    return confirmation->progress;
}

void confirmation_free(struct confirmation *confirmation)
{
    thread_pool_free(confirmation->workers);
    free(confirmation->written.items);
    free(confirmation);
}
