/* Copies of a run's state, taken under its lock. */
#include "content/content.h"
#include "digests.h"
#include "sample.h"
#include "sumsight/overlay.h"

/* So many rows are copied at a time, which keeps the lock free for the run's own threads. */
#define ROWS_PER_LOCK 256

struct progress results_progress(struct run *run)
{
    run_lock(run);
    struct progress progress = run_progress(run);
    run_unlock(run);
    return progress;
}

bool results_wait(struct run *run, double seconds)
{
    return run_wait_finished(run, seconds);
}

struct fingerprints results_fingerprints(struct run *run)
{
    run_lock(run);
    struct fingerprints fingerprints = sample_fingerprints(run);
    run_unlock(run);
    return fingerprints;
}

enum algorithm results_learned_algorithm(struct run *run, size_t digest_length)
{
    run_lock(run);
    enum algorithm learned = run->sidecars.count ? run->sidecars.items[0]->learned[digest_length] : ALG_NONE;
    run_unlock(run);
    return learned;
}

static enum status worst_status(const struct totals *totals, enum status otherwise)
{
    static const enum status worst_first[] = { STATUS_MISMATCH, STATUS_MISSING, STATUS_ERROR,  STATUS_PENDING,
                                               STATUS_UNLISTED, STATUS_MATCH,   STATUS_SKIPPED };
    for (size_t i = 0; i < COUNT(worst_first); i++)
        if (totals_unwaived(totals, worst_first[i]) > 0)
            return worst_first[i];
    return otherwise;
}

static void add_folder_state(const struct node *folder, struct node_state *state)
{
    const struct totals *totals = node_totals(folder);
    state->has_totals = true;
    state->extra_rows = (uint32_t)node_extras(folder)->count;
    state->size = 0;
    for (size_t status = STATUS_MATCH; status < STATUS_COUNT; status++)
        state->size += totals->bytes[status];
    if (folder->status != STATUS_ERROR)
        state->worst_status = (uint8_t)worst_status(totals, folder->status);
}

static bool has_signed_claim(const struct node *node)
{
    for (const struct claim *claim = node->claims; claim; claim = claim->next)
        if (claim->sidecar->is_signed)
            return true;
    return false;
}

static struct node_state state_of(const struct node *node)
{
    struct node_state state = {
        .size = node->kind == NODE_FILE && node->inspected ? node->size : -1,
        .status = node->status,
        .worst_status = node->status,
        .role = node->role,
        .is_being_read = node->flags & NODE_BUSY,
        .has_entries = node->flags & NODE_HAS_ENTRIES,
        .awaits_rule = node->status == STATUS_PENDING && counts_await_rule(node),
        .is_resent =
            node_resent_file(node) || (node->details && node->details->saved && node->details->saved->from),
    };
    if (!node->details)
        return state;
    state.is_being_read |= node_whole(node) && node_whole(node)->flags & NODE_BUSY;
    state.cause = (uint8_t)node_cause(node);
    state.is_waived = node->details->waiver;
    state.is_suspect = node->details->saved ? node->details->saved->suspicion != NULL
                                            : node_suspicion(node) && (node->status == STATUS_MATCH ||
                                                                       node->status == STATUS_UNLISTED);
    state.has_deep_error = node->details->deep_error;
    if (node_totals(node))
        add_folder_state(node, &state);
    return state;
}

void results_states(struct run *run, struct node *const *nodes, size_t count, struct node_state *states,
                    struct totals *totals)
{
    run_lock(run);
    for (size_t i = 0; i < count; i++) {
        states[i] = state_of(nodes[i]);
        if (totals && states[i].has_totals)
            totals[i] = *node_totals(nodes[i]);
    }
    run_unlock(run);
}

struct node_state results_state(struct run *run, const struct node *node)
{
    run_lock(run);
    struct node_state state = state_of(node);
    run_unlock(run);
    return state;
}

void results_folder_rows(struct run *run, const struct node *folder, struct nodes *rows)
{
    for (size_t i = 0; node_is_scanned(folder) && i < folder->extra->child_count; i++)
        PUSH(*rows, folder->extra->children[i]);
    run_lock(run);
    const struct nodes *extras = node_extras(folder);
    for (size_t i = 0; extras && i < extras->count; i++)
        if (extras->items[i]->status)
            PUSH(*rows, extras->items[i]);
    run_unlock(run);
}

struct visit {
    struct run *run;
    unsigned statuses;
    results_visit_fn *visit;
    void *context;
};

static bool holds_any(const struct node *node, unsigned statuses)
{
    const struct totals *totals = node_totals(node);
    for (size_t status = STATUS_MATCH; totals && status < STATUS_COUNT; status++)
        if (statuses & STATUS_BIT(status) && totals->files[status] > 0)
            return true;
    return false;
}

