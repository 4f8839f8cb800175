/* What a run knows of its files' content besides their digests, and what follows from that. All of these are
 * locked, unless they say otherwise. */
#ifndef SUMSIGHT_VERIFY_CONTENT_CONTENT_H
#define SUMSIGHT_VERIFY_CONTENT_CONTENT_H

#include "../state.h"
#include "sumsight/fetch.h"

/* Only a file that is counted or suspect has one. */
struct known_content {
    struct content_facts facts;
    struct count_check *checks; /* of the counts that lists give for it */
    struct count_check *trailer_check;
    bool has_other_columns;
    bool owns_deep_error; /* details->deep_error is one that content_update set */
};

/* facts.c */

/* NULL if it has none. */
struct known_content *node_content(const struct node *node);
struct known_content *node_content_of(struct run *run, struct node *node) NEVER_NULL;
enum suspicion node_suspicion(const struct node *node);
/* Whether it has been counted, and is of a format that has records. */
bool facts_have_records(const struct content_facts *facts);
/* Whether its records have yet to be counted. */
bool content_needs_count(const struct run *run, const struct node *node);
/* Takes what a read has shown. A read that did not count leaves an earlier count as it is. */
void content_store(struct run *run, struct node *node, const struct content_facts *facts);
/* Call it before the node is judged. */
void content_update(struct run *run, struct node *node);
/* The notice on a file's content, if it has one of that kind; otherwise NULL. */
const struct notice_topic *content_notice(const struct run *run, const struct node *node,
                                          enum notice_kind kind);

/* groups.c, votes.c, findings.c and settle.c: listed counts beside the files' own, by one rule for each list.
 */

struct counts *counts_new(void) NEVER_NULL;
void counts_free(struct counts *counts);
/* For a chain of claims, up to `end`, that has just been put on a node; and for one that has been taken off.
 */
void counts_add_claims(struct run *run, struct node *node, const struct claim *claims,
                       const struct claim *end);
void counts_remove_claims(struct run *run, struct node *node, const struct claim *claims);
void counts_update(struct run *run, struct node *node);
/* What all of a node's listed counts come to. One that cannot be checked agrees, and gets a notice. */
enum finding counts_finding(const struct run *run, const struct node *node);
/* Likewise for the count in its own trailer, which only --deep checks. */
enum finding counts_trailer_finding(const struct run *run, const struct node *node);
/* Whether a list gives a count for it; and whether one was checked, and all agree. */
bool counts_are_listed(const struct node *node);
bool counts_agree(const struct run *run, const struct node *node);
bool counts_are_unchecked(const struct node *node);
/* Whether one differs, and not just because damage on the way keeps the records from being read. */
bool counts_differ(const struct node *node);
bool counts_claim_differs(const struct run *run, const struct node *node, const struct claim *claim);
/* Adds a check for each listed count. */
void counts_add_checks(const struct run *run, const struct node *node, struct verdict *verdict);
/* For a count that differs: adds why another way of counting does not excuse it, if one would fit. */
void counts_explain(const struct node *node, struct buffer *reason);
/* The records of a file whose trailer is wrong, by the rule of its sisters. */
int64_t counts_beside_trailer(const struct node *node);

/* Decides every list's rule, or that of one node's lists, by the files that have been counted. First it
 * counts a few that were not asked about, if a file may be short by just its header and `may_read` allows
 * them; then it lets go of the lock. */
typedef bool may_read_fn(const struct run *run, const struct node *node);
void counts_settle(struct run *run, struct node *only, may_read_fn *may_read);
/* Whether a node has been counted, and is pending until more of its list's files are. */
bool counts_await_rule(const struct node *node);
/* Whether reading `b` may help to decide a rule of `a`. */
bool counts_share_rule(struct run *run, const struct node *a, const struct node *b);
enum header_use counts_header_use(const struct node *node);

/* sisters.c */

/* sisters_key, of its path. */
void sisters_key_of_node(struct buffer *key, const struct node *node);
/* Sets has_other_columns on each file whose columns are not those of most of its sisters among them. */
void sisters_compare_columns(const struct nodes *files);

#endif
