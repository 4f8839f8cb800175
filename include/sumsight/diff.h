/* The differences between two checksum files or saved reports, found without reading any data.
 * An object belongs to one thread at a time. */
#ifndef SUMSIGHT_DIFF_H
#define SUMSIGHT_DIFF_H

#include "sumsight/verify.h"

#define DIFF_VERSION 1

/* All that one side says about one path. */
struct listed_file {
    const char *path;            /* with forward slashes, and no ./ */
    struct claim *claims;        /* its digests and counts; may be NULL */
    int64_t size;                /* -1 if unknown */
    const char *doubt;           /* why nothing can be said of it, not even that it is there; or NULL */
    struct listed_file *partner; /* the same file on the other side, once they are compared; or NULL */
    uint32_t row;                /* its place in the order in which the files were added */
    bool is_renamed, is_in_renamed_folder; /* set on the old side */
};

/* The files of one side, in the order of their paths' bytes. A zeroed one is empty. */
struct inventory {
    const char *name; /* as the user knows it */
    VECTOR(struct listed_file) files;
    struct strings notices;
    bool is_partial;  /* a file that it lacks may exist all the same */
    bool is_damaged;  /* and so also partial */
    bool omits_lists; /* as a report does, unless they are damaged */
    bool is_nameless; /* it has one file, whose path is taken from its own name */
    struct arena text;
};

/* Reads a checksum file or a jsonl report. Of `options`, the name, size, encoding and columns are used. Fails
 * if nothing in it can be used. */
bool inventory_read(struct inventory *inventory, struct stream *stream, const char *name,
                    const struct parse_options *options, struct error *err);
/* Likewise for a file of a tree. */
bool inventory_read_node(struct inventory *inventory, struct tree *tree, const struct node *node,
                         const char *name, const struct run_options *options, struct error *err);

enum change_kind {
    CHANGE_ADDED,
    CHANGE_REMOVED,
    CHANGE_CHANGED,
    CHANGE_RENAMED,
    CHANGE_KEPT,    /* changed, but a refresh leaves its entry as it was */
    CHANGE_UNKNOWN, /* it could not be compared */
    CHANGE_KIND_COUNT
};

struct change {
    enum change_kind kind;
    const char *path;              /* the new one, if it has one; a folder's ends in a slash */
    const char *old_path;          /* NULL unless it was renamed, by itself or with its folder */
    struct listed_file *old, *new; /* either may be NULL, and both are for a folder */
    size_t file_count;             /* of a folder: how many went with it */
    const char *reason;            /* may be NULL */
};

/* A zeroed one is ready to have its sides filled. */
struct diff {
    struct inventory old, new;
    VECTOR(struct change) changes;     /* in the order of their paths */
    int64_t counts[CHANGE_KIND_COUNT]; /* of files */
    int64_t unchanged;
    struct strings notices; /* those of both sides too */
    struct arena text;
};

/* Compares the two sides. Fails if both have digests and they share no algorithm. */
bool diff_compare(struct diff *diff, struct error *err);
/* Frees its sides too. */
void diff_free(struct diff *diff);
/* How many files were added, removed, changed or renamed. */
int64_t diff_change_count(const struct diff *diff);
/* Whether every file of both sides was compared. */
bool diff_is_whole(const struct diff *diff);
/* Trouble if a side is damaged; else 1 for changes; else trouble unless it is whole. */
enum exit_code diff_exit_code(const struct diff *diff);

/* These add one line for people, with no line end. It may hold names, and is not escaped yet. */
void change_describe(const struct change *change, struct buffer *out);
void diff_describe_counts(const struct diff *diff, struct buffer *out);
/* The only place that says "No changes". */
void diff_conclusion(const struct diff *diff, struct buffer *out);

/* The changes, the notices and the totals. Text is safe for a terminal. */
void diff_write_text(const struct diff *diff, const char *closing_line, FILE *to);
void diff_write_jsonl(const struct diff *diff, FILE *to);

#endif
