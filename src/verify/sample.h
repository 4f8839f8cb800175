/* Choosing which files to read: samples, shards and rechecks. */
#ifndef SUMSIGHT_VERIFY_SAMPLE_H
#define SUMSIGHT_VERIFY_SAMPLE_H

#include "request.h"

/* Locked. Sets NODE_SKIPPED on the added nodes that are not to be read. */
void sample_select_files(struct request_state *request);
bool shard_excludes(const struct run *run, const struct node *node);

/* Locked. */
struct fingerprints sample_fingerprints(const struct run *run);

#endif
