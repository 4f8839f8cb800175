/* The checksums that a bucket keeps of its objects. They show that two copies are equal, and say nothing of
 * what the vendor meant, so `verify` never uses them. */
#ifndef SUMSIGHT_VERIFY_STORE_CHECKSUMS_H
#define SUMSIGHT_VERIFY_STORE_CHECKSUMS_H

#include "state.h"

/* Whether the run's store has them, and the user has not turned them off. */
bool run_uses_store_checksums(const struct run *run);
/* Stands for the store as the origin of a claim. Locked. */
struct sidecar *store_checksums_sidecar(struct run *run) NEVER_NULL;
/* The first of a chain of claims that is from there; or NULL. */
const struct claim *store_checksums_first_claim(const struct claim *claims);

/* These three are unlocked, and wait for the store. */

/* For asking about all of the nodes in their order: call it before each. */
void store_checksums_look_ahead(struct run *run, const struct nodes *nodes, size_t index);
bool store_checksums_ask(struct run *run, const struct node *node, enum checksum_effort effort,
                         struct store_checksums *checksums, struct error *err);
/* For a copy or an intake, once a file has been read: judges it by them too. That may start another read, for
 * the cause of a difference. */
void store_checksums_check_read(struct run *run, struct node *node);

/* Locked. Makes claims of those that a file's last read agreed with. */
void store_checksums_claim_agreeing(struct run *run, struct node *node);

#endif
