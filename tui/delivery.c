/* A run as the browser keeps it. */
#include "browser.h"

#include <time.h>

#define FIRST_PATIENCE_SECONDS 4

char *relative_path(const struct node *node)
{
    struct buffer path = { 0 };
    node_path(&path, node, NULL);
    return buffer_string(&path);
}

char *full_path(const struct delivery *delivery, const struct node *node)
{
    char *relative = relative_path(node), *path = path_join(delivery->root, relative);
    free(relative);
    return path;
}

bool delivery_recall(void *context, bool in_source, const char *path, struct cached_digests *memory)
{
    const struct delivery *delivery = context;
    struct run *run = in_source ? run_source(delivery->run) : delivery->run;
    const struct node *node = run ? tree_find_scanned(run_tree(run), path) : NULL;
    if (!node)
        return false;
    run_lock(run);
    bool known = node_cached_digests(node, memory);
    run_unlock(run);
    return known;
}

static bool recall(void *context, bool in_source, const char *path, struct cached_digests *memory)
{
    const struct delivery *delivery = context;
    if (delivery->earlier)
        return !path_set_covers(&delivery->again, path) &&
               delivery_recall(delivery->earlier, in_source, path, memory);
    return delivery->journal && journal_recall(delivery->journal, in_source, path, memory);
}

struct delivery *delivery_new(struct browser *browser, const struct run_options *options)
{
    struct delivery *delivery = xcalloc(1, sizeof *delivery);
    delivery->holders = 1;
    delivery->started_at = time(NULL);
    delivery->strict = browser->start.policy.strict;
    delivery->options = *options;
    delivery->options.source = options->source ? arena_text(&delivery->text, options->source) : NULL;
    delivery->options.hash_unlisted = !selection_is_sample(&options->selection) && !options->source;
    delivery->options.log_reads = false;
    delivery->options.timeout_seconds = MAX(options->timeout_seconds, FIRST_PATIENCE_SECONDS);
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
        delivery->run = run_replay(delivery->saved->verdicts.items, delivery->saved->verdicts.count, err);
        return delivery->run;
    }
    /* A look at one folder must not discard the journal of a run over everything below it. */
    delivery->options.log_reads = delivery_covers(delivery, "", true);
    if (delivery->options.log_reads)
        delivery->journal = journal_open(path, &delivery->options);
    delivery->run = run_open(path, &delivery->options, err);
    if (delivery->run)
        delivery->root = xstrdup(run_tree(delivery->run)->real_path);
    return delivery->run;
}

struct disposal {
    struct chore chore;
    struct delivery *delivery;
};

static void dispose(void *chore)
{
    struct delivery *delivery = ((struct disposal *)chore)->delivery;
    run_close(delivery->run);
    journal_close(delivery->journal);
    if (delivery->saved)
        saved_report_free(delivery->saved);
    free(delivery->saved);
}

static void disposed(struct browser *browser, void *chore)
{
    struct delivery *delivery = ((struct disposal *)chore)->delivery;
    if (delivery->earlier)
        delivery_release(browser, delivery->earlier);
    summary_free(&delivery->summary);
    free(delivery->root);
    free(delivery->lists.items);
    free(delivery->wants.items);
    map_free(&delivery->again);
    map_free(&delivery->types);
    map_free(&delivery->ledger_marks);
    arena_free(&delivery->text);
    free(delivery);
}

void delivery_release(struct browser *browser, struct delivery *delivery)
{
    if (--delivery->holders)
        return;
    struct disposal *disposal = chore_new(sizeof *disposal, NULL, dispose, disposed);
    disposal->delivery = delivery;
    chore_start(browser, disposal);
}

bool delivery_covers(const struct delivery *delivery, const char *folder, bool deep)
{
    EACH (i, delivery->wants) {
        const struct want *want = &delivery->wants.items[i];
        if (want->deep ? !*want->folder || path_below(want->folder, folder)
                       : !deep && !strcmp(want->folder, folder))
            return true;
    }
    return false;
}

