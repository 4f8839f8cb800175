/* A folder tree held in memory, opening its files safely, and the pool of threads that hashes them. */
#ifndef SUMSIGHT_SCAN_H
#define SUMSIGHT_SCAN_H

#include "sumsight/base.h"
#include "sumsight/digest.h"
#include "sumsight/os.h"

#include <pthread.h>
#include <stdatomic.h>
#include <sys/stat.h>

#define DEPTH_LIMIT 4000

enum node_kind {
    NODE_FILE, /* also anything not inspected yet that is not known to be a folder */
    NODE_FOLDER,
    NODE_SPECIAL,  /* a FIFO, socket or device */
    NODE_DANGLING, /* a link to nothing */
    NODE_FAULTY,   /* could not be inspected, or a link that leaves the tree */
    NODE_ABSENT,   /* listed but not on disk; its name may hold slashes, and it is not among the children */
};

/* There is one of these for every file, so what few files need is behind a pointer. */
struct node {
    struct node *parent;
    _Atomic(struct node_extra *) extra; /* set before `inspected`, on all but plain files */
    _Atomic int64_t size;
    _Atomic uint64_t stamp; /* changes when the size, times or inode do */

    /* These belong to the run that judges the tree, under its lock. */
    struct claim *claims;
    struct computed_digest *computed;
    struct node_details *details;
    uint8_t status, role, flags;

    _Atomic uint8_t kind;
    uint32_t disk_order; /* its inode number, which file systems keep near the order of the data */
    atomic_bool inspected, excluded;
    atomic_bool timed_out; /* a call on it stalled and was given up, so it is not opened again */
    char name[];
};

struct node_extra {
    const char *problem; /* why it is not a file or folder that can be read */
    const char *target;  /* for a link that stays inside: the real path from the root */
    bool follow;         /* opened as it is, wherever it leads */
    bool given;          /* named by the user, so it may also be a pipe or device */
    bool detached;       /* its name is a path from the working folder */
    bool sequential;     /* it can be read only once, and its size is not known */

    /* Folders only. */
    dev_t device;
    ino_t inode;
    uint32_t depth;
    bool linked;   /* reached through a link */
    bool repeated; /* its content is in the tree under another name too, and a walk must not enter it */
    bool scanning;
    atomic_bool scanned; /* once set, the children never change */
    enum storage storage;
    const char *scan_problem;
    struct node **children; /* in the order of their names' bytes */
    size_t child_count;
    _Atomic size_t last_bound;
    _Atomic(struct map *) by_folded_name;
};

struct nodes {
    struct node **items;
    size_t count, capacity;
};

/* A file that this program is writing, and that must not be judged or listed. */
struct own_file {
    dev_t device;
    ino_t inode;
    const char *name; /* NULL if unknown */
};

struct tree_options {
    bool follow_links;
    bool bypass_cache; /* sync each file and drop its cached pages before reading it */
    bool sum_times;    /* keep tree->times_sum */
    struct strings excludes;
    struct own_file own_files[16];
    size_t own_file_count;
};

/* Calls that were given up, and those of them that have returned since. */
struct stalls {
    size_t given_up, answered;
};

struct tree {
    struct node *root;
    char *real_path;
    int fd;
    enum storage storage;
    struct tree_options options;
    pthread_mutex_t lock;
    pthread_cond_t scan_done;
    struct arena arena;
    VECTOR(struct map *) indexes;
    const struct node *cached_folder; /* a deep folder that is kept open */
    int cached_folder_fd;
    pthread_mutex_t waits_lock;
    struct watched_call *waits;
    struct stalls stalls;
    _Atomic uint64_t waits_ended;
    _Atomic uint64_t times_sum; /* of the sizes and times of the files inspected, the same on every host */
};

/* Any thread may call the tree and node functions. Nodes live until tree_close. The options' strings must
 * outlive the tree. */
struct tree *tree_open(const char *path, const struct tree_options *options, struct error *err);
void tree_close(struct tree *tree);
/* False unless `path`, or standard output for NULL, is a regular file. */
bool own_file_at(const char *path, struct own_file *own);
/* Notes such a file, if there is one at `path` or where that leads. */
void tree_options_add_own(struct tree_options *options, const char *path);

/* These read the disk the first time and do nothing afterwards. Failures are left on the nodes. */
void tree_inspect(struct tree *tree, struct node *const *nodes, size_t count);
/* Whether the node is a folder whose children are now known. */
bool tree_scan(struct tree *tree, struct node *node);

/* Reads a listed folder's names from the disk again, and changes nothing. Returns an errno, or 0. */
int tree_scan_again(struct tree *tree, struct node *folder, void (*visit)(void *context, const char *name),
                    void *context);
/* Whether the root's path still leads to the folder that was opened. */
bool tree_is_in_place(const struct tree *tree);

/* Inspects a file that the user named, following links wherever they lead. It must come before tree_inspect.
 */
void tree_inspect_given(struct tree *tree, struct node *node);
/* A node for a file that the user named by its own path, or "-" for standard input. Its parent is the root,
 * but it is not among the children. */
struct node *tree_detached_file(struct tree *tree, const char *path);
/* The node at an exact path from the root, listing folders on the way; NULL if there is none. */
struct node *tree_find(struct tree *tree, const char *path);

/* Likewise, but only through folders that are listed already. */
struct node *tree_find_scanned(const struct tree *tree, const char *path);

