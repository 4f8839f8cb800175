/* Verification for a tree that is not on disk. The caller gives the listing, supplies the bytes of possible
 * sidecars, and brings files to be judged one at a time; the rules are those of a run.
 * A survey belongs to one thread. */
#ifndef SUMSIGHT_SURVEY_H
#define SUMSIGHT_SURVEY_H

#include "sumsight/results.h"

/* Files are looked into in this order. */
enum suspicion { SUSPECT_NAMED_AS_LIST, SUSPECT_LIKELY_LIST, SUSPECT_UNLISTED };

struct supplier {
    /* A failure shows when the source is read. Of two that are open, one is read to its end first. */
    struct stream *(*open)(void *context, const struct node *node);
    void (*close)(void *context, struct stream *stream);
    /* This file will be opened soon, after the others that were announced. */
    void (*prefetch)(void *context, const struct node *node);
    /* Whether it was a sidecar the last time, whatever its name. */
    bool (*was_list)(void *context, const struct node *node);
    /* Whether it is to be looked into. */
    bool (*wants)(void *context, const struct node *node, enum suspicion suspicion);
    void *context;
};

#define SURVEY_LOOKAHEAD 8

/* `copies` is the folder that files are brought to. The options must outlive the survey. */
struct survey *survey_open(const char *copies, const struct run_options *options, struct error *err);
void survey_close(struct survey *survey);
struct run *survey_run(const struct survey *survey);
struct node *survey_root(const struct survey *survey);
bool survey_has(const struct survey *survey, const char *path);

/* Makes a node, to be passed to survey_set_children. `problem` is for kinds that cannot be read. */
struct node *survey_node(struct survey *survey, struct node *folder, const char *name, enum node_kind kind,
                         const char *problem);
/* Makes an absent node for a path that nothing lists, in the deepest folder on its way. */
struct node *survey_absent_node(struct survey *survey, const char *path);
/* Makes a file an error, and keeps it from being opened. */
void survey_refuse(struct survey *survey, struct node *node, const char *why);
/* Every folder needs this once, even if it is empty or has a problem. The names must differ. */
void survey_set_children(struct survey *survey, struct node *folder, struct nodes *children,
                         const char *problem);

/* Reads the sidecars, and returns every node that is not excluded, the listed but absent ones too. */
const struct nodes *survey_read_sidecars(struct survey *survey, const struct supplier *supplier);

/* Whether a checksum file holds more than names, sizes, counts and digests. */
bool survey_holds_more(const struct node *node);
/* Has a checksum file, or an absent file of which there is a copy, judged as any other. */
void survey_treat_as_data(struct survey *survey, struct node *node);
/* For a file that was listed with a size of -1, or with none. */
void survey_set_size(struct survey *survey, struct node *node, int64_t size);
/* Whether it is a bag-info.txt that gives the size of its bag's payload. */
bool survey_has_payload_size(const struct node *node);
/* Once that payload is judged: makes the node a mismatch if nothing explains a difference. */
void survey_check_payload_size(struct survey *survey, struct node *node);

/* What can be said of a node so far: STATUS_PENDING for a listed file that must be read first. */
void survey_verdict(struct survey *survey, struct node *node, struct verdict *verdict);
enum status survey_status(struct survey *survey, struct node *node);
/* Replaces the set with the digests that can be computed as the file arrives. */
void survey_methods(struct survey *survey, struct node *node, struct methods *methods);
/* Judges a file by the digests of its copy, which is read again if they do not settle it. A later call
 * replaces what an earlier one found. */
enum status survey_judge(struct survey *survey, struct node *node, const char *copy,
                         const struct digest *digests, size_t count);

#endif
