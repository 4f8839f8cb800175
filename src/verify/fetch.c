#include "sumsight/fetch.h"

#include "content/content.h"
#include "digests.h"
#include "lists/bag.h"
#include "lists/covered.h"
#include "renames.h"
#include "schedule.h"
#include "split/split.h"
#include "stall.h"
#include "store_checksums.h"

#include <string.h>

void fetch_always_compute(struct run *run, const struct methods *methods)
{
    run_lock(run);
    run->options.always = *methods;
    run_unlock(run);
}

void fetch_set_past_names(struct run *run, const struct strings *paths)
{
    run_lock(run);
    run->past_names = *paths;
    run_unlock(run);
}

void fetch_start(struct run *run, struct node *node, struct tee *tee)
{
    if (tee)
        tee->throttle = &run->fetch_throttle;
    run_lock(run);
    struct node_details *details = node_details_of(run, node);
    *details = (struct node_details){ .sidecar = details->sidecar,
                                      .holds_more = details->holds_more,
                                      .needs = details->needs,
                                      .asked_checksums = details->asked_checksums,
                                      .split = details->split,
                                      .whole = details->whole,
                                      .was_probed = details->was_probed,
                                      .is_encrypted = details->is_encrypted,
                                      .content = details->content,
                                      .tee = tee };
    if (details->content)
        details->content->facts = (struct content_facts){ 0 };
    claims_unconfirm(node->claims);
    node->computed = NULL;
    node->flags = (node->flags & ~(NODE_READ | NODE_EXAMINED)) | NODE_REQUESTED;
    schedule_update(run, node);
    schedule_submit(run);
    run_unlock(run);
}

void fetch_hold(struct run *run, bool held)
{
    run_lock(run);
    schedule_hold(run, held);
    run_unlock(run);
}

bool fetch_has_passed(struct run *run, const struct node *node)
{
    run_lock(run);
    bool has_passed = !(node->flags & (NODE_QUEUED | NODE_BUSY)) &&
                      (node->status == STATUS_MATCH || node->status == STATUS_UNLISTED);
    for (const struct claim *claim = node->claims; has_passed && claim; claim = claim->next)
        has_passed = claim->algorithm;
    run_unlock(run);
    return has_passed;
}

static bool wait_for_read(struct run *run, const struct node *node)
{
    run_lock(run);
    while (node->flags & (NODE_QUEUED | NODE_BUSY)) {
        if (condition_wait_until(&run->changed, &run->lock, clock_seconds() + STALL_CHECK_SECONDS))
            continue;
        run_unlock(run);
        if (stall_check(run))
            return false;
        run_lock(run);
    }
    run_unlock(run);
    return true;
}

bool fetch_wait(struct run *run, struct node *node)
{
    if (!wait_for_read(run, node))
        return false;
    if (run_uses_store_checksums(run)) {
        store_checksums_check_read(run, node);
        if (!wait_for_read(run, node))
            return false;
    }
    run_lock(run);
    /* A copy gives the verdicts that verify would, so a list that comes to light later may have it read
     * again. */
    if (!run->options.is_copying)
        node->flags &= ~NODE_REQUESTED;
    node->details->tee = NULL;
    if (node->status == STATUS_MISMATCH && !node_cause(node))
        renames_find_swapped(run, node);
    run_unlock(run);
    return true;
}

void fetch_computed_digests(struct run *run, const struct node *node, struct digests *digests)
{
    run_lock(run);
    digests_of_file(node, digests);
    run_unlock(run);
}

void fetch_listed_digests(struct run *run, const struct node *node, struct digests *digests)
{
    digests->count = 0;
    run_lock(run);
    for (const struct claim *claim = node->claims; claim; claim = claim->next)
        if (claim->algorithm)
            PUSH(*digests, claim_digest(claim));
    run_unlock(run);
}

bool fetch_awaits_count_rule(struct run *run, const struct node *node)
{
    run_lock(run);
    bool awaits = counts_await_rule(node);
    run_unlock(run);
    return awaits;
}

bool fetch_shares_count_rule(struct run *run, const struct node *a, const struct node *b)
{
    run_lock(run);
    bool shares = counts_share_rule(run, a, b);
    run_unlock(run);
    return shares;
}

enum header_use fetch_header_use(struct run *run, const struct node *node)
{
    run_lock(run);
    enum header_use use = counts_header_use(node);
    run_unlock(run);
    return use;
}

