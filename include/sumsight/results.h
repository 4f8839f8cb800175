/* What a run has found so far: the one way in which the screen, the reports and the ledger read it.
 *
 * Any thread may call, also while the run is working. Each call takes the run's lock itself and returns a
 * copy of one moment, so two calls may see different moments. Only results_wait waits for a disk or a server,
 * and none can fail. Strings that a call does not put in the caller's own memory live as long as the run. */
#ifndef SUMSIGHT_RESULTS_H
#define SUMSIGHT_RESULTS_H

#include "sumsight/verify.h"

/* The whole run. */

struct progress {
    enum { PHASE_LISTING, PHASE_SIDECARS, PHASE_SMALL_FILES, PHASE_READING, PHASE_IDLE } phase;
    struct totals totals;
    int64_t bytes_read, bytes_to_read; /* the second includes the first */
    int64_t files_unread;
    int64_t sample_size, sample_population, sample_failures;
    uint64_t generation;     /* grows with every change */
    uint64_t gap_generation; /* grows when the gaps may have changed */
    bool has_gaps;
};

/* What a result does not cover, beyond the files that it counts as skipped. A zeroed one covers everything.
 */
struct scope {
    bool partial; /* only some files or folders were asked about */
    bool unknown; /* it comes from a report that does not state its scope */
    bool listing_unfinished;
    bool unconfirmed;                         /* the tree could not be examined again in time */
    int64_t excluded_files, excluded_folders; /* left out by options */
    int64_t uncounted_files;                  /* whose listed record counts --no-counts left out */
    int64_t files_by_store_checksums; /* that a comparison matched by a bucket's checksums, and not by its
                                         bytes */
    int64_t unread_files;             /* asked about, and not judged yet */
    struct path_tally unread_folders;
    int64_t unread_entries;       /* listed files in those folders */
    struct path_tally unverified; /* those of several operands in which nothing was verified */
};

void scope_free(struct scope *scope);

/* Also lets run_options.wakeup be sent again. */
struct progress results_progress(struct run *run);
/* False if there is still work after that long. Unlike run_wait, it never gives a stalled run up. */
bool results_wait(struct run *run, double seconds);
/* Adds what the run left out at and below the chosen nodes (NULL for all), and its notices on them. Returns
 * the progress of the same moment. */
struct progress results_scope(struct run *run, const struct nodes *chosen, const char *prefix,
                              struct scope *scope, struct notices *notices);

/* How many of the reported files at and below the chosen nodes (NULL for all) came with a resend. */
int64_t results_count_resent(struct run *run, const struct nodes *chosen);

/* Equal in two runs that found the same files with the same claims on them; and, for shards, in two whose
 * files also had the same sizes and times. */
struct fingerprints {
    uint64_t inputs, times;
};

struct fingerprints results_fingerprints(struct run *run);
/* The algorithm that the first checksum file's unlabelled digests of this length turned out to be, if any. */
enum algorithm results_learned_algorithm(struct run *run, size_t digest_length);

/* Rows: files, folders, and listed files that are missing. */

struct node_state {
    int64_t size;         /* of a file, or of all that is judged below a folder; -1 if it has none */
    uint32_t extra_rows;  /* of a folder: how many of its rows are not in the store, such as missing files */
    uint8_t status;       /* enum status */
    uint8_t worst_status; /* of a folder with totals, the worst below it; otherwise the same as `status` */
    uint8_t role, cause;  /* enum role, enum cause */
    bool has_totals;      /* a folder in which something was asked about */
    bool is_being_read;
    bool awaits_rule; /* it is counted, and pending until other files show how its list counts */
    bool is_waived, is_resent;
    bool has_entries;    /* it is data that a list covers, and reads as a checksum file too */
    bool is_suspect;     /* it has no problem, but is plainly not what its name says */
    bool has_deep_error; /* --deep found it broken */
    bool is_plain_match; /* with no signature or earlier read to mention; only results_visit sets it */
};

/* Fills one state for each node. `totals` may be NULL, and is filled only where a state has_totals. */
void results_states(struct run *run, struct node *const *nodes, size_t count, struct node_state *states,
                    struct totals *totals);
struct node_state results_state(struct run *run, const struct node *node);
/* Adds a folder's rows: its children in the order of their names' bytes, then the others. */
void results_folder_rows(struct run *run, const struct node *folder, struct nodes *rows);

#define STATUS_BIT(status) (1U << (status))
#define ANY_STATUS (~STATUS_BIT(STATUS_NONE))
#define PROBLEM_STATUSES (STATUS_BIT(STATUS_MISMATCH) | STATUS_BIT(STATUS_MISSING) | STATUS_BIT(STATUS_ERROR))
#define WAIVABLE_STATUSES (PROBLEM_STATUSES | STATUS_BIT(STATUS_UNLISTED))

