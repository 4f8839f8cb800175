/* What the parts of a copy share. All of it belongs to the copier's own thread, unless a comment says
 * otherwise. */
#ifndef SUMSIGHT_COPY_STATE_H
#define SUMSIGHT_COPY_STATE_H

#include "sumsight/copier.h"
#include "sumsight/fetch.h"
#include "sumsight/transfer.h"

#include <stdlib.h>
#include <sys/stat.h>

/* The proof is a digest by which each copy is compared with the source. It must be a strong one, since a file
 * that is there already may be anyone's, and BLAKE3 is the fastest of those. */
#define PROOF_ALGORITHM ALG_BLAKE3
#define PROOF_BYTES 32
#define NO_ITEM SIZE_MAX

enum item_kind {
    ITEM_FOLDER,
    ITEM_FILE,
    ITEM_LINK,        /* to a file or folder that is copied too */
    ITEM_BEHIND_LINK, /* a listed path that leads through a link to a folder */
    ITEM_LEFT_OUT,    /* a special file, or a link to a folder that is not copied */
};

/* One name of the source. A folder comes before what is in it. */
struct item {
    struct node *node;
    size_t parent;             /* NO_ITEM in the folder that a destination stands for */
    size_t real;               /* the item that a link, or a path behind one, leads to */
    const char *failure;       /* why its content could not be had; empty if the source is not at fault */
    const char *earlier_error; /* the verdict's reason, if it was an error before it was read */
    int64_t time;              /* in the store's ticks; 0 if unknown */
    uint8_t kind;              /* enum item_kind */
    bool has_proof;
    uint8_t proof[PROOF_BYTES];
};

/* What is to be done next for an item in one destination. */
enum step {
    STEP_DONE,
    STEP_MAKE_FOLDER,
    STEP_KEEP_FOLDER,
    STEP_WRITE,
    STEP_LINK,
    STEP_COMPARE, /* with the file that is there */
    STEP_DECIDE,  /* whether to replace what is there; in a repair, a file has its replacement staged */
};

/* An item in one destination. From the time that it is handed to the replica's thread, it belongs to that
 * thread until replica_wait. */
struct slot {
    char *reason;   /* for its result; may be NULL */
    uint8_t step;   /* enum step */
    uint8_t result; /* enum copy_result; COPY_RESULT_STOPPED until it is done */
    bool is_link;
    bool is_occupied;                /* something else has its name */
    bool is_regular_file, is_source; /* whether that is a file, and the source's own */
    bool lacks_attributes;
    bool has_found;
    uint8_t found[PROOF_BYTES]; /* the proof of what was read in the destination */
};

struct indexes {
    size_t *items;
    size_t count, capacity;
};

/* A destination, and the state of the copy there. */
struct replica {
    struct copier *copier;
    const char *name; /* as the user gave it */
    char *path;       /* resolved */
    char *existing;   /* the same, or the nearest folder above it that was there before the copy */
    char *refusal;    /* why nothing is copied there; or NULL */
    char *replaced;   /* where this run keeps the files that it replaces, from `path`; or NULL */
    struct slot *slots;
    int64_t needed_bytes;
    dev_t device;
    int lock_fd;

    /* These belong to the replica's thread while it has work. */
    struct destination to;
    struct rereader *rereader;

    struct thread_pool *thread;
    pthread_mutex_t lock;
    struct indexes to_place, to_compare; /* under the lock */
};

struct copier {
    struct copier_options options;
    struct thread_pool *thread;
    struct throttle rereading; /* any thread: counts what is read in the destinations, and cancels the copy */
    _Atomic(struct run *) run;
    _Atomic int64_t source_bytes, total_bytes, files_left, problems; /* for the progress */
    int64_t bytes_listed; /* that it took to list an archive; set before is_planned */
    atomic_bool is_planned, has_finished;

    struct tree *tree;
    struct node *top;    /* the folder that a destination stands for */
    struct nodes chosen; /* empty if that is all of the source */
    struct map only;     /* their paths */
    struct methods always;
    struct fetch_hooks hooks;
    struct heads *heads; /* NULL unless the source is a server */
    VECTOR(struct item) items;
    struct replica *replicas;
    size_t replica_count;
    struct arena text;
    struct notices notices;
    bool is_source_judged; /* its run has finished, and was not cancelled */
    bool has_broken_list;  /* which may have been meant for any file that is unlisted */
    bool source_is_list;   /* it has no checksum file, so equalling it is all that a copy can do */
    bool has_failed;
    struct error error;
};

static inline bool copier_is_cancelled(const struct copier *copier)
{
    return copier->rereading.cancelled;
}

/* items.c: the source's names, and their attributes. */

/* Has the run find the files and their checksums. */
bool items_request(struct copier *copier, struct error *err);
void items_list(struct copier *copier);
/* From a destination. Any thread. The caller frees it. */
char *item_path(const struct copier *copier, size_t index) NEVER_NULL;
/* NULL unless the source is a local folder. The caller frees it. */
char *item_local_path(const struct copier *copier, const struct node *node);
/* The caller frees it. */
char *item_link_text(const struct copier *copier, size_t index) NEVER_NULL;
struct digest proof_as_digest(const uint8_t *proof);
void item_add_notice(struct copier *copier, size_t index, const struct notice_topic *topic);

