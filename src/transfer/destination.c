/* Opening the destination, its staging folder and its subfolders, and making changes to them durable. */
#include "sumsight/transfer.h"

#include "sumsight/os.h"

#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/statvfs.h>
#include <unistd.h>

#define SYNCING_THREADS 8
/* A folder is kept open after so many levels, so that a deep tree is not walked from its top for each folder.
 */
#define LEVELS_PER_DEEP_FOLDER 64
#define FOLDER_FLAGS (O_RDONLY | O_DIRECTORY | O_CLOEXEC)

char *destination_resolve(const char *path)
{
    char *real = realpath(path, NULL);
    if (real || errno != ENOENT || !strcmp(path, "."))
        return real;
    if (!strcmp(path_base(path), "..")) /* of a folder that is not there, so it could lead anywhere */
        return NULL;
    char *parent = path_folder(path), *above = destination_resolve(parent);
    real = above ? path_join(above, path_base(path)) : NULL;
    free(above);
    free(parent);
    return real;
}

/* Some file systems cannot sync a folder, and have no need to. */
static int sync_folder(int fd)
{
    return fsync(fd) && errno != EINVAL ? errno : 0;
}

/* `path` is the folder's, below the destination. Once many have changed, the rest wait for destination_sync,
 * which can do them all with one call. 0 or an errno. */
static int sync_now_or_later(struct destination *to, int fd, struct span path)
{
    if (!to || !to->can_sync_file_system || ++to->changed_folders < OS_SYNC_TOGETHER_FILES)
        return sync_folder(fd);
    buffer_format(&to->unsynced_folders, "./%.*s%c", (int)path.length, path.at, 0);
    return 0;
}

/* `to` is NULL for a parent that is not in the destination. */
static int open_or_make(struct destination *to, int parent, struct span parent_path, const char *name)
{
    int fd = openat(parent, name, FOLDER_FLAGS | O_NOFOLLOW);
    if (fd >= 0 || errno != ENOENT)
        return fd;
    if ((mkdirat(parent, name, 0777) && errno != EEXIST) || sync_now_or_later(to, parent, parent_path))
        return -1;
    return openat(parent, name, FOLDER_FLAGS | O_NOFOLLOW);
}

static void forget_deep_folder(struct destination *to)
{
    if (to->deep_folder.length)
        close(to->deep_folder_fd);
    buffer_cut(&to->deep_folder, 0);
}

static void keep_deep_folder(struct destination *to, int fd, struct span path)
{
    forget_deep_folder(to);
    if ((to->deep_folder_fd = fcntl(fd, F_DUPFD_CLOEXEC, 0)) >= 0)
        buffer_add(&to->deep_folder, path.at, path.length);
}

static int open_below(struct destination *to, struct span path)
{
    const struct span deep = { to->deep_folder.data, to->deep_folder.length };
    size_t start = deep.length && span_equal(span_to(path, deep.length), deep) ? deep.length : 0, levels = 0;
    int fd = fcntl(start ? to->deep_folder_fd : to->fd, F_DUPFD_CLOEXEC, 0);
    for (struct span rest = span_from(path, start); fd >= 0 && rest.length;) {
        struct span above = span_to(path, path.length - rest.length), part = span_split(&rest, '/');
        char *name = xformat("%.*s", (int)part.length, part.at);
        int inner = open_or_make(to, fd, above, name), errnum = errno;
        if (++levels % LEVELS_PER_DEEP_FOLDER == 0)
            keep_deep_folder(to, fd, above);
        if (inner < 0)
            forget_deep_folder(to);
        free(name);
        close(fd);
        fd = inner;
        errno = errnum;
    }
    return fd;
}

/* Each folder that is made is synced into its parent. */
static int open_top(const char *path)
{
    int fd = open(path, FOLDER_FLAGS);
    if (fd >= 0 || errno != ENOENT)
        return fd;
    char *above = path_folder(path);
    int parent = open_top(above);
    fd = parent < 0 ? -1 : open_or_make(NULL, parent, span_of(""), path_base(path));
    int errnum = errno;
    if (parent >= 0)
        close(parent);
    free(above);
    errno = errnum;
    return fd;
}

