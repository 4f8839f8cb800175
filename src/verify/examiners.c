#include "examiners.h"

#include "content/content.h"
#include "content/probe.h"
#include "digests.h"
#include "examine.h"
#include "node_queue.h"
#include "schedule.h"
#include "sumsight/overlay.h"

struct examiners {
    struct thread_pool *threads;
    size_t examining;
    /* A serial store's examinations wait here until the pool is empty, and then have the store alone. */
    struct node_queue to_examine;
    size_t examinations_prefetched; /* of those that wait, from the next one on */
    /* The files of resends in serial stores are read one by one, beside the work on the rest. */
    struct node_queue serial_resent;
    const struct node *serial_resent_being_read;
    /* The first large file to differ from an unlabelled digest waits here for the files in the pool, since a
     * match among them would show the algorithm. */
    struct node *awaiting_algorithm;
    bool has_awaited_algorithm;
    struct methods scratch;
};

static bool is_serial_resent(const struct run *run, const struct node *node)
{
    return node_resent_file(node) && tree_store_of(run->tree, node)->is_serial &&
           !run->tree->store->is_serial;
}

static bool is_in_solid_store(const struct run *run, const struct node *node)
{
    return tree_store_of(run->tree, node)->is_solid;
}

static bool needs_examiner_to_count(const struct run *run, const struct node *node)
{
    return content_needs_count(run, node) &&
           (probe_name_is_packed(node->name) || (node_content(node) && node_content(node)->facts.counting));
}

bool examiners_are_needed(const struct run *run, const struct node *node, const struct methods *methods)
{
    bool unpacked = false;
    EACH (i, *methods)
        unpacked |= methods->items[i].unpacked;
    return unpacked || node_is_sequential(node) || is_in_solid_store(run, node) ||
           is_serial_resent(run, node) || node_awaits_deep(run, node) || needs_examiner_to_count(run, node);
}

/* What the node needs now. Only a file that has been read, or can be read but once, is searched for a cause.
 */
static bool is_examined_for_cause(struct run *run, const struct node *node)
{
    digests_missing(run, node, false, &run->examiners->scratch);
    bool awaits_deep = node->status == STATUS_PENDING && node_awaits_deep(run, node);
    bool is_read_once =
        node_is_sequential(node) || (is_in_solid_store(run, node) && node->size > ARCHIVE_REPLAY_BYTES &&
                                     claims_have_digest(node->claims));
    return is_read_once ||
           (!run->examiners->scratch.count && !awaits_deep && !content_needs_count(run, node));
}

/* Releases the lock meanwhile. Of a large file, an examination may need only the ends. */
static void prefetch_examinations(struct run *run)
{
    struct examiners *examiners = run->examiners;
    const struct node_queue *queue = &examiners->to_examine;
    const struct node *upcoming[PREFETCH_FILES];
    size_t count = 0, end = MIN(queue->nodes.count - queue->next, PREFETCH_FILES);
    for (; examiners->examinations_prefetched < end; examiners->examinations_prefetched++) {
        const struct node *node = queue->nodes.items[queue->next + examiners->examinations_prefetched];
        if (node->size <= NEEDS_EVIDENCE_BYTES && !(node->details && node->details->tee))
            upcoming[count++] = node;
    }
    if (!count)
        return;
    run_unlock(run);
    for (size_t i = 0; i < count && !run->throttle.cancelled; i++)
        file_prefetch(run->tree, upcoming[i], 0);
    run_lock(run);
}

static void examine_task(void *context, void *item, size_t count)
{
    (void)count;
    struct run *run = context;
    run_lock(run);
    if (run->tree->store->is_server && !run->tree->store->is_solid)
        prefetch_examinations(run);
    examine_file(run, item, is_examined_for_cause(run, item));
    /* A solid archive has the file at hand now, and later would have to be unpacked again. */
    if (is_in_solid_store(run, item)) {
        schedule_rejudge(run, item);
        if (schedule_needs_cause(run, item))
            examine_file(run, item, true);
    }
    run->examiners->examining--;
    if (run->examiners->serial_resent_being_read == item)
        run->examiners->serial_resent_being_read = NULL;
    schedule_end_read(run, item);
    schedule_submit(run);
    run_unlock(run);
}

