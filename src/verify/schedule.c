#include "schedule.h"

#include "content/content.h"
#include "content/probe.h"
#include "digests.h"
#include "examine.h"
#include "lists/covered.h"
#include "markers.h"
#include "resend/resend.h"

#include <string.h>

struct queue {
    struct nodes nodes;
    size_t next;
    bool unsorted;
};

struct schedule {
    struct read_pool *pool;
    struct thread_pool *examiners;
    struct queue focus, large, small, low_priority; /* for the pool, in the order in which they are served */
    /* A serial store's examinations wait here until the pool is empty, and then have the store alone. */
    struct queue to_examine;
    /* The files of resends in serial stores are read one by one, beside the work on the rest. */
    struct queue serial_resent;
    const struct node *serial_resent_being_read;
    /* The first large file to differ from an unlabelled digest waits here for the files in the pool, since a
     * match among them would show the algorithm. */
    struct node *awaiting_algorithm;
    bool has_awaited_algorithm;
    size_t small_in_pool, large_in_pool, examining;
    bool is_held;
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

bool schedule_needs_examiner(const struct run *run, const struct node *node, const struct methods *methods)
{
    bool unpacked = false;
    EACH (i, *methods)
        unpacked |= methods->items[i].unpacked;
    return unpacked || node_is_sequential(node) || is_in_solid_store(run, node) ||
           is_serial_resent(run, node) || node_awaits_deep(run, node) || needs_examiner_to_count(run, node);
}

/* A digest that was not the likeliest of its length may be another's, and a mismatch has a cause. */
static bool needs_cause(const struct run *run, const struct node *node)
{
    if (node->kind != NODE_FILE || node->flags & (NODE_EXAMINED | NODE_AWAITED | NODE_AWAITS_SEARCH) ||
        (node->details && node->details->failure))
        return false;
    enum status status = run_status_of_bytes(run, node);
    if (status == STATUS_MISMATCH)
        return !(node->details && node->details->bag_mismatch);
    return status == STATUS_PENDING && node->flags & NODE_READ && !run->throttle.cancelled;
}

static bool has_unreliable_content(const struct run *run)
{
    return run && run_damaged_root(run) && run_damaged_root(run)->is_content_unreliable;
}

static void rejudge(struct run *run, struct node *node)
{
    digests_confirm_claims(node);
    markers_review(run, node);
    covered_queue_if_read(run, node);
    content_update(run, node);
    enum status status = run_judge(run, node);
    if (status == STATUS_MISMATCH && supersede_claims(run, node)) {
        content_update(run, node);
        status = run_judge(run, node);
    }
    if (status == STATUS_MISMATCH && (has_unreliable_content(run) || has_unreliable_content(run->source))) {
        run_set_failure(run, node, "it differs, but the damage in the archive may be what changed it");
        status = run_judge(run, node);
    }
    run_set_status(run, node, status);
}

static void begin_read(struct run *run, struct node *node, enum node_flag state)
{
    node->flags |= state;
    run->progress.files_unread++;
    run->progress.bytes_to_read += MAX(node->size, 0);
    run->finished = false;
    if (run->progress.phase == PHASE_IDLE)
        run->progress.phase = PHASE_READING;
}

static void end_read(struct run *run, struct node *node)
{
    node->flags &= ~NODE_BUSY;
    schedule_update(run, node);
    if (run->options.log_reads)
        PUSH(run->reads, node);
    if (run->options.mode == RUN_COMPARE_SOURCE) {
        PUSH(run->finished_reads, node);
        pthread_cond_broadcast(&run->changed);
    }
    if (run->options.mode == RUN_INTAKE)
        pthread_cond_broadcast(&run->changed);
    run->progress.files_unread--;
    run_finish_when_idle(run);
}

static void queue_add(struct queue *queue, struct node *node)
{
    PUSH(queue->nodes, node);
    queue->unsorted = true;
}

static void queue_for_pool(struct run *run, struct node *node)
{
    struct schedule *schedule = run->schedule;
    bool is_optional = run->options.hash_unlisted && !node->claims && !(node->flags & NODE_AWAITED) &&
                       !(node->details && node->details->needs.count);
    bool is_large = node->size >= LARGE_FILE_BYTES && !run->tree->store->is_serial;
    queue_add(is_optional ? &schedule->low_priority : is_large ? &schedule->large : &schedule->small, node);
}

/* What the node needs now. Only a file that has been read, or can be read but once, is searched for a cause.
 */
static bool is_examined_for_cause(struct run *run, const struct node *node)
{
    digests_missing(run, node, false, &run->schedule->scratch);
    bool awaits_deep = node->status == STATUS_PENDING && node_awaits_deep(run, node);
    bool is_read_once =
        node_is_sequential(node) || (is_in_solid_store(run, node) && node->size > ARCHIVE_REPLAY_BYTES &&
                                     claims_have_digest(node->claims));
    return is_read_once || (!run->schedule->scratch.count && !awaits_deep && !content_needs_count(run, node));
}

static void examine_task(void *context, void *item, size_t count)
{
    (void)count;
    struct run *run = context;
    run_lock(run);
    examine_file(run, item, is_examined_for_cause(run, item));
    /* A solid archive has the file at hand now, and later would have to be unpacked again. */
    if (is_in_solid_store(run, item)) {
        rejudge(run, item);
        if (needs_cause(run, item))
            examine_file(run, item, true);
    }
    run->schedule->examining--;
    if (run->schedule->serial_resent_being_read == item)
        run->schedule->serial_resent_being_read = NULL;
    end_read(run, item);
    schedule_submit(run);
    run_unlock(run);
}

static void start_examining(struct run *run, struct node *node)
{
    run->schedule->examining++;
    thread_pool_add(run->schedule->examiners, examine_task, run, node, 1);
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
    struct schedule *schedule = run->schedule;
    struct node *node = schedule->awaiting_algorithm;
    if (!node || (!has_second_differed && schedule->small_in_pool + schedule->large_in_pool &&
                  could_learn_algorithm(run, node)))
        return;
    schedule->awaiting_algorithm = NULL;
    rejudge(run, node);
    start_examining(run, node);
}

static void examine_or_await_algorithm(struct run *run, struct node *node)
{
    struct schedule *schedule = run->schedule;
    bool could_learn = could_learn_algorithm(run, node);
    if (could_learn && !schedule->has_awaited_algorithm &&
        schedule->small_in_pool + schedule->large_in_pool) {
        schedule->awaiting_algorithm = node;
        schedule->has_awaited_algorithm = true;
        return;
    }
    end_wait_for_algorithm(run, could_learn);
    start_examining(run, node);
}

static void queue_for_examiner(struct run *run, struct node *node)
{
    if (run->tree->store->is_serial)
        queue_add(&run->schedule->to_examine, node);
    else if (is_serial_resent(run, node))
        queue_add(&run->schedule->serial_resent, node);
    else
        examine_or_await_algorithm(run, node);
}

/* In a run that reads on demand, asking for a part is asking for its whole. */
static void request_whole(struct run *run, const struct node *part)
{
    struct node *whole = node_whole(part);
    if (whole && part->flags & NODE_REQUESTED && !(whole->flags & NODE_REQUESTED)) {
        whole->flags |= NODE_REQUESTED;
        schedule_update(run, whole);
    }
}

void schedule_update(struct run *run, struct node *node)
{
    if (!(node->flags & NODE_PLANNED))
        return;
    request_whole(run, node);
    rejudge(run, node);
    if (node->flags & (NODE_QUEUED | NODE_BUSY) || run->throttle.cancelled)
        return;
    if (node->status == STATUS_MATCH && !node->details && !run->options.always.count)
        return; /* as for nearly every file, once it is read */
    bool may_read = !run->options.on_demand || node->flags & NODE_REQUESTED;
    struct methods *missing = &run->schedule->scratch;
    digests_missing(run, node, false, missing);
    bool awaits_deep =
        node->kind == NODE_FILE && node->status == STATUS_PENDING && node_awaits_deep(run, node);
    if (may_read && missing->count && !schedule_needs_examiner(run, node, missing)) {
        begin_read(run, node, NODE_QUEUED);
        queue_for_pool(run, node);
    } else if (may_read && (missing->count || awaits_deep || content_needs_count(run, node) ||
                            (needs_cause(run, node) && !(node->flags & NODE_SKIPPED)))) {
        begin_read(run, node, NODE_BUSY);
        queue_for_examiner(run, node);
    } else if (needs_cause(run, node)) {
        examine_size(run, node);
    }
}

static int largest_first(const void *a, const void *b)
{
    int64_t first = (*(struct node *const *)a)->size, second = (*(struct node *const *)b)->size;
    return ORDER(second, first);
}

static void sort_queue(struct queue *queue, int (*order)(const void *, const void *))
{
    if (queue->unsorted && queue->next < queue->nodes.count)
        qsort(queue->nodes.items + queue->next, queue->nodes.count - queue->next, sizeof(struct node *),
              order);
    queue->unsorted = false;
}

/* The next node that still has the flag, or NULL. */
static struct node *peek(struct queue *queue, enum node_flag flag)
{
    while (queue->next < queue->nodes.count && !(queue->nodes.items[queue->next]->flags & flag))
        queue->next++;
    if (queue->next < queue->nodes.count)
        return queue->nodes.items[queue->next];
    queue->next = queue->nodes.count = 0;
    return NULL;
}

static bool has_room(const struct run *run, const struct node *node, bool urgent)
{
    const struct budget *budget = &run->budget;
    const struct schedule *schedule = run->schedule;
    if (run->tree->store->is_serial && schedule->examining)
        return false;
    if (urgent && schedule->small_in_pool + schedule->large_in_pool <
                      budget->small_jobs + budget->large_jobs + budget->urgent_jobs)
        return true;
    return node->size >= LARGE_FILE_BYTES ? schedule->large_in_pool < budget->large_jobs
                                          : schedule->small_in_pool < budget->small_jobs;
}

struct submission {
    struct read_job *jobs[256];
    size_t count;
};

static void submit_from(struct run *run, struct queue *queue, struct submission *submission)
{
    struct schedule *schedule = run->schedule;
    bool urgent = queue == &schedule->focus;
    for (struct node *node;
         (node = peek(queue, NODE_QUEUED)) && (run->throttle.cancelled || has_room(run, node, urgent));) {
        node->flags ^= NODE_QUEUED | NODE_BUSY;
        digests_missing(run, node, false, &schedule->scratch);
        if (!schedule->scratch.count || run->throttle.cancelled) {
            end_read(run, node);
            continue;
        }
        if (schedule_needs_examiner(run, node, &schedule->scratch)) {
            queue_for_examiner(run, node);
            continue;
        }
        struct read_job *job = read_job_new(run->tree, node, &schedule->scratch, urgent);
        struct probe *probe = xmalloc(sizeof *probe);
        probe_open(probe, span_of(node->name), node->size, content_needs_count(run, node));
        probe->tests_for_list = covered_is_untested(run, node);
        job->observer = &probe->observer;
        job->tee = node->details ? node->details->tee : NULL;
        submission->jobs[submission->count++] = job;
        ++*(job->large ? &schedule->large_in_pool : &schedule->small_in_pool);
        if (submission->count == COUNT(submission->jobs)) {
            read_pool_submit(schedule->pool, submission->jobs, submission->count);
            submission->count = 0;
        }
    }
}

static void sort_queues(struct run *run)
{
    struct schedule *schedule = run->schedule;
    const struct store *store = run->tree->store;
    /* Intake asks for files in the order in which it takes them. */
    if (store->storage != STORAGE_SPINNING && !store->is_serial) {
        sort_queue(&schedule->large, largest_first);
    } else if (run->options.mode != RUN_INTAKE) {
        sort_queue(&schedule->large, node_compare_store_order);
        sort_queue(&schedule->small, node_compare_store_order);
        sort_queue(&schedule->low_priority, node_compare_store_order);
    }
}

static void start_waiting_examination(struct run *run)
{
    struct schedule *schedule = run->schedule;
    if (schedule->examining || schedule->small_in_pool || schedule->large_in_pool)
        return;
    if (run->tree->store->is_solid && run->requests_left)
        return; /* a comparison's mismatches come in any order, and must all be known before the pass starts
                 */
    if (run->options.mode != RUN_INTAKE)
        sort_queue(&schedule->to_examine, node_compare_store_order);
    struct node *node = peek(&schedule->to_examine, NODE_BUSY);
    if (node) {
        schedule->to_examine.next++;
        start_examining(run, node);
    }
}

static void start_serial_resent(struct run *run)
{
    struct schedule *schedule = run->schedule;
    if (schedule->serial_resent_being_read)
        return;
    sort_queue(&schedule->serial_resent, node_compare_store_order);
    struct node *node = peek(&schedule->serial_resent, NODE_BUSY);
    if (node) {
        schedule->serial_resent.next++;
        schedule->serial_resent_being_read = node;
        start_examining(run, node);
    }
}

void schedule_submit(struct run *run)
{
    struct schedule *schedule = run->schedule;
    if (schedule->is_held)
        return;
    sort_queues(run);
    struct submission submission;
    submission.count = 0;
    submit_from(run, &schedule->focus, &submission);
    submit_from(run, &schedule->large, &submission);
    submit_from(run, &schedule->small, &submission);
    if (!peek(&schedule->large, NODE_QUEUED) && !peek(&schedule->small, NODE_QUEUED))
        submit_from(run, &schedule->low_priority, &submission);
    if (submission.count)
        read_pool_submit(schedule->pool, submission.jobs, submission.count);
    end_wait_for_algorithm(run, false);
    start_waiting_examination(run);
    start_serial_resent(run);
    request_search_if_needed(run);
}

void schedule_hold(struct run *run, bool held)
{
    run->schedule->is_held = held;
    schedule_submit(run);
}

bool schedule_accept_read(struct run *run, struct node *node, const struct error *failure, int64_t size,
                          uint64_t stamp)
{
    if (failure) {
        run_set_failure(run, node, failure->text);
        if (node_is_in_local_archive(run, node) && !failure->errnum &&
            strcmp(failure->text, ARCHIVE_CHANGED) != 0)
            node->details->fault = FAULT_ARCHIVE;
        return false;
    }
    bool was_parsed =
        node->role == ROLE_LIST || node->role == ROLE_DAMAGED_LIST || node_is_covered_list(node);
    /* A part's verdict also rests on the read of its whole, which holds it to its first stamp. */
    if ((node->flags & NODE_READ || was_parsed || node_whole(node)) && stamp != node->stamp) {
        run_set_failure(run, node, CHANGED_BETWEEN_READS);
        return false;
    }
    run_set_size(run, node, size);
    atomic_store_explicit(&node->stamp, stamp, memory_order_relaxed);
    node->flags |= NODE_READ;
    return true;
}

static void take_finished_jobs(void *context, struct read_job *const *jobs, size_t count)
{
    struct run *run = context;
    for (size_t i = 0; i < count; i++)
        probe_finish((struct probe *)jobs[i]->observer);
    run_lock(run);
    for (size_t i = 0; i < count; i++) {
        const struct read_job *job = jobs[i];
        --*(job->large ? &run->schedule->large_in_pool : &run->schedule->small_in_pool);
        if (schedule_accept_read(run, job->node, job->failure, job->size, job->stamp)) {
            for (size_t k = 0; k < job->digest_count; k++)
                digests_store(run, job->node, &job->digests[k]);
            content_store(run, job->node, &((struct probe *)job->observer)->facts);
        }
        end_read(run, job->node);
    }
    schedule_submit(run);
    run_unlock(run);
    for (size_t i = 0; i < count; i++)
        free(jobs[i]->observer);
}

struct schedule *schedule_new(struct run *run)
{
    struct schedule *schedule = xcalloc(1, sizeof *schedule);
    schedule->pool = read_pool_open(run->tree, &run->budget, &run->throttle, take_finished_jobs, run);
    schedule->examiners = thread_pool_new(run->budget.examiners);
    return schedule;
}

void schedule_free(struct schedule *schedule)
{
    thread_pool_free(schedule->examiners);
    read_pool_close(schedule->pool);
    free(schedule->focus.nodes.items);
    free(schedule->large.nodes.items);
    free(schedule->small.nodes.items);
    free(schedule->low_priority.nodes.items);
    free(schedule->to_examine.nodes.items);
    free(schedule->serial_resent.nodes.items);
    free(schedule->scratch.items);
    free(schedule);
}

void run_focus(struct run *run, struct node *const *nodes, size_t count)
{
    run_lock(run);
    run->schedule->focus.next = run->schedule->focus.nodes.count = 0;
    for (size_t i = 0; i < count; i++)
        PUSH(run->schedule->focus.nodes, nodes[i]);
    schedule_submit(run);
    run_unlock(run);
}

void schedule_add_method(struct run *run, struct node *node, struct method method)
{
    struct node_details *details = node_details_of(run, node);
    if (!details->needs.items)
        PUSH(run->details_to_free, details);
    methods_add(&details->needs, method);
    schedule_update(run, node);
}

void run_need(struct run *run, struct node *const *nodes, size_t count, struct method method)
{
    run_lock(run);
    for (size_t i = 0; i < count; i++) {
        nodes[i]->flags |= NODE_REQUESTED;
        schedule_add_method(run, nodes[i], method);
        run_yield_lock(run, i);
    }
    schedule_submit(run);
    run_unlock(run);
}

void run_expect(struct run *run, struct node *node, const struct parsed_digest *digest)
{
    run_lock(run);
    for (struct claim **link = &node->claims; *link;) {
        if ((*link)->sidecar == run->user)
            *link = (*link)->next;
        else
            link = &(*link)->next;
    }
    node->flags =
        (node->flags & ~NODE_SKIPPED) | NODE_REQUESTED | NODE_EXAMINED; /* the old cause is dropped */
    run->user->learned[digest->digest.method.length] = ALG_NONE;
    run_add_claims(run, node, claim_new(&run->arena, digest, -1), run->user);
    schedule_update(run, node);
    schedule_submit(run);
    run_unlock(run);
}
