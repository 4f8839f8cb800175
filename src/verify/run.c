/* Opening, finishing and closing a run. */
#include "confirm.h"
#include "lists/bag.h"
#include "renames.h"
#include "schedule.h"
#include "stall.h"

#include <string.h>
#include <time.h>

static struct run *open_run(const char *root, const struct run_options *options, struct error *err)
{
    struct run *run = xcalloc(1, sizeof *run);
    run->options = *options;
    bool compares = options->mode == RUN_COMPARE || options->mode == RUN_COMPARE_SOURCE;
    run->options.on_demand &= !compares;
    run->options.tree.store.timeout_seconds = options->timeout_seconds;
    run->options.tree.store.bytes_per_second = options->bytes_per_second;
    run->options.tree.sum_stamps |= options->selection.shard_count > 0;
    run->options.tree.store.bypass_cache = options->mode == RUN_COMPARE;
    run->tree = tree_open(root, &run->options.tree, err);
    if (!run->tree) {
        free(run);
        return NULL;
    }
    run->budget = budget_for(run->tree->store, options->jobs, compares ? 2 : 1);
    throttle_open(&run->throttle, options->bytes_per_second);
    run->rules = (struct judge_rules){ .deep = options->deep,
                                       .ignore_missing = options->ignore_missing,
                                       .part_bytes = options->part_bytes };
    run->schedule = schedule_new(run);
    run->stall_detector = stall_detector_new();
    run->planner = thread_pool_new(1);
    run->walkers = thread_pool_new(run->budget.walkers);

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
    struct run *run = open_run(root, options, err);
    if (!run || options->mode != RUN_COMPARE)
        return run;
    struct run_options of_source = run->options;
    of_source.mode = RUN_COMPARE_SOURCE;
    of_source.always = (struct methods){ 0 };
    of_source.selection = (struct selection){ 0 };
    of_source.hash_unlisted = of_source.deep = false;
    of_source.wakeup = NULL;
    run->source = open_run(options->source_is_file ? "/" : options->source, &of_source, err);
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

bool run_wait_finished(struct run *run, double seconds)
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
    if (!run || stall_has_stuck_threads(run))
        return; /* they end with the process */
    run_cancel(run);
    while (!run_wait_finished(run, 60))
        continue;
    EACH (i, run->confirmations)
        confirmation_free(run->confirmations.items[i]);
    EACH (i, run->sidecars)
        if (run->sidecars.items[i]->notices)
            notices_free(run->sidecars.items[i]->notices);
    thread_pool_free(run->planner);
    thread_pool_free(run->walkers);
    schedule_free(run->schedule);
    free(run->stall_detector);
    run_close(run->source);
    EACH (i, run->details_to_free) {
        struct node_details *details = run->details_to_free.items[i];
        free(details->needs.items);
        details->needs.items = NULL; /* it may be on the list twice */
        if (details->folder) {
            free(details->folder->extras.items);
            details->folder = NULL;
        }
    }
    void *vectors[] = { run->details_to_free.items, run->sidecars.items,       run->bags.items,
                        run->reads.items,           run->finished_reads.items, run->sample.items,
                        run->left_out.items,        run->noticed.items,        run->relocations.items,
                        run->confirmations.items,   run->listed_digests.items };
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
