/* Making what was read of one file part of the run: its role, its claims and its faults. */
#ifndef SUMSIGHT_VERIFY_LISTS_PUBLISH_H
#define SUMSIGHT_VERIFY_LISTS_PUBLISH_H

#include "load.h"

struct load {
    struct run *run;
    struct folder_cache *cache;
    struct node *node;
    const struct pasted_list *pasted; /* if that is what the node holds */
    struct list_location location;
    struct parse_options options;
    struct parsed parsed;
    struct bag_facts bag;
    struct buffer signer;
    bool is_signed, untrusted, holds_more;
    bool is_ignored;     /* if it turns out to be a checksum file */
    bool is_covered;     /* by another list, so it stays data */
    bool is_vouched_for; /* a signed list covers it, and gives the digest of the bytes that were parsed */
    bool resembles_list; /* it is covered, and gives the names and digests of files that are not here */
    uint64_t stamp;      /* of what was parsed; 0 if that is not known */
    struct later_renames *renames; /* if it is a generation of an ASC MHL history */
    enum role role;
    bool may_wait, is_stray; /* see strays.h */
};

/* Any thread, unlocked. */
void publish_load(struct request_state *request, struct load *load);

#endif
