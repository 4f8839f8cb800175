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
struct reading {
    struct reading *next;
    uint64_t part_bytes : 47, unpacked : 1, algorithm : 8, length : 8;
    uint8_t bytes[];
};

struct branch {
    struct totals totals;
    struct nodes extras;
    bool wanted, wanted_deep, searched;
    struct bag_facts *bag;
};

/* What few nodes need. */
struct note {
    const char *failure; /* why it cannot be judged */
    const char *flaw;    /* what --deep found */
    const char *discord; /* why it is a mismatch though its digests are not at fault */
    const char *reason, *other;
    const char *unpack_problem;
    enum cause cause;
    bool has_difference, has_unpacked_size;
    bool unchecked;      /* --deep could not check all of it */
    bool holds_more;     /* of a checksum file: than names, sizes, counts and digests */
    bool has_no_entries; /* of a file that is set aside: only its name makes it a checksum file */
    int64_t first_difference, unpacked_size, read_at;
    struct sidecar *sidecar;
    struct branch *branch;
    struct methods needs;
    const struct verdict *saved;
    struct node *twin; /* in the source of a comparison */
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
struct stand_in {
    struct node *node;
    struct claim *first_claim, *last_claim; /* its part of the node's chain */
    struct node *folder;                    /* that the name is relative to; NULL for an absolute one */
    const char *name;
    const struct notice_topic *relocation; /* NULL if it needs no notice */
    uint32_t prefix_length;                /* of the part of the name that was dropped */
    uint16_t entry_flags;
    bool lost; /* its file has gone to another entry */
};

struct run {
    struct run_options options;
    struct tree *tree;
    struct budget budget;
    struct throttle throttle;
    struct pool *pool;
    struct crew *planner, *walkers, *examiners;
    struct run *source;

    pthread_mutex_t gate; /* held while waiting for the lock, so that long jobs can let others in */
    pthread_mutex_t lock;
    pthread_cond_t changed;
    struct arena arena;
    VECTOR(struct note *) notes; /* those that own memory outside the arena */
    VECTOR(struct sidecar *) sidecars;
    struct nodes bags;
    struct map absent;     /* folder and name -> node */
    struct sidecar *user;  /* stands for digests that were typed or pasted */
    struct nodes left_out; /* excluded, or set aside */
    VECTOR(struct noticed) noticed;
    VECTOR(struct stand_in) stand_ins;
    VECTOR(struct confirmation *) confirmations;

    struct queue small, large, spare, focus;
    bool planning;
    size_t small_in_pool, large_in_pool;
    struct methods scratch;
    struct nodes reads;      /* for run_drain_reads */
    struct nodes twin_reads; /* of the source of a comparison, for the copy's run */
    struct nodes sample;
    bool is_source, reports_entries;

    size_t requests_left;
    bool concluding, concluded, rung;
    struct progress progress;
};

/* One request on its way through the planner. */
struct pass {
    struct run *run;
    struct request request;
    struct spelled expected;
    struct arena text;
    /* Under the run's lock. */
    struct nodes admitted; /* not planned yet */
    struct nodes reached;  /* claimed, and not admitted so far */
    struct nodes folders;  /* to search for sidecars */
};

/* state.c. Locked. */
struct note *note_of(struct run *run, struct node *node) NEVER_NULL;
struct branch *branch_of(struct run *run, struct node *folder) NEVER_NULL;
void set_status(struct run *run, struct node *node, enum status status);
void set_size(struct run *run, struct node *node, int64_t size);
void set_failure(struct run *run, struct node *node, const char *why);
void announce(struct run *run);
/* Lets a waiting thread have the lock, once in so many calls. */
void breathe(struct run *run, size_t step);
struct node *absent_node(struct run *run, struct node *folder, const char *name);
struct sidecar *sidecar_new(struct run *run, const char *path);
void add_claims(struct node *node, struct claim *claims, struct sidecar *sidecar);
bool has_digest_claim(const struct node *node);

/* run.c. Locked. */
void conclude_when_quiet(struct run *run);

/* scope.c. Locked. The topic must outlive the run. */
void add_notice(struct run *run, const struct node *node, const struct notice_topic *topic);

/* confirm.c. Waits for its threads. */
void confirmation_free(struct confirmation *confirmation);

/* walk.c */
void walk_request(struct pass *pass);
/* Locked. The node must have been inspected. */
void admit(struct pass *pass, struct node *node);
void admit_reached(struct pass *pass);
/* No verdict can be given until they are done, so a path that stalls is given up rather than hold up all. */
void wait_for_walkers(struct run *run);
size_t task_step(const struct run *run);

/* discover.c, load.c and bag.c */
void discover_sidecars(struct pass *pass);
void load_sidecar(struct pass *pass, struct opener *opener, struct node *node, bool insist);
/* Whether the file would be taken for a checksum file. Nothing is added to the run. */
bool load_finds_list(struct run *run, struct node *node);
/* Locked. */
void attach_claims(struct pass *pass, struct node *node, struct claim *claims, struct sidecar *sidecar);
void attach_stray(struct pass *pass, const struct stray *stray, struct sidecar *sidecar);
bool is_bag_list(const char *name);
/* Locked. */
void bag_check_oxum(struct run *run, struct node *folder);

/* stand_ins.c. Locked. The first comes before the entry's claims are attached. */
void stand_in_add(struct run *run, const struct setting *setting, const struct entry *entry);
/* Once every list is known: entries that lose their stand-in become missing files. */
void stand_ins_review(struct pass *pass);

/* plan.c and sample.c */
void plan(struct pass *pass);
/* Locked. Sets NODE_SKIPPED on the admitted nodes that are not to be read. */
void select_files(struct pass *pass);
bool is_in_other_shard(const struct run *run, const struct node *node);

/* compare.c */
void compare_pair_up(struct pass *pass);
void compare_collect(struct pass *pass);
/* Locked. The node at a path of the source in the copy, or an absent one; or an excluded one on its way. */
struct node *compare_twin(struct run *run, const char *path);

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
void settle(struct run *run, struct node *node);
void add_need(struct run *run, struct node *node, struct method method);
void feed_pool(struct run *run);
void take_jobs(void *context, struct read_job *const *jobs, size_t count);
/* False if the read failed, or saw another file than an earlier read did. */
bool accept_read(struct run *run, struct node *node, const struct error *failure, int64_t size,
                 uint64_t stamp);
void end_read(struct run *run, struct node *node);

/* examine.c. Locked. Reads a file the slow way: unpacked, looked into, or for the cause of a mismatch. */
void examine(struct run *run, struct node *node, bool for_cause);

/* kinship.c. Locked. False if files must be read first. */
bool find_kinship(struct run *run);

#endif
