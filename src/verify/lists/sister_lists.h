/* Lists that are shaped alike: in one format and algorithm, and named alike or side by side. The caller
 * guards the map, which starts zeroed. */
#ifndef SUMSIGHT_VERIFY_LISTS_SISTER_LISTS_H
#define SUMSIGHT_VERIFY_LISTS_SISTER_LISTS_H

#include "sumsight/sidecar_resolve.h"

enum sisterhood {
    SISTER_NONE,
    SISTER_RELOCATED, /* every sister found its files elsewhere than it says */
    SISTER_AS_WRITTEN,
};

/* Adds a list that has found a file. */
void sister_lists_add(struct map *shapes, const struct list_location *location, const struct parsed *parsed);
enum sisterhood sister_lists_find(const struct map *shapes, const struct list_location *location,
                                  const struct parsed *parsed);
/* Whether other lists in a list's folder find data there, which shows that it is no side folder. */
bool sister_lists_cover_own_folder(const struct map *shapes, const struct list_location *location);

#endif
