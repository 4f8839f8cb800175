/* The inside of a run. "Locked" means that the caller holds run->lock. */
#ifndef SUMSIGHT_VERIFY_RUN_H
#define SUMSIGHT_VERIFY_RUN_H

#include "sumsight/verify.h"

#include <stdlib.h>

enum node_flag {
    NODE_PLANNED = 1, /* every sidecar that could cover it is known */
    NODE_QUEUED = 2,
    NODE_BUSY = 4,
    NODE_EXAMINED = 8,  /* other algorithms and causes have been tried */
    NODE_SKIPPED = 16,  /* not to be read; on an excluded node, it is in run->left_out */
    NODE_SEARCHED = 32, /* it was looked into as a possible sidecar */
    NODE_READ = 64,
    NODE_AWAITED = 128, /* its twin in the source of a comparison is being read */
};

/* A digest that was computed, unless a confirmed claim holds it already. */
struct computed_digest {
    struct computed_digest *next;
    uint64_t part_bytes : 47, unpacked : 1, algorithm : 8, length : 8;
    uint8_t bytes[];
};

struct folder_state {
    struct totals totals;
    struct nodes extras;
    bool wanted, wanted_recursively, searched;
    struct bag_facts *bag;
};

/* What few nodes need. */
struct node_details {
    const char *failure;      /* why it cannot be judged */
    const char *deep_error;   /* what --deep found */
    const char *bag_mismatch; /* why it is a mismatch though its digests are not at fault */
    const char *reason, *other;
    const char *unpack_problem;
    enum cause cause;
    bool has_difference, has_unpacked_size;
    bool unchecked;      /* --deep could not check all of it */
    bool holds_more;     /* of a checksum file: than names, sizes, counts and digests */
    bool has_no_entries; /* of a file that is set aside: only its name makes it a checksum file */
    int64_t first_difference, unpacked_size, read_at;
    struct sidecar *sidecar;
    struct folder_state *folder;
    struct methods needs;
    const struct verdict *saved;
    struct node *counterpart; /* in the source of a comparison */
};

struct queue {
    struct nodes nodes;
    size_t next;
    bool unsorted;
};

struct noticed {
    const struct node *node;
    const struct notice_topic *topic;
};

/* An entry that was taken to mean a file at another path than the one that it gives. */
struct relocation {
    struct node *node;
    struct claim *first_claim, *last_claim; /* its part of the node's chain */
    struct node *folder;                    /* that the name is relative to; NULL for an absolute one */
    const char *name;
    const struct notice_topic *notice; /* NULL if it needs no notice */
    uint32_t prefix_length;            /* of the part of the name that was dropped */
    uint16_t entry_flags;
    bool lost; /* its file has gone to another entry */
};

struct run {
    struct run_options options;
    struct tree *tree;
    struct budget budget;
    struct throttle throttle;
    struct read_pool *pool;
    struct thread_pool *planner, *walkers, *examiners;
    struct run *source;

    pthread_mutex_t turnstile; /* held while waiting for the lock, so that long jobs can let others in */
    pthread_mutex_t lock;
    pthread_cond_t changed;
    struct arena arena;
    VECTOR(struct node_details *) notes; /* those that own memory outside the arena */
    VECTOR(struct sidecar *) sidecars;
    struct nodes bags;
    struct map absent;     /* folder and name -> node */
    struct sidecar *user;  /* stands for digests that were typed or pasted */
    struct nodes left_out; /* excluded, or set aside */
    VECTOR(struct noticed) noticed;
    VECTOR(struct relocation) relocations;
    VECTOR(struct confirmation *) confirmations;

    struct queue small, large, low_priority, focus;
    bool planning;
    size_t small_in_pool, large_in_pool;
    struct methods scratch;
    struct nodes reads;          /* for run_drain_reads */
    struct nodes finished_reads; /* of the source of a comparison, for the copy's run */
    struct nodes sample;
    bool is_source, reports_entries;

    size_t requests_left;
    bool finishing, finished, wakeup_sent;
    struct progress progress;
};

/* One request on its way through the planner. */
struct request_state {
    struct run *run;
    struct request request;
    struct parsed_digest expected;
    struct arena text;
    /* Under the run's lock. */
    struct nodes added;   /* not planned yet */
    struct nodes claimed; /* claimed, and not admitted so far */
    struct nodes folders; /* to search for sidecars */
};

