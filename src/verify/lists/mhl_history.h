/* ASC MHL histories. Each is a folder "ascmhl" inside the one that it describes, with a list for each
 * generation. A generation may rename files that earlier ones list, so they are read from the latest to the
 * first. */
#ifndef SUMSIGHT_VERIFY_LISTS_MHL_HISTORY_H
#define SUMSIGHT_VERIFY_LISTS_MHL_HISTORY_H

#include "../request.h"

/* The renames of the generations that have been read, the latest first. */
struct later_renames {
    VECTOR(struct map) generations; /* old path -> new path */
};

bool mhl_is_generation(const struct node *node);
/* For the planner's thread, unlocked. Loads the generations of any number of histories, and reorders them. */
void mhl_load_generations(struct request_state *request, struct nodes *generations);
/* The folder that a parsed list's paths start from, if it is in a history or a collection; else its own. */
struct node *mhl_described_folder(const struct list_location *location, struct parsed *parsed);

/* Gives the entries the names that their files have now. */
void later_renames_apply(const struct later_renames *renames, struct parsed *parsed);
void later_renames_add(struct later_renames *renames, const struct parsed *parsed);

#endif
