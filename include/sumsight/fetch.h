/* Driving the run of an intake or a copy, whose caller keeps a copy of what is read and chooses what is read
 * when. Such a run reads on demand. These calls are for the one thread that waits for it. */
#ifndef SUMSIGHT_FETCH_H
#define SUMSIGHT_FETCH_H

#include "sumsight/verify.h"

/* Why a file is to be looked into as a possible checksum file. Files are taken in this order. */
enum search_reason { SEARCH_NAMED_AS_LIST, SEARCH_LIKELY_LIST, SEARCH_UNLISTED, SEARCH_COVERED };

/* What the run asks while it finds the checksum files. The calls come from its threads, but one at a time,
 * and never once it is cancelled. They may wait. */
struct fetch_hooks {
    /* Whether it was a checksum file the last time, whatever its name. */
    bool (*was_list)(void *context, const struct node *node);
    /* Is told of each of a group of files before wants_search is asked about any of them. */
    void (*expect_search)(void *context, const struct node *node, enum search_reason reason);
    bool (*wants_search)(void *context, const struct node *node, enum search_reason reason);
    /* Whether looking into it will need the store, and not just a copy. */
    bool (*needs_store)(void *context, const struct node *node);
    /* NULL refuses the file. However little the run needs, it reads on until the tee has *wanted_bytes. */
    struct tee *(*open_tee)(void *context, const struct node *node, int64_t *wanted_bytes);
    void (*close_tee)(void *context, struct tee *tee);
    void *context;
};

/* How much is read of a file that shows no sign of being a checksum file. */
#define SEARCH_HEAD_BYTES ((int64_t)(128 * KIB))

/* Has these digests computed for every file that is read. The set must outlive the run. */
void fetch_always_compute(struct run *run, const struct methods *methods);
/* Has these paths count as present when gaps are looked for. They must last until the next request is served.
 */
void fetch_set_past_names(struct run *run, const struct strings *paths);
/* Starts to read a file, through a tee unless that is NULL, and forgets any earlier read of it. */
void fetch_start(struct run *run, struct node *node, struct tee *tee);
/* While it is held, files are only queued. Handing many to the pool at once saves waking a thread for each.
 */
void fetch_hold(struct run *run, bool held);
/* Whether it has been read, has no listed count, and either matches or is unlisted. */
bool fetch_has_passed(struct run *run, const struct node *node);
/* Waits until the file is judged, cause and all. False if the run has stalled; then the tee must never be
 * freed.
 */
bool fetch_wait(struct run *run, struct node *node);
/* Replaces the digests with all that the last read gave, whatever the verdict. The caller frees them. */
void fetch_computed_digests(struct run *run, const struct node *node, struct digests *digests);
/* Likewise, with those that the lists give for it. */
void fetch_listed_digests(struct run *run, const struct node *node, struct digests *digests);

/* Whether a file that has been read is pending until more of its list's files show how records are counted.
 */
bool fetch_awaits_count_rule(struct run *run, const struct node *node);
bool fetch_shares_count_rule(struct run *run, const struct node *a, const struct node *b);
/* What a file that agrees with its listed count shows of its vendor. Of several lists, the highest holds. */
enum header_use {
    HEADER_USE_UNKNOWN,
    HEADER_MAY_BE_COUNTED, /* or the file lacks as many records: no other file bears it out */
    HEADER_COUNTED,
    HEADER_NOT_COUNTED,
};
enum header_use fetch_header_use(struct run *run, const struct node *node);
/* Adds a key that the parts of one table share: the path, with its numbers and identifiers left out. */
void sisters_key(struct buffer *key, const char *path);
/* Allows a file to be read without a tee, to learn how its list counts records. */
void fetch_mark_as_taken(struct run *run, struct node *node);
/* Starts to decide how the node's lists count, by the files that have been read, and by a few that are marked
 * as taken. run_wait waits for it. */
