/* Each copy has a staging folder of its own, and holds a lock on a file in it. One whose lock is free was
 * left by a copy that was killed. */
#include "state.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <string.h>
#include <sys/file.h>
#include <unistd.h>

#define NAME_START ".copy-"
#define LOCK_NAME ".lock"
#define FOLDER_FLAGS (O_RDONLY | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC)

char *leftovers_new_staging_path(const char *destination)
{
    char *below = xformat(STAGING_FOLDER "/" NAME_START "%016" PRIx64, os_random());
    char *path = path_join(destination, below);
    free(below);
    return path;
}

/* NFS locks only a file that is open for writing. */
int leftovers_lock(int staging_fd)
{
    int fd = openat(staging_fd, LOCK_NAME, O_RDWR | O_CREAT | O_NOFOLLOW | O_CLOEXEC, 0600);
    if (fd >= 0)
        flock(fd, LOCK_EX); /* where there are no locks, no other copy can get this one either */
    return fd;
}

struct clearing {
    bool removes;
    int64_t bytes;
};

static void clear_file(void *context, int folder_fd, const char *name)
{
    struct clearing *clearing = context;
    struct stat status;
    if (clearing->removes)
        unlinkat(folder_fd, name, 0);
    else if (!fstatat(folder_fd, name, &status, AT_SYMLINK_NOFOLLOW) && S_ISREG(status.st_mode))
        clearing->bytes += status.st_blocks * 512;
}

static void clear_folder(void *context, int parent_fd, const char *name)
{
    const struct clearing *clearing = context;
    int fd = span_starts_nocase(span_of(name), NAME_START) ? openat(parent_fd, name, FOLDER_FLAGS) : -1;
    if (fd < 0)
        return;
    int lock_fd = openat(fd, LOCK_NAME, O_RDWR | O_NOFOLLOW | O_NONBLOCK | O_CLOEXEC);
    bool is_left_over = lock_fd < 0 ? errno == ENOENT : !flock(lock_fd, LOCK_EX | LOCK_NB);
    if (is_left_over)
        staging_visit(fd, clear_file, context);
    if (lock_fd >= 0)
        close(lock_fd);
    close(fd);
    if (is_left_over && clearing->removes)
        unlinkat(parent_fd, name, AT_REMOVEDIR);
}

int64_t leftovers_clear(const char *destination, bool removes)
{
    struct clearing clearing = { removes };
    char *path = path_join(destination, STAGING_FOLDER);
    int fd = open(path, FOLDER_FLAGS);
    if (fd >= 0) {
        staging_visit(fd, clear_folder, &clearing);
        close(fd);
    }
    free(path);
    return clearing.bytes;
}

/* The lock goes first, since NFS and FUSE keep a file that is open under a hidden name. */
void leftovers_remove_own(const struct destination *to, int lock_fd)
{
    if (lock_fd >= 0)
        close(lock_fd);
    staging_visit(to->staging_fd, clear_file, &(struct clearing){ .removes = true });
    unlinkat(to->fd, path_below(to->path, to->staging_path), AT_REMOVEDIR);
    unlinkat(to->fd, STAGING_FOLDER, AT_REMOVEDIR);
}
