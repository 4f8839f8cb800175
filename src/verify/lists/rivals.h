/* Stray lists that want the same file. They share it if they plainly mean one file, as md5/x.md5 and
 * sha256/x.sha256 do. Otherwise one of them is about a file that did not come, and neither gets it. The
 * answer does not depend on the order in which they are added. */
#ifndef SUMSIGHT_VERIFY_LISTS_RIVALS_H
#define SUMSIGHT_VERIFY_LISTS_RIVALS_H

#include "sumsight/sidecar_placement.h"

/* A zeroed one is empty. */
struct rivals {
    struct map files;
    struct arena arena;
};

/* Adds the entries that have found a file. Only lists of one origin, such as one resend, are rivals. */
void rivals_add_list(struct rivals *rivals, const struct list_location *location, const struct parsed *parsed,
                     unsigned origin);
bool rivals_contest(const struct rivals *rivals, const struct node *file, unsigned origin);
void rivals_free(struct rivals *rivals);

#endif