/* Around a call that may stall; with a NULL node they do nothing. */
struct watched_call {
    struct watched_call *next;
    struct tree *tree;
    struct node *node;
    pthread_t thread;
    _Atomic double since; /* the waiting thread may renew it, on a sign of life */
    bool given_up;
};

void watchdog_enter(struct watched_call *wait, struct tree *tree, const struct node *node);
void watchdog_leave(struct watched_call *wait);
/* The node that has been waited for longest, or NULL. */
const struct node *tree_awaited(struct tree *tree);
/* Makes errors of what the crew's threads have waited that long for, and writes those threads off. */
void tree_give_up_stalled(struct tree *tree, struct thread_pool *workers, double seconds);
struct stalls tree_stalls(struct tree *tree);

/* These need a listed folder. */
struct node *node_child(const struct node *folder, struct span name);
/* The index of the first child whose name is not less than `name`. */
size_t node_child_bound(const struct node *folder, struct span name);
/* The children that equal `name` but for letter case and Unicode form, as a chain. */
struct name_match {
    struct node *node;
    const struct name_match *next;
};
const struct name_match *tree_find_ignoring_case(struct tree *tree, struct node *folder, struct span name);

/* What node_new takes of an arena. */
size_t node_bytes(size_t name_length);
struct node *node_new(struct arena *arena, struct node *parent, struct span name, enum node_kind kind);
bool node_is_scanned(const struct node *node);
bool node_is_within(const struct node *node, const struct node *folder);
/* Why an inspected node cannot be read or listed, or NULL. */
const char *node_problem(const struct node *node);
/* Adds the path from `top` (NULL for the root) down to the node. */
void node_path(struct buffer *out, const struct node *node, const struct node *top);
/* Adds the path from the root of a name in a folder, whether or not there is such a file. */
void node_path_of_name(struct buffer *out, const struct node *folder, const char *name);

/* Pausing, cancelling, rate limiting and counting for everything that one run reads. Any thread. */
struct throttle {
    pthread_mutex_t lock;
    pthread_cond_t changed;
    atomic_bool paused, cancelled;
    atomic_int sleepers; /* threads that are waiting for their turn */
    _Atomic int64_t bytes_read;
    int64_t bytes_per_second; /* 0 for no limit */
    double next_turn;
};

void throttle_open(struct throttle *throttle, int64_t bytes_per_second);
void throttle_pause(struct throttle *throttle, bool paused);
void throttle_cancel(struct throttle *throttle);
/* Counts bytes that were read, and waits as long as it must. False once cancelled. */
bool throttle_admit(struct throttle *throttle, size_t bytes);
void throttle_close(struct throttle *throttle);

/* Keeps one folder open for one thread, since files come a folder at a time. */
struct opener {
    struct tree *tree;
    const struct node *folder;
    int fd;
};

/* A descriptor that stays the opener's; -1 and errno on failure. No link is followed unless it was checked.
 */
int opener_folder(struct opener *opener, const struct node *folder);
void opener_close(struct opener *opener);

/* An open file. As a source it fails at the end if the file changed meanwhile. */
struct file {
    struct stream stream;
    int fd;
    bool regular;
    int64_t size, offset;
    uint64_t stamp;
    struct throttle *throttle; /* optional */
    struct tree *tree;
    const struct node *may_stall; /* its node, unless it is on a local disk */
};

bool file_open(struct file *file, struct opener *opener, const struct node *node, struct error *err);
/* Whether exactly the whole file has been read, and it is as it was when it was opened. */
bool file_check_end(const struct file *file, struct error *err);
void file_close(struct file *file);
/* What is now at the node's path, or at a name in a folder. These follow links. */
bool file_stat(struct opener *opener, const struct node *node, struct stat *status);
bool file_stat_at(struct opener *opener, const struct node *folder, const char *name, struct stat *status);
/* The stamp that the node would get now; 0 if it is gone. */
uint64_t file_current_stamp(struct opener *opener, const struct node *node);

/* How many threads and descriptors a run may use for each kind of work. */
struct budget {
    size_t walkers, hashers, readers, examiners;
    size_t small_jobs, large_jobs, urgent_jobs; /* in the pool at once */
};

/* `jobs` is the user's number of hashing threads, or 0; `shares` is how many runs work at the same time. */
struct budget budget_for(enum storage storage, size_t jobs, size_t shares);

/* The pool reads each file once and feeds every digest that it needs. */

#define LARGE_FILE_BYTES ((int64_t)(256 * KIB))

struct read_job {
    struct node *node;
    bool urgent, large;
    size_t digest_count;
    struct digest *digests; /* their methods are set from the start, their bytes at the end */
    int64_t size;
    uint64_t stamp;
    struct error *failure; /* NULL on success */
};

/* Called on the pool's threads. The jobs are freed afterwards. It may submit more. */
typedef void jobs_done_fn(void *context, struct read_job *const *jobs, size_t count);

struct read_pool *read_pool_open(struct tree *tree, const struct budget *budget, struct throttle *throttle,
                                 jobs_done_fn *done, void *context);
struct read_job *read_job_new(struct node *node, const struct methods *methods, bool urgent);
/* Any thread. The caller keeps the number of unfinished jobs within the budget. */
void read_pool_submit(struct read_pool *pool, struct read_job *const *jobs, size_t count);
/* Every job must have been reported done. */
void read_pool_close(struct read_pool *pool);

#endif
