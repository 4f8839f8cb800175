/* Copying a place to local folders, with proof. The source is judged as by verify, in the read that copies
 * it. Each copy is then read back from its device before it gets its name. Nothing is ever deleted.
 *
 * A copier works on threads of its own. One thread at a time may call these functions. */
#ifndef SUMSIGHT_COPIER_H
#define SUMSIGHT_COPIER_H

#include "sumsight/report.h"

/* Everything that it points to must outlive the copier. */
struct copier_options {
    const char *source;   /* a place that is a folder, and that its checksum files are found in */
    const char *folder;   /* the one that a destination stands for, from the source; NULL for the top */
    struct strings paths; /* from that folder, of the files and folders to copy; none for all of it */
    struct strings destinations; /* local folders, which are made if need be */
    /* How the source is read and judged. `always` is computed too. The mode, the selection, `recall`,
     * `source` and `resends` are ignored. The wakeup is also sent when the copier has finished. */
    struct run_options run;
    struct strings lists; /* checksum files to use, as in struct request */
    bool repair, dry_run;
};

/* Never waits. Whatever goes wrong is told by copier_result. */
struct copier *copier_start(const struct copier_options *options) NEVER_NULL;
/* False if there is still work after that long. */
bool copier_wait(struct copier *copier, double seconds);
/* Its bytes are the source's, and count as read once they have been read back too. Of its totals, the pending
 * files are those found so far, and the errors are all problems so far. It never waits for a disk. */
struct progress copier_progress(struct copier *copier);
/* Without waiting. What is in place stays, and the rest is reported as not copied. */
void copier_cancel(struct copier *copier);
/* Once it has finished: completes a summary that is open, and gives the verdicts, which live as long as the
 * copier. False if the copy could not start, or every destination was refused. */
bool copier_result(struct copier *copier, struct summary *summary, struct result_part *part,
                   struct error *err);
/* Stops the work and waits for it. */
void copier_close(struct copier *copier);

#endif