/* Visits `top` and the rows below it that have one of the statuses, in the order of their paths' bytes. The
 * lock is not held meanwhile, so `visit` may wait, and may call these functions. */
typedef void results_visit_fn(void *context, struct node *node, const struct node_state *state);
void results_visit(struct run *run, struct node *top, unsigned statuses, results_visit_fn *visit,
                   void *context);
/* Adds those same rows to a list. */
void results_select(struct run *run, struct node *top, unsigned statuses, struct nodes *selected);
/* With run_options.log_reads: replaces `files` by some of those that were read and have not been given yet.
 * False if there are none. */
bool results_take_reads(struct run *run, struct nodes *files);

/* Names that a dated or numbered series lacks, one after another. It lives as long as its run, and does not
 * change. */
struct gap {
    struct node
        *row; /* stands for it in a list: it has the first name, no status, and is in no folder's rows */
    const char **names; /* paths from the row's parent, with * for what cannot be told */
    size_t count;
    struct notice_topic topic;
    bool has_own_notice;          /* otherwise too many series have gaps, and this one shares theirs */
    const struct node *neighbour; /* if the names are of folders, one of the series that is there; or NULL */
};

struct gaps {
    struct gap **items;
    size_t count, capacity;
};

/* Adds those of a folder, or with NULL all. */
void results_gaps(struct run *run, const struct node *folder, struct gaps *gaps);

/* One file. */

/* A verdict in words, as reports and the screen show it. A zeroed one is ready to be filled, again and again.
 */

struct check {
    const char *algorithm, *expected; /* NULL for a size or a count alone */
    const char *actual;               /* NULL if it was not computed */
    int64_t expected_size;            /* -1 if not listed */
    int64_t expected_records;         /* if has_count */
    int64_t records;                  /* if `counted` is set: the file's, counted in that way */
    enum counted counted;
    const char *sidecar, *signer;
    struct node *list; /* the sidecar's node, if that is in this run's tree */
    uint32_t line;
    bool unpacked, decrypted; /* it is of the file's content in that form */
    bool joined;              /* it is of the split file that this one is a part of */
    bool from_store;          /* one side of it is a bucket's own checksum */
    bool is_signed, from_user, has_count;
    bool differs, count_differs; /* the first includes the second */
};

struct verdict {
    const char *path;
    enum status status;
    enum cause cause;
    enum fault_kind fault;
    enum copy_result copy;
    const char *reason, *other;
    const char *suspicion;          /* what it plainly is, if node_state.is_suspect: "an error page" */
    int64_t size, first_difference; /* -1 if they do not apply */
    const char *read_at;            /* set if the read was an earlier run's */
    const struct waiver *waiver;    /* set while a waiver holds */
    const char *lapsed;             /* why the file's waiver holds no longer; or NULL */
    const char *from;               /* where the file really is, if it came with a resend; or NULL */
    bool is_list_elsewhere;         /* a checksum file that the user gave, and that is not in the delivery */
    bool other_shard;
    VECTOR(struct check) checks;
    struct arena text;
};

void verdict_clear(struct verdict *verdict);
void verdict_free(struct verdict *verdict);
/* The check that says the most: one that differs, else one with a digest; the user's own before a list's. */
const struct check *verdict_main_check(const struct verdict *verdict);

/* Likewise, of those that have a record count; NULL if none has. */
const struct check *verdict_count_check(const struct verdict *verdict);
/* Whether it is unlisted, and has its listed number of records. */
bool verdict_is_only_counted(const struct verdict *verdict);

/* `prefix` goes in front of every path; it may be empty. */
void results_verdict(struct run *run, const struct node *node, const char *prefix, struct verdict *verdict);
/* Zeroed unless it was read as a checksum file. Its notices are left out; results_scope gives those. */
struct sidecar results_sidecar(struct run *run, const struct node *node);
/* Adds the checksum files that were used for what the run was asked about, in no order. */
void results_lists(struct run *run, struct nodes *lists);
/* The node that reads all the parts of the split file that this is a part of; or NULL. */
struct node *results_whole(struct run *run, const struct node *node);
/* In a comparison, the node in the source's tree that this one is judged by; or NULL. */
struct node *results_counterpart(struct run *run, const struct node *node);
/* False unless that digest is known. */
bool results_digest(struct run *run, const struct node *node, struct method method, struct digest *digest);
/* All that is known of its content. False if nothing is, or if it cannot be relied on. The caller frees
 * cached->digests either way. */
bool results_digests(struct run *run, const struct node *node, struct cached_digests *cached);
/* False unless the run has counted its records. */
bool results_records(struct run *run, const struct node *node, struct record_count *count);
/* Whether run_need asked for that digest. */
bool results_was_requested(struct run *run, const struct node *node, struct method method);

/* A finished run that shows saved verdicts, which must outlive it. */
struct run *results_replay(const struct verdict *verdicts, size_t count, struct error *err);

#endif
