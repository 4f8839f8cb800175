/* A copy from start to end, on a thread of its own. */
#include "state.h"

#include <string.h>

static void for_each_replica(struct copier *copier, void (*work)(struct replica *))
{
    for (size_t i = 0; i < copier->replica_count; i++)
        if (!copier->replicas[i].refusal)
            work(&copier->replicas[i]);
}

static bool open_source(struct copier *copier, struct error *err)
{
    struct run_options options = copier->options.run;
    EACH (i, copier->options.destinations) {
        const char *place = copier->options.destinations.items[i];
        if (!*place || store_is_url(place))
            return FAIL(err, 0, "a destination must be a local folder, and destination %zu is not", i + 1);
    }
    options.mode = RUN_VERIFY;
    options.is_copying = true;
    options.hash_unlisted = options.log_reads = false;
    options.always = (struct methods){ 0 };
    options.resends = (struct strings){ 0 };
    options.selection = (struct selection){ 0 };
    options.source = NULL;
    options.recall = NULL;
    if (copier->options.paths.count || (copier->options.folder && *copier->options.folder))
        options.selection.only = &copier->only;
    if (store_is_url(copier->options.source)) {
        copier->heads = heads_open(&copier->only, &copier->hooks);
        options.hooks = &copier->hooks;
    }
    struct run *run = run_open(copier->options.source, &options, err);
    copier->tree = run ? run_tree(run) : NULL;
    copier->run = run;
    if (run && copier_is_cancelled(copier))
        run_cancel(run);
    return run;
}

/* False if the run has stalled, or the copy was cancelled. */
static bool wait_for_source(struct copier *copier)
{
    while (!run_wait(copier->run, 60))
        continue;
    return !run_has_stalled(copier->run) && !copier_is_cancelled(copier);
}

static bool find_files(struct copier *copier, struct error *err)
{
    if (!items_request(copier, err))
        return false;
    if (!wait_for_source(copier))
        return FAIL(err, 0, "%s, and nothing was copied",
                    copier_is_cancelled(copier) ? "it was stopped" : "timed out while the source was listed");
    copier->bytes_listed = results_progress(copier->run).bytes_read;
    items_list(copier);
    methods_add(&copier->always, method_of(PROOF_ALGORITHM));
    EACH (i, copier->options.run.always)
        methods_add(&copier->always, copier->options.run.always.items[i]);
    fetch_always_compute(copier->run, &copier->always);
    return true;
}

static void open_replica(struct replica *replica)
{
    struct error err;
    bool is_dry_run = replica->copier->options.dry_run;
    if (!is_dry_run)
        replica_open(replica);
    if (!replica->refusal && (!is_dry_run || !strcmp(replica->path, replica->existing)) &&
        !(replica->rereader = rereader_open(replica, &err)))
        replica_refuse(replica, "%s", err.text);
    if (replica->refusal)
        replica_close_staging(replica);
}

static bool has_usable_replica(const struct copier *copier, struct error *err)
{
    struct buffer refusals = { 0 };
    bool has_one = false;
    for (size_t i = 0; i < copier->replica_count; i++) {
        const struct replica *replica = &copier->replicas[i];
        has_one |= !replica->refusal;
        if (replica->refusal)
            buffer_format(&refusals, "%snothing was copied to %s: %s", i ? "; " : "", replica->name,
                          replica->refusal);
    }
    error_set(err, 0, "%s", buffer_string(&refusals));
    buffer_free(&refusals);
    return has_one;
}

static void leave_unwritten(struct replica *replica)
{
    EACH (i, replica->copier->items)
        if (replica->slots[i].step == STEP_WRITE || replica->slots[i].step == STEP_LINK)
            slot_finish(replica, i, COPY_RESULT_WOULD_COPY, NULL);
}

static void judge_links(struct copier *copier)
{
    EACH (i, copier->items) {
        const struct item *item = &copier->items.items[i];
        const struct item *real = item->real == NO_ITEM ? NULL : &copier->items.items[item->real];
        if (real && real->has_proof && !item->has_proof && !item->failure)
            fetch_share_digests(copier->run, item->node, real->node);
    }
}

