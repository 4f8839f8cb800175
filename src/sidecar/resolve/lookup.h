/* Finding the file that one name means. */
#ifndef SUMSIGHT_SIDECAR_LOOKUP_H
#define SUMSIGHT_SIDECAR_LOOKUP_H

#include "../entry_name.h"
#include "sumsight/sidecar_resolve.h"

enum outcome {
    LEADS_NOWHERE,
    LEADS_TO_FILE,
    LEADS_TO_PACKED, /* the name is on disk only with .gz or the like added */
    LEADS_OUTSIDE,
    LEADS_TO_BARRIER, /* a folder on the way cannot be listed or entered */
    LEADS_TO_SEVERAL,
    LEADS_TO_EXCLUDED, /* a folder on the way is excluded */
    LEADS_TO_DAMAGE,   /* the entry has been made an error on its list */
};

#define CANDIDATE_LIMIT 5
#define DISTANCE_PER_DROPPED_FOLDER 256

struct lead {
    enum outcome outcome;
    unsigned distance;
    bool other_case;
    struct node *nodes[CANDIDATE_LIMIT]; /* the file, the barrier, or the candidates */
    size_t count;
};

/* Tries the name as it is, then ever more loosely. */
struct lead look_up(struct tree *tree, struct node *folder, struct span name, unsigned entry_flags);

/* Adds the path without "." and inner "..", and moves *folder up for leading ones. False if it leaves the
 * tree. */
bool path_simplify(struct buffer *out, struct node **folder, struct span path);

#endif
