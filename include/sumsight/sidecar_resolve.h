/* Matching the entries of a parsed checksum file to the files of a tree. Any thread may call; a struct parsed
 * belongs to one thread at a time. Nothing here fails: faults are recorded in the struct parsed. */
#ifndef SUMSIGHT_SIDECAR_RESOLVE_H
#define SUMSIGHT_SIDECAR_RESOLVE_H

#include "sumsight/scan.h"
#include "sumsight/sidecar.h"

/* Finds a listed file that is split or encrypted, when nothing has its own name. The functions may block. A
 * zeroed one finds neither. */
struct other_forms {
    void *context;
    /* Returns how many series of parts the folder has for a name. For one, found[0] is a node that reads as
     * the parts joined. For more it returns 2, with the first parts of two. */
    size_t (*find_joined)(void *context, struct node *folder, struct span name, struct node *found[2]);
    bool (*is_encrypted)(void *context, struct node *node);
};

/* Where a checksum file is in a tree. */
struct list_location {
    struct tree *tree;
    struct node *folder;     /* the folder that its entries are relative to */
    const struct node *self; /* the checksum file; NULL if it is outside the tree */
    const char *name;        /* of the checksum file */
    struct other_forms other_forms;
    struct placement *placement; /* NULL unless it leads nowhere as written; see sidecar_placement.h */
};

/* Fills in each entry's node, `unmatched` and `notices`. Call it once. It scans the folders that entries lead
 * through, if they are not scanned yet, and so may block. */
void sidecar_resolve(const struct list_location *location, struct parsed *parsed);
/* A trial: sets the entries' nodes and returns how many have one. sidecar_resolve may still follow. */
size_t sidecar_count_found(const struct list_location *location, struct parsed *parsed);
/* The file that an entry with just this name would lead to, in the form in which it is stored; or NULL. */
struct node *sidecar_find_file(const struct list_location *location, struct span name);
/* For a resolved file whose name does not mark it as a checksum file: whether its entries show that it is. */
bool sidecar_is_convincing(const struct parsed *parsed);

/* For a resolved entry: whether nothing is at its path. False if the path is ambiguous, excluded, unreadable
 * or outside the tree. */
bool entry_is_absent(const struct entry *entry);
/* For an entry that was found under another path: how many leading bytes of its name were dropped. */
size_t entry_prefix_length(const struct entry *entry);
/* Whether its name is an absolute path or a URL, and not a relative path that only looks like one. */
bool entry_is_absolute(const struct list_location *location, const struct entry *entry);

/* Sets where in the tree a listed name that matched no file is reported. `folder` is NULL for an absolute
 * name. False if the tree has a node at that very path. It scans nothing. */
bool unmatched_entry_place(struct unmatched_entry *unmatched, struct tree *tree, struct node *folder,
                           struct span name, unsigned entry_flags, struct arena *arena);

/* Whether a broken checksum file matters to a file beside it that is judged by itself. It does unless it is
 * named after another file. */
bool sidecar_could_cover(const struct node *list, const char *name);

#endif
