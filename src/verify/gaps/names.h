/* A tree of bare names, in which gaps are looked for. It belongs to one thread, and knows no run or disk. */
#ifndef SUMSIGHT_VERIFY_GAPS_NAMES_H
#define SUMSIGHT_VERIFY_GAPS_NAMES_H

#include "sumsight/base.h"

struct name {
    const char *text;
    struct name_folder *inner; /* NULL for a file */
    bool is_past;              /* it was here once, and is no longer */
};

struct name_folder {
    struct name_folder *parent;
    const char *text;
    VECTOR(struct name) names;
    void *owner;    /* the caller's; NULL if only a path has named the folder */
    bool is_unread; /* it may have more names, so nothing can be said to be absent from it */
    bool is_unsorted, has_gap;
};

/* A zeroed one is empty. */
struct name_tree {
    struct name_folder root;
    VECTOR(struct name_folder *) folders; /* all but the root */
    struct map by_name;                   /* parent and name -> folder, for the first `indexed` */
    size_t indexed;
    struct arena arena;
};

/* These two borrow the text. The names of a folder must come in the order of their bytes. */
void names_add_file(struct name_folder *folder, const char *text);
struct name_folder *names_add_folder(struct name_tree *tree, struct name_folder *folder, const char *text);
/* Borrows a file's path, and adds the folders that it needs. In any order, and perhaps a second time. */
void names_add_path(struct name_tree *tree, struct name_folder *folder, const char *path, bool is_past);
/* Call it after the last name is added. */
void names_finish(struct name_tree *tree);
void names_free(struct name_tree *tree);

struct name_range {
    const struct name *items;
    size_t count;
};

/* If there are very many, only the first. */
struct name_range names_starting(const struct name_folder *folder, struct span start);
/* Whether the folder has that name, in which * stands for any text. */
bool names_has_match(const struct name_folder *folder, const char *pattern);

#endif
