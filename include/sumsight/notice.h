/* Notices: what the reader of a result must know besides the verdicts, such as what was left out. There is
 * one for each kind and reason, however many files it is about. An object belongs to one thread at a time. */
#ifndef SUMSIGHT_NOTICE_H
#define SUMSIGHT_NOTICE_H

#include "sumsight/base.h"

#define TALLY_PATH_LIMIT 100

/* A count of paths, and the first TALLY_PATH_LIMIT of them in byte order, so that the result does not depend
 * on the order in which they were added. A zeroed one is empty. */
struct path_tally {
    int64_t count;
    VECTOR(char *) paths;
};

void path_tally_add(struct path_tally *tally, const char *path);
/* Adds all of `more`, with a folder in front of each path. `prefix` may be empty. */
void path_tally_merge(struct path_tally *tally, const struct path_tally *more, const char *prefix);
bool path_tally_has(const struct path_tally *tally, const char *path);
/* Adds "a, b and 7 more". */
void path_tally_describe(const struct path_tally *tally, size_t most_paths, struct buffer *out);
void path_tally_free(struct path_tally *tally);

enum notice_kind {
    NOTICE_EXCLUDED,
    NOTICE_UNUSED,
    NOTICE_RELOCATED,
    NOTICE_NOT_COPIED,
    NOTICE_SUPERSEDED,
    NOTICE_ADDED,
    NOTICE_GAP,
    NOTICE_SUSPECT,
    NOTICE_SET_ASIDE,
    NOTICE_KIND_COUNT
};

const char *notice_kind_name(enum notice_kind kind);

/* What a notice is about. Its text is the reason, the count and the unit: "--exclude f4* left out", 1,
 * "listed file". */
struct notice_topic {
    enum notice_kind kind;
    const char *reason;
    const char *unit; /* takes an s in the plural; NULL if the reason is the whole text */
    bool per_shard;   /* found only by the shard that reads the file; otherwise every shard finds it */
};

struct notice {
    struct notice_topic topic;
    struct path_tally tally;
};

/* In the order of kind and reason. A zeroed set is empty. */
struct notices {
    struct notice *items;
    size_t count, capacity;
};

/* The tally of the notice on a topic, which is copied if it is new. Valid until the next call. */
struct path_tally *notices_tally(struct notices *notices, const struct notice_topic *topic) NEVER_NULL;
void notices_free(struct notices *notices);

void notice_text(const struct notice *notice, struct buffer *out);
/* The text, the first few paths and the kind, as one line for people. */
void notice_describe(const struct notice *notice, size_t most_paths, struct buffer *out);

#endif
