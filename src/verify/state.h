/* What the modules of a run share: its lock, and what it keeps on its nodes. "Locked" means that the caller
 * holds run->lock, which is never held across a call that can wait. */
#ifndef SUMSIGHT_VERIFY_STATE_H
#define SUMSIGHT_VERIFY_STATE_H

#include "judge.h"
#include "sumsight/results.h"

#include <stdlib.h>

#define CHANGED_BETWEEN_READS "it changed between two reads; verify it again once it is complete"
#define CHECK_LIMIT 1000 /* of one verdict's checks that agree */

enum node_flag {
    NODE_PLANNED = 1, /* every sidecar that could cover it is known */
    NODE_QUEUED = 2,
    NODE_BUSY = 4,
    NODE_EXAMINED = 8,  /* other algorithms and causes have been tried */
    NODE_SKIPPED = 16,  /* not to be read; on an excluded node, it is in run->left_out */
    NODE_SEARCHED = 32, /* it was looked into as a possible sidecar */
    NODE_READ = 64,
    NODE_AWAITED = 128,       /* its counterpart in the source of a comparison is being read */
    NODE_REQUESTED = 256,     /* it may be read, in a run that reads on demand */
    NODE_MEMBER = 512,        /* a row for a file in an archive, with the verdict of that archive's run */
    NODE_ONLY_COUNTED = 1024, /* it is among its folders' totals.counted */
    NODE_TAKEN = 2048,      /* intake has it already, so a server that removes what it sends can do no harm */
    NODE_PLAIN_DATA = 4096, /* its first bytes are not a checksum file's */
    NODE_AWAITS_SEARCH = 8192, /* it has been read, may be a covered list, and is yet to be parsed */
    NODE_HAS_ENTRIES = 16384,  /* it is covered, and was parsed as a list, whether or not it is used as one */
};

struct folder_state {
    struct totals totals;
    struct nodes extras; /* rows that are not among its children, such as missing files */
    bool wanted, wanted_recursively, searched;
    bool needs_whole_manifests; /* it is a bag whose version says so */
    struct bag_facts *bag;
};

struct copy_details {
    const char *reason;     /* in place of the run's own; may be NULL */
    struct check differing; /* if it has an algorithm */
};

/* Rarely set fields, kept out of struct node to save memory. */
struct node_details {
    const char *failure;      /* why it cannot be judged */
    const char *deep_error;   /* what --deep found */
    const char *bag_mismatch; /* why it is a mismatch though its digests are not at fault */
    const char *reason;       /* that goes with the cause */
    const char *other;        /* the path of the second file, for a cause that involves two */
    const char *superseded;   /* which entry a resend's list has corrected */
    const char *promise;      /* of an absent part: which names promise it */
    unsigned promise_round;   /* the last search for gaps that found it */
    const char *unpack_problem;
    const char *decrypt_problem;             /* why its plain text cannot be had, though it may be intact */
    bool was_probed, is_encrypted;           /* is_encrypted is valid only once was_probed is set */
    const struct copy_details *copy_details; /* may be NULL, whatever the result */
    enum copy_result copy_result;
    enum cause cause;
    enum fault_kind fault; /* that goes with `failure` */
    enum cause deep_cause; /* these two go with `deep_error` */
    enum fault_kind deep_fault;
    bool has_difference, has_unpacked_size;
    bool unchecked;   /* --deep could not check all of it */
    bool has_members; /* of an archive: --deep judged its files by its own list */
    bool holds_more;  /* of a checksum file: it has data besides names, sizes, counts and digests */
    bool is_compared_by_checksums; /* so nothing is to be downloaded for it */
    bool has_unread_digests; /* they are its store's, so they must not stand for a read in another run */
    bool has_no_entries;     /* of an ignored sidecar: only its name makes it a checksum file */
    int64_t first_difference, unpacked_size, read_at;
    struct sidecar *sidecar;
    struct folder_state *folder;
    struct known_content *content;
    struct methods needs; /* to compute, beyond what its claims ask for */
    const struct asked_checksums *asked_checksums;
    struct tee *tee; /* while it is being fetched */
    const struct verdict *saved;
    const struct waiver *waiver; /* while it holds */
    const char *lapsed;          /* why the file's waiver does not hold */
    struct node *counterpart;    /* on the other side of a comparison */
    struct node *whole;          /* of a part of a split file */
    struct split_file *split;    /* of such a whole */
};

