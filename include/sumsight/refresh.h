/* Bringing a list up to date with its folder, without taking damage into it. Open a refresh, have a run read
 * the folder, plan, and commit. It belongs to one thread at a time, and every call may wait for a disk. */
#ifndef SUMSIGHT_REFRESH_H
#define SUMSIGHT_REFRESH_H

#include "sumsight/diff.h"
#include "sumsight/report.h"

#include <sys/stat.h>

struct refresh {
    struct manifest manifest; /* the caller may set its methods, options and has_counts before opening */
    struct diff diff;         /* from the list to the folder, once it is planned */

    const char *path;
    int lock_fd;
    struct stat status; /* of the list, before it was read */
    struct parsed parsed;
    struct inventory passed_over; /* entries of excluded files, which stay as they are */
    bool has_newer_files;         /* than the list, though their entries still hold */
};

/* Locks and reads the list, and sets up the options for a run over all of `folder`. Those and `path` must
 * outlive it. Close it either way. */
bool refresh_open(struct refresh *refresh, const char *path, const char *folder, struct run_options *options,
                  struct error *err);
/* Finds the changes and prepares the new text. The run must be idle. The manifest's rows point into it,
 * but no later call here uses them. */
bool refresh_plan(struct refresh *refresh, struct run *run, struct error *err);
/* Whether the plan changes the list's text. It does not if any file could not be compared. */
bool refresh_has_changes(const struct refresh *refresh);
/* Lets other updates of the list go on. The commit locks it again, and fails if it has changed. */
void refresh_unlock(struct refresh *refresh);
/* Replaces the list, whole or not at all. With no changes, it may still set the list's time. */
bool refresh_commit(struct refresh *refresh, struct error *err);
/* Adds a line for people on what the commit does. It is not escaped yet. */
void refresh_conclusion(const struct refresh *refresh, struct buffer *out);
/* Just the part of that line on entries that are kept, if any are. */
void refresh_describe_kept(const struct refresh *refresh, struct buffer *out);
enum exit_code refresh_exit_code(const struct refresh *refresh);
void refresh_close(struct refresh *refresh);

#endif