void fetch_settle_count_rule(struct run *run, struct node *node);
/* All that has come from the store so far. */
int64_t fetch_bytes_received(struct run *run);
/* Adds the notices on the content of some files. Their columns are compared with those of `neighbours`, which
 * includes them or is empty. */
void fetch_content_notices(struct run *run, const struct nodes *files, const struct nodes *neighbours,
                           struct notices *notices);

/* The listed file that a node is a part of; NULL if there is none. It is fetched like any file, and its parts
 * are not. If some are absent it is not a NODE_FILE. */
struct node *fetch_whole_of(struct run *run, const struct node *node);
/* Those that are there, in order, and then the absent ones. */
const struct nodes *fetch_parts_of(struct run *run, const struct node *whole);
/* Has a part judged and fetched by itself from now on. */
void fetch_separate_part(struct run *run, struct node *part);

/* A node for a path that is neither there nor listed. No result has it. */
struct node *fetch_absent_node(struct run *run, const char *path) NEVER_NULL;
/* Has a checksum file, or an absent file of which there is a whole copy, judged as any other. */
void fetch_treat_as_data(struct run *run, struct node *node);
/* For a file whose size the store does not give. */
void fetch_set_size(struct run *run, struct node *node, int64_t size);
/* Whether a checksum file holds more than names, sizes, counts and digests. */
bool fetch_list_holds_more(struct run *run, const struct node *node);
/* Whether a file that a list covers is a list too, or may prove to be one once its files have come. */
bool fetch_may_be_covered_list(struct run *run, const struct node *node);
/* Whether it is a bag-info.txt that gives the size of its bag's payload. */
bool fetch_has_payload_size(struct run *run, const struct node *node);
/* Once that payload is judged: makes the node a mismatch if nothing explains a difference. */
void fetch_check_payload_size(struct run *run, struct node *node);

/* A bucket's own checksums. fetch_wait checks each object against them, and needs them asked for before the
 * read. For other stores and nodes these do nothing. */

/* It waits for the store. */
void fetch_ask_store_checksums(struct run *run, const struct nodes *nodes);
/* What the listing gave and may be a digest; false if it gave nothing of the kind. */
bool fetch_listed_store_checksum(struct run *run, const struct node *node, struct digest *digest);
/* In place of asking, for one that is known to be a digest. */
void fetch_set_store_checksum(struct run *run, struct node *node, const struct digest *digest);
/* Has those of the whole content count as listed. Returns why they could not be had, or NULL. */
const char *fetch_publish_store_checksums(struct run *run, struct node *node);
/* After fetch_wait: whether the bytes that came are not what the bucket says that it holds. */
bool fetch_differs_from_store(struct run *run, const struct node *node);

/* The rest is for a run that is copying. */

/* The causes that need every digest are not looked for while this is set. Clearing it starts that work, and
 * run_wait waits for it. */
void fetch_put_off_finish(struct run *run, bool is_put_off);
/* Judges a link, or a file behind one, by the digests of the file that it leads to. It is read only if its
 * own claims need others. */
void fetch_share_digests(struct run *run, struct node *link, const struct node *real);
/* Whether a checksum file lists it, or the whole that it is a part of. */
bool fetch_is_listed(struct run *run, const struct node *node);
/* The methods that could show a file to be the listed content of this node. False if they could not also show
 * that it is not. */
bool fetch_listed_methods(struct run *run, const struct node *node, struct methods *methods);
bool fetch_is_listed_digest(struct run *run, const struct node *node, const struct digest *digest);

struct copy_finding {
    enum copy_result result;
    const char *reason;            /* in place of the run's own; may be NULL */
    const struct digest *expected; /* the source's; NULL if it is to be no check */
    const struct digest *actual;   /* the copy's, if it differs and was read */
};

/* Once the run has finished: makes the node's verdict that of its copies. A proved result with a digest makes
 * a check that agrees, so the source then plays the part of a list. */
void fetch_set_copy_finding(struct run *run, struct node *node, const struct copy_finding *finding);

#endif
