/* A run's life: requests go one at a time through walk, discovery and plan; reads follow on their own; and
 * when nothing is left, the questions that need every digest are answered. */
#include "run.h"

#include <string.h>
#include <time.h>

static struct run *open_run(const char *root, const struct run_options *options, bool is_source,
                            struct error *err)
{
    struct run *run = xcalloc(1, sizeof *run);
    run->options = *options;
    run->is_source = is_source;
    run->options.no_sidecars |= options->source != NULL;
    run->options.tree.sum_stamps |= options->selection.shard_count > 0;
    run->options.tree.store.bypass_cache = options->source && !is_source;
    run->tree = tree_open(root, &run->options.tree, err);
    if (!run->tree) {
        free(run);
        return NULL;
    }
    run->budget = budget_for(run->tree->store, options->jobs, options->source ? 2 : 1);
    throttle_open(&run->throttle, options->bytes_per_second);
    run->pool = read_pool_open(run->tree, &run->budget, &run->throttle, schedule_jobs_done, run);
    run->planner = thread_pool_new(1);
    run->walkers = thread_pool_new(run->budget.walkers);
    run->examiners = thread_pool_new(run->budget.examiners);
    pthread_mutex_init(&run->turnstile, NULL);
    pthread_mutex_init(&run->lock, NULL);
    condition_open(&run->changed);
    run->finished = true;
    run->progress.phase = PHASE_IDLE;
    run->user = run_new_sidecar(run, "the digest you gave");
    folder_state_of(run, run->tree->root);
    return run;
}

struct run *run_open(const char *root, const struct run_options *options, struct error *err)
{
    struct run *run = open_run(root, options, false, err);
    if (!run || !options->source)
        return run;
    struct run_options of_source = run->options;
    of_source.always = (struct methods){ 0 };
    of_source.selection = (struct selection){ 0 };
    of_source.hash_unlisted = of_source.deep = false;
    of_source.wakeup = NULL;
    run->source = open_run(options->source_is_file ? "/" : options->source, &of_source, true, err);
    if (run->source)
        return run;
    run_close(run);
    return NULL;
}

static void finish(void *context, void *item, size_t count)
{
    (void)item, (void)count;
    struct run *run = context;
    run_lock(run);
    if (!run->requests_left && !run->progress.files_unread &&
        (run->throttle.cancelled || renames_find(run))) {
        EACH (i, run->bags)
            bag_check_oxum(run, run->bags.items[i]);
        run->finished = !run->requests_left && !run->progress.files_unread;
    }
    run->finishing = false;
    if (run->finished)
        run->progress.phase = PHASE_IDLE;
    run_finish_when_idle(run);
    run_notify(run);
    pthread_cond_broadcast(&run->changed);
    run_unlock(run);
}

void run_finish_when_idle(struct run *run)
{
    if (run->requests_left || run->progress.files_unread || run->finishing || run->finished)
        return;
    run->finishing = true;
    thread_pool_add(run->planner, finish, run, NULL, 0);
}

static void enter_phase(struct run *run, int phase)
{
    run_lock(run);
    run->progress.phase = phase;
    run_notify(run);
    run_unlock(run);
}

static void pass_free(struct request_state *pass)
{
    free(pass->request.files.items);
    free(pass->request.detached.items);
    free(pass->request.lists.items);
    free(pass->added.items);
    free(pass->claimed.items);
    free(pass->folders.items);
    arena_free(&pass->text);
    free(pass);
}

static void serve(void *context, void *item, size_t count)
{
    (void)count;
    struct run *run = context;
    struct request_state *pass = item;
    enter_phase(run, PHASE_LISTING);
    walk_request(pass);
    enter_phase(run, PHASE_SIDECARS);
    if (run->source)
        compare_pair_up(pass);
    else if (!run->options.no_sidecars)
        discover_sidecars(pass);
    walk_add_claimed(pass);
    plan_reads(pass);
    enter_phase(run, PHASE_READING);
    if (run->source)
        compare_collect(pass);
    pass_free(pass);

    run_lock(run);
    run->requests_left--;
    run_finish_when_idle(run);
    run_unlock(run);
}

static struct strings copy_strings(struct arena *arena, const struct strings *strings)
{
    struct strings copy = { 0 };
    EACH (i, *strings)
        PUSH(copy, arena_text(arena, strings->items[i]));
    return copy;
}

void run_request(struct run *run, const struct request *request)
{
    struct request_state *pass = xcalloc(1, sizeof *pass);
    pass->run = run;
    pass->request = *request;
    pass->request.folder = request->folder ? arena_text(&pass->text, request->folder) : NULL;
    pass->request.files = copy_strings(&pass->text, &request->files);
    pass->request.detached = copy_strings(&pass->text, &request->detached);
    pass->request.lists = copy_strings(&pass->text, &request->lists);
    if (request->expected) {
        pass->expected = *request->expected;
        pass->request.expected = &pass->expected;
    }
    run_lock(run);
    if (!run->requests_left++)
        run->progress.phase = PHASE_LISTING;
    run->finished = false;
    run->reports_entries |= request->lists_only;
    run_unlock(run);
    thread_pool_add(run->planner, serve, run, pass, 1);
}

