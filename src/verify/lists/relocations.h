/* Entries that were taken to mean a file at another path than the one that they give: in another letter case,
 * or without a prefix. Such a file cannot also be the one that another entry gives by its own path. Lists are
 * read side by side, so that is decided once all of them are known. Both calls are locked. */
#ifndef SUMSIGHT_VERIFY_LISTS_RELOCATIONS_H
#define SUMSIGHT_VERIFY_LISTS_RELOCATIONS_H

#include "../request.h"

struct relocation {
    struct node *node;
    struct claim *first_claim, *last_claim; /* its part of the node's chain */
    struct node *folder;                    /* that the name is relative to; NULL for an absolute one */
    const char *name;
    const struct notice_topic *notice; /* NULL if it needs none */
    uint32_t prefix_length;            /* of the part of the name that was dropped */
    uint16_t entry_flags;
    bool is_only_decoded; /* from URL encoding */
    bool lost;            /* its file has gone to another entry */
};

/* Call it before the entry's claims are attached. */
void relocation_add(struct run *run, const struct list_location *location, const struct entry *entry);
/* Once every list is known: entries that lose their file become missing files. */
void relocations_review(struct request_state *request);

#endif