static void request_folder(struct delivery *delivery, const struct want *want)
{
    run_request(
        delivery->run,
        &(struct request){ .folder = want->folder, .recursive = want->deep, .lists = delivery->lists });
}

void delivery_want(struct delivery *delivery, const char *folder, bool deep)
{
    if (delivery->saved || delivery_covers(delivery, folder, deep))
        return;
    PUSH(delivery->wants, (struct want){ arena_text(&delivery->text, folder), deep });
    if (delivery->started)
        request_folder(delivery, &delivery->wants.items[delivery->wants.count - 1]);
}

void delivery_start(struct delivery *delivery)
{
    delivery->started = true;
    if (delivery->named.files.count || delivery->named.lists_only) {
        struct request request = delivery->named;
        request.lists = delivery->lists;
        run_request(delivery->run, &request);
    }
    EACH (i, delivery->wants)
        request_folder(delivery, &delivery->wants.items[i]);
}

static void write_journal(void *chore)
{
    struct delivery *delivery = ((struct chore *)chore)->delivery;
    journal_update(delivery->journal, delivery->run);
}

static void remove_journal(void *chore)
{
    journal_remove(((struct chore *)chore)->delivery->journal);
}

static void journal_written(struct browser *browser, void *chore)
{
    (void)browser;
    ((struct chore *)chore)->delivery->journal_busy = false;
}

void delivery_tend(struct browser *browser, struct delivery *delivery)
{
    run_lock(delivery->run);
    delivery->progress = run_progress(delivery->run);
    run_unlock(delivery->run);
    delivery->stalls = tree_stalls(run_tree(delivery->run));
    bool idle = delivery->started && delivery->progress.phase == PHASE_IDLE;
    if (idle && delivery->summary_generation != delivery->progress.generation)
        delivery_summarise(browser, delivery);
    if (idle && delivery->earlier) { /* no thread of the run is looking at it now */
        delivery_release(browser, delivery->earlier);
        delivery->earlier = NULL;
    }
    double now = clock_seconds();
    if (!delivery->journal || !delivery->started || delivery->journal_busy || delivery->journal_done ||
        (!idle && now < delivery->journal_at))
        return;
    bool clean = idle && !delivery->progress.totals.files[STATUS_ERROR];
    delivery->journal_busy = true;
    delivery->journal_done = idle;
    delivery->journal_at = now + 0.5;
    chore_start(browser, chore_new(sizeof(struct chore), delivery, clean ? remove_journal : write_journal,
                                   journal_written));
}

void delivery_open_summary(const struct browser *browser, const struct delivery *delivery,
                           struct summary *summary)
{
    struct policy policy = browser->start.policy;
    policy.resume = delivery->resumed;
    summary_open(summary, &delivery->options, &policy, delivery->started_at);
    summary->scope.listing_unfinished = !delivery->started;
    EACH (i, delivery->named.files)
        path_tally_add(&summary->operands, delivery->named.files.items[i]);
    for (size_t i = 0; delivery->named.lists_only && i < delivery->lists.count; i++)
        path_tally_add(&summary->operands, delivery->lists.items[i]);
}

void delivery_summarise(const struct browser *browser, struct delivery *delivery)
{
    if (delivery->saved)
        return;
    summary_free(&delivery->summary);
    delivery_open_summary(browser, delivery, &delivery->summary);
    run_lock(delivery->run);
    delivery->progress = run_progress(delivery->run);
    summary_add(&delivery->summary, delivery->run, NULL, "");
    run_unlock(delivery->run);
    delivery->summary_generation = delivery->progress.generation;
}

const struct summary *delivery_summary(const struct delivery *delivery)
{
    return delivery->saved ? &delivery->saved->summary : &delivery->summary;
}

void note_written(struct browser *browser, struct own_file own)
{
    if (own.name)
        PUSH(browser->written, (struct own_file){ own.device, own.inode, xstrdup(own.name) });
}
