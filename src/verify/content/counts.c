/* Each counted file votes for the rules that fit it. Files that the same rules fit form a class, which is
 * judged as one: at once if the votes are decisive, and otherwise when no more are to come. So the final
 * verdicts do not depend on the order of the reads, and no file is a match while that is in doubt. */
#include "../schedule.h"
#include "content.h"
#include "rules.h"

#include <string.h>

/* How many files that were not asked about are counted, at most, to decide a rule. */
#define EXTRA_READ_LIMIT 8

enum vote_state {
    VOTE_NONE,    /* it is not to be counted, or its count shows nothing */
    VOTE_AWAITED, /* it will be counted */
    VOTE_CAST,
    VOTE_CAST_ASIDE, /* it was counted only to decide the rule, and is not judged */
};

struct count_check {
    struct count_check *next;
    struct node *node;
    const struct claim *claim; /* NULL for the file's own trailer */
    struct count_group *group;
    struct count_class *class; /* NULL until it is counted, and if its count needs no rule */
    uint8_t state, voted_rules;
    bool is_withdrawn, was_read_aside;
};

struct count_class {
    struct count_class *next;
    unsigned rules;
    enum finding finding;
    VECTOR(struct count_check *) members; /* and those that have left it */
};

struct range {
    int64_t least, most;
};

/* The counts that one rule is to fit. */
struct count_group {
    struct rule_votes votes;
    size_t awaited, cast; /* of its checks */
    struct count_class *classes;
    VECTOR(struct count_check *) checks;
    struct range listed, counted; /* of the lists' numbers, and of the voters' data records */
    bool joins_lists;             /* each of its counts has a list, or a trailer, to itself */
    bool is_of_trailers;
    bool is_guessed; /* its numbers may be no counts at all */
    bool is_unsettled;
};

struct counts {
    struct map by_key;
    VECTOR(struct count_group *) groups, unsettled;
};

struct counts *counts_new(void)
{
    return xcalloc(1, sizeof(struct counts));
}

void counts_free(struct counts *counts)
{
    EACH (i, counts->groups) {
        struct count_group *group = counts->groups.items[i];
        for (struct count_class *class = group->classes; class; class = class->next)
            free(class->members.items);
        free(group->checks.items);
    }
    free(counts->groups.items);
    free(counts->unsettled.items);
    map_free(&counts->by_key);
    free(counts);
}

static void widen(struct range *range, int64_t value)
{
    *range = (struct range){ MIN(range->least, value), MAX(range->most, value) };
}

/* Frees the key. */
static struct count_group *group_for(struct run *run, struct buffer *key, bool joins_lists)
{
    struct count_group **group = (struct count_group **)map_put(&run->counts->by_key, key->data, key->length);
    buffer_free(key);
    if (!*group) {
        *group = arena_alloc(&run->arena, sizeof **group);
        (*group)->joins_lists = joins_lists;
        (*group)->listed = (*group)->counted = (struct range){ INT64_MAX, -1 };
        PUSH(run->counts->groups, *group);
    }
    return *group;
}

/* A list of one file cannot show its vendor's rule, so it is joined with the others of its kind: those with
 * the same ending, in the same folder or in folders that differ only by a date or number. */
static struct count_group *group_of_list(struct run *run, const struct claim *claim)
{
    const struct sidecar *list = claim->sidecar;
    bool is_of_one_file = list->counts.claims == 1;
    struct buffer key = { 0 };
    buffer_char(&key, claim->flags & CLAIM_LINES ? 'L' : 'R');
    buffer_char(&key, claim->flags & CLAIM_GUESSED ? '?' : '=');
    buffer_char(&key, is_of_one_file ? '1' : 'n');
    if (!is_of_one_file) {
        buffer_add(&key, &list, sizeof(struct sidecar *));
        return group_for(run, &key, false);
    }
    struct span rest = span_of(list->path);
    while (span_index(rest, '/') < rest.length) {
        struct span folder = span_split(&rest, '/');
        struct span value =
            span_from(folder, span_index(folder, '=') < folder.length ? span_index(folder, '=') + 1 : 0);
        if (span_strip(value, "0123456789-_.T", "").length)
            buffer_format(&key, "%.*s/", (int)folder.length, folder.at);
    }
    buffer_add(&key, path_extension(rest).at, path_extension(rest).length);
    return group_for(run, &key, true);
}

static struct count_check *new_check(struct run *run, struct node *node, const struct claim *claim,
                                     struct count_group *group)
{
    struct count_check *check = arena_alloc(&run->arena, sizeof *check);
    *check = (struct count_check){ .node = node, .claim = claim, .group = group };
    PUSH(group->checks, check);
    return check;
}

void counts_add_claims(struct run *run, struct node *node, const struct claim *claims,
                       const struct claim *end)
{
    for (const struct claim *claim = claims; claim != end; claim = claim->next) {
        if (!(claim->flags & CLAIM_RECORDS))
            continue;
        struct known_content *content = node_content_of(run, node);
        struct count_check *check = new_check(run, node, claim, group_of_list(run, claim));
        check->group->votes.is_of_lines = claim->flags & CLAIM_LINES;
        widen(&check->group->listed, claim_records(claim));
        check->group->is_guessed = claim->flags & CLAIM_GUESSED;
        check->next = content->checks;
        content->checks = check;
    }
}

