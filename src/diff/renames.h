/* Finding the files and folders that have another path on the new side. */
#ifndef SUMSIGHT_DIFF_RENAMES_H
#define SUMSIGHT_DIFF_RENAMES_H

#include "sumsight/diff.h"

/* Gives partners to the files that have none and no doubt, and adds a change for each renamed folder. */
void diff_find_renames(struct diff *diff);

static inline void pair_files(struct listed_file *old, struct listed_file *new)
{
    old->partner = new;
    new->partner = old;
}

static inline bool is_unpaired(const struct listed_file *file)
{
    return !file->partner && !file->doubt;
}

#endif
