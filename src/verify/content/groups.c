/* Which counts one rule is to fit. */
#include "counts.h"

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

void range_widen(struct range *range, int64_t value)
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
        range_widen(&check->group->listed, claim_records(claim));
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

static struct count_group *group_of_trailer(struct run *run, const struct node *node)
{
    struct buffer key = { 0 };
    buffer_char(&key, 'T');
    sisters_key_of_node(&key, node);
    struct count_group *group = group_for(run, &key, true);
    group->is_of_trailers = true;
    return group;
}

void groups_add_trailer_check(struct run *run, struct node *node, struct known_content *content)
{
    content->trailer_check = new_check(run, node, NULL, group_of_trailer(run, node));
}

bool check_is_in_force(const struct count_check *check)
{
    return !check->is_withdrawn && (!check->claim || check->claim->flags & CLAIM_RECORDS);
}

const struct content_facts *check_facts(const struct count_check *check)
{
    return &node_content(check->node)->facts;
}

static int64_t listed_records(const struct count_check *check, const struct content_facts *facts)
{
    return check->claim ? claim_records(check->claim) : facts->count.trailer_count;
}

unsigned check_fitting_rules(const struct count_check *check, const struct content_facts *facts)
{
    unsigned rules = rules_that_fit(&facts->count, listed_records(check, facts));
    /* A trailer that counts itself, with no header to count, is as unusual as RULE_WITH_TRAILERS. */
    return !check->claim && !facts->count.headers ? rules & ~RULE_BIT(RULE_ALL_RECORDS) : rules;
}

bool counts_share_rule(struct run *run, const struct node *a, const struct node *b)
{
    const struct known_content *ours = node_content(a), *theirs = node_content(b);
    for (const struct count_check *check = ours ? ours->checks : NULL; check && theirs; check = check->next)
        for (const struct count_check *other = theirs->checks; other; other = other->next)
            if (check->group == other->group)
                return true;
    return ours && counts_trailer_finding(run, a) == FINDING_UNKNOWN &&
           ours->trailer_check->group == group_of_trailer(run, b);
}