static void start_examining(struct run *run, struct node *node)
{
    run->examiners->examining++;
    thread_pool_add(run->examiners->threads, examine_task, run, node, 1);
}

static bool could_learn_algorithm(const struct run *run, const struct node *node)
{
    struct file_facts facts;
    run_get_facts(run, node, &facts);
    for (const struct claim *claim = node->claims; claim && facts.was_read; claim = claim->next)
        if (judge_could_learn_algorithm(&facts, claim))
            return true;
    return false;
}

/* A second file that differs is evidence of another algorithm, and ends the wait. */
static void end_wait_for_algorithm(struct run *run, bool has_second_differed)
{
    struct examiners *examiners = run->examiners;
    struct node *node = examiners->awaiting_algorithm;
    if (!node || (!has_second_differed && !schedule_pool_is_empty(run) && could_learn_algorithm(run, node)))
        return;
    examiners->awaiting_algorithm = NULL;
    schedule_rejudge(run, node);
    start_examining(run, node);
}

static void examine_or_await_algorithm(struct run *run, struct node *node)
{
    struct examiners *examiners = run->examiners;
    bool could_learn = could_learn_algorithm(run, node);
    if (could_learn && !examiners->has_awaited_algorithm && !schedule_pool_is_empty(run)) {
        examiners->awaiting_algorithm = node;
        examiners->has_awaited_algorithm = true;
        return;
    }
    end_wait_for_algorithm(run, could_learn);
    start_examining(run, node);
}

void examiners_add(struct run *run, struct node *node)
{
    if (run->tree->store->is_serial)
        node_queue_add(&run->examiners->to_examine, node);
    else if (is_serial_resent(run, node))
        node_queue_add(&run->examiners->serial_resent, node);
    else
        examine_or_await_algorithm(run, node);
}

static void start_waiting_examination(struct run *run)
{
    struct examiners *examiners = run->examiners;
    if (examiners->examining || !schedule_pool_is_empty(run))
        return;
    if (run->tree->store->is_solid && run->requests_left && !run->is_read_awaited)
        return; /* a comparison's mismatches come in any order, and must all be known before the pass starts
                 */
    if (run->options.mode != RUN_INTAKE && examiners->to_examine.unsorted) {
        node_queue_sort(&examiners->to_examine, node_compare_store_order);
        examiners->examinations_prefetched = 0;
    }
    struct node *node = node_queue_peek(&examiners->to_examine, NODE_BUSY);
    if (node) {
        examiners->to_examine.next++;
        examiners->examinations_prefetched -= !!examiners->examinations_prefetched;
        start_examining(run, node);
    }
}

static void start_serial_resent(struct run *run)
{
    struct examiners *examiners = run->examiners;
    if (examiners->serial_resent_being_read)
        return;
    node_queue_sort(&examiners->serial_resent, node_compare_store_order);
    struct node *node = node_queue_peek(&examiners->serial_resent, NODE_BUSY);
    if (node) {
        examiners->serial_resent.next++;
        examiners->serial_resent_being_read = node;
        start_examining(run, node);
    }
}

void examiners_start_waiting(struct run *run)
{
    end_wait_for_algorithm(run, false);
    start_waiting_examination(run);
    start_serial_resent(run);
}

bool examiners_are_busy(const struct run *run)
{
    return run->examiners->examining;
}

struct examiners *examiners_new(size_t threads)
{
    struct examiners *examiners = xcalloc(1, sizeof *examiners);
    examiners->threads = thread_pool_new(threads);
    return examiners;
}

void examiners_free(struct examiners *examiners)
{
    thread_pool_free(examiners->threads);
    free(examiners->to_examine.nodes.items);
    free(examiners->serial_resent.nodes.items);
    free(examiners->scratch.items);
    free(examiners);
}
