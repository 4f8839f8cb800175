#include "sumsight/os_files.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <sys/stat.h>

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

void os_start_writeback(int fd)
{
#ifdef SYNC_FILE_RANGE_WRITE
    sync_file_range(fd, 0, 0, SYNC_FILE_RANGE_WRITE);
#else
    (void)fd;
#endif
}
