/* Finding the parts of a split file in a folder, by their names and sizes. It does not depend on a run. */
#ifndef SUMSIGHT_VERIFY_SPLIT_SERIES_H
#define SUMSIGHT_VERIFY_SPLIT_SERIES_H

#include "numbering.h"
#include "sumsight/scan.h"

struct series_member {
    struct node *node;
    int64_t index;
};

struct series {
    struct part_ending ending; /* of one member */
    struct numbering numbering;
    VECTOR(struct series_member) members; /* the parts that are there, in order */
    int64_t first_index, last_index;      /* of the parts that the names call for, there or not */
    int64_t usual_size;                   /* of a part; 0 if they were not cut by size */
    const struct node *short_part;        /* the only one before the last that is smaller, or NULL */
};

/* Looks in a scanned folder, and inspects the candidates, so it may block. Returns how many series there are:
 * 0, 1, or 2 for several, of which the first is the longest. The caller frees the members of each. */
size_t series_find(struct tree *tree, const struct node *folder, struct span whole_name,
                   struct series found[2]);
/* Adds the name that a part has, or would have. False if there can be no such part. */
bool series_part_name(const struct series *series, struct span whole_name, int64_t index, struct buffer *out);

#endif