bool run_wait(struct run *run, double seconds)
{
    double deadline = clock_seconds() + seconds;
    run_lock(run);
    while (!run->finished && condition_wait_until(&run->changed, &run->lock, deadline))
        continue;
    bool finished = run->finished;
    run_unlock(run);
    return finished;
}

void run_pause(struct run *run, bool paused)
{
    for (; run; run = run->source)
        throttle_pause(&run->throttle, paused);
}

bool run_is_throttled(const struct run *run)
{
    return run->throttle.sleepers;
}

void run_cancel(struct run *run)
{
    for (; run; run = run->source) {
        throttle_cancel(&run->throttle);
        run_lock(run);
        schedule_submit(run); /* empties the queues */
        run_unlock(run);
    }
}

void run_close(struct run *run)
{
    if (!run)
        return;
    run_cancel(run);
    while (!run_wait(run, 60))
        continue;
    EACH (i, run->confirmations)
        confirmation_free(run->confirmations.items[i]);
    EACH (i, run->sidecars)
        if (run->sidecars.items[i]->notices)
            notices_free(run->sidecars.items[i]->notices);
    thread_pool_free(run->planner);
    thread_pool_free(run->walkers);
    thread_pool_free(run->examiners);
    read_pool_close(run->pool);
    run_close(run->source);
    EACH (i, run->notes) {
        struct node_details *details = run->notes.items[i];
        free(details->needs.items);
        details->needs.items = NULL; /* a note may be on the list twice */
        if (details->folder) {
            free(details->folder->extras.items);
            details->folder = NULL;
        }
    }
    void *vectors[] = { run->notes.items,          run->sidecars.items,    run->bags.items,
                        run->small.nodes.items,    run->large.nodes.items, run->low_priority.nodes.items,
                        run->focus.nodes.items,    run->scratch.items,     run->reads.items,
                        run->finished_reads.items, run->sample.items,      run->left_out.items,
                        run->noticed.items,        run->relocations.items, run->confirmations.items };
    for (size_t i = 0; i < COUNT(vectors); i++)
        free(vectors[i]);
    map_free(&run->absent);
    arena_free(&run->arena);
    tree_close(run->tree);
    throttle_close(&run->throttle);
    pthread_mutex_destroy(&run->turnstile);
    pthread_mutex_destroy(&run->lock);
    pthread_cond_destroy(&run->changed);
    free(run);
}

struct tree *run_tree(const struct run *run)
{
    return run->tree;
}

struct run *run_source(const struct run *run)
{
    return run->source;
}

struct progress run_progress(struct run *run)
{
    struct progress progress = run->progress;
    progress.totals = *node_totals(run->tree->root);
    progress.bytes_read = run->throttle.bytes_read;
    progress.bytes_to_read = MAX(progress.bytes_to_read, progress.bytes_read);
    EACH (i, run->sample)
        progress.sample_failures += status_is_problem(run->sample.items[i]->status);
    run->wakeup_sent = false;
    return progress;
}

size_t run_sidecar_count(const struct run *run)
{
    return run->sidecars.count;
}

const struct sidecar *run_sidecar(const struct run *run, size_t index)
{
    return run->sidecars.items[index];
}

bool run_drain_reads(struct run *run, visit_fn *visit, void *context)
{
    size_t count = MIN(run->reads.count, 1024);
    for (size_t i = 0; i < count; i++)
        visit(context, run->reads.items[--run->reads.count]);
    return count;
}

struct give_up {
    struct run *run;
    const char *why;
};

static void give_up_on(void *context, struct node *node)
{
    const struct give_up *give_up = context;
    bool unwalked =
        node->kind == NODE_FOLDER && node->inspected && !node->extra->repeated && !node_is_scanned(node);
    if (node->status == STATUS_PENDING ||
        (node->flags & (NODE_QUEUED | NODE_BUSY) && node->status == STATUS_UNLISTED) ||
        (unwalked && give_up->run->progress.phase == PHASE_LISTING)) {
        run_set_failure(give_up->run, node, give_up->why);
        run_set_status(give_up->run, node, STATUS_ERROR);
    }
}

void run_give_up(struct run *run, const char *why)
{
    struct give_up give_up = { run, why };
    run_visit(run->tree->root, give_up_on, &give_up);
    /* An unfinished search may have left a sidecar unseen, so the run as a whole must not pass. */
    if (run->progress.phase < PHASE_READING && !node_totals(run->tree->root)->files[STATUS_ERROR]) {
        run_set_failure(run, run->tree->root, why);
        run_set_status(run, run->tree->root, STATUS_ERROR);
    }
}
