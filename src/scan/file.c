/* Opening folders and files one component at a time, so that nothing swapped in can lead outside the tree
 * and no path is too long. */
#include "stamp.h"
#include "sumsight/scan.h"
#include "watchdog.h"

#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>
#include <unistd.h>

/* Closes a descriptor that was only a step on the way, and passes on the result of the next step. */
static int leave(const struct tree *tree, int fd, int next)
{
    int saved = errno;
    if (fd != tree->fd)
        close(fd);
    errno = saved;
    return next;
}

static int open_from_root(const struct tree *tree, const char *path, int flags)
{
    int fd = tree->fd;
    for (struct span rest = span_of(*path ? path : "."); rest.length && fd >= 0;) {
        struct span part = span_split(&rest, '/');
        char *name = xformat("%.*s", (int)part.length, part.at);
        fd = leave(tree, fd, openat(fd, name, (rest.length ? os_search_flags() : flags) | O_NOFOLLOW));
        free(name);
    }
    return fd;
}

static int open_child(const struct tree *tree, int folder_fd, const struct node *node, int flags)
{
    const struct node_extra *extra = node->extra;
    if (extra && extra->detached)
        return strcmp(node->name, "-") ? open(node->name, flags) : fcntl(STDIN_FILENO, F_DUPFD_CLOEXEC, 0);
    if (extra && extra->target)
        return open_from_root(tree, extra->target, flags);
    return openat(folder_fd, node->name, flags | (extra && extra->follow ? 0 : O_NOFOLLOW));
}

/* Every so many levels a folder is kept open, so that going down a deep tree does not take quadratic time. */
#define LEVELS_PER_CACHED_FOLDER 64

static int reopen_cached_folder(struct tree *tree, const struct node *folder)
{
    pthread_mutex_lock(&tree->lock);
    int fd = tree->cached_folder == folder ? fcntl(tree->cached_folder_fd, F_DUPFD_CLOEXEC, 0) : -1;
    pthread_mutex_unlock(&tree->lock);
    return fd;
}

static void cache_folder(struct tree *tree, const struct node *folder, int fd)
{
    int kept = fcntl(fd, F_DUPFD_CLOEXEC, 0);
    if (kept < 0)
        return;
    pthread_mutex_lock(&tree->lock);
    int former = tree->cached_folder ? tree->cached_folder_fd : -1;
    tree->cached_folder = folder;
    tree->cached_folder_fd = kept;
    pthread_mutex_unlock(&tree->lock);
    if (former >= 0)
        close(former);
}

static int open_folder(struct tree *tree, const struct node *folder)
{
    if (!folder->parent)
        return tree->fd;
    bool cached_folder = folder->extra->depth % LEVELS_PER_CACHED_FOLDER == 0;
    int fd = cached_folder ? reopen_cached_folder(tree, folder) : -1;
    if (fd >= 0)
        return fd;
    int parent_fd = open_folder(tree, folder->parent);
    fd = parent_fd < 0 ? -1 : leave(tree, parent_fd, open_child(tree, parent_fd, folder, os_search_flags()));
    if (cached_folder && fd >= 0)
        cache_folder(tree, folder, fd);
    return fd;
}

int opener_folder(struct opener *opener, const struct node *folder)
{
    if (opener->folder != folder) {
        opener_close(opener);
        opener->fd = open_folder(opener->tree, folder);
        opener->folder = opener->fd < 0 ? NULL : folder;
    }
    return opener->fd;
}

void opener_close(struct opener *opener)
{
    if (opener->folder)
        leave(opener->tree, opener->fd, -1);
    opener->folder = NULL;
}

static ssize_t read_file(struct stream *stream, void *data, size_t size, struct error *err)
{
    struct file *file = (struct file *)stream;
    struct watched_call wait;
    watchdog_enter(&wait, file->tree, file->may_stall);
    ssize_t got;
    do
        got = file->regular ? pread(file->fd, data, size, file->offset) : read(file->fd, data, size);
    while (got < 0 && errno == EINTR);
    if (got < 0)
        error_set(err, errno, "cannot be read");
    watchdog_leave(&wait);
    if (got < 0)
        return -1;
    file->offset += got;
    if (file->throttle && !throttle_admit(file->throttle, (size_t)got)) {
        error_set(err, ECANCELED, "not read");
        return -1;
    }
    if (file->regular && (!got || file->offset > file->size) && !file_check_end(file, err))
        return -1;
    return got;
}

