/* A run as the browser keeps it. */
#include "browser.h"

#include <time.h>

#define FIRST_TIMEOUT_SECONDS 4

char *delivery_relative_path(const struct node *node)
{
    struct buffer path = { 0 };
    node_path(&path, node, NULL);
    return buffer_string(&path);
}

char *delivery_full_path(const struct delivery *delivery, const struct node *node)
{
    char *relative = delivery_relative_path(node), *path = path_join(delivery->root, relative);
    free(relative);
    return path;
}

bool delivery_recall(void *context, bool in_source, const char *path, struct cached_digests *cached)
{
    const struct delivery *delivery = context;
    struct run *run = in_source ? run_source(delivery->run) : delivery->run;
    const struct node *node = run ? tree_find_scanned(run_tree(run), path) : NULL;
    return node && results_digests(run, node, cached);
}

static bool recall(void *context, bool in_source, const char *path, struct cached_digests *cached)
{
    const struct delivery *delivery = context;
    if (delivery->predecessor)
        return !path_set_covers(&delivery->paths_to_reread, path) &&
               delivery_recall(delivery->predecessor, in_source, path, cached);
    return delivery->journal && journal_recall(delivery->journal, in_source, path, cached);
}

struct delivery *delivery_new(struct browser *browser, const struct run_options *options)
{
    struct delivery *delivery = xcalloc(1, sizeof *delivery);
    delivery->references = 1;
    delivery->started_at = time(NULL);
    delivery->strict = browser->start.policy.strict;
    delivery->options = *options;
    delivery->options.source = options->source ? arena_text(&delivery->text, options->source) : NULL;
    delivery->options.hash_unlisted = !selection_is_sample(&options->selection) && !options->source;
    delivery->options.log_reads = false;
    delivery->options.timeout_seconds = MAX(options->timeout_seconds, FIRST_TIMEOUT_SECONDS);
    delivery->options.recall = recall;
    delivery->options.recall_context = delivery;
    delivery->options.wakeup = &browser->wakeup;
    return delivery;
}

bool delivery_open(struct delivery *delivery, const char *path, bool saved, struct error *err)
{
    if (saved) {
        delivery->saved = xmalloc(sizeof *delivery->saved);
        if (!saved_report_load(path, delivery->saved, err))
            return false;
        delivery->saved->summary.strict |= delivery->strict;
        delivery->root = xstrdup(path);
        delivery->run = results_replay(delivery->saved->verdicts.items, delivery->saved->verdicts.count, err);
        return delivery->run;
    }
    /* Only a recursive run has a journal. Browsing one folder would otherwise finish, and remove the journal
     * of an interrupted run over the whole tree. */
    delivery->options.log_reads = delivery_covers(delivery, "", true);
    if (delivery->options.log_reads)
        delivery->journal = journal_open(path, &delivery->options);
    delivery->run = run_open(path, &delivery->options, err);
    if (delivery->run)
        delivery->root = xstrdup(run_tree(delivery->run)->store->location);
    return delivery->run;
}

struct close_job {
    struct job base;
    struct delivery *delivery;
};

static void close_run(void *data)
{
    struct delivery *delivery = ((struct close_job *)data)->delivery;
    run_close(delivery->run);
    journal_close(delivery->journal);
    if (delivery->saved)
        saved_report_free(delivery->saved);
    free(delivery->saved);
}

static void free_delivery(struct browser *browser, void *data)
{
    struct delivery *delivery = ((struct close_job *)data)->delivery;
    if (delivery->predecessor)
        delivery_release(browser, delivery->predecessor);
    summary_free(&delivery->summary);
    free(delivery->root);
    free(delivery->lists.items);
    free(delivery->folder_requests.items);
    map_free(&delivery->paths_to_reread);
    map_free(&delivery->types);
    map_free(&delivery->ledger_marks);
    arena_free(&delivery->text);
    free(delivery);
}

void delivery_release(struct browser *browser, struct delivery *delivery)
{
    if (--delivery->references)
        return;
    struct close_job *job = job_new(sizeof *job, NULL, close_run, free_delivery);
    job->delivery = delivery;
    job_start(browser, job);
}

