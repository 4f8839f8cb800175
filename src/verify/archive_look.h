/* What --deep does with a zip, tar or 7z. The archive gets a run of its own, which its entries cannot lead
 * out of. If that finds a list, its verdicts become rows of the outer run; if not, the archive's own checks
 * are applied. */
#ifndef SUMSIGHT_VERIFY_ARCHIVE_LOOK_H
#define SUMSIGHT_VERIFY_ARCHIVE_LOOK_H

#include "state.h"

/* A store whose one file is the local copy that a tee has made. */
struct copy_store {
    struct store store;
    const struct tee *tee;
};

/* A zeroed one has not been made. */
struct archive_look {
    bool is_made;
    enum archive_finding finding;
    struct error error; /* for a finding other than ARCHIVE_SOUND */
    struct copy_store copy;
    struct run *members; /* finished; NULL unless the archive has a list */
    /* If the archive was read whole and in order, or no digest was asked for: then its size is not -1. */
    int64_t size;
    struct cached_digests whole; /* its stamp is 0 if the archive could not be opened */
};

/* Unlocked; it takes as long as reading the archive. `methods` are of the archive's own bytes. They and the
 * tee may be NULL. Lists are looked for only if the file is named like an archive. */
void archive_look_into(struct run *run, const struct node *node, const struct tee *tee,
                       const struct methods *methods, struct archive_look *look);
/* For a run that reports no members: adds the first problem that the archive's list shows, if there is one.
 */
void archive_look_describe_problem(const struct archive_look *look, struct buffer *problem);
/* Locked, but may let go of the lock. */
void archive_look_add_members(struct run *run, struct node *node, const struct archive_look *look);
/* Unlocked. */
void archive_look_free(struct archive_look *look);

#endif
