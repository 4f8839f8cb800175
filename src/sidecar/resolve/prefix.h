/* Entries that start with folders that exist only at the publisher: absolute paths, URLs and build prefixes.
 */
#ifndef SUMSIGHT_SIDECAR_PREFIX_H
#define SUMSIGHT_SIDECAR_PREFIX_H

#include "lookup.h"

/* How many leading folders to drop from the entries in one group of one sidecar, and where the rest starts.
 */
struct prefix_rule {
    const struct list_location *location;
    uint8_t group;
    size_t relative_drop;
    struct node
        *absolute_folder; /* NULL if no common prefix works: each entry then drops as little as it can */
    size_t absolute_drop;
    struct map prefixes; /* the prefixes that were dropped in that case */
    struct buffer scratch;
};

void prefix_rule_choose(struct prefix_rule *rule, const struct parsed *parsed, bool any_found_as_listed);
/* For an entry that was found by dropping a prefix: whether that prefix is the end of the folder's real path.
 */
bool prefix_rule_drops_real_path(struct prefix_rule *rule, const struct entry *entry);
struct lookup_result prefix_rule_look_up(struct prefix_rule *rule, const struct entry *entry);
/* The entry's name less what is dropped from it, and the folder that this is relative to; NULL for an
 * absolute name of which nothing is dropped. */
struct node *prefix_rule_remainder(const struct prefix_rule *rule, const struct entry *entry,
                                   struct span *name);

static inline bool lookup_found_file(enum lookup_outcome outcome)
{
    return outcome == LOOKUP_FOUND || outcome == LOOKUP_FOUND_COMPRESSED || outcome == LOOKUP_FOUND_ENCRYPTED;
}

#endif
