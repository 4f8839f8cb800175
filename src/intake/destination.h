/* The folder that files are delivered to, and what intake keeps there under names that start with a dot. */
#ifndef SUMSIGHT_INTAKE_DESTINATION_H
#define SUMSIGHT_INTAKE_DESTINATION_H

#include "sumsight/intake.h"
#include "sumsight/transfer.h"

#include <stdlib.h>

#define NAME_LIMIT 255

/* marker.c: the ledger that feeds a folder. */

struct marker {
    char *path;
    struct token ledger_id; /* empty if the folder has no marker */
    char *ledger_path;
};

/* Free the marker either way. */
bool marker_read(const char *folder, struct marker *marker, struct error *err);
/* `ledger` is NULL if there is none at `ledger_path`. */
bool marker_admits(const struct marker *marker, const struct ledger *ledger, const char *ledger_path,
                   struct error *err);
/* For a ledger that the marker admits. */
bool marker_write(const struct marker *marker, const struct ledger *ledger, struct error *err);
void marker_free(struct marker *marker);
/* For small files of intake's own. An absent file gives an empty text. */
bool marker_read_file(const char *path, struct buffer *text, struct error *err);
bool marker_write_file(const char *path, const char *text, bool replace, struct error *err);

/* staging.c */

/* A download is "partial" until it is validated and synced, and then "ready" under the token of its row. One
 * that is not worth resuming has that name from the start: it means nothing until a row has the token. */
struct staged_name staging_partial_name(const char *path, int64_t size, int64_t time, const char *listed);
struct staged_name staging_ready_name(const char *token);
struct staged_name staging_kept_name(struct token token);
/* A handler holds a lock on this file. */
struct staged_name staging_running_name(const char *token);
/* `owner` stands for the ledger and feed. The caller frees the path. */
char *staging_path_of(const char *destination, struct token owner);
/* Opens the destination with that owner's staging folder, and gives the id of that folder. The id is kept in
 * a file there, so whatever wipes the staged files wipes it too, and their absence is not taken for their
 * delivery. Without `create` nothing is changed, and only the paths and the id are of use. */
bool staging_open(struct destination *to, const char *path, struct token owner, bool create, struct token *id,
                  struct error *err);
/* 0 if it is there, or an errno. */
int staging_stat(const struct destination *to, const char *name);
/* Removes the files, but only with `partials_too` the partial ones, whose names are not in the set. */
void staging_sweep(const struct destination *to, const struct map *keep, bool partials_too);
/* Moves a staged file to the quarantine, in place of the last one with that path and `group`. Sets *kept,
 * which the caller frees. */
bool staging_quarantine(const struct destination *to, const char *name, const char *feed, const char *group,
                        const struct intake_result *why, char **kept, struct error *err);
/* Adds as much of a name as fits, without cutting a UTF-8 character. */
void staging_add_short_name(struct buffer *out, struct span name, size_t limit);

#endif
