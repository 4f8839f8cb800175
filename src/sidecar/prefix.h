/* Entries that carry the publisher's folders in front: absolute paths, URLs and build prefixes. */
#ifndef SUMSIGHT_SIDECAR_PREFIX_H
#define SUMSIGHT_SIDECAR_PREFIX_H

#include "lookup.h"

/* How the entries of one column of one sidecar are to be read. */
struct approach {
    const struct setting *setting;
    uint8_t group;
    size_t relative_drop;
    struct node *absolute_folder;
    size_t absolute_drop;
    bool each_alone;     /* no common prefix works, so each absolute entry takes its longest tail */
    struct map prefixes; /* those that were then dropped */
};

void approach_choose(struct approach *approach, const struct parsed *parsed, bool any_found_as_listed);
bool entry_is_absolute(const struct setting *setting, const struct entry *entry);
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
