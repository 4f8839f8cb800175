/* The digests that a run keeps for a node, and those that it still needs. All of these are locked. */
#ifndef SUMSIGHT_VERIFY_DIGESTS_H
#define SUMSIGHT_VERIFY_DIGESTS_H

#include "state.h"

bool node_digest(const struct node *node, struct method method, struct digest *digest);
/* What is known of a file's content. False if nothing is, or if it cannot be relied on. */
bool node_cached_digests(const struct node *node, struct cached_digests *cached);
/* Replaces the set with all that are known of its own bytes, and not of its unpacked content. */
void digests_of_file(const struct node *node, struct digests *digests);
void digests_store(struct run *run, struct node *node, const struct digest *digest);
/* Confirms the claims that were added after their digests were computed. */
void digests_confirm_claims(struct node *node);
/* Replaces the set with what has yet to be computed. With `alternatives`, that includes the other algorithms
 * that an unlabelled digest may be of. */
void digests_missing(const struct run *run, const struct node *node, bool alternatives, struct methods *set);

/* The stamp under which its digests are kept. It tells a resent file from the one that it replaces, which on
 * a server may have the same size and time. */
uint64_t node_cache_stamp(const struct node *node);

#endif
