/* Deciding a rule when no more votes will come by themselves. */
#include "counts.h"

/* How many files that were not asked about are counted, at most, to decide a rule. */
#define EXTRA_READ_LIMIT 8

/* Small files are cheap to read, and show the rule as well as large ones. */
static struct count_check *smallest_unread(const struct run *run, const struct count_group *group,
                                           may_read_fn *may_read)
{
    struct count_check *smallest = NULL;
    EACH (i, group->checks) {
        struct count_check *check = group->checks.items[i];
        const struct node *node = check->node;
        if (check_is_in_force(check) && !check->was_read_aside && !check_facts(check)->counting &&
            node->kind == NODE_FILE && !node->excluded && !node_is_sequential(node) && may_read(run, node) &&
            (!smallest || node->size < smallest->node->size))
            smallest = check;
    }
    return smallest;
}

static void read_more_votes(struct run *run, struct count_group *group, may_read_fn *may_read)
{
    struct throttle *throttle = run->options.mode == RUN_INTAKE ? &run->fetch_throttle : &run->throttle;
    struct count_check *check;
    for (size_t reads = 0; reads < EXTRA_READ_LIMIT && votes_are_too_few(group) &&
                           (check = smallest_unread(run, group, may_read));
         reads++) {
        struct content_facts facts;
        check->was_read_aside = true;
        run_unlock(run);
        tree_inspect(run->tree, &check->node, 1);
        bool is_counted = records_of_file(run->tree, check->node, throttle, &facts, &(struct error){ 0 });
        run_lock(run);
        if (is_counted && facts_have_records(&facts) && check->state < VOTE_CAST)
            votes_set(check, VOTE_CAST_ASIDE, &facts);
    }
}

static void settle_group(struct run *run, struct count_group *group, may_read_fn *may_read)
{
    read_more_votes(run, group, may_read);
    if (!run->throttle.cancelled)
        votes_decide(run, group, true, NULL);
}

void counts_settle(struct run *run, struct node *only, may_read_fn *may_read)
{
    struct counts *counts = run->counts;
    const struct known_content *content = only ? node_content(only) : NULL;
    for (const struct count_check *check = content ? content->checks : NULL; check; check = check->next)
        settle_group(run, check->group, may_read);
    if (content && content->trailer_check)
        settle_group(run, content->trailer_check->group, may_read);
    while (!only && counts->unsettled.count) {
        struct count_group *group = counts->unsettled.items[--counts->unsettled.count];
        if (group->is_unsettled)
            settle_group(run, group, may_read);
    }
}
