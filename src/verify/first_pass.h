/* A solid archive must be unpacked in order to be listed, so the run does what it can in that same pass: it
 * hashes each member, and has the store keep those that it will want to read. What is left takes one more
 * pass. */
#ifndef SUMSIGHT_VERIFY_FIRST_PASS_H
#define SUMSIGHT_VERIFY_FIRST_PASS_H

#include "request.h"

/* The run's options and throttle must be ready, and its tree need not be. */
struct first_pass *first_pass_new(struct run *run) NEVER_NULL;
struct archive_observer *first_pass_observer(struct first_pass *pass) NEVER_NULL;
void first_pass_free(struct first_pass *pass);

/* Has the archive's own bytes hashed as the listing reads them. Call it before that. */
void first_pass_hash_archive(struct first_pass *pass, const struct methods *methods);
/* After the listing: false unless it read all `size` bytes in order. Call it once. */
bool first_pass_archive_digests(struct first_pass *pass, int64_t size, struct digests *digests);

/* These are for any run, once its root is scanned. */

/* Whether the file is known to hold no checksums, whatever it is called. */
bool first_pass_found_data(const struct run *run, const struct node *node);
bool first_pass_has_seen(const struct run *run, const struct node *node);
/* Whether it is not worth parsing if a list covers it. */
bool first_pass_found_no_list(const struct run *run, const struct node *node);
/* Locked. Gives the added files the digests that were computed. */
void first_pass_apply(struct request_state *request);

#endif
