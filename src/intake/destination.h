/* The folder that files are delivered to, and what intake keeps there under names that start with a dot. */
#ifndef SUMSIGHT_INTAKE_DESTINATION_H
#define SUMSIGHT_INTAKE_DESTINATION_H

#include "sumsight/intake.h"

#include <stdlib.h>

#define OWN_PREFIX ".sumsight-"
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

/* destination.c */

struct destination {
    char *path, *staging_path;
    int fd, staging_fd;
    /* Names this staging folder. It is kept in a file there, so whatever wipes the staged files wipes it too,
     * and their absence is not taken for their delivery. */
    struct token staging_id;
    int folder_fd; /* the subfolder that was used last */
    struct buffer folder;
    bool folder_changed;
    size_t changed_folders;         /* since the last sync */
    struct buffer unsynced_folders; /* paths, each ended by a zero byte */
    int sync_errnum;
    bool is_local, can_sync_file_system;
    struct thread_pool *syncers;
};

#define DESTINATION_CLOSED ((struct destination){ .fd = -1, .staging_fd = -1, .folder_fd = -1 })

/* The absolute path, without links, that a folder has or would have. NULL and errno on failure. */
char *destination_resolve(const char *path);
/* `owner` stands for the ledger and feed. Without `create` nothing is changed, and only the paths and the
 * witness are of use. */
bool destination_open(struct destination *to, const char *path, struct token owner, bool create,
                      struct error *err);
void destination_close(struct destination *to);
/* The caller frees it. */
char *staging_path_of(const char *destination, struct token owner);
/* A descriptor, which stays the destination's, of the folder that a relative path is in. It is made if need
 * be, and no link is followed. */
int destination_folder(struct destination *to, const char *path, struct error *err);
void destination_leave_folder(struct destination *to);
/* Makes every move so far durable, at both ends. */
bool destination_sync(struct destination *to, struct error *err);
/* Makes all that this run has written there durable. False if that cannot be done, or has ever failed. */
bool destination_sync_file_system(struct destination *to);
/* INT64_MAX if the file system does not say. */
int64_t destination_free_bytes(const struct destination *to);

/* staging.c */

/* A download is "partial" until it is validated and synced, and then "ready" under the token of its row. One
 * that is not worth resuming has that name from the start: it means nothing until a row has the token. */
struct staged_name {
    char text[48];
};

struct staged_name staging_partial_name(const char *path, int64_t size, int64_t time, const char *listed);
struct staged_name staging_ready_name(const char *token);
struct staged_name staging_kept_name(struct token token);
/* A handler holds a lock on this file. */
struct staged_name staging_running_name(const char *token);
/* Opens or makes a file that only its owner may use beyond `mode`. -1 and errno on failure. */
int staging_create(const struct destination *to, const char *name, mode_t mode, int flags);

struct staged_file {
    struct staged_name name;
    mode_t mode; /* the permissions that it may keep */
    int errnum;
};

/* Makes the files' contents durable, and sets the errnum of each. */
void staging_sync_files(struct destination *to, struct staged_file *files, size_t count);
/* Starts to write out so many staged files, so that their sync has little left to wait for. It promises
 * nothing. */
void staging_start_writeback(const struct destination *to, size_t count);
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
