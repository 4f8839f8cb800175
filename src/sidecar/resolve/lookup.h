/* Looking up one listed name in the tree. */
#ifndef SUMSIGHT_SIDECAR_LOOKUP_H
#define SUMSIGHT_SIDECAR_LOOKUP_H

#include "../entry_name.h"
#include "sumsight/sidecar_resolve.h"

enum lookup_outcome {
    LOOKUP_NOT_FOUND,
    LOOKUP_FOUND,
    LOOKUP_FOUND_COMPRESSED, /* found only with .gz or the like added */
    LOOKUP_FOUND_ENCRYPTED,  /* found only with .gpg or the like added */
    LOOKUP_OUTSIDE,
    LOOKUP_UNREADABLE, /* a folder on the way cannot be listed or entered */
    LOOKUP_AMBIGUOUS,
    LOOKUP_EXCLUDED,      /* a folder on the way is excluded */
    LOOKUP_ENTRY_DAMAGED, /* set later, when the entry is made an error on its list */
};

#define CANDIDATE_LIMIT 5
#define DISTANCE_PER_DROPPED_FOLDER 256

struct lookup_result {
    enum lookup_outcome outcome;
    unsigned distance;
    bool other_case, was_decoded;
    struct node *nodes[CANDIDATE_LIMIT]; /* the file, the unreadable folder, or the candidates */
    size_t count;
};

/* Tries the name as it is; then tidied and decoded; then ignoring case and Unicode form; then split,
 * compressed or encrypted. `distance` grows with each alteration. */
struct lookup_result lookup_name(const struct list_location *location, struct node *folder, struct span name,
                                 unsigned entry_flags);

/* Adds the path without "." and inner "..", and moves *folder up for leading ones. False if it leaves the
 * tree. */
bool lookup_simplify_path(struct buffer *out, struct node **folder, struct span path);

#endif