void counts_remove_claims(struct run *run, struct node *node, const struct claim *claims)
{
    const struct known_content *content = node_content(node);
    for (struct count_check *check = content ? content->checks : NULL; check; check = check->next)
        for (const struct claim *claim = claims; claim; claim = claim->next)
            check->is_withdrawn |= check->claim == claim;
    if (content)
        counts_update(run, node);
}

/* A resend's list may have corrected the claim, which is then no count any more. */
static bool is_in_force(const struct count_check *check)
{
    return !check->is_withdrawn && (!check->claim || check->claim->flags & CLAIM_RECORDS);
}

static const struct content_facts *facts_of(const struct count_check *check)
{
    return &node_content(check->node)->facts;
}

static int64_t listed_records(const struct count_check *check, const struct content_facts *facts)
{
    return check->claim ? claim_records(check->claim) : facts->count.trailer_count;
}

static bool has_records(const struct content_facts *facts)
{
    return facts->counting == COUNTING_DONE && facts->count.format >= RECORDS_LINES;
}

/* Any text has lines, if it is those that are listed. */
static bool is_of_lines_only(const struct count_check *check)
{
    const struct content_facts *facts = facts_of(check);
    return facts->counting == COUNTING_DONE && facts->count.format == RECORDS_OTHER_TEXT && check->claim &&
           check->claim->flags & CLAIM_LINES;
}

static unsigned fitting_rules(const struct count_check *check, const struct content_facts *facts)
{
    unsigned rules = rules_that_fit(&facts->count, listed_records(check, facts));
    /* A trailer that counts itself, with no header to count, is as unusual as RULE_WITH_TRAILERS. */
    return !check->claim && !facts->count.headers ? rules & ~RULE_BIT(RULE_ALL_RECORDS) : rules;
}

static enum finding finding_of(const struct count_check *check)
{
    const struct content_facts *facts = facts_of(check);
    if (check->class)
        return check->class->finding;
    if (is_of_lines_only(check))
        return fitting_rules(check, facts) & RULE_BIT(RULE_LINES) ? FINDING_AGREES
               : check->group->is_guessed                         ? FINDING_UNDECIDED
                                                                  : FINDING_DIFFERS;
    if (facts->counting < COUNTING_DONE || has_records(facts))
        return FINDING_UNKNOWN;
    return facts->counting == COUNTING_FAILED ? FINDING_DIFFERS : FINDING_UNDECIDED;
}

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
    if (lead >= DECISIVE_LEAD || lead <= -DECISIVE_LEAD)
        return lead > 0 ? FINDING_AGREES : FINDING_DIFFERS;
    if (!is_final)
        return class->finding;
    /* Two lists may have two authors, so a tie between them shows nothing. */
    if (group->joins_lists && !lead && class->rules & USUAL_RULES)
        return FINDING_AGREES;
    return class->rules & RULE_BIT(rule_best_of(&group->votes, EVERY_RULE)) ? FINDING_AGREES
                                                                            : FINDING_DIFFERS;
}

/* Judges again the files whose class has a new finding, but for one that its caller is about to judge. */
static void decide_classes(struct run *run, struct count_group *group, bool is_final,
                           const struct node *except)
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

static void set_vote(struct count_check *check, enum vote_state state, const struct content_facts *facts)
{
    struct count_group *group = check->group;
    group->awaited += (state == VOTE_AWAITED) - (check->state == VOTE_AWAITED);
    group->cast += (state >= VOTE_CAST) - (check->state >= VOTE_CAST);
    rule_votes_remove(&group->votes, check->voted_rules);
    check->state = (uint8_t)state;
    check->voted_rules = (uint8_t)(state >= VOTE_CAST ? fitting_rules(check, facts) : 0);
    if (state < VOTE_CAST)
        return;
    rule_votes_add(&group->votes, &facts->count, check->voted_rules);
    widen(&group->counted, rule_records(RULE_DATA_AFTER_DOUBTFUL_HEADER, &facts->count));
}

/* The count of a damaged file says nothing about the vendor's rule. */
static bool meets_its_digests(const struct node *node)
{
    for (const struct claim *claim = node->claims; claim; claim = claim->next)
        if (claim->algorithm && !(claim->flags & CLAIM_CONFIRMED))
            return false;
    return true;
}

static enum vote_state state_of(const struct run *run, const struct count_check *check, bool is_sound)
{
    if (!is_in_force(check) || check->node->details->failure)
        return VOTE_NONE;
    if (has_records(facts_of(check)))
        return is_sound ? VOTE_CAST : VOTE_NONE;
    if (check->state == VOTE_CAST_ASIDE)
        return VOTE_CAST_ASIDE;
    return check->claim && content_needs_count(run, check->node) ? VOTE_AWAITED : VOTE_NONE;
}

