/* The tree of a store held in memory, reading its files, and the pool of threads that hashes them. */
#ifndef SUMSIGHT_SCAN_H
#define SUMSIGHT_SCAN_H

#include "sumsight/archive.h"
#include "sumsight/digest.h"
#include "sumsight/store.h"
#include "sumsight/watchdog.h"

/* The names that copy and intake use in a destination. */
#define OWN_PREFIX ".sumsight-"
#define STAGING_FOLDER OWN_PREFIX "staging"
#define REPLACED_FOLDER OWN_PREFIX "replaced"

/* A file that this program is writing, and that must not be judged or listed. */
struct own_file {
    struct file_id id;
    const char *name; /* NULL if unknown */
};

struct tree_options {
    struct store_options store;
    bool follow_links;           /* also those that lead outside */
    bool skip_folder_links;      /* a walk enters no link to a folder that the tree has anyway */
    bool sets_own_folders_aside; /* nor a STAGING_FOLDER or REPLACED_FOLDER */
    bool keep_attributes;        /* of every file, in node->extra; a server's are always kept */
    bool sum_stamps;             /* keep tree->stamps_sum */
    struct strings excludes;
    const char *skipped_folder_prefix; /* folders whose names start with this count as empty; may be NULL */
    struct own_file own_files[16];
    size_t own_file_count;
    struct archive_observer *archive_observer; /* for a place in an archive; may be NULL */
};

struct tree {
    struct node *root;
    struct store *store;
    struct tree *outer; /* that has the archive which this one is in, if it was opened for this one */
    const struct overlay *overlay; /* optional; it is set before anything is scanned */
    struct tree_options options;
    struct watchdog watchdog;
    pthread_mutex_t lock;
    pthread_cond_t scan_done;
    struct arena arena;
    VECTOR(struct map *) indexes;
    _Atomic uint64_t stamps_sum; /* of the files inspected; the same on every host */
};

/* How much of a place names the outermost archive that it is or leads into: 8 for "drop.zip/2031/", and 0 for
 * a folder. Any local regular file counts, which takes a stat; in a URL, a name like an archive's before a
 * slash. */
size_t place_archive_length(const char *place);

/* Any thread may call the tree's functions. The options' strings must outlive the tree. A place is a folder,
 * a URL, or an archive in either with a path inside it. The store's location is such a place too, with no
 * slash at its end. Opening an archive within another lists the outer one, which may take long. */
struct tree *tree_open(const char *place, const struct tree_options *options, struct error *err);
/* Takes over the store. */
struct tree *tree_open_store(struct store *store, const struct tree_options *options) NEVER_NULL;
void tree_close(struct tree *tree);
/* The store that has a node's bytes. */
struct store *tree_store_of(const struct tree *tree, const struct node *node);

/* False unless `path`, or standard output for NULL, is a regular file. */
bool own_file_at(const char *path, struct own_file *own);
/* Notes such a file, if there is one at `path` or where that leads. */
void tree_options_add_own(struct tree_options *options, const char *path);

/* These ask the store the first time and do nothing afterwards. Failures are left on the nodes. */
void tree_inspect(struct tree *tree, struct node *const *nodes, size_t count);
/* Whether the node is a folder whose children are now known. */
bool tree_scan(struct tree *tree, struct node *node);
/* Inspects a file that the user named, following links wherever they lead. It must come before tree_inspect.
 */
void tree_inspect_given(struct tree *tree, struct node *node);
/* A node for a local file that the user named by its own path, or "-" for standard input. Its parent is the
 * root, but it is not among the children. */
struct node *tree_detached_file(struct tree *tree, const char *path);

/* Likewise for bytes that are in no file. They must outlive the tree. */
struct node *tree_file_in_memory(struct tree *tree, const char *name, struct span bytes);

enum small_read { SMALL_READ_DONE, SMALL_READ_NOT_CACHED, SMALL_READ_DECLINED };
/* Inspects a plain file by opening it. If it is smaller than `size` and in the page cache, `data` gets all of
 * it, as it was at that inspection. Any failure is declined, and left for the usual calls to report. */
enum small_read tree_inspect_by_reading(struct tree *tree, struct folder_cache *cache, struct node *node,
                                        void *data, size_t size);

/* These ask the store again, and change nothing. A cache may be NULL. */

typedef void tree_entry_fn(void *context, const struct store_entry *entry);
bool tree_scan_again(struct tree *tree, struct node *folder, tree_entry_fn *visit, void *context,
                     struct error *err);
/* What the node's path leads to now. The entry's strings are not set. */
bool tree_inspect_again(struct tree *tree, struct folder_cache *cache, const struct node *node,
                        struct store_entry *entry, struct error *err);
/* The stamp that the node would get now; 0 if it is gone. In a store that lists facts, only tree_scan_again
 * shows a change. */
uint64_t tree_current_stamp(struct tree *tree, struct folder_cache *cache, const struct node *node);
/* Whether the root's location still leads to what was opened. */
bool tree_is_in_place(const struct tree *tree);

/* The node at an exact path from the root, scanning folders on the way; NULL if there is none. */
struct node *tree_find(struct tree *tree, const char *path);
/* Likewise, but only through folders that are scanned already. */
struct node *tree_find_scanned(const struct tree *tree, const char *path);

/* The children of a scanned folder that equal `name` but for letter case and Unicode form, as a chain. */
struct name_match {
    struct node *node;
    const struct name_match *next;
};

const struct name_match *tree_find_ignoring_case(struct tree *tree, struct node *folder, struct span name);

