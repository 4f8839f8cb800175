/* Finding the files of a "stray" list: one that leads nowhere as it is written, because it is kept in a side
 * folder, or the files were not downloaded into the folders that it gives. Any thread may call; an object
 * belongs to one thread at a time. Functions that take a location may scan folders, and so may block. */
#ifndef SUMSIGHT_SIDECAR_PLACEMENT_H
#define SUMSIGHT_SIDECAR_PLACEMENT_H

#include "sumsight/sidecar_resolve.h"

/* Which files an entry may be given. */
struct file_filter {
    bool (*allows)(void *context, const struct node *file);
    void *context;
};

/* The files that stray lists may mean, by the ends of their paths. A zeroed one is empty. */
struct name_index {
    struct map names;    /* that some entry ends with */
    struct map folders;  /* that some list is searched below */
    struct map suffixes; /* such a folder and the end of a path -> the file, or a mark if there are several */
};

#define DROP_ALL_FOLDERS SIZE_MAX

/* Where entries are taken to start. */
struct entry_base {
    struct node *folder; /* NULL for none */
    size_t drop;         /* how many of an entry's leading folders are left out */
    bool is_mirrored;    /* the list's own path in its side folder comes between the two */
};

struct placement {
    /* The caller sets these. */
    const struct name_index *index;
    struct file_filter filter;
    bool has_settled_sisters; /* lists like it, or beside it, find their files as they are written */

    bool is_of_lines;          /* it is no table or document */
    struct node *named_folder; /* ann for ann.md5, beside it or its side folder; or NULL */
    struct entry_base base;    /* its folder is NULL if no file was found */
    bool searches;             /* each file is looked for anywhere below that folder */
    struct entry_base missing; /* where an entry that finds no file is reported */
};

/* Whether a list that is not resolved yet leads nowhere, and is of a kind that is looked further for. */
bool sidecar_is_stray(const struct list_location *location, struct parsed *parsed);
/* Chooses the base from which the list finds the most files, and sets the entries' nodes as
 * sidecar_count_found does. Returns how many have one. sidecar_resolve then follows location->placement. */
size_t placement_choose(const struct list_location *location, struct parsed *parsed);
/* Makes *base fit the files of another list as well. */
void entry_base_merge(struct entry_base *base, const struct entry_base *other);
/* For an entry that has found a file: adds the path that it gives for it, from the folder that its list
 * describes. */
void placement_add_listed_path(struct buffer *key, const struct list_location *location,
                               const struct entry *entry);

/* Notes the names and folders that a list will ask about. Call it for every list before name_index_fill. */
void name_index_expect(struct name_index *index, const struct list_location *location,
                       const struct parsed *parsed);
/* Adds files from a folder and those below it, as far as they are scanned. */
void name_index_fill(struct name_index *index, struct node *folder, struct file_filter filter);
void name_index_free(struct name_index *index);
/* Adds the last part of an entry's name. */
void entry_add_file_name(struct buffer *out, const struct list_location *location, const struct entry *entry);

/* Whether a folder's name says that it has lists or metadata for the folder above, as md5 and INDEX do. */
bool folder_name_is_side(const char *name);
/* The nearest such folder that is `folder` or above it, or NULL. The root is never one. */
struct node *side_folder_of(struct node *folder);
/* The folder above that, or above any run of them. Without a side folder, `folder` itself. */
struct node *described_folder_of(struct node *folder);

/* For a file that is not named like a list, and whose entries find no file. */

/* Whether most of its entries give what is plainly a file's name. */
bool orphan_names_files(const struct parsed *parsed);
/* Whether it gives the names and digests of several files, whatever else it holds. */
bool orphan_resembles_list(const struct parsed *parsed);
/* Whether it is a list all the same, by its grammar or because it is named after its file. */
bool orphan_is_list(const struct list_location *location, const struct parsed *parsed);

#endif