bool destination_open(struct destination *to, const char *path, const char *staging_path, struct error *err)
{
    to->path = xstrdup(path);
    to->staging_path = xstrdup(staging_path);
    if ((to->fd = open_top(path)) < 0)
        return FAIL(err, errno, "cannot use the folder %s", path);
    if ((to->staging_fd = open_below(to, span_of(path_below(path, staging_path)))) < 0)
        return FAIL(err, errno, "cannot use the folder %s", staging_path);
    to->is_local = os_storage(to->staging_fd) != STORAGE_REMOTE;
    to->can_sync_file_system = os_can_sync_file_system(to->staging_fd);
    to->syncers = thread_pool_new(SYNCING_THREADS);
    return true;
}

static void sync_changed_folder(struct destination *to)
{
    int errnum = to->folder_changed ? sync_now_or_later(to, to->folder_fd, span_of(to->folder.data)) : 0;
    to->sync_errnum = errnum ? errnum : to->sync_errnum;
    to->folder_changed = false;
}

void destination_leave_folder(struct destination *to)
{
    sync_changed_folder(to);
    if (to->folder_fd >= 0)
        close(to->folder_fd);
    to->folder_fd = -1;
}

int destination_folder(struct destination *to, const char *path, struct error *err)
{
    struct span folder = { path, (size_t)(path_base(path) - path) };
    if (to->folder_fd >= 0 && span_equal(folder, span_of(to->folder.data)))
        return to->folder_fd;
    destination_leave_folder(to);
    buffer_cut(&to->folder, 0);
    buffer_add(&to->folder, folder.at, folder.length);
    /* A consumer may remove an empty folder at any moment. */
    for (int tries = 0; tries < 100; tries++)
        if ((to->folder_fd = open_below(to, folder)) >= 0 || errno != ENOENT)
            break;
    if (to->folder_fd < 0 && (errno == ENOTDIR || errno == ELOOP))
        error_set(err, 0, "a file or link is in the way of the folder %s/%s", to->path, to->folder.data);
    else if (to->folder_fd < 0)
        error_set(err, errno, "cannot use the folder %s/%s", to->path, to->folder.data);
    return to->folder_fd;
}

int destination_move_in(struct destination *to, const char *staged, const char *path, const char *name,
                        struct error *err)
{
    int folder = destination_folder(to, path, err);
    if (folder < 0)
        return -1;
    to->folder_changed = true;
    return os_move_new(to->staging_fd, staged, folder, name) ? errno : 0;
}

/* A failure is reported only once, and may be that of a file in a later batch. So no later call is relied on.
 */
bool destination_sync_file_system(struct destination *to)
{
    to->can_sync_file_system = to->can_sync_file_system && !os_sync_file_system(to->staging_fd);
    return to->can_sync_file_system;
}

/* One that a consumer has removed needs no sync. */
static void sync_each_folder(struct destination *to)
{
    for (size_t at = 0; at < to->unsynced_folders.length; at += strlen(to->unsynced_folders.data + at) + 1) {
        int fd = openat(to->fd, to->unsynced_folders.data + at, FOLDER_FLAGS);
        int errnum = fd >= 0 ? sync_folder(fd) : errno == ENOENT ? 0 : errno;
        to->sync_errnum = errnum ? errnum : to->sync_errnum;
        if (fd >= 0)
            close(fd);
    }
}

bool destination_sync(struct destination *to, struct error *err)
{
    sync_changed_folder(to);
    if (to->unsynced_folders.length && !destination_sync_file_system(to))
        sync_each_folder(to);
    buffer_cut(&to->unsynced_folders, 0);
    to->changed_folders = 0;
    int errnum = to->sync_errnum ? to->sync_errnum : sync_folder(to->staging_fd);
    to->sync_errnum = 0;
    return !errnum || FAIL(err, errnum, "cannot sync %s", to->path);
}

void destination_close(struct destination *to)
{
    thread_pool_free(to->syncers);
    destination_leave_folder(to);
    if (to->staging_fd >= 0)
        close(to->staging_fd);
    if (to->fd >= 0)
        close(to->fd);
    forget_deep_folder(to);
    buffer_free(&to->deep_folder);
    buffer_free(&to->folder);
    buffer_free(&to->unsynced_folders);
    free(to->staging_path);
    free(to->path);
}

int64_t destination_free_bytes(int fd)
{
    struct statvfs status;
    if (fstatvfs(fd, &status) || !status.f_blocks || !status.f_frsize)
        return INT64_MAX;
    return (int64_t)(MIN(status.f_bavail, INT64_MAX / status.f_frsize) * status.f_frsize);
}
