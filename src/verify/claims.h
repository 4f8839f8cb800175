/* Claims beside the digests that were computed for a file. Nothing here knows a run. */
#ifndef SUMSIGHT_VERIFY_CLAIMS_H
#define SUMSIGHT_VERIFY_CLAIMS_H

#include "sumsight/results.h"

/* To save memory, a digest that a confirmed claim holds is not kept as one of these too. */
struct computed_digest {
    struct computed_digest *next;
    uint64_t part_bytes : 47, unpacked : 1, algorithm : 8, length : 8;
    uint8_t bytes[];
};

struct computed_digest *computed_digest_new(struct arena *arena, const struct digest *digest,
                                            struct computed_digest *next) NEVER_NULL;
struct method computed_digest_method(const struct computed_digest *computed);

/* The method that a claim is taken to be of, by what is known so far. */
struct method claim_method(const struct claim *claim);
/* The unit of its size, if its digest is by that algorithm. */
int64_t claim_block_bytes(const struct claim *claim, enum algorithm algorithm);
struct digest claim_digest(const struct claim *claim);
/* Whether a digest is the claimed one, and of an algorithm and a form of the file that the claim may mean. */
bool claim_is_met_by(const struct claim *claim, struct method method, const uint8_t *bytes);

/* A check that says only where the claim stands. */
struct check claim_as_check(const struct claim *claim);

/* Whether the list has a claim on the node, which may be NULL. */
bool sidecar_covers(const struct sidecar *list, const struct node *node);

/* These take a chain of claims. */

/* Marks those that the digest meets, and tells their lists which algorithm they use. False if none does. */
bool claims_confirm(struct claim *claims, const struct digest *digest);
void claims_unconfirm(struct claim *claims);
/* The file's digest by a method; NULL if it has not been computed. */
const uint8_t *claims_known_digest(const struct claim *claims, const struct computed_digest *computed,
                                   struct method method);

#endif
