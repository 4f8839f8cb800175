/* What the files that place a stray list share. */
#ifndef SUMSIGHT_SIDECAR_PLACEMENT_PRIVATE_H
#define SUMSIGHT_SIDECAR_PLACEMENT_PRIVATE_H

#include "folder_names.h"
#include "resolver.h"

/* A file is looked for at most this many folders above or below where its list puts it. */
#define PLACEMENT_DEPTH_LIMIT 16
#define PATH_PART_LIMIT 64

/* An entry's path, decoded and taken apart. */
struct listed_path {
    struct span parts[PATH_PART_LIMIT]; /* the file's name, then its folders from the innermost */
    size_t count;                       /* 0 if it has no name, goes up, or has too many parts */
    struct buffer text;
};

/* listed_path.c */
void listed_path_read(struct listed_path *path, const struct list_location *location,
                      const struct entry *entry, bool decodes);
/* Whether a folder that the path ends with, of more than `kept` parts, exists below `base`. The file would
 * then have been put there, so a namesake elsewhere is another file. */
bool listed_path_has_folder_at(const struct listed_path *path, struct tree *tree, struct node *base,
                               size_t kept);

/* name_index.c. The one file below a folder that the path may mean, or NULL. */
struct node *name_index_find(const struct name_index *index, const struct node *folder,
                             const struct listed_path *path);

/* orphan.c. Whether half of its entries could be paths, so that it is worth keeping until they are placed. */
bool orphan_may_name_files(const struct parsed *parsed);

/* placement_lookup.c */
struct lookup_result placement_look_up(const struct list_location *location, const struct entry *entry,
                                       bool is_only_file);
/* The folder from which a list's neighbours are searched: above its side folder, or else above its own. NULL
 * at the root. */
struct node *placement_outer_folder(const struct list_location *location);
/* Adds the path at which an entry that found no file is reported, and returns the folder that it starts at.
 */
struct node *placement_missing_path(const struct list_location *location, const struct entry *entry,
                                    struct buffer *out);

#endif