/* O_NONBLOCK keeps a FIFO from blocking the open, but also refuses a file while Samba or NFS is giving up a
 * lease on it. The kernel allows them 45 seconds. */
static int open_file(struct opener *opener, const struct node *node, int flags)
{
    int folder_fd = opener_folder(opener, node->parent);
    for (int tries = 0; folder_fd >= 0; tries++) {
        int fd = open_child(opener->tree, folder_fd, node, flags);
        if (fd >= 0 || (errno != EWOULDBLOCK && errno != EINTR) || tries == 500)
            return fd;
        nanosleep(&(struct timespec){ .tv_nsec = 100000000 }, NULL);
    }
    return -1;
}

static bool open_checked(struct file *file, struct opener *opener, const struct node *node, struct error *err)
{
    bool given = node->extra && node->extra->given;
    file->fd = open_file(opener, node, O_RDONLY | O_NOCTTY | O_CLOEXEC | (given ? 0 : O_NONBLOCK));
    struct stat status;
    if (file->fd < 0 && errno == ELOOP) {
        error_set(err, 0, "it was replaced by a symbolic link after its folder was listed");
    } else if (file->fd < 0 || fstat(file->fd, &status)) {
        error_set(err, errno, "cannot be read");
    } else if (!S_ISREG(status.st_mode) && !given) {
        error_set(err, 0, "it was replaced by something that is not a file after its folder was listed");
    } else {
        if (opener->tree->options.bypass_cache) {
            fdatasync(file->fd); /* dirty pages cannot be dropped */
            posix_fadvise(file->fd, 0, 0, POSIX_FADV_DONTNEED);
        }
        file->regular = S_ISREG(status.st_mode) && !(given && node->extra->sequential);
        file->size = status.st_size;
        file->stamp = stamp_of(&status);
        return true;
    }
    file_close(file);
    return false;
}

bool file_open(struct file *file, struct opener *opener, const struct node *node, struct error *err)
{
    const struct node_extra *folder = node->parent->extra;
    bool is_local = !node->extra && folder->scanned && folder->storage == STORAGE_LOCAL;
    *file = (struct file){
        .stream = { read_file }, .fd = -1, .tree = opener->tree, .may_stall = is_local ? NULL : node
    };
    if (node->timed_out)
        return FAIL(err, 0, NO_ANSWER);
    struct watched_call wait;
    watchdog_enter(&wait, file->tree, file->may_stall);
    bool opened = open_checked(file, opener, node, err);
    watchdog_leave(&wait);
    return opened;
}

bool file_check_end(const struct file *file, struct error *err)
{
    struct stat status;
    struct watched_call wait;
    watchdog_enter(&wait, file->tree, file->may_stall);
    int errnum = fstat(file->fd, &status) ? errno : 0;
    watchdog_leave(&wait);
    if (errnum)
        return FAIL(err, errnum, "cannot be read");
    if (stamp_of(&status) != file->stamp || file->offset != file->size)
        return FAIL(err, 0, "it changed while it was being read; verify it again once it is complete");
    return true;
}

void file_close(struct file *file)
{
    if (file->fd >= 0)
        close(file->fd);
    file->fd = -1;
}

bool file_stat_at(struct opener *opener, const struct node *folder, const char *name, struct stat *status)
{
    int folder_fd = opener_folder(opener, folder);
    return folder_fd >= 0 && !fstatat(folder_fd, name, status, 0);
}

bool file_stat(struct opener *opener, const struct node *node, struct stat *status)
{
    if (node->extra && node->extra->detached)
        return !stat(node->name, status);
    return file_stat_at(opener, node->parent, node->name, status);
}

uint64_t file_current_stamp(struct opener *opener, const struct node *node)
{
    struct stat status;
    return file_stat(opener, node, &status) ? stamp_of(&status) : 0;
}
