/* Which file is read next, and what becomes of a read. */
#include "run.h"

static bool needs_examiner(const struct run *run, const struct node *node, const struct methods *methods)
{
    bool unpacked = false;
    EACH (i, *methods)
        unpacked |= methods->items[i].unpacked;
    return unpacked || node_is_sequential(node) || (run->options.deep && !(node->flags & NODE_READ));
}

/* A digest that was not the likeliest of its length may be another's, and a mismatch has a cause. */
static bool needs_second_look(const struct run *run, const struct node *node)
{
    if (node->kind != NODE_FILE || node->flags & (NODE_EXAMINED | NODE_AWAITED) ||
        (node->details && node->details->failure))
        return false;
    if (node->status == STATUS_MISMATCH)
        return !(node->details && node->details->bag_mismatch);
    return node->status == STATUS_PENDING && node->flags & NODE_READ && !run->throttle.cancelled;
}

static void begin_read(struct run *run, struct node *node, enum node_flag state)
{
    node->flags |= state;
    run->progress.files_unread++;
    run->progress.bytes_to_read += node->size;
    run->finished = false;
    if (run->progress.phase == PHASE_IDLE)
        run->progress.phase = PHASE_READING;
}

static void enqueue(struct run *run, struct node *node)
{
    begin_read(run, node, NODE_QUEUED);
    bool low_priority = run->options.hash_unlisted && !node->claims && !(node->flags & NODE_AWAITED) &&
                        !(node->details && node->details->needs.count);
    struct queue *queue = low_priority                     ? &run->low_priority
                          : node->size >= LARGE_FILE_BYTES ? &run->large
                                                           : &run->small;
    PUSH(queue->nodes, node);
    queue->unsorted = true;
}

void schedule_update(struct run *run, struct node *node)
{
    if (!(node->flags & NODE_PLANNED))
        return;
    confirm_claims(node);
    run_set_status(run, node, judge(run, node));
    if (node->flags & (NODE_QUEUED | NODE_BUSY) || run->throttle.cancelled)
        return;
    missing_methods(run, node, false, &run->scratch);
    bool unopened = run->options.deep && node->kind == NODE_FILE && node->status == STATUS_PENDING &&
                    !(node->flags & NODE_READ);
    if ((run->scratch.count || unopened) && needs_examiner(run, node, &run->scratch)) {
        begin_read(run, node, NODE_BUSY);
        examine_start(run, node, node_is_sequential(node));
    } else if (run->scratch.count) {
        enqueue(run, node);
    } else if (needs_second_look(run, node)) {
        begin_read(run, node, NODE_BUSY);
        examine_start(run, node, true);
    }
}

static int largest_first(const void *a, const void *b)
{
    int64_t first = (*(struct node *const *)a)->size, second = (*(struct node *const *)b)->size;
    return ORDER(second, first);
}

static int in_store_order(const void *a, const void *b)
{
    return ORDER((*(struct node *const *)a)->store_order, (*(struct node *const *)b)->store_order);
}

static void sort_queue(struct queue *queue, int (*order)(const void *, const void *))
{
    if (queue->unsorted && queue->next < queue->nodes.count)
        qsort(queue->nodes.items + queue->next, queue->nodes.count - queue->next, sizeof(struct node *),
              order);
    queue->unsorted = false;
}

static struct node *peek(struct queue *queue)
{
    while (queue->next < queue->nodes.count && !(queue->nodes.items[queue->next]->flags & NODE_QUEUED))
        queue->next++;
    if (queue->next < queue->nodes.count)
        return queue->nodes.items[queue->next];
    queue->next = queue->nodes.count = 0;
    return NULL;
}

static bool has_room(const struct run *run, const struct node *node, bool urgent)
{
    const struct budget *budget = &run->budget;
    if (urgent && run->small_in_pool + run->large_in_pool <
                      budget->small_jobs + budget->large_jobs + budget->urgent_jobs)
        return true;
    return node->size >= LARGE_FILE_BYTES ? run->large_in_pool < budget->large_jobs
                                          : run->small_in_pool < budget->small_jobs;
}

struct submission {
    struct read_job *jobs[256];
    size_t count;
};

