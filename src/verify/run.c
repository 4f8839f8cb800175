/* Opening, finishing and closing a run. */
#include "confirm.h"
#include "content/content.h"
#include "examiners.h"
#include "first_pass.h"
#include "lists/bag.h"
#include "lists/strays.h"
#include "markers.h"
#include "renames.h"
#include "resend/resend.h"
#include "schedule.h"
#include "split/split.h"
#include "stall.h"
#include "store_checksums.h"
#include "waivers.h"

#include <string.h>
#include <time.h>

#define COPYING_WALKERS 8

static bool is_comparison(const struct run_options *options)
{
    return options->mode == RUN_COMPARE || options->mode == RUN_COMPARE_SOURCE;
}

/* As much of a run as opening its tree needs. */
static struct run *new_run(const struct run_options *options)
{
    struct run *run = xcalloc(1, sizeof *run);
    run->options = *options;
    run->is_finish_put_off = options->mode == RUN_INTAKE || options->is_copying;
    run->options.on_demand = run->is_finish_put_off || (options->on_demand && !is_comparison(options));
    run->options.tree.keep_attributes |= run->is_finish_put_off;
    run->options.tree.sets_own_folders_aside = options->mode != RUN_MANIFEST && options->mode != RUN_INTAKE;
    run->options.tree.store.timeout_seconds = options->timeout_seconds;
    run->options.tree.store.bytes_per_second = options->bytes_per_second;
    run->options.tree.store.root_may_be_emptied = options->mode == RUN_INTAKE;
    run->options.tree.store.keeps_checksums = run->is_finish_put_off && !options->ignores_store_checksums;
    run->options.tree.sum_stamps |= options->selection.shard_count > 0;
    run->options.tree.store.list_encoding = options->encoding;
    run->options.tree.store.list_columns = options->columns;
    run->options.tree.store.reads_no_lists = options->mode == RUN_MANIFEST || is_comparison(options);
    run->options.tree.store.bypass_cache = options->mode == RUN_COMPARE;
    throttle_open(&run->throttle, options->mode == RUN_INTAKE ? 0 : options->bytes_per_second);
    throttle_open(&run->fetch_throttle, options->mode == RUN_INTAKE ? options->bytes_per_second : 0);
    run->first_pass = first_pass_new(run);
    run->options.tree.archive_observer = first_pass_observer(run->first_pass);
    return run;
}

/* Frees the run if it has no tree. */
static struct run *start_run(struct run *run, struct tree *tree, size_t shares)
{
    const struct run_options *options = &run->options;
    if (!tree) {
        first_pass_free(run->first_pass);
        throttle_close(&run->throttle);
        throttle_close(&run->fetch_throttle);
        free(run);
        return NULL;
    }
    run->tree = tree;
    run->budget = budget_for(tree->store, options->jobs, shares);
    /* What is copied is seldom in the cache, and often has no list, so every file is first looked into on the
     * disk. */
    if (options->is_copying && tree->store->storage == STORAGE_LOCAL)
        run->budget.walkers = MAX(run->budget.walkers, MIN(run->budget.readers, COPYING_WALKERS));
    run->rules = (struct judge_rules){ .deep = options->deep,
                                       .ignore_missing = options->ignore_missing,
                                       .part_bytes = options->part_bytes,
                                       /* A false alarm there would keep a file from being delivered. */
                                       .tries_every_algorithm = options->mode == RUN_INTAKE };
    run->schedule = schedule_new(run);
    run->examiners = examiners_new(run->budget.examiners);
    run->counts = counts_new();
    run->strays = strays_new();
    run->stall_detector = stall_detector_new();
    run->planner = thread_pool_new(1);
    run->walkers = thread_pool_new(run->budget.walkers);

    mutex_open_spinning(&run->turnstile);
    mutex_open_spinning(&run->lock);
    condition_open(&run->changed);
    run->finished = true;
    run->progress.phase = PHASE_IDLE;
    run->user = run_new_sidecar(run, "the digest you gave");
    run->user->was_named = true;
    folder_state_of(run, run->tree->root);
    return run;
}

static struct run *open_run(const char *place, const struct run_options *options, struct error *err)
{
    struct run *run = new_run(options);
    return start_run(run, tree_open(place, &run->options.tree, err), is_comparison(options) ? 2 : 1);
}

struct run *run_open_archive(struct run *outer, struct store *bytes, const struct node *node,
                             const struct run_options *options, struct error *err)
{
    struct run *run = new_run(options);
    run->outer = outer;
    run->throttle.outer = &outer->throttle;
    struct archive_place place = {
        bytes, node_in_store(node), node->name, "", run->options.tree.archive_observer, outer->tree->store
    };
    struct store *store = archive_store_open(&place, err);
    struct buffer prefix = { 0 };
    buffer_text(&prefix, outer->outer ? outer->list_prefix : "");
    node_path(&prefix, node, NULL);
    buffer_char(&prefix, '/');
    run->list_prefix = store ? arena_text(&run->arena, prefix.data) : NULL;
    buffer_free(&prefix);
    /* Each of the outer run's examiners may have such a run. */
    return start_run(run, store ? tree_open_store(store, &run->options.tree) : NULL,
                     2 * outer->budget.examiners);
}

