/* A local folder that copy or intake puts files into. A file is written in a staging folder there, synced,
 * and renamed into place. A destination belongs to one thread at a time, but for its paths and `staging_fd`.
 */
#ifndef SUMSIGHT_TRANSFER_H
#define SUMSIGHT_TRANSFER_H

#include "sumsight/scan.h"

/* destination.c */

struct destination {
    char *path, *staging_path;
    int fd, staging_fd;
    int folder_fd; /* the subfolder that was used last */
    struct buffer folder;
    struct buffer deep_folder; /* one far down that is open too, with a closing slash; or empty */
    int deep_folder_fd;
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
/* Makes both folders if need be. The second is below the first. Close it either way. */
bool destination_open(struct destination *to, const char *path, const char *staging_path, struct error *err);
void destination_close(struct destination *to);
/* A descriptor, which stays the destination's, of the folder that a relative path is in. It is made if need
 * be, and no link is followed. */
int destination_folder(struct destination *to, const char *path, struct error *err);
void destination_leave_folder(struct destination *to);
/* Gives a staged file a name in the folder that `path` is in, and replaces nothing. Returns 0 or an errno; or
 * -1 and *err if that folder cannot be used. */
int destination_move_in(struct destination *to, const char *staged, const char *path, const char *name,
                        struct error *err);
/* Makes every move so far durable, at both ends. */
bool destination_sync(struct destination *to, struct error *err);
/* Makes all that this run has written there durable. False if that cannot be done, or has ever failed. */
bool destination_sync_file_system(struct destination *to);
/* On the file system of an open folder; INT64_MAX if it does not say. */
int64_t destination_free_bytes(int fd);

/* staging.c */

struct staged_name {
    char text[48];
};

/* Opens or makes a file that only its owner may use beyond `mode`. -1 and errno on failure. */
int staging_create(const struct destination *to, const char *name, mode_t mode, int flags);

struct staged_file {
    struct staged_name name;
    mode_t mode; /* the permissions that it may keep; 0666 for all that it has */
    int errnum;
};

/* Makes the files' contents durable, and sets the errnum of each. */
void staging_sync_files(struct destination *to, struct staged_file *files, size_t count);
/* Starts to write out so many staged files, so that their sync has little left to wait for. It promises
 * nothing. */
void staging_start_writeback(const struct destination *to, size_t count);
/* Visits the names in a folder, "." and ".." too, to clear it out. A failure is not reported. */
void staging_visit(int folder_fd, void (*visit)(void *context, int folder_fd, const char *name),
                   void *context);

#endif