static void feed_from(struct run *run, struct queue *queue, struct submission *submission)
{
    bool urgent = queue == &run->focus;
    for (struct node *node;
         (node = peek(queue)) && (run->throttle.cancelled || has_room(run, node, urgent));) {
        node->flags ^= NODE_QUEUED | NODE_BUSY;
        missing_methods(run, node, false, &run->scratch);
        if (!run->scratch.count || run->throttle.cancelled) {
            schedule_end_read(run, node);
            continue;
        }
        if (needs_examiner(run, node, &run->scratch)) {
            examine_start(run, node, false);
            continue;
        }
        struct read_job *job = submission->jobs[submission->count++] =
            read_job_new(run->tree, node, &run->scratch, urgent);
        ++*(job->large ? &run->large_in_pool : &run->small_in_pool);
        if (submission->count == COUNT(submission->jobs)) {
            read_pool_submit(run->pool, submission->jobs, submission->count);
            submission->count = 0;
        }
    }
}

void schedule_submit(struct run *run)
{
    if (run->planning)
        return;
    bool spinning = run->tree->store->storage == STORAGE_SPINNING;
    sort_queue(&run->large, spinning ? in_store_order : largest_first);
    if (spinning)
        sort_queue(&run->small, in_store_order);
    struct submission submission;
    submission.count = 0;
    feed_from(run, &run->focus, &submission);
    feed_from(run, &run->large, &submission);
    feed_from(run, &run->small, &submission);
    if (!peek(&run->large) && !peek(&run->small))
        feed_from(run, &run->low_priority, &submission);
    if (submission.count)
        read_pool_submit(run->pool, submission.jobs, submission.count);
}

bool schedule_accept_read(struct run *run, struct node *node, const struct error *failure, int64_t size,
                          uint64_t stamp)
{
    if (failure) {
        run_set_failure(run, node, failure->text);
        return false;
    }
    bool was_parsed = node->role == ROLE_LIST || node->role == ROLE_DAMAGED_LIST;
    if ((node->flags & NODE_READ || was_parsed) && stamp != node->stamp) {
        run_set_failure(run, node, "it changed between two reads; verify it again once it is complete");
        return false;
    }
    run_set_size(run, node, size);
    atomic_store_explicit(&node->stamp, stamp, memory_order_relaxed);
    node->flags |= NODE_READ;
    return true;
}

void schedule_end_read(struct run *run, struct node *node)
{
    node->flags &= ~NODE_BUSY;
    schedule_update(run, node);
    if (run->options.log_reads)
        PUSH(run->reads, node);
    if (run->is_source) {
        PUSH(run->finished_reads, node);
        pthread_cond_broadcast(&run->changed);
    }
    run->progress.files_unread--;
    run_finish_when_idle(run);
}

void schedule_jobs_done(void *context, struct read_job *const *jobs, size_t count)
{
    struct run *run = context;
    run_lock(run);
    for (size_t i = 0; i < count; i++) {
        const struct read_job *job = jobs[i];
        --*(job->large ? &run->large_in_pool : &run->small_in_pool);
        if (schedule_accept_read(run, job->node, job->failure, job->size, job->stamp))
            for (size_t k = 0; k < job->digest_count; k++)
                store_digest(run, job->node, &job->digests[k]);
        schedule_end_read(run, job->node);
    }
    schedule_submit(run);
    run_unlock(run);
}

void run_focus(struct run *run, struct node *const *nodes, size_t count)
{
    run->focus.next = run->focus.nodes.count = 0;
    for (size_t i = 0; i < count; i++)
        PUSH(run->focus.nodes, nodes[i]);
    schedule_submit(run);
}

void schedule_add_method(struct run *run, struct node *node, struct method method)
{
    struct node_details *details = node_details_of(run, node);
    if (!details->needs.items)
        PUSH(run->notes, details);
    methods_add(&details->needs, method);
    schedule_update(run, node);
}

void run_need(struct run *run, struct node *const *nodes, size_t count, struct method method)
{
    for (size_t i = 0; i < count; i++) {
        schedule_add_method(run, nodes[i], method);
        run_yield_lock(run, i);
    }
    schedule_submit(run);
}

void run_expect(struct run *run, struct node *node, const struct parsed_digest *digest)
{
    for (struct claim **link = &node->claims; *link;) {
        if ((*link)->sidecar == run->user)
            *link = (*link)->next;
        else
            link = &(*link)->next;
    }
    node->flags = (node->flags & ~NODE_SKIPPED) | NODE_EXAMINED; /* so that the old cause is dropped */
    run->user->learned[digest->digest.method.length] = ALG_NONE;
    node_add_claims(node, claim_new(&run->arena, digest, -1), run->user);
    schedule_update(run, node);
    schedule_submit(run);
}
