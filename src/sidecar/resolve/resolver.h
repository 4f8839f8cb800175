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
/* Sets the entries' outcomes by their names alone. sidecar_resolve may still follow. */
void resolver_try_as_written(const struct list_location *location, struct parsed *parsed);
/* Takes one or two numbers off every name, if `count_found` then finds a file. */
typedef size_t count_found_fn(const struct list_location *location, struct parsed *parsed);
bool resolver_split_off_numbers(const struct list_location *location, struct parsed *parsed,
                                count_found_fn *count_found);
/* Adds "a, b or c". */
void lookup_describe_candidates(struct buffer *out, const struct lookup_result *result);
void entry_set_result(struct entry *entry, const struct lookup_result *result);
/* The first such entry gives the list's problem: `why`, and then the candidates if there are any. */
void entry_mark_damaged(struct parsed *parsed, struct entry *entry, const char *why,
                        const struct lookup_result *candidates);
bool entry_has_same_name(const struct entry *a, const struct entry *b);
bool entry_has_count(const struct entry *entry);

/* subject_entries.c */
/* Whether all its entries are about one file, and it is named after a file. */
bool resolver_has_one_subject(const struct list_location *location, const struct parsed *parsed);
/* Whether that file is beside it. */
bool resolver_finds_subject(const struct list_location *location, const struct parsed *parsed);
void resolver_apply_subject(struct resolver *resolver);

/* numbers.c. Once the entries have their files: makes claims or notices of the numbers that are left. */
void resolver_explain_numbers(const struct resolver *resolver);

/* classify.c. The last step: every entry becomes a claim, an error or a notice. */
void resolver_classify_entries(struct resolver *resolver);

/* table_names.c. Finds the files of a control file's entries that give no extension. */
void resolver_find_tables(const struct resolver *resolver);

/* debian.c. Gives a Release file's entries for plain indexes to the compressed ones. */
void resolver_find_packed_indexes(const struct resolver *resolver);

/* encoding.c. Decodes the names of missing files, if the list shows that it is URL-encoded. */
void resolver_decode_missing(struct parsed *parsed);

#endif
