/* The names in an archive, as the tree of folders that unpacking would give. One thread builds it; once it is
 * finished, any thread may read it. */
#ifndef SUMSIGHT_STORE_ARCHIVE_INDEX_H
#define SUMSIGHT_STORE_ARCHIVE_INDEX_H

#include "sumsight/base.h"

#include <stdatomic.h>

#define MEMBER_PATH_LIMIT 65535

/* The limits that an archive shares with all those inside it, and how much of each is left. */
struct index_budget {
    _Atomic int64_t entries, name_bytes, unpacked_bytes;
    int64_t entry_limit, name_limit, unpacked_limit;
};

void index_budget_init(struct index_budget *budget, int64_t archive_size);

enum index_kind {
    INDEX_FILE,
    INDEX_FOLDER,
    INDEX_SYMBOLIC_LINK,
    INDEX_HARD_LINK, /* only while adding: it becomes what it leads to */
    INDEX_SPECIAL,
    INDEX_DANGLING, /* a symbolic link, once the index is finished */
    INDEX_FAULTY,
};

/* What the archive says of one member. */
struct index_member {
    struct span path;
    enum index_kind kind;
    struct span link_target;
    const char *problem; /* for INDEX_SPECIAL and INDEX_FAULTY; it must outlive the index */
    uint32_t number;
};

struct index_entry {
    struct index_entry *parent, *first_child, *next;
    const char *name;
    const char *problem;
    const char *link_text;
    const struct index_entry *link_target; /* where a symbolic link finally leads */
    uint32_t number;                       /* of a file's member, or a folder's place in `folders` */
    uint32_t own_member;                   /* of a folder, unless only its files imply it */
    uint16_t path_length;
    uint8_t kind;
    bool has_own_member;
};

struct index {
    struct index_budget *budget;
    bool has_met_limit;
    struct index_entry *root;
    struct index_entry
        *unsafe; /* a chain of those whose names lead outside; each has its whole path as name */
    VECTOR(struct index_entry *) folders;
    VECTOR(struct index_entry *) links;
    struct map by_name; /* folder number and name -> entry */
    struct buffer key;
    struct arena arena;
};

void index_open(struct index *index, struct index_budget *budget);
/* These fail only at a limit. A member is counted before it is added. *added is its entry, or NULL if it has
 * none of its own. */
bool index_has_room(struct index *index, uint64_t member_count, struct error *err);
bool index_count_member(struct index *index, struct span path, struct error *err);
bool index_add(struct index *index, const struct index_member *member, struct index_entry **added,
               struct error *err);
bool index_count_content(struct index *index, int64_t size, struct error *err);
/* Once all members are added: some tools unpack the one at `path` as `alias`, where it may replace another.
 */
void index_add_alias(struct index *index, struct span path, struct span alias);
bool index_finish(struct index *index, struct error *err);
void index_close(struct index *index);

/* The entry at a path, with no link followed; or NULL. */
struct index_entry *index_find(const struct index *index, const struct index_entry *folder, struct span path);
bool index_is_within(const struct index_entry *entry, const struct index_entry *folder);
/* Adds the path from a folder down to an entry within it. */
void index_path(struct buffer *out, const struct index_entry *entry, const struct index_entry *folder);

#endif