/* attributes.c. Any thread. These give false if the file system refuses. */

/* The mode to create it with, which lets its owner finish it. */
mode_t attributes_first_mode(const struct copier *copier, const struct node *node);
/* `kept` is the owner's permissions that it must have for now. */
bool attributes_set_mode(const struct copier *copier, const struct node *node, int fd, mode_t kept);
bool attributes_set_time(const struct copier *copier, const struct item *item, int fd);
mode_t attributes_mode(const struct node *node);
void attributes_find_exact_times(struct copier *copier);

/* plan.c: what each destination has already. Nothing is written. */

/* Fails for destinations that are in the source, or in each other. */
bool plan_resolve_replicas(struct copier *copier, struct error *err);
/* Gives each slot its step, or refuses the replica. */
void plan_replica(struct replica *replica);

/* replica.c */

void replica_refuse(struct replica *replica, const char *format, ...) PRINTF_LIKE(2, 3);
/* Makes the staging folder, and refuses the replica if its file system cannot tell the source's names apart.
 */
void replica_open(struct replica *replica);
/* Removes the staging folder; and for a refused replica, the folders that were made for it. */
void replica_close_staging(struct replica *replica);
void replica_free(struct replica *replica);
struct staged_name slot_staged_name(size_t index);
void slot_discard_staged(const struct replica *replica, size_t index);
/* Ends the slot's work. The reason may be NULL. */
void slot_finish(struct replica *replica, size_t index, enum copy_result result, const char *reason);
/* Finishes it as failed: "cannot write to NAME", with the system's words. */
void slot_fail(struct replica *replica, size_t index, const char *verb, int errnum);

/* leftovers.c: the staging folders of copies that were killed. */

/* A new staging folder's path, which the caller frees. */
char *leftovers_new_staging_path(const char *destination) NEVER_NULL;
/* Marks an open staging folder as in use until the descriptor is closed. -1 and errno on failure. */
int leftovers_lock(int staging_fd);
/* Gives the bytes that they take, and with `removes` removes them. */
int64_t leftovers_clear(const char *destination, bool removes);
/* Removes an open staging folder and its files. */
void leftovers_remove_own(const struct destination *to, int lock_fd);

/* folders.c */

void folders_make(struct replica *replica);
/* Sets their times and modes, syncs the replica, and removes its staging folder. */
void folders_finish(struct replica *replica);

/* read.c */

/* Reads the source's files, writes those with STEP_WRITE, and compares those with STEP_COMPARE. Unless it is
 * the first pass, it reads only the files that are to be written. */
void read_pass(struct copier *copier, bool is_first);

/* heads.c: what a server has sent of a file while it was looked into as a possible checksum file. */

struct heads *heads_open(const struct map *only, struct fetch_hooks *hooks) NEVER_NULL;
/* Any thread. Gives the tee what there is, in `bytes`. */
void heads_load(struct heads *heads, const struct node *node, struct tee *tee, struct buffer *bytes);
void heads_close(struct heads *heads);

/* place.c: the work of a replica's thread. */

/* These take slots whose file has been written, and slots with STEP_COMPARE. */
void replica_place(struct replica *replica, const struct indexes *written);
void replica_compare(struct replica *replica, const struct indexes *present);
void replica_wait(struct replica *replica);
/* Gives a staged file its name. False if it has finished the slot as failed. */
bool place_staged(struct replica *replica, size_t index);

/* reread.c: hashing files in a destination, past the cache. */

struct reread {
    size_t index;
    bool is_staged; /* otherwise it is the file under the item's name */
    /* The results. */
    struct digests digests;
    char *failure;
    bool is_done;
};

typedef void reread_fn(struct replica *replica, const struct reread *file);

struct rereader *rereader_open(struct replica *replica, struct error *err);
/* Gives each to `take` in order, on the caller's thread, while the later ones are read. Its results are then
 * freed. */
void rereader_read(struct rereader *rereader, struct reread *files, size_t count,
                   const struct methods *methods, reread_fn *take);
void rereader_close(struct rereader *rereader);

/* lists.c */

/* Once the source is read: sets has_broken_list and source_is_list. */
void lists_review(struct copier *copier);

/* repair.c: files that are there already, and differ. The source's run has finished. */

void repair_replica(struct replica *replica);

/* links.c */

/* Whether a folder has the item's link, with the text that a copy gives it. */
bool link_has_text(const struct copier *copier, size_t index, int folder_fd);
/* Makes a link under its name. False if it has finished the slot as failed. */
bool link_make(struct replica *replica, size_t index);
void links_make(struct replica *replica);

/* verdicts.c */

/* Turns the source's verdicts into those of the copy. */
void verdicts_apply(struct copier *copier);
void verdicts_add_to_summary(struct copier *copier, struct summary *summary);

#endif
