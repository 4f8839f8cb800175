#include "rules.h"

/* Lines and records that differ by less may agree with a list because as many records were lost. */
#define CHANCE_DIFFERENCE 10

static int64_t lines_of(const struct record_count *count)
{
    return count->format == RECORDS_PARQUET ? count->records : count->lines;
}

int64_t record_count_data(const struct record_count *count)
{
    return count->records - count->headers - count->trailers;
}

int64_t rule_records(enum count_rule rule, const struct record_count *count)
{
    int64_t data = record_count_data(count);
    switch (rule) {
    case RULE_DATA_AFTER_DOUBTFUL_HEADER:
        return MAX(data - count->may_have_header, 0);
    case RULE_DATA:
        return data;
    case RULE_WITH_LAST_HEADER:
        return data + MIN(count->headers, 1);
    case RULE_WITH_HEADERS:
        return data + count->headers;
    case RULE_WITH_TRAILERS:
        return data + count->trailers;
    case RULE_LINES_WITHOUT_HEADERS:
        return lines_of(count) - count->headers - count->trailers;
    case RULE_LINES:
        return lines_of(count);
    default:
        return count->records;
    }
}

unsigned rules_that_fit(const struct record_count *count, int64_t listed)
{
    unsigned rules = 0;
    for (enum count_rule rule = 0; rule < RULE_COUNT; rule++) {
        int64_t records = rule_records(rule, count);
        /* wc -l counts line ends. */
        bool fits_line_ends = RULE_BIT(rule) & LINE_RULES && count->lacks_line_end && records - 1 == listed;
        rules |= records == listed || fits_line_ends ? RULE_BIT(rule) : 0;
    }
    return rules;
}

void rule_votes_add(struct rule_votes *votes, const struct record_count *count, unsigned rules)
{
    for (enum count_rule rule = 0; rule < RULE_COUNT; rule++)
        votes->files[rule] += !!(rules & RULE_BIT(rule));
    votes->has_line_evidence |= rules & LINE_RULES && lines_of(count) - count->records >= CHANCE_DIFFERENCE;
    votes->has_trailers |= count->trailers > 0;
}

void rule_votes_remove(struct rule_votes *votes, unsigned rules)
{
    for (enum count_rule rule = 0; rule < RULE_COUNT; rule++)
        votes->files[rule] -= !!(rules & RULE_BIT(rule));
}

/* A file is worth 2. An unusual rule must fit two files more than any usual one, or else any file that is one
 * record short could be excused by some rule. */
static int64_t score(const struct rule_votes *votes, enum count_rule rule)
{
    int64_t handicap = RULE_BIT(rule) & USUAL_RULES ? 0 : 3;
    if (RULE_BIT(rule) & LINE_RULES && votes->is_of_lines)
        handicap = rule == RULE_LINES ? -1 : 1;
    else if (RULE_BIT(rule) & LINE_RULES && votes->has_line_evidence)
        handicap = 1;
    return 2 * votes->files[rule] - handicap;
}

enum count_rule rule_best_of(const struct rule_votes *votes, unsigned rules)
{
    enum count_rule best = RULE_COUNT;
    for (enum count_rule rule = 0; rule < RULE_COUNT; rule++)
        if (rules & RULE_BIT(rule) && (best == RULE_COUNT || score(votes, rule) > score(votes, best)))
            best = rule;
    return best == RULE_COUNT ? RULE_DATA : best;
}

int64_t rules_lead(const struct rule_votes *votes, unsigned rules)
{
    return score(votes, rule_best_of(votes, rules)) - score(votes, rule_best_of(votes, EVERY_RULE & ~rules));
}

enum counted rule_as_reported(const struct rule_votes *votes, enum count_rule rule)
{
    switch (rule) {
    case RULE_ALL_RECORDS:
        return votes->has_trailers ? COUNTED_WITH_HEADER_AND_TRAILER : COUNTED_WITH_HEADER;
    case RULE_WITH_LAST_HEADER:
    case RULE_WITH_HEADERS:
        return COUNTED_WITH_HEADER;
    case RULE_WITH_TRAILERS:
        return COUNTED_WITH_TRAILER;
    case RULE_LINES_WITHOUT_HEADERS:
        return COUNTED_DATA_LINES;
    case RULE_LINES:
        return COUNTED_ALL_LINES;
    default:
        return COUNTED_DATA;
    }
}
