/* Whether to believe a file that a list covers and that parses as a list. Any thread may call, unlocked. */
#ifndef SUMSIGHT_VERIFY_LISTS_COVERED_RULES_H
#define SUMSIGHT_VERIFY_LISTS_COVERED_RULES_H

#include "../state.h"
#include "sumsight/sidecar_resolve.h"

/* For a resolved list that would be convincing if nothing covered it: whether its entries are to be used. */
bool covered_is_believed(struct run *run, const struct list_location *location, const struct parsed *parsed);

/* A stream that checks its bytes against the digest that a signed list gives for them. */
struct vouched_stream {
    struct stream stream;
    struct stream *from;
    struct hasher hasher;
    struct digest expected;
    const char *signer;
};

/* False, with nothing to finish, unless a signed list gives the node a digest of 128 bits or more. */
bool vouched_stream_open(struct vouched_stream *vouched, struct run *run, const struct node *node,
                         struct stream *from);
/* Reads what is left, and returns whether the bytes had that digest. */
bool vouched_stream_finish(struct vouched_stream *vouched);

#endif