/* The delivery is opened first, so that a fault of its own is the one that is reported. */
static bool lay_resends_over(struct run *run, const char *root, struct error *err)
{
    run->resends = resends_open(root, &run->options, err);
    if (!run->resends)
        return false;
    run->tree->overlay = &run->resends->overlay;
    EACH (i, run->resends->listings)
        run->tree->stamps_sum += run->resends->listings.items[i]->tree->stamps_sum;
    return true;
}

struct run *run_open(const char *root, const struct run_options *options, struct error *err)
{
    struct run *run = open_run(root, options, err);
    if (run && !is_comparison(options) && options->resends.count && !lay_resends_over(run, root, err)) {
        run_close(run);
        return NULL;
    }
    if (!run || options->mode != RUN_COMPARE)
        return run;
    struct run_options of_source = run->options;
    of_source.mode = RUN_COMPARE_SOURCE;
    of_source.always = (struct methods){ 0 };
    of_source.selection = (struct selection){ 0 };
    of_source.hash_unlisted = of_source.deep = false;
    of_source.wakeup = NULL;
    run->source = open_run(options->source_is_file ? "/" : options->source, &of_source, err);
    /* To hash what only the copy has would download it. */
    run->options.hash_unlisted &= !run_uses_store_checksums(run);
    if (run->source)
        return run;
    run_close(run);
    return NULL;
}

/* Members may have been judged long before the end, or from memory, with no look at the archive since. */
static bool has_archive_changed(struct run *run)
{
    struct error err;
    if (!run->tree->outer || run->throttle.cancelled || store_has_failed(run->tree->store, &err))
        return false;
    return !tree_is_in_place(run->tree);
}

/* The browser downloads nothing that it was not asked for. */
static bool may_read_unasked(const struct run *run, const struct node *node)
{
    return !run->options.on_demand || !tree_store_of(run->tree, node)->is_server;
}

static void finish(void *context, void *item, size_t count)
{
    (void)item, (void)count;
    struct run *run = context;
    bool has_changed = has_archive_changed(run) || (run->source && has_archive_changed(run->source));
    for (size_t i = 0; run->resends && !run->throttle.cancelled && i < run->resends->listings.count; i++)
        has_changed |= has_archive_changed(run->resends->listings.items[i]);
    run_lock(run);
    if (has_changed) {
        run_set_failure(run, run->tree->root, ARCHIVE_CHANGED);
        run_set_status(run, run->tree->root, STATUS_ERROR);
    }
    if (!run->requests_left && !run->progress.files_unread) {
        counts_settle(run, NULL, may_read_unasked);
        if (run->options.deep)
            sisters_compare_columns(&run->with_content);
        schedule_submit(run);
    }
    if (!run->requests_left && !run->progress.files_unread &&
        (run->throttle.cancelled || renames_find(run))) {
        for (size_t i = 0; i < run->bags.count && !run_damaged_root(run); i++)
            bag_check_oxum(run, run->bags.items[i]);
        waivers_apply(run);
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
    if (run->is_finish_put_off) {
        run->finished = true;
        run->progress.phase = PHASE_IDLE;
        pthread_cond_broadcast(&run->changed);
        return;
    }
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
    EACH (i, run->archive_scopes)
        notices_free(&run->archive_scopes.items[i].notices);
    thread_pool_free(run->planner);
    thread_pool_free(run->walkers);
    examiners_free(run->examiners);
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
    void *vectors[] = { run->details_to_free.items,
                        run->sidecars.items,
                        run->bags.items,
                        run->reads.items,
                        run->finished_reads.items,
                        run->sample.items,
                        run->left_out.items,
                        run->lists_without_entries.items,
                        run->noticed.items,
                        run->relocations.items,
                        run->confirmations.items,
                        run->listed_digests.items,
                        run->archive_scopes.items };
    for (size_t i = 0; i < COUNT(vectors); i++)
        free(vectors[i]);
    free(run->pasted_lists.items);
    free(run->to_search.items);
    free(run->with_content.items);
    counts_free(run->counts);
    markers_free(run->markers);
    strays_free(run->strays);
    free(run->gaps.items);
    free(run->promised.items);
    map_free(&run->kept_gaps);
    split_free_all(run);
    map_free(&run->absent);
    map_free(&run->waivers);
    arena_free(&run->arena);
    tree_close(run->tree);
    resends_close(run->resends);
    first_pass_free(run->first_pass);
    throttle_close(&run->throttle);
    throttle_close(&run->fetch_throttle);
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