/* state.c. Locked. */
struct node_details *node_details_of(struct run *run, struct node *node) NEVER_NULL;
struct folder_state *folder_state_of(struct run *run, struct node *folder) NEVER_NULL;
void run_set_status(struct run *run, struct node *node, enum status status);
void run_set_size(struct run *run, struct node *node, int64_t size);
void run_set_failure(struct run *run, struct node *node, const char *why);
void run_notify(struct run *run);
/* Lets a waiting thread have the lock, once in so many calls. */
void run_yield_lock(struct run *run, size_t step);
struct node *run_absent_node(struct run *run, struct node *folder, const char *name);
struct sidecar *run_new_sidecar(struct run *run, const char *path);
void node_add_claims(struct node *node, struct claim *claims, struct sidecar *sidecar);
bool node_has_digest_claim(const struct node *node);

/* run.c. Locked. */
void run_finish_when_idle(struct run *run);

/* scope.c. Locked. The topic must outlive the run. */
void run_add_notice(struct run *run, const struct node *node, const struct notice_topic *topic);

/* confirm.c. Waits for its threads. */
void confirmation_free(struct confirmation *confirmation);

/* walk.c */
void walk_request(struct request_state *pass);
/* Locked. The node must have been inspected. */
void run_add_node(struct request_state *pass, struct node *node);
void walk_add_claimed(struct request_state *pass);
/* No verdict can be given until they are done, so a path that stalls is given up rather than hold up all. */
void walk_wait(struct run *run);
size_t walk_batch_size(const struct run *run);

/* discover.c, load.c and bag.c */
void discover_sidecars(struct request_state *pass);
void load_sidecar(struct request_state *pass, struct folder_cache *cache, struct node *node, bool insist);
/* Whether the file would be taken for a checksum file. Nothing is added to the run. */
bool load_finds_list(struct run *run, struct node *node);
/* Locked. */
void load_attach_claims(struct request_state *pass, struct node *node, struct claim *claims,
                        struct sidecar *sidecar);
void load_attach_unmatched(struct request_state *pass, const struct unmatched_entry *stray,
                           struct sidecar *sidecar);
bool bag_is_list_name(const char *name);
/* Locked. */
void bag_check_oxum(struct run *run, struct node *folder);

/* relocations.c. Locked. The first comes before the entry's claims are attached. */
void relocation_add(struct run *run, const struct list_location *setting, const struct entry *entry);
/* Once every list is known: entries that lose their stand-in become missing files. */
void relocations_review(struct request_state *pass);

/* plan.c and sample.c */
void plan_reads(struct request_state *pass);
/* Locked. Sets NODE_SKIPPED on the admitted nodes that are not to be read. */
void sample_select_files(struct request_state *pass);
bool shard_excludes(const struct run *run, const struct node *node);

/* compare.c */
void compare_pair_up(struct request_state *pass);
void compare_collect(struct request_state *pass);
/* Locked. The node at a path of the source in the copy, or an absent one; or an excluded one on its way. */
struct node *compare_counterpart(struct run *run, const char *path);

/* judge.c. Locked. */
enum finding { FINDING_AGREES, FINDING_DIFFERS, FINDING_UNKNOWN, FINDING_UNDECIDED };
void store_digest(struct run *run, struct node *node, const struct digest *digest);
void confirm_claims(struct node *node);
enum finding digest_finding(const struct run *run, const struct node *node, const struct claim *claim);
bool size_differs(const struct node *node, const struct claim *claim);
/* The algorithm that a claim is taken to be of. */
struct method claim_method(const struct claim *claim);
/* What has yet to be computed. With `alternatives`, also the other algorithms that a digest may be of. */
void missing_methods(const struct run *run, const struct node *node, bool alternatives, struct methods *set);
enum status judge(const struct run *run, const struct node *node);

/* schedule.c. Locked, but for the pool's callback. */
void schedule_update(struct run *run, struct node *node);
void schedule_add_method(struct run *run, struct node *node, struct method method);
void schedule_submit(struct run *run);
void schedule_jobs_done(void *context, struct read_job *const *jobs, size_t count);
/* False if the read failed, or saw another file than an earlier read did. */
bool schedule_accept_read(struct run *run, struct node *node, const struct error *failure, int64_t size,
                          uint64_t stamp);
void schedule_end_read(struct run *run, struct node *node);

/* examine.c. Locked. Reads a file the slow way: unpacked, looked into, or for the cause of a mismatch. */
void examine_start(struct run *run, struct node *node, bool for_cause);

/* kinship.c. Locked. False if files must be read first. */
bool renames_find(struct run *run);

#endif
