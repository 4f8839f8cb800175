#include "stall.h"

#include <time.h>

/* Added to the timeout, so that a run which gave up one path has time to go on with the others. */
#define GRACE_SECONDS 0.75
/* More processor time than this between two checks counts as work. Threads that only wake to look for stalls
 * use far less. */
#define WORKING_SECONDS 0.005

struct stall_detector {
    uint64_t activity;
    double worked_seconds, active_at;
    bool has_stalled;
};

struct stall_detector *stall_detector_new(void)
{
    struct stall_detector *detector = xcalloc(1, sizeof *detector);
    detector->active_at = clock_seconds();
    return detector;
}

/* A number that changes whenever the run makes progress. */
static uint64_t activity_of(struct run *run)
{
    if (!run)
        return 0;
    run_lock(run);
    uint64_t generation = run->progress.generation;
    run_unlock(run);
    return generation + (uint64_t)run->throttle.bytes_read + run->tree->watchdog.calls_ended +
           activity_of(run->source);
}

static bool awaits_server(struct run *run)
{
    const struct node *awaited = watchdog_awaited(&run->tree->watchdog);
    return awaited && tree_store_of(run->tree, awaited)->is_server;
}

/* --bwlimit is the user's own wait, and a server's calls have timeouts and retries of their own. */
static bool is_waiting_by_design(struct run *run)
{
    return run && (run->throttle.sleepers || run->fetch_throttle.sleepers || run->throttle.paused ||
                   run->is_in_hook || awaits_server(run) || is_waiting_by_design(run->source));
}

/* The processor time that the other threads have used: unpacking or parsing is work too. */
static double seconds_worked(void)
{
    struct timespec all, own;
    clock_gettime(CLOCK_THREAD_CPUTIME_ID, &own);
    clock_gettime(CLOCK_PROCESS_CPUTIME_ID, &all);
    return (double)(all.tv_sec - own.tv_sec) + (double)(all.tv_nsec - own.tv_nsec) / 1e9;
}

struct give_up {
    struct run *run;
    const char *why;
};

static void give_up_on(void *context, struct node *node)
{
    const struct give_up *give_up = context;
    bool unwalked =
        node->kind == NODE_FOLDER && node->inspected && !node->extra->repeated && !node_is_scanned(node);
    if (node->status == STATUS_PENDING ||
        (node->flags & (NODE_QUEUED | NODE_BUSY) && node->status == STATUS_UNLISTED) ||
        (unwalked && give_up->run->progress.phase == PHASE_LISTING)) {
        run_set_failure(give_up->run, node, give_up->why);
        run_set_status(give_up->run, node, STATUS_ERROR);
    }
}

static void give_up_run(struct run *run, const char *why)
{
    struct give_up give_up = { run, why };
    run_visit(run->tree->root, give_up_on, &give_up);
    /* An unfinished search may have left a sidecar unseen, so the run as a whole must not pass. */
    if (run->progress.phase < PHASE_READING && !node_totals(run->tree->root)->files[STATUS_ERROR]) {
        run_set_failure(run, run->tree->root, why);
        run_set_status(run, run->tree->root, STATUS_ERROR);
    }
}

bool stall_check(struct run *run)
{
    struct stall_detector *detector = run->stall_detector;
    int64_t limit = run->options.timeout_seconds;
    if (!limit || detector->has_stalled)
        return detector->has_stalled;
    uint64_t activity = activity_of(run);
    double worked = seconds_worked(), now = clock_seconds();
    if (activity != detector->activity || worked > detector->worked_seconds + WORKING_SECONDS ||
        is_waiting_by_design(run))
        detector->active_at = now;
    detector->activity = activity;
    detector->worked_seconds = worked;
    if (now - detector->active_at < (double)limit + GRACE_SECONDS)
        return false;
    char *why = xformat("timed out: nothing could be read for %s second%s", label_count(limit).text,
                        label_plural(limit));
    run_lock(run);
    give_up_run(run, why);
    run_unlock(run);
    free(why);
    detector->has_stalled = true;
    return true;
}

bool run_wait(struct run *run, double seconds)
{
    double deadline = clock_seconds() + seconds;
    while (!run_has_stalled(run) &&
           !run_wait_finished(run, MIN(deadline - clock_seconds(), STALL_CHECK_SECONDS)))
        if (!stall_check(run) && clock_seconds() >= deadline)
            return false;
    return true;
}

bool run_has_stalled(const struct run *run)
{
    return run->stall_detector->has_stalled;
}

bool stall_has_stuck_threads(struct run *run)
{
    if (!run)
        return false;

    return run_has_stalled(run) || watchdog_stalls(&run->tree->watchdog).given_up ||
           stall_has_stuck_threads(run->source);
}
