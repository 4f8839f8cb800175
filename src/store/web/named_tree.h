/* The files that were found by their names, as folders in memory. Paths are from its top. */
#ifndef SUMSIGHT_STORE_WEB_NAMED_TREE_H
#define SUMSIGHT_STORE_WEB_NAMED_TREE_H

#include "../server.h"

struct named_folder {
    VECTOR(struct store_entry *) entries;
    bool has_been_listed;
};

/* A zeroed one is empty. */
struct named_tree {
    struct map entries, folders; /* by path */
    struct map urls;             /* path -> the URL that a list gives for it */
    struct map links;            /* a list and a URL in it -> the path from the list's folder */
    VECTOR(struct named_folder *) all_folders;
    struct arena text;
};

/* Copies the entry, but for its name, and adds the folders above it. The first for a path stays, unless a
 * later one is NODE_FAULTY. */
void named_tree_add(struct named_tree *tree, const char *path, const struct store_entry *entry);
void named_tree_add_fault(struct named_tree *tree, const char *path, const char *problem);
/* For a name that leads nowhere in the tree. It is shown at the top, as it is. */
void named_tree_add_stray(struct named_tree *tree, const char *name, const char *problem);
/* These three give NULL if there is none. */
const struct store_entry *named_tree_entry(const struct named_tree *tree, const char *path);
struct named_folder *named_tree_folder(const struct named_tree *tree, struct span path);
const char *named_tree_url(const struct named_tree *tree, const char *path);
void named_tree_set_url(struct named_tree *tree, const char *path, const char *url);
/* Of a URL in the list at that path: the path from the list's folder, or NULL. */
const char *named_tree_link(const struct named_tree *tree, const char *list, const char *link);
void named_tree_set_link(struct named_tree *tree, const char *list, const char *link, const char *path);
void named_tree_free(struct named_tree *tree);

#endif