bool delivery_covers(const struct delivery *delivery, const char *folder, bool recursive)
{
    EACH (i, delivery->folder_requests) {
        const struct folder_request *request = &delivery->folder_requests.items[i];
        if (request->recursive ? !*request->folder || path_below(request->folder, folder)
                               : !recursive && !strcmp(request->folder, folder))
            return true;
    }
    return false;
}

static void request_folder(struct delivery *delivery, const struct folder_request *request)
{
    run_request(delivery->run, &(struct request){ .folder = request->folder,
                                                  .recursive = request->recursive,
                                                  .lists = delivery->lists });
}

void delivery_request_folder(struct delivery *delivery, const char *folder, bool recursive)
{
    if (delivery->saved || delivery_covers(delivery, folder, recursive))
        return;
    PUSH(delivery->folder_requests,
         (struct folder_request){ arena_text(&delivery->text, folder), recursive });
    if (delivery->started)
        request_folder(delivery, &delivery->folder_requests.items[delivery->folder_requests.count - 1]);
}

void delivery_start(struct delivery *delivery)
{
    delivery->started = true;
    if (delivery->operands.files.count || delivery->operands.lists_only) {
        struct request request = delivery->operands;
        request.lists = delivery->lists;
        run_request(delivery->run, &request);
    }
    EACH (i, delivery->folder_requests)
        request_folder(delivery, &delivery->folder_requests.items[i]);
}

static void write_journal(void *data)
{
    struct delivery *delivery = ((struct job *)data)->delivery;
    journal_update(delivery->journal, delivery->run);
}

static void remove_journal(void *data)
{
    journal_remove(((struct job *)data)->delivery->journal);
}

static void journal_written(struct browser *browser, void *data)
{
    (void)browser;
    ((struct job *)data)->delivery->journal_busy = false;
}

void delivery_update(struct browser *browser, struct delivery *delivery)
{
    delivery->progress = results_progress(delivery->run);
    delivery->stalls = watchdog_stalls(&run_tree(delivery->run)->watchdog);
    bool idle = delivery->started && delivery->progress.phase == PHASE_IDLE;
    if (idle && delivery->summary_generation != delivery->progress.generation)
        delivery_summarise(browser, delivery);
    if (idle && delivery->predecessor) { /* no thread of the run is looking at it now */
        delivery_release(browser, delivery->predecessor);
        delivery->predecessor = NULL;
    }
    double now = clock_seconds();
    if (!delivery->journal || !delivery->started || delivery->journal_busy || delivery->journal_done ||
        (!idle && now < delivery->journal_at))
        return;
    bool clean = idle && !delivery->progress.totals.files[STATUS_ERROR];
    delivery->journal_busy = true;
    delivery->journal_done = idle;
    delivery->journal_at = now + 0.5;
    job_start(browser,
              job_new(sizeof(struct job), delivery, clean ? remove_journal : write_journal, journal_written));
}

void delivery_open_summary(const struct browser *browser, const struct delivery *delivery,
                           struct summary *summary)
{
    struct policy policy = browser->start.policy;
    policy.resume = delivery->resumed;
    summary_open(summary, &delivery->options, &policy, delivery->started_at);
    summary->scope.listing_unfinished = !delivery->started;
    EACH (i, delivery->operands.files)
        path_tally_add(&summary->operands, delivery->operands.files.items[i]);
    for (size_t i = 0; delivery->operands.lists_only && i < delivery->lists.count; i++)
        path_tally_add(&summary->operands, delivery->lists.items[i]);
}

void delivery_summarise(const struct browser *browser, struct delivery *delivery)
{
    if (delivery->saved)
        return;
    summary_free(&delivery->summary);
    delivery_open_summary(browser, delivery, &delivery->summary);
    delivery->progress = results_progress(delivery->run);
    summary_add(&delivery->summary, delivery->run, NULL, "");
    delivery->summary_generation = delivery->progress.generation;
}

const struct summary *delivery_summary(const struct delivery *delivery)
{
    return delivery->saved ? &delivery->saved->summary : &delivery->summary;
}
