/* What a node's checks come to, for the judge and for its verdict. Nothing here changes a vote. */
#include "counts.h"

/* Any text has lines, if it is those that are listed. */
static bool is_of_lines_only(const struct count_check *check)
{
    const struct content_facts *facts = check_facts(check);
    return facts->counting == COUNTING_DONE && facts->count.format == RECORDS_OTHER_TEXT && check->claim &&
           check->claim->flags & CLAIM_LINES;
}

static enum finding finding_of(const struct count_check *check)
{
    const struct content_facts *facts = check_facts(check);
    if (check->class)
        return check->class->finding;
    if (is_of_lines_only(check))
        return check_fitting_rules(check, facts) & RULE_BIT(RULE_LINES) ? FINDING_AGREES
               : check->group->is_guessed                               ? FINDING_UNDECIDED
                                                                        : FINDING_DIFFERS;
    if (facts->counting < COUNTING_DONE || facts_have_records(facts))
        return FINDING_UNKNOWN;
    bool is_no_data =
        facts->suspicion && !check->group->is_guessed && check->claim && claim_records(check->claim);
    return facts->counting == COUNTING_FAILED || is_no_data ? FINDING_DIFFERS : FINDING_UNDECIDED;
}

static unsigned findings_of(const struct node *node)
{
    const struct known_content *content = node_content(node);
    unsigned findings = 0;
    for (const struct count_check *check = content ? content->checks : NULL; check; check = check->next)
        findings |= check_is_in_force(check) ? 1U << finding_of(check) : 0;
    return findings;
}

enum finding counts_finding(const struct run *run, const struct node *node)
{
    unsigned findings = run->options.no_counts ? 0 : findings_of(node);
    return findings & 1U << FINDING_DIFFERS   ? FINDING_DIFFERS
           : findings & 1U << FINDING_UNKNOWN ? FINDING_UNKNOWN
                                              : FINDING_AGREES;
}

enum finding counts_trailer_finding(const struct run *run, const struct node *node)
{
    const struct known_content *content = run->options.deep ? node_content(node) : NULL;
    if (!content || !content->trailer_check || !content->trailer_check->class)
        return FINDING_AGREES;
    return content->trailer_check->class->finding;
}

bool counts_are_listed(const struct node *node)
{
    return findings_of(node);
}

bool counts_agree(const struct run *run, const struct node *node)
{
    return !run->options.no_counts &&
           (findings_of(node) & ~(1U << FINDING_UNDECIDED)) == 1U << FINDING_AGREES;
}

bool counts_differ(const struct node *node)
{
    return findings_of(node) & 1U << FINDING_DIFFERS &&
           (node_content(node)->facts.counting == COUNTING_DONE || node_meets_its_digests(node));
}

bool counts_claim_differs(const struct run *run, const struct node *node, const struct claim *claim)
{
    const struct known_content *content =
        claim->flags & CLAIM_RECORDS && !run->options.no_counts ? node_content(node) : NULL;
    for (const struct count_check *check = content ? content->checks : NULL; check; check = check->next)
        if (check->claim == claim && check_is_in_force(check))
            return finding_of(check) == FINDING_DIFFERS;
    return false;
}

bool counts_are_unchecked(const struct node *node)
{
    return findings_of(node) & 1U << FINDING_UNDECIDED;
}

static enum count_rule rule_of(const struct count_check *check)
{
    if (!check->class)
        return RULE_LINES;
    bool agrees = check->class->finding == FINDING_AGREES;
    unsigned others = EVERY_RULE & ~check->class->rules;
    return rule_best_of(&check->group->votes, agrees ? check->class->rules : others ? others : EVERY_RULE);
}

void counts_add_checks(const struct run *run, const struct node *node, struct verdict *verdict)
{
    const struct known_content *content = node_content(node);
    for (const struct count_check *check = content ? content->checks : NULL; check; check = check->next) {
        enum finding finding =
            run->options.no_counts || node->kind != NODE_FILE ? FINDING_UNKNOWN : finding_of(check);
        if (!check_is_in_force(check) ||
            verdict->checks.count >= (finding == FINDING_DIFFERS ? 3 : 2) * (size_t)CHECK_LIMIT)
            continue;
        struct check shown = claim_as_check(check->claim);
        shown.has_count = true;
        shown.expected_records = claim_records(check->claim);
        shown.differs = shown.count_differs = finding == FINDING_DIFFERS;
        if (finding <= FINDING_DIFFERS && (facts_have_records(&content->facts) || is_of_lines_only(check))) {
            enum count_rule rule = rule_of(check);
            shown.counted = rule_as_reported(&check->group->votes, rule);
            shown.records =
                shown.differs ? rule_records(rule, &content->facts.count) : shown.expected_records;
        }
        PUSH(verdict->checks, shown);
    }
}

void counts_explain(const struct node *node, struct buffer *reason)
{
    const struct count_check *check = node_content(node)->checks;
    while (check && !(check_is_in_force(check) && finding_of(check) == FINDING_DIFFERS))
        check = check->next;
    if (!check || !check->class || !check->class->rules)
        return;
    const struct rule_votes *votes = &check->group->votes;
    enum count_rule fitting = rule_best_of(votes, check->class->rules);
    buffer_format(reason, "; it would agree %s, but ", counted_text(rule_as_reported(votes, fitting)));
    buffer_text(reason, votes->files[rule_of(check)] ? "the other files are not counted so"
                                                     : "no other file shows that the vendor counts so");
}

int64_t counts_beside_trailer(const struct node *node)
{
    const struct known_content *content = node_content(node);
    return rule_records(rule_of(content->trailer_check), &content->facts.count);
}

bool counts_await_rule(const struct node *node)
{
    const struct known_content *content = node_content(node);
    if (!content || node->status != STATUS_PENDING)
        return false;
    bool awaits = content->trailer_check && finding_of(content->trailer_check) == FINDING_UNKNOWN;
    for (const struct count_check *check = content->checks; check; check = check->next)
        awaits |= check->class && check->class->finding == FINDING_UNKNOWN;
    return awaits;
}

static enum header_use header_use_of(const struct count_check *check)
{
    if (!check_is_in_force(check) || !check->class || check->class->finding != FINDING_AGREES)
        return HEADER_USE_UNKNOWN;
    unsigned rules = check->class->rules;
    if (rules & RULE_BIT(RULE_DATA_AFTER_DOUBTFUL_HEADER))
        return rules & RULE_BIT(RULE_ALL_RECORDS) ? HEADER_USE_UNKNOWN : HEADER_NOT_COUNTED;
    return rules_lead(&check->group->votes, rules) < LEAD_OF_TWO_FILES ? HEADER_MAY_BE_COUNTED
                                                                       : HEADER_COUNTED;
}

enum header_use counts_header_use(const struct node *node)
{
    const struct known_content *content = node_content(node);
    enum header_use use = HEADER_USE_UNKNOWN;
    for (const struct count_check *check = content ? content->checks : NULL; check; check = check->next)
        use = MAX(use, header_use_of(check));
    return use;
}
