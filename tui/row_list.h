/* The rows of a view: collected from a run, sorted, folded and filtered.
 *
 * Any thread may call these, and none touches a disk. A list does not change once it is built, so several
 * threads may read it. It points into its run, and must not be read after that is closed. */
#ifndef SUMSIGHT_TUI_ROW_LIST_H
#define SUMSIGHT_TUI_ROW_LIST_H

#include "sumsight/results.h"

enum sort_order { BY_NAME, BY_SIZE, BY_VERDICT, SORT_ORDER_COUNT };

enum list_kind {
    LIST_FOLDER,
    LIST_PROBLEMS, /* of the whole tree */
    LIST_TREE,     /* all that has been listed so far */
};

struct list_request {
    struct run *run;
    enum list_kind kind;
    struct node *folder; /* the root, unless the kind is LIST_FOLDER */
    unsigned statuses;   /* for LIST_PROBLEMS */
    enum sort_order order;
    bool is_partial_report; /* a saved one, in which a folder may have more files than it shows */
};

/* A folder whose files are all missing, or all without a checksum. It is shown as one row. */
struct fold {
    size_t first, count; /* of the list's nodes */
    enum status status;
    const char *path;       /* from the root, with a closing slash */
    const char *name;       /* the last part of `path` */
    bool is_absent;         /* the folder itself is missing too */
    const char *renamed_to; /* a folder that has the content of `renamed_count` of its files, or NULL */
    size_t renamed_count;
};

struct row_list {
    struct list_request request;
    struct nodes nodes;        /* sorted, with the files of each fold side by side */
    VECTOR(struct fold) folds; /* in the same order */
    struct map gaps;           /* one of the nodes -> the struct gap that it stands for */
    struct map gaps_below; /* a folder among the nodes -> the int64_t number of gaps in it, at any depth */
    struct arena text;
    int references; /* belongs to the main thread */
};

/* It has one reference. */
struct row_list *row_list_build(const struct list_request *request) NEVER_NULL;
/* NULL is allowed. */
void row_list_release(struct row_list *list);
/* Folders first and natural order, at every level of the tree. */
int row_list_order(const struct node *a, const struct node *b);
/* The gap that a node stands for, or NULL. */
const struct gap *row_list_gap_of(const struct row_list *list, const struct node *node);
/* 0 unless the list is of a folder. */
int64_t row_list_gaps_below(const struct row_list *list, const struct node *folder);
/* folds.c; for row_list_build. */
void row_list_find_folds(struct row_list *list);
/* The fold that a file is in, or NULL. */
const struct fold *row_list_fold_of(const struct row_list *list, const struct node *node);

struct row_filter {
    const char *text;
    bool show_hidden, only_judged;
    const char *kept_name;        /* these two are shown even if they are hidden; either may be NULL */
    const struct node *kept_node; /* likewise */
    const struct node *opened;    /* if this file is in a fold, only the files of that fold are shown */
};

/* The caller frees the items of both vectors. */
struct filtered_rows {
    struct nodes nodes;                /* a fold's row has its first file */
    VECTOR(const struct fold *) folds; /* for each of those, or NULL; empty if the list has no folds */
    const struct fold *opened;
    size_t hidden_count;
};

/* row_filter.c */
struct filtered_rows row_list_filter(const struct row_list *list, const struct row_filter *filter);

/* Reads the states of some nodes, a batch at a time, so that a huge folder needs little memory. The
 * caller sets the first two fields, and frees `states`. */
struct state_reader {
    struct run *run;
    const struct nodes *nodes;
    struct node_state *states;
    size_t first, end; /* the nodes that `states` has */
};

/* Valid until the next call. */
const struct node_state *state_reader_at(struct state_reader *reader, size_t index);

#endif
