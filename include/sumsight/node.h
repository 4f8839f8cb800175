/* One file or folder of a tree, and the questions about it that are answered from memory. Any thread may
 * call. Nodes live as long as their tree. */
#ifndef SUMSIGHT_NODE_H
#define SUMSIGHT_NODE_H

#include "sumsight/base.h"
#include "sumsight/os.h"

#include <stdatomic.h>

#define DEPTH_LIMIT 4000

enum node_kind {
    NODE_FILE, /* also anything not inspected yet that is not known to be a folder */
    NODE_FOLDER,
    NODE_SPECIAL,  /* a FIFO, socket or device */
    NODE_DANGLING, /* a link to nothing */
    NODE_FAULTY,   /* could not be inspected, or a link that leaves the tree */
    NODE_ABSENT,   /* listed but not there; its name may hold slashes, and it is not among the children */
};

/* Tells a file from all others on this machine, whatever path leads to it. Zero in stores that cannot tell.
 */
struct file_id {
    dev_t device;
    ino_t inode;
};

struct file_attributes {
    int64_t time;        /* of the last change, in the store's ticks since 1970; 0 if unknown */
    int precision;       /* if the time is cut to a minute or a day, that many seconds */
    mode_t denied;       /* the permissions that it is known to lack */
    bool is_given_list;  /* the store's place is this checksum file's URL */
    int64_t hole_bytes;  /* of its size, how much may take no room */
    const char *version; /* a server's strong ETag, without its quotes; NULL if it has none */
};

/* There is one of these for every file, so rarely set fields are behind pointers. */
struct node {
    struct node *parent;
    _Atomic(struct node_extra *) extra; /* set before `inspected`; NULL for most plain files */
    _Atomic int64_t size;               /* -1 if the store does not tell */
    _Atomic uint64_t stamp;             /* changes when the size, times or inode do */
    uint32_t store_order;               /* reading files in this order is fastest, as by inode number */

    /* These belong to the run that judges the tree, under its lock. */
    uint16_t flags;
    uint8_t status, role;
    struct claim *claims;
    struct computed_digest *computed;
    struct node_details *details;

    _Atomic uint8_t kind;
    atomic_bool inspected, excluded;
    atomic_bool timed_out; /* a call on it stalled and was given up, so it is not opened again */
    /* A regular file on a local disk, by its folder's listing. It may be opened before it is inspected. */
    bool is_plain_file;
    char name[];
};

struct node_extra {
    const char *problem;              /* why it is not a file or folder that can be read */
    const char *target;               /* for a link that stays inside: the real path from the root */
    struct store *store;              /* that has its bytes, if that is not the tree's store */
    const struct resent_file *resent; /* see overlay.h */
    struct file_attributes attributes;
    bool follow;     /* opened as it is, wherever it leads */
    bool given;      /* named by the user, so it may also be a pipe or device */
    bool detached;   /* its name is a path from the working folder */
    bool sequential; /* it can be read only once, and its size is not known */

    /* Folders only. */
    bool linked;       /* it or a folder above it is a link */
    bool repeated;     /* its content is in the tree under another name too, and a walk must not enter it */
    bool is_set_aside; /* one of this program's own in a destination; it also counts as repeated */
    bool has_synced_files; /* this program has just written and synced all that it reads there */
    bool only_in_resends;  /* the tree's store has no such folder */
    bool scanning, has_subfolders;
    atomic_bool scanned; /* once set, the children never change */
    struct file_id id;
    uint32_t depth;
    enum storage storage;
    const char *scan_problem;
    const char *damage; /* of the root: why any folder may lack children, as in an archive that is cut */
    bool is_content_unreliable; /* of the root: that damage may also have changed what files hold */
    struct node **children;     /* in the order of their names' bytes */
    size_t child_count;
    _Atomic size_t last_bound;
    /* For its fingerprint; under the tree's lock. */
    uint64_t children_hash;
    size_t inspected_children;
    _Atomic(struct map *) by_folded_name;
};

struct nodes {
    struct node **items;
    size_t count, capacity;
};

bool file_id_equal(struct file_id a, struct file_id b);

/* What node_new takes of an arena. */
size_t node_bytes(size_t name_length);
struct node *node_new(struct arena *arena, struct node *parent, struct span name, enum node_kind kind);
bool node_is_scanned(const struct node *node);
bool node_is_within(const struct node *node, const struct node *folder);
/* Whether it is a link that the tree follows. */
bool node_is_link(const struct node *node);
bool node_is_detached(const struct node *node);
bool node_is_sequential(const struct node *node);
/* Why an inspected node cannot be read, or scanned in full; or NULL. */
const char *node_problem(const struct node *node);
/* Adds the path from `top` (NULL for the root) down to the node. */
void node_path(struct buffer *out, const struct node *node, const struct node *top);
/* The path from the root, which the caller frees. */
char *node_path_string(const struct node *node) NEVER_NULL;
/* Adds the path from the root of a name in a folder, whether or not there is such a file. */
void node_path_of_name(struct buffer *out, const struct node *folder, const char *name);

/* Whether its path from the root matches one of the globs. */
bool node_matches(const struct strings *globs, const struct node *node);
/* For qsort, on pointers to nodes. */
int node_compare_store_order(const void *a, const void *b);

/* These need a scanned folder. */
struct node *node_child(const struct node *folder, struct span name);
/* The index of the first child whose name is not less than `name`. */
size_t node_child_bound(const struct node *folder, struct span name);

#endif
