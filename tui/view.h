/* The rows on screen, the cursor and the marks. All of it belongs to the main thread. */
#ifndef SUMSIGHT_TUI_VIEW_H
#define SUMSIGHT_TUI_VIEW_H

#include "row_list.h"

struct browser;

struct view {
    struct delivery *delivery;
    struct node *folder;

    /* What is to be shown. After a change, call view_refresh. */
    enum sort_order order;
    bool show_hidden, problems_only;
    bool with_unlisted;        /* the problems also have the files with no checksum, and the notices */
    bool whole_tree;           /* the filter searches all of it; this comes before `problems_only` */
    const struct node *opened; /* a file of the fold that is open; or NULL */
    struct buffer filter;
    char *name_to_select; /* to put the cursor on, once it is there: a name, or in a flat view a path */
    bool stale;           /* the list must be built again */

    /* What is shown. A huge list is built by a job, and follows a little later. */
    enum list_kind kind;
    struct row_list *list; /* may be NULL */
    struct nodes rows;     /* a fold's row has its first file and a notice's the root; see view_row_at */
    VECTOR(const struct fold *) row_folds;
    VECTOR(size_t) row_notices; /* the last rows, as indexes into the summary's notices */
    const struct fold *open_fold;
    size_t cursor, top, hidden_count;
    bool cursor_moved; /* until then it stays at the top as rows arrive */
    int widest_name;   /* of those drawn so far, so that columns do not come and go with scrolling */

    struct map marks; /* node -> non-NULL while marked */
    size_t mark_count;

    bool needs_job, has_job;
    bool is_awaited;      /* a key has asked for rows that have not come yet */
    uint64_t epoch;       /* grows when the result of a job under way becomes useless */
    uint64_t row_set_key; /* changes when the list gains rows */
    uint64_t generation;  /* of the run, when the rows were built */
    double next_build_at;
};

/* At most one field is set. It is valid until the rows are refreshed. */
struct row {
    struct node *node;
    const struct fold *fold;
    const struct notice *notice;
    const struct gap *gap;
};

/* view.c */
/* Forgets the rows and the marks, and goes back to the plain view of a folder. */
void view_reset(struct view *view);
/* Unless `now`, it does nothing if little or nothing has changed. */
void view_refresh(struct view *view, bool now);
/* For the main loop: view_refresh, and the jobs that it needs. */
void view_update(struct browser *browser);
/* Whether the rows come from the whole tree, and show their paths. */
bool view_is_flat(const struct view *view);
/* The folder that the rows come from. */
struct node *view_top(const struct view *view);

/* cursor.c */
/* Zeroed if there is no such row. */
struct row view_row_at(const struct view *view, size_t index);
/* NULL if the cursor is on a fold, a notice or a gap. */
struct node *view_current(const struct view *view);
/* The index of the row that is a node's own or its fold's; rows.count if there is none. */
size_t view_row_of(const struct view *view, const struct node *node);
/* What `name_to_select` takes to return to the row under the cursor; or NULL. The caller frees it. */
char *view_current_name(const struct view *view);
/* Puts the cursor on `name_to_select` if it is there. */
bool view_select_by_name(struct view *view);
void view_move(struct view *view, int64_t rows);
void view_scroll_to_cursor(struct view *view, size_t height);

/* marks.c. To mark a fold marks its files. */
bool view_is_marked(const struct view *view, const struct node *node);
size_t view_marks_in_fold(const struct view *view, const struct fold *fold);
/* Of the row under the cursor. */
void view_toggle_mark(struct view *view);
void view_clear_marks(struct view *view);
/* Leaves out of `mark_count` the nodes that the list no longer has. */
void view_recount_marks(struct view *view);
/* The marked rows, or else the folder; as nodes, or added to a set of paths. None is below another. */
void view_chosen(const struct view *view, struct nodes *chosen);
void view_chosen_paths(const struct view *view, struct map *paths);
/* The marked rows, or else the one under the cursor: all the files of a fold, and none for a notice. */
void view_marked_or_current(const struct view *view, struct nodes *chosen);
/* False for NULL. Until it is inspected, a node may be a FIFO, or a link that leaves the delivery. */
bool view_is_file(const struct node *node);
/* False unless exactly two files are marked. */
bool view_marked_pair(const struct view *view, struct node *pair[2]);
/* The files at and below the chosen rows that have one of the statuses. The caller frees the list. */
struct nodes view_chosen_files(const struct view *view, unsigned statuses);

/* problems.c */
void problems_toggle(struct browser *browser);
void problems_toggle_unlisted(struct browser *browser);
void problems_next(struct browser *browser);
void problems_previous(struct browser *browser);
/* Enter on a fold, a notice or a row of a flat view. False, with nothing done, for any other row. */
bool problems_open_row(struct browser *browser);
/* Closes the open fold, or else leaves a flat view. False if there is neither. */
bool problems_go_back(struct browser *browser);

/* search.c */

/* How far a delivery's tree has been listed for a search. */
struct tree_listing {
    struct nodes folders; /* still to be listed; only search.c may use it while there are jobs */
    atomic_size_t node_count, unreadable_count;
    size_t job_count; /* under way */
    bool has_started;
};

void search_prompt(struct browser *browser);
/* Clears the filter, and leaves a search of the whole tree. */
void search_end(struct browser *browser);
/* For the main loop: lists more of the tree, for as long as it is being searched. */
void search_update(struct browser *browser);
bool search_is_listing(const struct view *view);

#endif