/* The rows of a folder that have one of the statuses, or hold a row that has. */
static struct nodes rows_to_visit(const struct visit *visit, const struct node *folder)
{
    struct nodes rows = { 0 };
    run_lock(visit->run);
    const struct nodes *extras = node_extras(folder);
    size_t children = extras && node_is_scanned(folder) ? folder->extra->child_count : 0;
    bool in_order = true;
    for (size_t i = 0; extras && i < children + extras->count; i++) {
        struct node *row = i < children ? folder->extra->children[i] : extras->items[i - children];
        if (visit->statuses & STATUS_BIT(row->status) || holds_any(row, visit->statuses)) {
            in_order &= i < children && row->kind != NODE_FOLDER;
            PUSH(rows, row);
        }
    }
    run_unlock(visit->run);
    if (!in_order)
        SORT(rows, node_path_order);
    return rows;
}

static void fill_visited_states(struct run *run, struct node *const *rows, size_t count,
                                struct node_state *states)
{
    run_lock(run);
    for (size_t i = 0; i < count; i++) {
        states[i] = state_of(rows[i]);
        states[i].is_plain_match =
            rows[i]->status == STATUS_MATCH && !rows[i]->details && !has_signed_claim(rows[i]);
    }
    run_unlock(run);
}

static void visit_rows(const struct visit *visit, struct node *const *rows, size_t count)
{
    struct node_state *states = xcalloc(MIN(count, ROWS_PER_LOCK), sizeof *states);
    for (size_t i = 0; i < count; i++) {
        if (i % ROWS_PER_LOCK == 0)
            fill_visited_states(visit->run, rows + i, MIN(count - i, ROWS_PER_LOCK), states);
        const struct node_state *state = &states[i % ROWS_PER_LOCK];
        if (visit->statuses & STATUS_BIT(state->status))
            visit->visit(visit->context, rows[i], state);
        if (state->has_totals) {
            struct nodes below = rows_to_visit(visit, rows[i]);
            visit_rows(visit, below.items, below.count);
            free(below.items);
        }
    }
    free(states);
}

void results_visit(struct run *run, struct node *top, unsigned statuses, results_visit_fn *visit,
                   void *context)
{
    visit_rows(&(struct visit){ run, statuses, visit, context }, &top, 1);
}

static void add_node(void *nodes, struct node *node, const struct node_state *state)
{
    (void)state;
    PUSH(*(struct nodes *)nodes, node);
}

void results_select(struct run *run, struct node *top, unsigned statuses, struct nodes *selected)
{
    results_visit(run, top, statuses, add_node, selected);
}

bool results_take_reads(struct run *run, struct nodes *files)
{
    files->count = 0;
    run_lock(run);
    while (run->reads.count && files->count < ROWS_PER_LOCK)
        PUSH(*files, run->reads.items[--run->reads.count]);
    run_unlock(run);
    return files->count;
}

struct sidecar results_sidecar(struct run *run, const struct node *node)
{
    struct sidecar sidecar = { 0 };
    run_lock(run);
    if (node->details && node->details->sidecar)
        sidecar = *node->details->sidecar;
    run_unlock(run);
    sidecar.notices = NULL;
    return sidecar;
}

void results_lists(struct run *run, struct nodes *lists)
{
    run_lock(run);
    EACH (i, run->sidecars)
        if (run->sidecars.items[i]->node && run->sidecars.items[i]->in_scope)
            PUSH(*lists, run->sidecars.items[i]->node);
    run_unlock(run);
}

struct node *results_whole(struct run *run, const struct node *node)
{
    run_lock(run);
    struct node *whole = node_whole(node);
    run_unlock(run);
    return whole;
}

struct node *results_counterpart(struct run *run, const struct node *node)
{
    run_lock(run);
    struct node *counterpart = node->details ? node->details->counterpart : NULL;
    run_unlock(run);
    return counterpart;
}

bool results_digest(struct run *run, const struct node *node, struct method method, struct digest *digest)
{
    run_lock(run);
    bool known = node_digest(node, method, digest);
    run_unlock(run);
    return known;
}

bool results_digests(struct run *run, const struct node *node, struct cached_digests *cached)
{
    run_lock(run);
    bool known = node_cached_digests(node, cached);
    run_unlock(run);
    return known;
}

bool results_was_requested(struct run *run, const struct node *node, struct method method)
{
    bool requested = false;
    run_lock(run);
    for (size_t i = 0; node->details && i < node->details->needs.count; i++)
        requested |= method_equal(node->details->needs.items[i], method);
    run_unlock(run);
    return requested;
}
