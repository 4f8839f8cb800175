/* What --deep does with a zip, tar or 7z. The archive gets a run of its own, which its entries cannot lead
 * out of. If that finds a list, its verdicts become rows of the outer run; if not, the archive's own checks
 * are applied. */
#ifndef SUMSIGHT_VERIFY_DEEP_ARCHIVE_H
#define SUMSIGHT_VERIFY_DEEP_ARCHIVE_H

#include "state.h"

/* A store whose one file is the local copy that a tee has made. */
struct deep_archive_copy {
    struct store store;
    const struct tee *tee;
};

/* The result for one archive. A zeroed one stands for an archive that was not checked. */
struct deep_archive {
    bool was_checked;
    bool has_one_file; /* it is a zip of one file, which may be a table */
    enum archive_finding finding;
    struct error error; /* for a finding other than ARCHIVE_INTACT */
    struct deep_archive_copy copy;
    struct run *members; /* finished; NULL unless the archive has a list */
    /* -1 unless `whole` has the digests that were asked for, which takes one read of it all, in order. */
    int64_t size;
    struct cached_digests whole; /* its stamp is 0 if the archive could not be opened */
};

/* Unlocked; it takes as long as reading the archive. `methods` are of the archive's own bytes. They and the
 * tee may be NULL. Lists are looked for only if the file is named like an archive. */
void deep_archive_check(struct run *run, const struct node *node, const struct tee *tee,
                        const struct methods *methods, struct deep_archive *deep);
/* For a run that reports no members: adds the first problem that the archive's list shows, if there is one.
 */
void deep_archive_describe_problem(const struct deep_archive *deep, struct buffer *problem);
/* Locked, but may let go of the lock. */
void deep_archive_add_members(struct run *run, struct node *node, const struct deep_archive *deep);
/* Unlocked. */
void deep_archive_free(struct deep_archive *deep);

#endif
