/* What the steps of resolving a list share. */
#ifndef SUMSIGHT_SIDECAR_RESOLVER_H
#define SUMSIGHT_SIDECAR_RESOLVER_H

#include "prefix.h"

struct resolver {
    const struct list_location *location;
    struct parsed *parsed;
    VECTOR(struct prefix_rule) rules;
};

/* resolve.c */
struct prefix_rule *resolver_rule_for(struct resolver *resolver, uint8_t group);
/* Adds "a, b or c". */
void lookup_describe_candidates(struct buffer *out, const struct lookup_result *result);

/* numbers.c. Once the entries have their files: makes claims or notices of the numbers that are left. */
void resolver_explain_numbers(const struct resolver *resolver);

/* classify.c. The last step: every entry becomes a claim, an error or a notice. */
void resolver_classify_entries(struct resolver *resolver);

/* table_names.c. Finds the files of a control file's entries that give no extension. */
void resolver_find_tables(const struct resolver *resolver);

#endif