struct noticed {
    const struct node *node;
    const struct notice_topic *topic;
};

/* What the run over an archive left out, and its notices, with paths from the outer root. */
struct archive_scope {
    const struct node *node;
    int64_t excluded_files, excluded_folders, uncounted_files;
    struct notices notices;
};

struct run {
    /* These do not change. */
    struct run_options options;
    struct tree *tree;
    struct budget budget;
    struct schedule *schedule;
    struct examiners *examiners;
    struct thread_pool *planner, *walkers;
    struct run *source;      /* of a comparison; its lock is taken after this one's */
    struct run *outer;       /* whose --deep opened this run on an archive; its lock is taken first */
    const char *list_prefix; /* then the archive's path from the outermost root, for naming its lists */
    struct resends *resends; /* NULL if there are none */
    struct first_pass *first_pass;
    struct sidecar *copied_source; /* stands for the source of a copy; made under the lock */
    struct sidecar *store_sidecar; /* likewise for a bucket's own checksums */
    struct sidecar *user;          /* stands for digests that were typed or pasted */

    struct throttle throttle;
    struct throttle fetch_throttle; /* has the rate limit of RUN_INTAKE, where reading a copy is free */
    atomic_bool is_in_hook;         /* the caller may take its time there */
    struct stall_detector *stall_detector; /* belongs to the thread that waits for the run */

    pthread_mutex_t turnstile; /* held while waiting for the lock, so that long jobs can let others in */
    pthread_mutex_t lock;      /* guards all that follows */
    pthread_cond_t changed;
    struct judge_rules rules;
    struct arena arena;
    VECTOR(struct node_details *) details_to_free; /* those that own memory outside the arena */
    VECTOR(struct sidecar *) sidecars;
    struct nodes bags;
    struct nodes pasted_lists;          /* those that are loaded; only the planner adds to it */
    struct map absent;                  /* folder and name -> node */
    struct map waivers;                 /* path -> struct waiver */
    struct nodes left_out;              /* excluded files and folders, and ignored sidecars */
    struct nodes lists_without_entries; /* see parsed.is_meant_as_list */
    VECTOR(struct noticed) noticed;
    struct nodes with_content; /* those that have details->content */
    struct counts *counts;
    struct markers *markers; /* NULL if there are none */
    struct strays *strays;
    struct gaps gaps;
    struct map kept_gaps; /* every gap that was ever found, by its description */
    struct nodes promised;
    unsigned gap_round;
    struct strings past_names; /* paths that have left the source, and so are no gaps; borrowed */
    VECTOR(struct split_file *) split_files;
    struct map split_answers; /* path -> what split_find gave for it */
    VECTOR(struct archive_scope) archive_scopes;
    VECTOR(struct relocation) relocations;
    VECTOR(struct confirmation *) confirmations;
    VECTOR(struct listed_digest)
    listed_digests;              /* renames.c's index; emptied when claims or nodes are added */
    struct nodes reads;          /* for results_take_reads */
    struct nodes finished_reads; /* of the source of a comparison, for the copy's run */
    struct nodes sample;
    struct nodes to_search;   /* those with NODE_AWAITS_SEARCH that no request has taken yet */
    bool has_late_strays;     /* some of them lead nowhere as written, and wait for the last read */
    bool is_search_requested; /* a request will take them */

    size_t requests_left;
    bool finishing, finished, wakeup_sent;
    bool is_read_awaited; /* by the request that is being served, so it must not be put off until that ends */
    bool is_finish_put_off; /* it is idle after every file, and its caller asks for what it needs */
    struct progress progress;
};