void fetch_mark_as_taken(struct run *run, struct node *node)
{
    run_lock(run);
    node->flags |= NODE_TAKEN;
    run_unlock(run);
}

static bool is_taken(const struct run *run, const struct node *node)
{
    (void)run;
    return node->flags & NODE_TAKEN;
}

static void settle_count_rule(void *context, void *node, size_t count)
{
    (void)count;
    struct run *run = context;
    run_lock(run);
    counts_settle(run, node, is_taken);
    run->requests_left--;
    run_finish_when_idle(run);
    run_unlock(run);
}

void fetch_settle_count_rule(struct run *run, struct node *node)
{
    run_lock(run);
    run->requests_left++;
    run->finished = false;
    run_unlock(run);
    thread_pool_add(run->planner, settle_count_rule, run, node, 1);
}

int64_t fetch_bytes_received(struct run *run)
{
    return run->fetch_throttle.bytes_read;
}

void fetch_content_notices(struct run *run, const struct nodes *files, const struct nodes *neighbours,
                           struct notices *notices)
{
    static const enum notice_kind kinds[] = { NOTICE_UNUSED, NOTICE_SUSPECT };
    run_lock(run);
    sisters_compare_columns(neighbours);
    EACH (i, *files) {
        for (size_t k = 0; k < COUNT(kinds); k++) {
            const struct notice_topic *topic = content_notice(run, files->items[i], kinds[k]);
            char *path = topic ? node_path_string(files->items[i]) : NULL;
            if (topic)
                path_tally_add(notices_tally(notices, topic), path);
            free(path);
        }
    }
    run_unlock(run);
}

struct node *fetch_whole_of(struct run *run, const struct node *node)
{
    run_lock(run);
    struct node *whole = node_whole(node);
    run_unlock(run);
    return whole;
}

const struct nodes *fetch_parts_of(struct run *run, const struct node *whole)
{
    run_lock(run);
    const struct nodes *parts = &node_split_file(whole)->parts;
    run_unlock(run);
    return parts;
}

void fetch_separate_part(struct run *run, struct node *part)
{
    run_lock(run);
    part->details->whole = NULL;
    schedule_update(run, part);
    run_unlock(run);
}

struct node *fetch_absent_node(struct run *run, const char *path)
{
    struct node *folder = run->tree->root;
    struct span rest = span_of(path);
    for (size_t slash; (slash = span_index(rest, '/')) < rest.length; rest = span_from(rest, slash + 1)) {
        struct node *inner = node_child(folder, span_to(rest, slash));
        if (!inner || !node_is_scanned(inner))
            break;
        folder = inner;
    }
    run_lock(run);
    struct node *node = node_new(&run->arena, folder, rest, NODE_ABSENT);
    node->flags = NODE_PLANNED;
    run_unlock(run);
    return node;
}

void fetch_treat_as_data(struct run *run, struct node *node)
{
    run_lock(run);
    node->role = ROLE_DATA;
    node->kind = NODE_FILE;
    node->inspected = true;
    schedule_update(run, node);
    run_unlock(run);
}

void fetch_set_size(struct run *run, struct node *node, int64_t size)
{
    run_lock(run);
    run_set_size(run, node, size);
    schedule_update(run, node);
    run_unlock(run);
}

bool fetch_list_holds_more(struct run *run, const struct node *node)
{
    run_lock(run);
    bool holds_more = node->details && node->details->holds_more;
    run_unlock(run);
    return holds_more;
}

bool fetch_may_be_covered_list(struct run *run, const struct node *node)
{
    run_lock(run);
    bool may_be =
        node->flags & NODE_HAS_ENTRIES || (node->flags & NODE_READ && covered_is_untested(run, node));
    run_unlock(run);
    return may_be;
}

bool fetch_has_payload_size(struct run *run, const struct node *node)
{
    if (node->role != ROLE_BAG_TAG || strcmp(node->name, "bag-info.txt") != 0)
        return false;
    run_lock(run);
    bool has_size = folder_state_of(run, node->parent)->bag;
    run_unlock(run);
    return has_size;
}

void fetch_check_payload_size(struct run *run, struct node *node)
{
    run_lock(run);
    bag_check_oxum(run, node->parent);
    run_unlock(run);
}
