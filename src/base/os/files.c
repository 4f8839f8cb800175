#include "sumsight/os.h"

#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <sys/uio.h>
#include <time.h>
#include <unistd.h>

int os_search_flags(void)
{
#ifdef O_PATH
    return O_PATH | O_DIRECTORY | O_CLOEXEC;
#else
    return O_RDONLY | O_DIRECTORY | O_CLOEXEC;
#endif
}

ssize_t os_read_cached(int fd, void *data, size_t size, int64_t offset)
{
#ifdef RWF_NOWAIT
    ssize_t got = preadv2(fd, &(struct iovec){ data, size }, 1, offset, RWF_NOWAIT);
    if (got >= 0 || (errno != EOPNOTSUPP && errno != ENOSYS && errno != EINVAL))
        return got;
#endif
    return pread(fd, data, size, offset);
}

int os_rename_new(const char *from, const char *to)
{
#ifdef RENAME_NOREPLACE
    if (!renameat2(AT_FDCWD, from, AT_FDCWD, to, RENAME_NOREPLACE))
        return 0;
    if (errno != EINVAL && errno != ENOSYS) /* NFS and many FUSE mounts give EINVAL */
        return -1;
#endif
    if (!link(from, to))
        return unlink(from);
    /* Without hard links either (FAT, SMB), a look just before the rename is the best there is. */
    struct stat status;
    if (errno == EEXIST || !lstat(to, &status)) {
        errno = EEXIST;
        return -1;
    }
    return rename(from, to);
}

void os_await_later_file_time(void)
{
#ifdef CLOCK_REALTIME_COARSE
    struct timespec start, now;
    clock_gettime(CLOCK_REALTIME, &start);
    for (int tries = 0; tries < 30; tries++) { /* the clock may be set back meanwhile */
        clock_sleep(0.001);
        clock_gettime(CLOCK_REALTIME_COARSE, &now);
        if (now.tv_sec != start.tv_sec ? now.tv_sec > start.tv_sec : now.tv_nsec > start.tv_nsec)
            return;
    }
#endif
}

int os_scratch_file(void)
{
    const char *folder = getenv("TMPDIR");
    char *path = path_join(folder && *folder ? folder : "/tmp", "sumsight-XXXXXX");
    int fd = mkostemp(path, O_CLOEXEC);
    if (fd >= 0)
        unlink(path);
    free(path);
    return fd;
}

int os_memory_file(void)
{
#ifdef MFD_CLOEXEC
    return memfd_create("sumsight", MFD_CLOEXEC);
#else
    return os_scratch_file();
#endif
}

int os_move_new(int from_folder, const char *from, int to_folder, const char *to)
{
#ifdef RENAME_NOREPLACE
    if (!renameat2(from_folder, from, to_folder, to, RENAME_NOREPLACE))
        return 0;
    if (errno != EINVAL && errno != ENOSYS)
        return -1;
#endif
    struct stat status;
    if (!fstatat(to_folder, to, &status, AT_SYMLINK_NOFOLLOW))
        errno = EEXIST;
    return errno == ENOENT ? renameat(from_folder, from, to_folder, to) : -1;
}

int os_open_unnamed(const char *folder, mode_t mode)
{
#ifdef O_TMPFILE
    return open(folder, O_TMPFILE | O_WRONLY | O_CLOEXEC, mode);
#else
    (void)folder, (void)mode;
    errno = EOPNOTSUPP;
    return -1;
#endif
}

int os_link_unnamed(int fd, const char *path)
{
#ifdef AT_EMPTY_PATH
    /* Older kernels allow this only to root, and answer others with ENOENT. */
    int result = linkat(fd, "", AT_FDCWD, path, AT_EMPTY_PATH);
    if (!result || errno != ENOENT)
        return result;
#endif
    char link[32];
    snprintf(link, sizeof link, "/proc/self/fd/%d", fd);
    return linkat(AT_FDCWD, link, AT_FDCWD, path, AT_SYMLINK_FOLLOW);
}

/* Pages that are still being written stay, so several steps are asked for each time. */
void os_drop_behind(int fd, int64_t start, int64_t end)
{
    const int64_t step = (int64_t)(8 * MIB), last = end / step - 1, first = MAX(last - 8, 0);
    if (start / step != end / step && last > 0)
        posix_fadvise(fd, first * step, (last - first) * step, POSIX_FADV_DONTNEED);
}

void os_start_writeback(int fd)
{
#ifdef SYNC_FILE_RANGE_WRITE
    sync_file_range(fd, 0, 0, SYNC_FILE_RANGE_WRITE);
#else
    (void)fd;
#endif
}
