/* The ways in which vendors count a file's records, and choosing the one that fits a list's files. These are
 * pure functions. */
#ifndef SUMSIGHT_VERIFY_CONTENT_RULES_H
#define SUMSIGHT_VERIFY_CONTENT_RULES_H

#include "sumsight/verify.h"

/* Of two that fit equally well, the earlier is taken. It gives the lower count, since a file is more likely
 * to lack a record than to have one too many. */
enum count_rule {
    RULE_DATA_AFTER_DOUBTFUL_HEADER,
    RULE_DATA,
    RULE_ALL_RECORDS,
    /* Few vendors count in the following ways, so they need more evidence. */
    RULE_WITH_LAST_HEADER,
    RULE_WITH_HEADERS,
    RULE_WITH_TRAILERS,
    RULE_LINES_WITHOUT_HEADERS,
    RULE_LINES,
    RULE_COUNT
};

#define RULE_BIT(rule) (1U << (rule))
#define EVERY_RULE (RULE_BIT(RULE_COUNT) - 1)
#define DATA_RULES (RULE_BIT(RULE_DATA_AFTER_DOUBTFUL_HEADER) | RULE_BIT(RULE_DATA))
#define USUAL_RULES (DATA_RULES | RULE_BIT(RULE_ALL_RECORDS))
#define LINE_RULES (RULE_BIT(RULE_LINES_WITHOUT_HEADERS) | RULE_BIT(RULE_LINES))

/* A lead of so much is not waited on: it is that of three files. */
#define DECISIVE_LEAD 6
#define LEAD_OF_TWO_FILES 4

/* How many of a list's files each rule fits. A zeroed one has no files. */
struct rule_votes {
    int64_t files[RULE_COUNT];
    bool is_of_lines; /* the list says that it counts lines */
    bool
        has_line_evidence; /* a count of lines fits where it is too far from the records to do so by chance */
    bool has_trailers;
};

int64_t rule_records(enum count_rule rule, const struct record_count *count);
/* The set of rules by which the content has the listed number of records. */
unsigned rules_that_fit(const struct record_count *count, int64_t listed);

/* Adds a file that those rules fit. */
void rule_votes_add(struct rule_votes *votes, const struct record_count *count, unsigned rules);
void rule_votes_remove(struct rule_votes *votes, unsigned rules);
/* The best supported of a set of rules, which must not be empty. */
enum count_rule rule_best_of(const struct rule_votes *votes, unsigned rules);
/* By how much the best of the set is ahead of the best of the others: 2 for each file. The set must be
 * neither empty nor full. */
int64_t rules_lead(const struct rule_votes *votes, unsigned rules);
/* What reports call the rule. */
enum counted rule_as_reported(const struct rule_votes *votes, enum count_rule rule);

#endif
