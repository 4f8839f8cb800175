/* Each counted file votes for the rules that fit it. Files that the same rules fit form a class, which is
 * judged as one: at once if the votes are decisive, and otherwise when no more are to come. So the final
 * verdicts do not depend on the order of the reads, and no file is a match while that is in doubt. */
#include "../schedule.h"
#include "counts.h"

/* Whether a list gives one number for all its files, and each that was counted has more records. If the files
 * also differ from each other, that number is a placeholder, such as 0, or is of something else. */
static bool may_list_placeholder(const struct count_group *group)
{
    return !group->joins_lists && group->checks.count > 1 && group->listed.least == group->listed.most &&
           group->counted.least > group->listed.most;
}

/* One file in ten is too many to agree by chance. */
static bool are_surely_counts(const struct count_group *group)
{
    int64_t agreeing = 0;
    for (enum count_rule rule = 0; rule < RULE_COUNT; rule++)
        agreeing = MAX(agreeing, group->votes.files[rule]);
    return !group->is_guessed || (size_t)agreeing * 10 >= group->checks.count;
}

static enum finding decide(const struct count_group *group, const struct count_class *class, bool is_final)
{
    if (!class->rules && may_list_placeholder(group) && !is_final)
        return class->finding;
    if (!class->rules && may_list_placeholder(group) && group->counted.least < group->counted.most)
        return FINDING_UNDECIDED;
    if (!class->rules && !are_surely_counts(group))
        return is_final ? FINDING_UNDECIDED : class->finding;
    if (!class->rules || class->rules == EVERY_RULE)
        return class->rules ? FINDING_AGREES : FINDING_DIFFERS;
    if (group->is_of_trailers && class->rules & DATA_RULES)
        return FINDING_AGREES;
    int64_t lead = rules_lead(&group->votes, class->rules);
    /* A change judges the whole class again, so votes that swing must not be able to do that often. */
    int64_t needed = class->finding == FINDING_UNKNOWN
                         ? DECISIVE_LEAD
                         : MAX(DECISIVE_LEAD, (int64_t) class->members.count / 4);
    if (lead >= needed || lead <= -needed)
        return lead > 0 ? FINDING_AGREES : FINDING_DIFFERS;
    if (!is_final)
        return class->finding;
    /* Two lists may have two authors, so a tie between them shows nothing. */
    if (group->joins_lists && !lead && class->rules & USUAL_RULES)
        return FINDING_AGREES;
    return class->rules & RULE_BIT(rule_best_of(&group->votes, EVERY_RULE)) ? FINDING_AGREES
                                                                            : FINDING_DIFFERS;
}

void votes_decide(struct run *run, struct count_group *group, bool is_final, const struct node *except)
{
    group->is_unsettled &= !is_final;
    for (struct count_class *class = group->classes; class; class = class->next) {
        enum finding before = class->finding;
        class->finding = decide(group, class, is_final);
        for (size_t i = 0; class->finding != before && i < class->members.count; i++)
            if (class->members.items[i]->class == class && class->members.items[i]->node != except)
                schedule_update(run, class->members.items[i]->node);
    }
}

static void mark_unsettled(struct run *run, struct count_group *group)
{
    if (!group->is_unsettled)
        PUSH(run->counts->unsettled, group);
    group->is_unsettled = true;
}

static struct count_class *class_for(struct run *run, struct count_group *group, unsigned rules)
{
    struct count_class *class = group->classes;
    while (class && class->rules != rules)
        class = class->next;
    if (!class) {
        class = arena_alloc(&run->arena, sizeof *class);
        *class = (struct count_class){ .next = group->classes, .rules = rules, .finding = FINDING_UNKNOWN };
        group->classes = class;
    }
    return class;
}

void votes_set(struct count_check *check, enum vote_state state, const struct content_facts *facts)
{
    struct count_group *group = check->group;
    group->awaited += (state == VOTE_AWAITED) - (check->state == VOTE_AWAITED);
    group->cast += (state >= VOTE_CAST) - (check->state >= VOTE_CAST);
    rule_votes_remove(&group->votes, check->voted_rules);
    check->state = (uint8_t)state;
    check->voted_rules = (uint8_t)(state >= VOTE_CAST ? check_fitting_rules(check, facts) : 0);
    if (state < VOTE_CAST)
        return;
    rule_votes_add(&group->votes, &facts->count, check->voted_rules);
    range_widen(&group->counted, rule_records(RULE_DATA_AFTER_DOUBTFUL_HEADER, &facts->count));
}

bool node_meets_its_digests(const struct node *node)
{
    for (const struct claim *claim = node->claims; claim; claim = claim->next)
        if (claim->algorithm && !(claim->flags & CLAIM_CONFIRMED))
            return false;
    return true;
}

static enum vote_state state_of(const struct run *run, const struct count_check *check, bool is_sound)
{
    if (!check_is_in_force(check) || check->node->details->failure)
        return VOTE_NONE;
    if (facts_have_records(check_facts(check)))
        return is_sound ? VOTE_CAST : VOTE_NONE;
    if (check->state == VOTE_CAST_ASIDE)
        return VOTE_CAST_ASIDE;
    return check->claim && content_needs_count(run, check->node) ? VOTE_AWAITED : VOTE_NONE;
}

bool votes_are_too_few(const struct count_group *group)
{
    for (const struct count_class *class = group->classes; class; class = class->next) {
        int64_t lead = class->rules && !(class->rules & DATA_RULES) ? rules_lead(&group->votes, class->rules)
                                                                    : DECISIVE_LEAD;
        if (lead < DECISIVE_LEAD && lead > -DECISIVE_LEAD)
            return true;
    }
    return group->cast && may_list_placeholder(group) && group->counted.least == group->counted.most;
}

/* Which files have trailers is known only when all are read. */
static bool has_every_vote(const struct run *run, const struct count_group *group)
{
    if (group->is_of_trailers || group->awaited || run->requests_left || run->throttle.cancelled)
        return false;
    return group->cast == group->checks.count || !votes_are_too_few(group);
}

static void update_check(struct run *run, struct count_check *check, bool is_sound)
{
    struct count_group *group = check->group;
    const struct content_facts *facts = check_facts(check);
    enum vote_state state = state_of(run, check, is_sound);
    struct count_class *class = check_is_in_force(check) && facts_have_records(facts)
                                    ? class_for(run, group, check_fitting_rules(check, facts))
                                    : NULL;
    if (state == check->state && class == check->class)
        return;
    if (class && class != check->class)
        PUSH(class->members, check);
    check->class = class;
    if (state != VOTE_CAST_ASIDE)
        votes_set(check, state, facts);
    mark_unsettled(run, group);
    votes_decide(run, group, has_every_vote(run, group), check->node);
}

void counts_update(struct run *run, struct node *node)
{
    struct known_content *content = node_content(node);
    bool has_trailer = run->options.deep && facts_have_records(&content->facts) &&
                       content->facts.count.trailer_count >= 0 && !node->role && !node_whole(node);
    if (has_trailer && !content->trailer_check)
        groups_add_trailer_check(run, node, content);
    bool is_sound = node_meets_its_digests(node);
    if (content->trailer_check) {
        content->trailer_check->is_withdrawn = !has_trailer;
        update_check(run, content->trailer_check, is_sound);
    }
    for (struct count_check *check = content->checks; check && !run->options.no_counts; check = check->next)
        update_check(run, check, is_sound);
}