/* Fails each path that has blocked one of the workers for `seconds`, and abandons that worker. */
void tree_abandon_stalled(struct tree *tree, struct thread_pool *workers, double seconds);

/* Pausing, cancelling, rate limiting and counting for everything that one run reads. Any thread. */
struct throttle {
    pthread_mutex_t lock;
    pthread_cond_t changed;
    atomic_bool paused, cancelled;
    atomic_int sleepers; /* threads that are waiting for their turn */
    _Atomic int64_t bytes_read;
    int64_t bytes_per_second; /* 0 for no limit */
    double next_turn;
    struct throttle *outer; /* optional: what is admitted must also be admitted there */
};

void throttle_open(struct throttle *throttle, int64_t bytes_per_second);
void throttle_pause(struct throttle *throttle, bool paused);
void throttle_cancel(struct throttle *throttle);
/* Counts bytes that were read, and waits as long as it must. False once cancelled. */
bool throttle_admit(struct throttle *throttle, size_t bytes);
/* How much to read at a time under the limit, for reads to come several times a second. */
size_t throttle_step_bytes(const struct throttle *throttle);
void throttle_close(struct throttle *throttle);

/* A local copy that is written as a file is read. What the copy has is read from it, and not from the store.
 * The owner sets the first group, and may look at the rest once the file is closed. */
struct tee {
    int fd;                    /* open for reading and appending; -1 to make no copy */
    int64_t length;            /* of the copy */
    bool is_whole;             /* the copy has all of the file, so the store is not asked at all */
    bool is_optional;          /* if the copy fails, reading goes on without it */
    bool never_waits;          /* the copy is on a local disk, and there is no rate limit */
    bool leaves_cache;         /* nobody is about to read the copy from the cache */
    bool makes_holes;          /* blocks of zeros are not written */
    struct throttle *throttle; /* for what comes from the store; a run sets its own */
    /* A further copy, which is only written. A required copy may fail as long as one of them has not. */
    struct tee *next;
    /* The first bytes of the file, or all, if the store has sent them before. They are not asked for again.
     */
    struct span head;
    bool head_is_whole;
    /* If this has a name, the first read creates the copy, and sets `fd`. */
    struct {
        int folder_fd;
        const char *name;
        mode_t mode;
    } to_create;

    int64_t bytes_fetched;
    int errnum;            /* if the copy has failed */
    bool has_failed;       /* the store has, or the file is not as it was inspected */
    enum read_fault fault; /* if so */
};

/* An open file, which belongs to one thread at a time. As a stream it fails at the end if the file changed
 * meanwhile. A zeroed one is closed. */
struct file {
    struct stream stream;
    struct store_file stored;
    int64_t offset;
    struct throttle *throttle; /* optional */
    struct tree *tree;
    const struct node *may_stall; /* its node, unless it is on a local disk */
    struct tee *tee;
    bool is_open; /* in its store */
};

/* The cache may be NULL. */
bool file_open(struct file *file, struct tree *tree, struct folder_cache *cache, const struct node *node,
               struct error *err);
/* Cannot fail, since the store is asked only when it is needed. The tree must keep attributes. */
void file_open_with_tee(struct file *file, struct tree *tree, const struct node *node, struct tee *tee);
/* Of what is being read. */
uint64_t file_stamp(const struct file *file);
/* Does not move the stream, and checks nothing. */
ssize_t file_read_at(struct file *file, void *data, size_t size, int64_t offset, struct error *err);
/* Likewise, for a store that has read_cached. Gives -1 rather than wait for a device, and on any failure,
 * which file_read_at will then explain. */
ssize_t file_read_cached(struct file *file, struct folder_cache *cache, void *data, size_t size,
                         int64_t offset);
/* Whether exactly the whole file has been read, and it is as it was when it was opened. */
bool file_check_end(struct file *file, struct error *err);
void file_close(struct file *file);

/* How many files ahead it pays to call file_prefetch. */
#define PREFETCH_FILES 256

/* A hint that a file will be opened soon, or a folder scanned, after the others that were named here. With a
 * nonzero `head_bytes`, probably no more than that will be read. */
void file_prefetch(struct tree *tree, const struct node *node, int64_t head_bytes);
/* Likewise, for a file that will be read from there to its end. */
void file_prefetch_from(struct tree *tree, const struct node *node, int64_t offset);

/* How many threads and descriptors a run may use for each kind of work. */
struct budget {
    size_t walkers, hashers, readers, examiners;
    size_t small_jobs, large_jobs, urgent_jobs; /* in the pool at once */
};

/* `jobs` is the user's number of hashing threads, or 0; `shares` is how many runs work at the same time. */
struct budget budget_for(const struct store *store, size_t jobs, size_t shares);

/* The pool reads each file once and feeds every digest that it needs. */

#define LARGE_FILE_BYTES ((int64_t)(256 * KIB))

/* Sees a file's bytes in order, on the threads that hash them. */
struct read_observer {
    void (*see)(struct read_observer *observer, int64_t offset, struct span bytes);
    bool needs_every_byte; /* otherwise some may be passed over, but not the first or the last few */
};

struct read_job {
    struct node *node;
    struct tee *tee; /* these two are optional; set them before the job is submitted */
    struct read_observer *observer;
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
struct read_job *read_job_new(struct tree *tree, struct node *node, const struct methods *methods,
                              bool urgent);
/* Any thread. The caller keeps the number of unfinished jobs within the budget. */
void read_pool_submit(struct read_pool *pool, struct read_job *const *jobs, size_t count);
/* Every job must have been reported done. */
void read_pool_close(struct read_pool *pool);

#endif
