/* Resends laid over a tree: files of other trees that appear in it, at chosen paths, when it is scanned.
 *
 * One thread builds an overlay, while no tree that uses it is being scanned. Afterwards any thread may read
 * it. It must outlive those trees, and owns neither them nor the resends' trees. Nothing here can fail. */
#ifndef SUMSIGHT_OVERLAY_H
#define SUMSIGHT_OVERLAY_H

#include "sumsight/scan.h"

struct resend {
    const char *place; /* as the user wrote it, but an absolute path is resolved */
    struct tree *tree; /* scanned and inspected in full */
    unsigned number;   /* from 1; a later resend has a higher one */
    struct map files;  /* node of that tree -> struct resent_file */
};

struct resent_file {
    const struct resend *resend;
    const struct node *node; /* in the resend's tree */
    const char *path;        /* where it appears */
    const char *from;        /* the resend's place as it was written, and the path in it */
    const char *location;
    bool is_second_copy; /* of a checksum file or its signature, beside the first under a numbered name */
    bool is_new;         /* the delivery neither had nor listed its path */
    /* It left a folder of the resend for another of the delivery, so only its content can show that it is
     * the file that was meant, and no list may change what that content has to be. */
    bool must_match_original;
};

/* What an overlay has at one name of a folder. */
struct overlay_name {
    enum { OVERLAY_FILE, OVERLAY_FOLDER, OVERLAY_HIDDEN } kind;
    const struct resent_file *file;
    const char *text;
    struct overlay_name *next; /* in the same folder */
};

/* A zeroed one is empty. */
struct overlay {
    VECTOR(struct resend *) resends;
    VECTOR(struct resent_file *) files; /* also those that a later one has replaced */
    struct map names;                   /* path -> struct overlay_name */
    struct map folders;                 /* path -> its first struct overlay_name */
    uint64_t original_fingerprint;      /* of the delivery without its resends; or 0 */
    struct arena arena;
};

/* Makes a file of a resend appear at a path, in place of what is there. The folders above it are made where
 * the tree has none. */
struct resent_file *overlay_add(struct overlay *overlay, struct resend *resend, const struct node *node,
                                const char *path) NEVER_NULL;
/* Makes the file or folder at a path disappear. */
void overlay_hide(struct overlay *overlay, const char *path);
/* These two give NULL if there is none. */
const struct overlay_name *overlay_name_at(const struct overlay *overlay, const char *path);
const struct overlay_name *overlay_first_name_in(const struct overlay *overlay, const struct node *folder);
/* What overlay_add made of a node of the resend's tree; NULL if it was not added. */
const struct resent_file *resend_file_of(const struct resend *resend, const struct node *node);
void overlay_free(struct overlay *overlay);

/* NULL for a node that is not a file from a resend. */
const struct resent_file *node_resent_file(const struct node *node);
/* The node by which its store knows it: the resend's for a resent file, and otherwise itself. Its name is the
 * file's real one. */
const struct node *node_in_store(const struct node *node);

#endif