/* Whether it reads no file unasked, not even to see if it is a checksum file. */
bool run_reads_only_if_asked(const struct run *run);
void run_lock(struct run *run);
void run_unlock(struct run *run);

/* Unlocked. A run on an archive that is a file of another run, whose rate limit and pause it shares. It reads
 * no data unless it finds a list. `bytes` is the store that the file is read from. */
struct run *run_open_archive(struct run *outer, struct store *bytes, const struct node *node,
                             const struct run_options *options, struct error *err);

/* All of these are locked. */

/* What is below a folder; NULL if nothing there was asked about. */
const struct totals *node_totals(const struct node *folder);
/* The rows of a folder that are not among its children: missing files and the like. May be NULL. */
const struct nodes *node_extras(const struct node *folder);
/* Whether it is a data file whose entries are used as well; see lists/covered.h. */
bool node_is_covered_list(const struct node *node);
bool node_is_encrypted(const struct node *node);
enum cause node_cause(const struct node *node);
/* The listed file that a node is a part of; NULL if there is none. */
struct node *node_whole(const struct node *node);
/* NULL unless the node is such a whole. */
struct split_file *node_split_file(const struct node *node);
/* If so, a file that cannot be read is most likely damaged, and not just out of reach. */
bool node_is_in_local_archive(const struct run *run, const struct node *node);
/* Whether --deep has yet to look into it. A part is looked into only as its whole. */
bool node_awaits_deep(const struct run *run, const struct node *node);
/* For sorting the rows of one folder in the order of their paths' bytes. */
int node_path_order(const void *first, const void *second);
/* Visits every node with a status below a folder, in that order. */
typedef void visit_fn(void *context, struct node *node);
void run_visit(struct node *folder, visit_fn *visit, void *context);
struct progress run_progress(struct run *run);

/* These two make it if need be. */
struct node_details *node_details_of(struct run *run, struct node *node) NEVER_NULL;
struct folder_state *folder_state_of(struct run *run, struct node *folder) NEVER_NULL;
void run_get_facts(const struct run *run, const struct node *node, struct file_facts *facts);
enum status run_judge(const struct run *run, const struct node *node);
/* The status without regard to the whole that it may be a part of. */
enum status run_own_status(const struct run *run, const struct node *node);
/* And without regard to its records. */
enum status run_status_of_bytes(const struct run *run, const struct node *node);
/* For a whole, this judges its parts again. */
void run_set_status(struct run *run, struct node *node, enum status status);
void run_set_size(struct run *run, struct node *node, int64_t size);
void run_set_failure(struct run *run, struct node *node, const char *why);
/* Counts the node as waived, or with NULL no longer. */
void run_set_waiver(struct run *run, struct node *node, const struct waiver *waiver);
/* What results_verdict gives. */
void run_fill_verdict(const struct run *run, const struct node *node, const char *prefix,
                      struct verdict *verdict);
/* Tells whoever shows the run that something has changed. */
void run_notify(struct run *run);
/* Lets a waiting thread have the lock, once in so many steps. */
void run_yield_lock(struct run *run, size_t step);
/* The node for a name that a folder does not have. In a damaged archive it is an error from the start. */
struct node *run_absent_node(struct run *run, struct node *folder, const char *name);
/* NULL if none has been made. */
struct node *run_find_absent(const struct run *run, const struct node *folder, const char *name);
/* The root of a damaged archive that the run is in, or NULL. */
const struct node_extra *run_damaged_root(const struct run *run);
struct sidecar *run_new_sidecar(struct run *run, const char *path);
void run_add_claims(struct run *run, struct node *node, struct claim *claims, struct sidecar *sidecar);
/* The topic must outlive the run. */
void run_add_notice(struct run *run, const struct node *node, const struct notice_topic *topic);
/* Call it when a request or a read has ended. After the last, the run finds the causes that need every
 * digest, and is then finished. */
void run_finish_when_idle(struct run *run);
/* Unlocked. False if there is still work after that long. Unlike run_wait, it does not look for stalls. */
bool run_wait_finished(struct run *run, double seconds);

#endif
