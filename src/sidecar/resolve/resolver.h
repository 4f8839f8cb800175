/* What the steps of resolving a list share. */
#ifndef SUMSIGHT_SIDECAR_RESOLVER_H
#define SUMSIGHT_SIDECAR_RESOLVER_H

#include "prefix.h"

struct resolver {
    const struct list_location *setting;
    struct parsed *parsed;
    VECTOR(struct approach) approaches;
};

/* resolve.c */
struct approach *approach_for(struct resolver *resolver, uint8_t group);
/* Adds "a, b or c". */
void list_candidates(struct buffer *out, const struct lead *lead);

/* dispose.c. The last step: every entry becomes a claim, an error or a notice. */
void dispose_of_entries(struct resolver *resolver);

#endif
