/* What is mounted, and what kind of device is behind it. */
#include "sumsight/os.h"

#include <errno.h>

#ifdef __linux__
#include <linux/magic.h>
#include <mntent.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/sysmacros.h>
#include <sys/utsname.h>
#include <sys/vfs.h>
#include <unistd.h>

static bool is_spinning(dev_t device)
{
    char *link = xformat("/sys/dev/block/%u:%u", major(device), minor(device));
    char *path = realpath(link, NULL);
    bool spinning = false;
    /* Virtual disks report "rotational" whatever hardware is behind them. A partition uses its parent's
     * queue. */
    for (int up = 0; path && !strstr(path, "/virtio") && !strstr(path, "/vbd-") && up < 2; up++) {
        char *flag = xformat("%s/%squeue/rotational", path, up ? "../" : "");
        FILE *file = fopen(flag, "re");
        if (file) {
            spinning = fgetc(file) == '1';
            fclose(file);
        }
        free(flag);
    }
    free(path);
    free(link);
    return spinning;
}

enum storage os_storage(int fd)
{
    enum { ZFS_MAGIC = 0x2fc12fc1 };
    static const unsigned local[] = {
        EXT4_SUPER_MAGIC,  XFS_SUPER_MAGIC, BTRFS_SUPER_MAGIC,     F2FS_SUPER_MAGIC,  ZFS_MAGIC,
        TMPFS_MAGIC,       RAMFS_MAGIC,     OVERLAYFS_SUPER_MAGIC, MSDOS_SUPER_MAGIC, EXFAT_SUPER_MAGIC,
        ISOFS_SUPER_MAGIC, SQUASHFS_MAGIC,  UDF_SUPER_MAGIC,
    };
    struct statfs system;
    struct stat status;
    if (fstatfs(fd, &system) || fstat(fd, &status))
        return STORAGE_REMOTE;
    for (size_t i = 0; i < COUNT(local); i++)
        if ((unsigned)system.f_type == local[i])
            return is_spinning(status.st_dev) ? STORAGE_SPINNING : STORAGE_LOCAL;
    return STORAGE_REMOTE;
}

/* Before Linux 5.8, syncfs succeeded whatever had become of the data. */
static bool syncfs_reports_failures(void)
{
    struct utsname system;
    return !uname(&system) && strverscmp(system.release, "5.8") >= 0;
}

bool os_can_sync_file_system(int fd)
{
    struct statfs system;
    if (fstatfs(fd, &system))
        return false;
    unsigned type = (unsigned)system.f_type;
    return (type == EXT4_SUPER_MAGIC || type == XFS_SUPER_MAGIC || type == BTRFS_SUPER_MAGIC ||
            type == TMPFS_MAGIC) &&
           syncfs_reports_failures();
}

/* What syncfs promises is that failed writes of files are reported. The fsync also fails if the journal has,
 * and empties the disk's cache once more after the last metadata. */
int os_sync_file_system(int fd)
{
    return syncfs(fd) || fsync(fd) ? errno : 0;
}

void os_each_mount(void (*visit)(void *context, const char *path, const char *type), void *context)
{
    FILE *table = setmntent("/proc/self/mounts", "re");
    struct mntent mount;
    char text[16 * KIB];
    while (table && getmntent_r(table, &mount, text, sizeof text))
        if (!path_below("/proc", mount.mnt_dir) && !path_below("/sys", mount.mnt_dir) &&
            !span_among_nocase(span_of(mount.mnt_type),
                               "devtmpfs devpts mqueue hugetlbfs autofs nsfs rpc_pipefs ramfs"))
            visit(context, mount.mnt_dir, mount.mnt_type);
    if (table)
        endmntent(table);
}
#else
enum storage os_storage(int fd)
{
    (void)fd;
    return STORAGE_REMOTE;
}

bool os_can_sync_file_system(int fd)
{
    (void)fd;
    return false;
}

int os_sync_file_system(int fd)
{
    (void)fd;
    return ENOSYS;
}

void os_each_mount(void (*visit)(void *context, const char *path, const char *type), void *context)
{
    visit(context, "/", "");
}
#endif
