/* What the files that check counts share. All of it is in the run's arena, and under the run's lock. */
#ifndef SUMSIGHT_VERIFY_CONTENT_COUNTS_H
#define SUMSIGHT_VERIFY_CONTENT_COUNTS_H

#include "content.h"
#include "rules.h"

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

/* groups.c */

void range_widen(struct range *range, int64_t value);
void groups_add_trailer_check(struct run *run, struct node *node, struct known_content *content);
/* A resend's list may have corrected the claim, which is then no count any more. */
bool check_is_in_force(const struct count_check *check);
const struct content_facts *check_facts(const struct count_check *check);
/* The set of rules by which such content has the check's number of records. */
unsigned check_fitting_rules(const struct count_check *check, const struct content_facts *facts);

/* votes.c */

/* The count of a damaged file says nothing about the vendor's rule. */
bool node_meets_its_digests(const struct node *node);
void votes_set(struct count_check *check, enum vote_state state, const struct content_facts *facts);
/* Whether some files agree only if their headers or trailers are counted, and the votes leave that in doubt;
 * or they may yet show a placeholder. */
bool votes_are_too_few(const struct count_group *group);
/* Judges again the files whose class has a new finding, but for one that its caller is about to judge. */
void votes_decide(struct run *run, struct count_group *group, bool is_final, const struct node *except);

#endif
