#include "schedule.h"

#include "compare.h"
#include "content/content.h"
#include "content/probe.h"
#include "digests.h"
#include "examine.h"
#include "examiners.h"
#include "lists/covered.h"
#include "markers.h"
#include "node_queue.h"
#include "resend/resend.h"

#include <string.h>

struct schedule {
    struct read_pool *pool;
    struct node_queue focus, large, small,
        low_priority; /* for the pool, in the order in which they are served */
    size_t small_in_pool, large_in_pool;
    bool is_held;
    struct methods scratch;
};

/* A digest that was not the likeliest of its length may be another's, and a mismatch has a cause. */
bool schedule_needs_cause(const struct run *run, const struct node *node)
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

void schedule_rejudge(struct run *run, struct node *node)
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

void schedule_end_read(struct run *run, struct node *node)
{
    node->flags &= ~NODE_BUSY;
    schedule_update(run, node);
    if (run->options.log_reads)
        PUSH(run->reads, node);
    if (run->options.mode == RUN_COMPARE_SOURCE) {
        PUSH(run->finished_reads, node);
        pthread_cond_broadcast(&run->changed);
    }
    if (run->is_finish_put_off || compare_uses_checksums(run))
        pthread_cond_broadcast(&run->changed);
    run->progress.files_unread--;
    run_finish_when_idle(run);
}

static void queue_for_pool(struct run *run, struct node *node)
{
    struct schedule *schedule = run->schedule;
    bool is_optional = run->options.hash_unlisted && !node->claims && !(node->flags & NODE_AWAITED) &&
                       !(node->details && node->details->needs.count);
    bool is_large = node->size >= LARGE_FILE_BYTES && !run->tree->store->is_serial;
    node_queue_add(is_optional ? &schedule->low_priority
                   : is_large  ? &schedule->large
                               : &schedule->small,
                   node);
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
    schedule_rejudge(run, node);
    if (node->flags & (NODE_QUEUED | NODE_BUSY) || run->throttle.cancelled)
        return;
    if (node->status == STATUS_MATCH && !node->details && !run->options.always.count)
        return; /* as for nearly every file, once it is read */
    bool may_read = !run->options.on_demand || node->flags & NODE_REQUESTED;
    struct methods *missing = &run->schedule->scratch;
    digests_missing(run, node, false, missing);
    bool awaits_deep =
        node->kind == NODE_FILE && node->status == STATUS_PENDING && node_awaits_deep(run, node);
    if (may_read && missing->count && !examiners_are_needed(run, node, missing)) {
        begin_read(run, node, NODE_QUEUED);
        queue_for_pool(run, node);
    } else if (may_read && (missing->count || awaits_deep || content_needs_count(run, node) ||
                            (schedule_needs_cause(run, node) && !(node->flags & NODE_SKIPPED)))) {
        begin_read(run, node, NODE_BUSY);
        examiners_add(run, node);
    } else if (schedule_needs_cause(run, node)) {
        examine_size(run, node);
    }
}

static int largest_first(const void *a, const void *b)
{
    int64_t first = (*(struct node *const *)a)->size, second = (*(struct node *const *)b)->size;
    return ORDER(second, first);
}

static bool has_room(const struct run *run, const struct node *node, bool urgent)
{
    const struct budget *budget = &run->budget;
    const struct schedule *schedule = run->schedule;
    if (run->tree->store->is_serial && examiners_are_busy(run))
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

static void submit_from(struct run *run, struct node_queue *queue, struct submission *submission)
{
    struct schedule *schedule = run->schedule;
    bool urgent = queue == &schedule->focus;
    for (struct node *node; (node = node_queue_peek(queue, NODE_QUEUED)) &&
                            (run->throttle.cancelled || has_room(run, node, urgent));) {
        node->flags ^= NODE_QUEUED | NODE_BUSY;
        digests_missing(run, node, false, &schedule->scratch);
        if (!schedule->scratch.count || run->throttle.cancelled) {
            schedule_end_read(run, node);
            continue;
        }
        if (examiners_are_needed(run, node, &schedule->scratch)) {
            examiners_add(run, node);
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
        node_queue_sort(&schedule->large, largest_first);
    } else if (run->options.mode != RUN_INTAKE) {
        node_queue_sort(&schedule->large, node_compare_store_order);
        node_queue_sort(&schedule->small, node_compare_store_order);
        node_queue_sort(&schedule->low_priority, node_compare_store_order);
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
    if (!node_queue_peek(&schedule->large, NODE_QUEUED) && !node_queue_peek(&schedule->small, NODE_QUEUED))
        submit_from(run, &schedule->low_priority, &submission);
    if (submission.count)
        read_pool_submit(schedule->pool, submission.jobs, submission.count);
    examiners_start_waiting(run);
    request_search_if_needed(run);
}

bool schedule_pool_is_empty(const struct run *run)
{
    return !run->schedule->small_in_pool && !run->schedule->large_in_pool;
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
        schedule_end_read(run, job->node);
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
    return schedule;
}

void schedule_free(struct schedule *schedule)
{
    read_pool_close(schedule->pool);
    free(schedule->focus.nodes.items);
    free(schedule->large.nodes.items);
    free(schedule->small.nodes.items);
    free(schedule->low_priority.nodes.items);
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
