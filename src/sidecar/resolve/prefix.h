/* Entries that carry the publisher's folders in front: absolute paths, URLs and build prefixes. */
#ifndef SUMSIGHT_SIDECAR_PREFIX_H
#define SUMSIGHT_SIDECAR_PREFIX_H

#include "lookup.h"

/* How the entries of one column of one sidecar are to be read. */
struct approach {
    const struct list_location *setting;
    uint8_t group;
    size_t relative_drop;
    struct node *absolute_folder; /* NULL if no common prefix works: each entry then takes its longest tail */
    size_t absolute_drop;
    struct map prefixes; /* those that were then dropped */
    struct buffer scratch;
};

void approach_choose(struct approach *approach, const struct parsed *parsed, bool any_found_as_listed);
/* For an entry that was found by dropping a prefix: whether that is just where the delivery lies. */
bool approach_drops_true_path(struct approach *approach, const struct entry *entry);
struct lead approach_follow(struct approach *approach, const struct entry *entry);
/* The entry's name less what is dropped from it, and the folder that this is relative to; NULL for an
 * absolute name of which nothing is dropped. */
struct node *approach_remainder(const struct approach *approach, const struct entry *entry,
                                struct span *name);

static inline bool leads_to_file(enum outcome outcome)
{
    return outcome == LEADS_TO_FILE || outcome == LEADS_TO_PACKED;
}

#endif