static void copy_files(struct copier *copier)
{
    bool is_dry_run = copier->options.dry_run;
    for_each_replica(copier, folders_make);
    if (is_dry_run)
        for_each_replica(copier, leave_unwritten);
    else
        attributes_find_exact_times(copier);
    read_pass(copier, true);
    /* Files of the same size are only now known to differ. */
    if (copier->options.repair && wait_for_source(copier))
        read_pass(copier, false);
    if (wait_for_source(copier)) {
        judge_links(copier);
        fetch_put_off_finish(copier->run, false);
    }
    copier->is_source_judged = wait_for_source(copier);
    lists_review(copier);
    if (copier->is_source_judged)
        for_each_replica(copier, repair_replica);
    if (!is_dry_run) {
        for_each_replica(copier, links_make);
        for_each_replica(copier, folders_finish);
    }
    verdicts_apply(copier);
}

static bool prepare(struct copier *copier, struct error *err)
{
    if (!open_source(copier, err) || !find_files(copier, err) || !plan_resolve_replicas(copier, err))
        return false;
    for_each_replica(copier, plan_replica);
    for_each_replica(copier, open_replica);
    return has_usable_replica(copier, err);
}

static void work(void *context, void *item, size_t count)
{
    (void)item, (void)count;
    struct copier *copier = context;
    copier->has_failed = !prepare(copier, &copier->error);
    if (!copier->has_failed)
        copy_files(copier);
    copier->has_finished = true;
    if (copier->options.run.wakeup)
        wakeup_send(copier->options.run.wakeup);
}

struct copier *copier_start(const struct copier_options *options)
{
    struct copier *copier = xcalloc(1, sizeof *copier);
    copier->options = *options;
    copier->replica_count = options->destinations.count;
    copier->replicas = xcalloc(copier->replica_count, sizeof *copier->replicas);
    for (size_t i = 0; i < copier->replica_count; i++) {
        struct replica *replica = &copier->replicas[i];
        *replica = (struct replica){ copier, options->destinations.items[i], .lock_fd = -1,
                                     .to = DESTINATION_CLOSED, .thread = thread_pool_new(1) };
        pthread_mutex_init(&replica->lock, NULL);
    }
    throttle_open(&copier->rereading, 0);
    copier->thread = thread_pool_new(1);
    thread_pool_add(copier->thread, work, copier, NULL, 0);
    return copier;
}

bool copier_wait(struct copier *copier, double seconds)
{
    return copier->has_finished || thread_pool_wait_for(copier->thread, seconds);
}

struct progress copier_progress(struct copier *copier)
{
    struct run *run = copier->run;
    struct progress progress = run ? results_progress(run) : (struct progress){ .phase = PHASE_LISTING };
    int64_t *files = progress.totals.files;
    files[STATUS_PENDING] += files[STATUS_UNLISTED];
    files[STATUS_ERROR] += copier->problems;
    if (!copier->is_planned) {
        progress.phase = MIN(progress.phase, PHASE_SIDECARS);
        return progress;
    }
    int64_t total = copier->total_bytes;
    int64_t done = progress.bytes_read - copier->bytes_listed + copier->rereading.bytes_read;
    progress.phase = PHASE_READING;
    progress.bytes_to_read = copier->source_bytes;
    progress.bytes_read =
        total ? (int64_t)((double)progress.bytes_to_read * (double)MIN(done, total) / (double)total) : 0;
    progress.files_unread = copier->files_left;
    return progress;
}

void copier_cancel(struct copier *copier)
{
    throttle_cancel(&copier->rereading);
    struct run *run = copier->run;
    if (run)
        run_cancel(run);
}

bool copier_result(struct copier *copier, struct summary *summary, struct result_part *part,
                   struct error *err)
{
    if (copier->has_failed) {
        *err = copier->error;
        return false;
    }
    verdicts_add_to_summary(copier, summary);
    *part = (struct result_part){ .run = copier->run,
                                  .chosen = copier->chosen.count ? &copier->chosen : NULL,
                                  .prefix = "" };
    return true;
}

void copier_close(struct copier *copier)
{
    copier_cancel(copier);
    thread_pool_free(copier->thread);
    if (copier->run && run_has_stalled(copier->run))
        return; /* its threads may still use all of this */
    run_close(copier->run);
    for (size_t i = 0; i < copier->replica_count; i++)
        replica_free(&copier->replicas[i]);
    heads_close(copier->heads);
    throttle_close(&copier->rereading);
    notices_free(&copier->notices);
    arena_free(&copier->text);
    map_free(&copier->only);
    void *blocks[] = { copier->replicas, copier->items.items, copier->chosen.items, copier->always.items,
                       copier };
    for (size_t i = 0; i < COUNT(blocks); i++)
        free(blocks[i]);
}