/* Whether some files agree only if their headers or trailers are counted, and the votes leave that in doubt;
 * or they may yet show a placeholder. */
static bool needs_more_votes(const struct count_group *group)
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
    return group->cast == group->checks.count || !needs_more_votes(group);
}

static void update_check(struct run *run, struct count_check *check, bool is_sound)
{
    struct count_group *group = check->group;
    const struct content_facts *facts = facts_of(check);
    enum vote_state state = state_of(run, check, is_sound);
    struct count_class *class =
        is_in_force(check) && has_records(facts) ? class_for(run, group, fitting_rules(check, facts)) : NULL;
    if (state == check->state && class == check->class)
        return;
    if (class && class != check->class)
        PUSH(class->members, check);
    check->class = class;
    if (state != VOTE_CAST_ASIDE)
        set_vote(check, state, facts);
    mark_unsettled(run, group);
    decide_classes(run, group, has_every_vote(run, group), check->node);
}

static void add_trailer_check(struct run *run, struct node *node, struct known_content *content)
{
    struct buffer key = { 0 };
    buffer_char(&key, 'T');
    sisters_key(&key, node);
    content->trailer_check = new_check(run, node, NULL, group_for(run, &key, true));
    content->trailer_check->group->is_of_trailers = true;
}

void counts_update(struct run *run, struct node *node)
{
    struct known_content *content = node_content(node);
    bool has_trailer = run->options.deep && has_records(&content->facts) &&
                       content->facts.count.trailer_count >= 0 && !node->role && !node_whole(node);
    if (has_trailer && !content->trailer_check)
        add_trailer_check(run, node, content);
    bool is_sound = meets_its_digests(node);
    if (content->trailer_check) {
        content->trailer_check->is_withdrawn = !has_trailer;
        update_check(run, content->trailer_check, is_sound);
    }
    for (struct count_check *check = content->checks; check && !run->options.no_counts; check = check->next)
        update_check(run, check, is_sound);
}

static unsigned findings_of(const struct node *node)
{
    const struct known_content *content = node_content(node);
    unsigned findings = 0;
    for (const struct count_check *check = content ? content->checks : NULL; check; check = check->next)
        findings |= is_in_force(check) ? 1U << finding_of(check) : 0;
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
           (node_content(node)->facts.counting == COUNTING_DONE || meets_its_digests(node));
}

bool counts_claim_differs(const struct run *run, const struct node *node, const struct claim *claim)
{
    const struct known_content *content =
        claim->flags & CLAIM_RECORDS && !run->options.no_counts ? node_content(node) : NULL;
    for (const struct count_check *check = content ? content->checks : NULL; check; check = check->next)
        if (check->claim == claim && is_in_force(check))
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
        if (!is_in_force(check) ||
            verdict->checks.count >= (finding == FINDING_DIFFERS ? 3 : 2) * (size_t)CHECK_LIMIT)
            continue;
        struct check shown = claim_as_check(check->claim);
        shown.has_count = true;
        shown.expected_records = claim_records(check->claim);
        shown.differs = shown.count_differs = finding == FINDING_DIFFERS;
        if (finding <= FINDING_DIFFERS && content->facts.counting == COUNTING_DONE) {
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
    while (check && !(is_in_force(check) && finding_of(check) == FINDING_DIFFERS))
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

bool counts_share_rule(const struct node *a, const struct node *b)
{
    const struct known_content *ours = node_content(a), *theirs = node_content(b);
    for (const struct count_check *check = ours ? ours->checks : NULL; check && theirs; check = check->next)
        for (const struct count_check *other = theirs->checks; other; other = other->next)
            if (check->group == other->group)
                return true;
    return false;
}

/* Small files are cheap to read, and show the rule as well as large ones. */
static struct count_check *smallest_unread(const struct run *run, const struct count_group *group,
                                           may_read_fn *may_read)
{
    struct count_check *smallest = NULL;
    EACH (i, group->checks) {
        struct count_check *check = group->checks.items[i];
        const struct node *node = check->node;
        if (is_in_force(check) && !check->was_read_aside && !facts_of(check)->counting &&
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
    for (size_t reads = 0; reads < EXTRA_READ_LIMIT && needs_more_votes(group) &&
                           (check = smallest_unread(run, group, may_read));
         reads++) {
        struct content_facts facts;
        check->was_read_aside = true;
        run_unlock(run);
        tree_inspect(run->tree, &check->node, 1);
        bool is_counted = records_of_file(run->tree, check->node, throttle, &facts, &(struct error){ 0 });
        run_lock(run);
        if (is_counted && has_records(&facts) && check->state < VOTE_CAST)
            set_vote(check, VOTE_CAST_ASIDE, &facts);
    }
}

static void settle_group(struct run *run, struct count_group *group, may_read_fn *may_read)
{
    read_more_votes(run, group, may_read);
    if (!run->throttle.cancelled)
        decide_classes(run, group, true, NULL);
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
