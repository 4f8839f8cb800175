#include "request.h"

#include "compare.h"
#include "content/content.h"
#include "digests.h"
#include "first_pass.h"
#include "gaps/gaps.h"
#include "lists/discover.h"
#include "renames.h"
#include "sample.h"
#include "schedule.h"
#include "split/split.h"
#include "walk.h"

void request_add_node(struct request_state *request, struct node *node)
{
    if (node->excluded && !(node->flags & NODE_SKIPPED)) {
        node->flags |= NODE_SKIPPED;
        PUSH(request->run->left_out, node);
    }
    if (node->status || node->excluded)
        return;
    run_set_status(request->run, node, node->kind == NODE_FOLDER ? STATUS_QUIET : STATUS_PENDING);
    PUSH(request->added, node);
    request->run->listed_digests.count = 0;
}

static void recall(struct run *run, struct node *node, struct buffer *path, struct cached_digests *cached)
{
    buffer_cut(path, 0);
    node_path(path, node, NULL);
    cached->digests.count = 0;
    cached->content = (struct content_facts){ 0 };
    if (!run->options.recall(run->options.recall_context, run->options.mode == RUN_COMPARE_SOURCE, path->data,
                             cached) ||
        cached->stamp != node_cache_stamp(node))
        return;
    run_lock(run);
    if (!(node->flags & (NODE_SKIPPED | NODE_READ))) {
        EACH (i, cached->digests)
            digests_store(run, node, &cached->digests.items[i]);
        content_store(run, node, &cached->content);
        node->flags |= NODE_READ;
        if (cached->read_at)
            node_details_of(run, node)->read_at = cached->read_at;
    }
    run_unlock(run);
}

static void plan_reads(struct request_state *request)
{
    struct run *run = request->run;
    run_lock(run);
    if (run_damaged_root(run))
        request_add_node(request, run->tree->root); /* whatever was asked about, the result must show it */
    split_add_to_request(request);
    sample_select_files(request);
    first_pass_apply(request);
    run_unlock(run);

    struct buffer path = { 0 };
    struct cached_digests cached = { 0 };
    for (size_t i = 0; run->options.recall && i < request->added.count; i++) {
        struct node *node = request->added.items[i];
        if (node->kind == NODE_FILE && !node_is_sequential(node))
            recall(run, node, &path, &cached);
    }
    buffer_free(&path);
    free(cached.digests.items);

    run_lock(run);
    schedule_hold(run, true);
    EACH (i, request->added) {
        struct node *node = request->added.items[i];
        node->flags |= NODE_PLANNED;
        for (struct claim *claim = node->claims; claim; claim = claim->next)
            claim->sidecar->in_scope = true;
        if (node->details && node->details->sidecar)
            node->details->sidecar->in_scope = true;
        schedule_update(run, node);
        run_yield_lock(run, i);
    }
    EACH (i, request->to_read) {
        request->to_read.items[i]->flags |= NODE_REQUESTED;
        schedule_update(run, request->to_read.items[i]);
        run_yield_lock(run, i);
    }
    if (run->tree->store->is_solid)
        renames_queue_reads(run);
    schedule_hold(run, false);
    run_unlock(run);
}

void request_enter_phase(struct run *run, int phase)
{
    run_lock(run);
    run->progress.phase = phase;
    /* Listing an archive takes reading too. */
    run->progress.bytes_to_read = MAX(run->progress.bytes_to_read, run->throttle.bytes_read);
    run_notify(run);
    run_unlock(run);
}

static void request_free(struct request_state *request)
{
    free(request->what.files.items);
    free(request->what.detached.items);
    free(request->what.lists.items);
    free(request->to_read.items);
    free(request->added.items);
    free(request->claimed.items);
    free(request->walked.items);
    free(request->folders.items);
    arena_free(&request->text);
    free(request);
}

/* Files that had no place in a series may have one now, as listed files that are missing. */
static void take_covered_lists(struct request_state *request)
{
    if (!discover_covered_lists(request))
        return;
    walk_add_claimed(request);
    request->what.folder = request->run->gap_round ? "" : NULL;
    struct gap_job *gaps = gaps_find_parts(request);
    plan_reads(request);
    gaps_find_holes(gaps);
}

