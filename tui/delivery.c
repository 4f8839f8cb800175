/* A run as the browser keeps it. */
#include "download_plan.h"
#include "export.h"
#include "recheck.h"
#include "resend.h"
#include "sumsight/overlay.h"
#include "sumsight/waiver_store.h"

#include <time.h>

#define FIRST_TIMEOUT_SECONDS 4

char *delivery_full_path(const struct delivery *delivery, const struct node *node)
{
    if (node_resent_file(node))
        return xstrdup(node_resent_file(node)->location);
    char *relative = node_path_string(node), *path = place_join(delivery->root, relative);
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

/* A recalled file counts as read, so --deep can take nothing from a run that did not look into its files in
 * the same way. */
static bool recall_from(struct delivery *earlier, const struct delivery *delivery, bool in_source,
                        const char *path, struct cached_digests *cached)
{
    if (!earlier)
        return false;
    bool has_looked_inside = earlier->options.deep && earlier->options.mode == delivery->options.mode;
    char *longer = delivery->path_in_predecessor ? path_join(delivery->path_in_predecessor, path) : NULL;
    bool is_known = (has_looked_inside || !delivery->options.deep) &&
                    delivery_recall(earlier, in_source, longer ? longer : path, cached);
    free(longer);
    return is_known;
}

static bool recall(void *context, bool in_source, const char *path, struct cached_digests *cached)
{
    const struct delivery *delivery = context;
    if (!delivery->predecessor)
        return delivery->journal && journal_recall(delivery->journal, in_source, path, cached);
    return !path_set_covers(&delivery->paths_to_reread, path) &&
           (recall_from(delivery->predecessor, delivery, in_source, path, cached) ||
            recall_from(delivery->second_predecessor, delivery, in_source, path, cached));
}

static void release_predecessors(struct browser *browser, struct delivery *delivery)
{
    if (delivery->predecessor)
        delivery_release(browser, delivery->predecessor);
    if (delivery->second_predecessor)
        delivery_release(browser, delivery->second_predecessor);
    delivery->predecessor = delivery->second_predecessor = NULL;
}

static void copy_resends_and_pasted_lists(struct delivery *delivery, const struct run_options *from)
{
    struct run_options *options = &delivery->options;
    struct arena *text = &delivery->text;
    options->resends = (struct strings){ 0 };
    options->pasted_lists = (struct pasted_lists){ 0 };
    EACH (i, from->resends)
        PUSH(options->resends, arena_text(text, from->resends.items[i]));
    EACH (i, from->pasted_lists) {
        const struct pasted_list *list = &from->pasted_lists.items[i];
        struct span content = { arena_copy(text, list->text.at, list->text.length), list->text.length };
        PUSH(options->pasted_lists,
             (struct pasted_list){ arena_text(text, list->name), arena_text(text, list->folder), content });
    }
}

struct delivery *delivery_new(struct browser *browser, const struct run_options *options)
{
    struct delivery *delivery = xcalloc(1, sizeof *delivery);
    delivery->references = 1;
    delivery->started_at = time(NULL);
    delivery->strict = browser->start.policy.strict;
    delivery->options = *options;
    delivery->options.source = options->source ? arena_text(&delivery->text, options->source) : NULL;
    delivery->options.columns = options->columns ? arena_text(&delivery->text, options->columns) : NULL;
    delivery->options.hash_unlisted = !selection_is_sample(&options->selection) && !options->source;
    delivery->options.log_reads = false;
    delivery->options.ignored_sidecars = (struct strings){ 0 };
    EACH (i, options->ignored_sidecars)
        PUSH(delivery->options.ignored_sidecars,
             arena_text(&delivery->text, options->ignored_sidecars.items[i]));
    copy_resends_and_pasted_lists(delivery, options);

    delivery->options.recall = recall;
    delivery->options.recall_context = delivery;
    delivery->options.wakeup = &browser->wakeup;
    return delivery;
}

struct delivery *delivery_new_first(struct browser *browser)
{
    const struct request *request = &browser->start.request;
    struct delivery *delivery = delivery_new(browser, &browser->start.options);
    delivery->chosen = request->recursive;
    EACH (i, request->lists)
        PUSH(delivery->lists, request->lists.items[i]);
    if (request->folder)
        delivery_request_folder(delivery, "", request->recursive);
    else
        delivery->operands = *request;
    return delivery;
}

struct delivery *delivery_new_successor(struct browser *browser, const struct run_options *options)
{
    return delivery_new_successor_of(browser, browser->view.delivery, options);
}

struct delivery *delivery_new_successor_of(struct browser *browser, struct delivery *old,
                                           const struct run_options *options)
{
    struct delivery *successor = delivery_new(browser, options);
    successor->ordinary_root = old->ordinary_root ? arena_text(&successor->text, old->ordinary_root) : NULL;
    successor->repeats_failure =
        old->repeats_failure || (old->options.source && totals_have_problems(&old->progress.totals));
    successor->operands = old->operands;
    successor->chosen = old->chosen;
    successor->started_at = old->started_at;
    successor->resumed = old->resumed;
    successor->predecessor = old;
    old->references++;
    given_digests_inherit(successor, old);
    EACH (i, old->lists)
        PUSH(successor->lists, arena_text(&successor->text, old->lists.items[i]));
    EACH (i, old->folder_requests)
        delivery_request_folder(successor, old->folder_requests.items[i].folder,
                                old->folder_requests.items[i].recursive);
    return successor;
}

struct delivery *delivery_new_placeholder(struct browser *browser, struct error *err)
{
    struct delivery *delivery = delivery_new(browser, &browser->start.options);
    delivery->is_placeholder = true;
    delivery->root = xstrdup(browser->start.root);
    delivery->saved = xcalloc(1, sizeof *delivery->saved);
    delivery->saved->summary.place = delivery->root;
    delivery->run = results_replay(NULL, 0, err);
    return delivery;
}

bool delivery_is_local(const struct delivery *delivery)
{
    return !delivery->is_on_server && !delivery->is_in_archive;
}

bool delivery_takes_waivers(const struct delivery *delivery)
{
    return !delivery->saved && !delivery->options.source;
}

bool delivery_node_is_local(const struct delivery *delivery, const struct node *node)
{
    const struct resent_file *resent = node_resent_file(node);
    if (resent)
        return !resent->resend->tree->store->is_server && !resent->resend->tree->outer;
    return delivery_is_local(delivery) && !(node_is_detached(node) && node->extra->store->lists_facts);
}

bool delivery_has_operands(const struct delivery *delivery)
{
    return delivery->operands.files.count || delivery->operands.lists_only;
}

const char *delivery_root_problem(struct browser *browser)
{
    struct run *run = browser->view.delivery->run;
    if (results_state(run, run_tree(run)->root).status != STATUS_ERROR)
        return NULL;
    results_verdict(run, run_tree(run)->root, "", &browser->verdict);
    return browser->verdict.reason;
}

static void fit_options_to_place(struct run_options *options, const char *place)
{
    /* To ask for a sample or a comparison is to ask for its files. */
    options->on_demand = store_is_url(place) && !options->source && !selection_is_sample(&options->selection);
    /* A server has a timeout of its own, and needs longer than a mount to connect. */
    bool has_server = store_is_url(place) || (options->source && store_is_url(options->source));
    EACH (i, options->resends)
        has_server |= store_is_url(options->resends.items[i]);
    if (!has_server)
        options->timeout_seconds = MAX(options->timeout_seconds, FIRST_TIMEOUT_SECONDS);
}

static bool open_run(struct delivery *delivery, const char *place, struct error *err)
{
    fit_options_to_place(&delivery->options, place);
    delivery->options.resend_lists = delivery->lists;
    /* Only a recursive run has a journal. Browsing one folder would otherwise finish, and remove the journal
     * of an interrupted run over the whole tree. */
    delivery->options.log_reads = delivery_covers(delivery, "", true);
    if (delivery->options.log_reads)
        delivery->journal = journal_open(place, &delivery->options);
    delivery->can_resume = delivery->journal && journal_exists(delivery->journal);
    delivery->run = run_open(place, &delivery->options, err);
    if (!delivery->run)
        return false;
    const struct tree *tree = run_tree(delivery->run);
    delivery->root = xstrdup(tree->store->location);
    delivery->is_on_server = tree->store->is_server;
    delivery->is_in_archive = tree->outer;
    if (delivery_takes_waivers(delivery) && !waiver_store_apply(delivery->run, err))
        delivery->waiver_trouble = arena_text(&delivery->text, err->text);
    return true;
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
    char *folder = store_is_url(path) ? place_as_folder(path) : xstrdup(path);
    bool opened = open_run(delivery, folder, err);
    free(folder);
    return opened;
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
    release_predecessors(browser, delivery);
    summary_free(&delivery->summary);
    free(delivery->root);
    free(delivery->entered_as);
    free(delivery->downloads.items);
    free(delivery->lists.items);
    free(delivery->given_digests.items);
    free(delivery->options.resends.items);
    free(delivery->options.pasted_lists.items);
    free(delivery->options.ignored_sidecars.items);
    free(delivery->listing.folders.items);
    free(delivery->folder_requests.items);
    map_free(&delivery->paths_to_reread);
    map_free(&delivery->types);
    map_free(&delivery->history.records);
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

bool delivery_leaves_unread(const struct delivery *delivery, const struct node *folder)
{
    char *path = node_path_string(folder);
    bool is_whole = delivery->saved || delivery_covers(delivery, path, true);
    bool is_unread = !is_whole && (!delivery_covers(delivery, path, false) || !node_is_scanned(folder));
    free(path);
    for (size_t i = 0; !is_whole && !is_unread && i < folder->extra->child_count; i++) {
        const struct node *child = folder->extra->children[i];
        is_unread = child->inspected && child->kind == NODE_FOLDER && !child->excluded &&
                    !child->extra->repeated && delivery_leaves_unread(delivery, child);
    }
    return is_unread;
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
    delivery->was_restarted = delivery->predecessor;
    if (delivery_has_operands(delivery)) {
        struct request request = delivery->operands;
        request.lists = delivery->lists;
        run_request(delivery->run, &request);
    }
    EACH (i, delivery->folder_requests)
        request_folder(delivery, &delivery->folder_requests.items[i]);
}

/* The status that a delivery gives to the file which a place is, or is in. */
static enum status status_of_file_at(const struct delivery *delivery, const char *place)
{
    char *path = delivery->saved ? NULL : place_below(delivery->root, place);
    const struct node *node = path ? run_tree(delivery->run)->root : NULL;
    for (struct span rest = span_of(path ? path : ""); node && rest.length && node_is_scanned(node);)
        node = node_child(node, span_split(&rest, '/'));
    free(path);
    node = resend_row_at(delivery, place) ? resend_row_at(delivery, place) : node;
    return node && node->kind == NODE_FILE ? results_state(delivery->run, node).status : STATUS_NONE;
}

static enum status find_archive_status(const struct browser *browser, const struct delivery *delivery)
{
    for (size_t i = 0; delivery->is_in_archive && i < browser->deliveries.count; i++) {
        enum status status = status_of_file_at(browser->deliveries.items[i],
                                               delivery->entered_as ? delivery->entered_as : delivery->root);
        if (status_is_problem(status))
            return status;
    }
    return STATUS_NONE;
}

void delivery_update(struct browser *browser, struct delivery *delivery)
{
    if (delivery->waiver_trouble)
        dialog_message(browser, true, "No waiver is shown: %s", delivery->waiver_trouble);
    delivery->waiver_trouble = NULL;
    download_rest(delivery);
    uint64_t generation_before = delivery->progress.generation;
    delivery->progress = results_progress(delivery->run);
    if (given_digests_apply(delivery))
        delivery->progress = results_progress(delivery->run);
    browser->dirty |= delivery->progress.generation != generation_before; /* a row may show its totals */
    delivery->stalls = watchdog_stalls(&run_tree(delivery->run)->watchdog);
    enum status archive_status_before = delivery->archive_status;
    delivery->archive_status = find_archive_status(browser, delivery);
    bool idle = delivery->started && delivery->progress.phase == PHASE_IDLE;
    if (idle && (delivery->summary_generation != delivery->progress.generation ||
                 delivery->archive_status != archive_status_before)) {
        delivery_summarise(browser, delivery);
        browser->dirty = true;
    }
    if (idle) /* no thread of the run is looking at them now */
        release_predecessors(browser, delivery);
    delivery_update_journal(browser, delivery, idle);
}

void delivery_open_summary(const struct browser *browser, const struct delivery *delivery,
                           struct summary *summary)
{
    struct policy policy = browser->start.policy;
    policy.resume = delivery->resumed;
    policy.waivers = totals_waived(&delivery->progress.totals);
    summary_open(summary, &delivery->options, &policy, delivery->started_at);
    summary->was_restarted = delivery->was_restarted;
    summary->scope.listing_unfinished = !delivery->started;
    /* An archive that failed in the delivery around it is not called good, whatever its own lists say. */
    summary->scope.partial = delivery->archive_status != STATUS_NONE;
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
    delivery->progress = results_progress(delivery->run);
    delivery_open_summary(browser, delivery, &delivery->summary);
    summary_add(&delivery->summary, delivery->run, NULL, "");
    delivery->summary.decision = delivery->decision;
    if (!sign_off_holds(&delivery->signed_totals, &delivery->summary))
        delivery->summary.decision = delivery->decision = (struct decision){ 0 };
    delivery->summary_generation = delivery->progress.generation;
    if (delivery->options.on_demand)
        delivery->to_download = download_measure_rest(delivery);
}

const struct summary *delivery_summary(const struct delivery *delivery)
{
    return delivery->saved ? &delivery->saved->summary : &delivery->summary;
}