static void take_request(struct request_state *request)
{
    struct run *run = request->run;
    request_enter_phase(run, PHASE_LISTING);
    walk_request(request);
    if (run->options.mode == RUN_MANIFEST)
        walk_plain_files(request);
    request_enter_phase(run, PHASE_SIDECARS);
    if (run->options.mode == RUN_COMPARE)
        compare_pair_up(request);
    else if (run->options.mode == RUN_VERIFY || run->options.mode == RUN_INTAKE)
        discover_sidecars(request);
    walk_add_claimed(request);
    struct gap_job *gaps = NULL;
    if ((run->options.mode == RUN_VERIFY || run->options.mode == RUN_INTAKE) &&
        (!run->outer || run->sidecars.count))
        gaps = gaps_find_parts(request);
    if (!request->what.claims_only && (!run->outer || run->sidecars.count))
        plan_reads(request);
    gaps_find_holes(gaps);
    request_enter_phase(run, PHASE_READING);
    if (run->options.mode == RUN_COMPARE)
        compare_collect(request);
}

static void serve(void *context, void *item, size_t count)
{
    (void)count;
    struct run *run = context;
    struct request_state *request = item;
    if (request->is_search)
        take_covered_lists(request);
    else
        take_request(request);
    request_free(request);

    run_lock(run);
    run->requests_left--;
    schedule_submit(run);
    run_finish_when_idle(run);
    run_unlock(run);
}

/* The sooner a list is known, the fewer files are read twice. But a store that reads one file at a time would
 * have to break off a read. */
void request_search_if_needed(struct run *run)
{
    bool is_due = run->progress.files_unread ? run->to_search.count && !run->tree->store->is_serial
                                             : run->to_search.count || run->has_late_strays;
    if (!is_due || run->is_search_requested || run->throttle.cancelled)
        return;
    struct request_state *request = xcalloc(1, sizeof *request);
    request->run = run;
    request->is_search = run->is_search_requested = true;
    run->requests_left++;
    run->finished = false;
    thread_pool_add(run->planner, serve, run, request, 1);
}

static struct strings copy_strings(struct arena *arena, const struct strings *strings)
{
    struct strings copy = { 0 };
    EACH (i, *strings)
        PUSH(copy, arena_text(arena, strings->items[i]));
    return copy;
}

static void enqueue(struct request_state *request)
{
    struct run *run = request->run;
    run_lock(run);
    if (!run->requests_left++)
        run->progress.phase = PHASE_LISTING;
    run->finished = false;
    run->rules.reports_listed_lists |= request->what.lists_only;
    run_unlock(run);
    thread_pool_add(run->planner, serve, run, request, 1);
}

void run_request(struct run *run, const struct request *what)
{
    struct request_state *request = xcalloc(1, sizeof *request);
    request->run = run;
    request->what = *what;
    request->what.folder = what->folder ? arena_text(&request->text, what->folder) : NULL;
    request->what.files = copy_strings(&request->text, &what->files);
    request->what.detached = copy_strings(&request->text, &what->detached);
    request->what.lists = copy_strings(&request->text, &what->lists);
    if (what->expected) {
        request->expected = *what->expected;
        request->what.expected = &request->expected;
    }
    enqueue(request);
}

static void add_to_read(void *context, struct node *node)
{
    struct request_state *request = context;
    if (node->kind == NODE_FILE && !(node->flags & NODE_REQUESTED))
        PUSH(request->to_read, node);
}

void run_read_nodes(struct run *run, struct node *const *nodes, size_t count)
{
    struct request_state *request = xcalloc(1, sizeof *request);
    request->run = run;
    run_lock(run);
    for (size_t i = 0; i < count; i++) {
        add_to_read(request, nodes[i]);
        if (nodes[i]->kind == NODE_FOLDER)
            run_visit(nodes[i], add_to_read, request);
    }
    run_unlock(run);
    enqueue(request);
}
