#include "sumsight/os.h"

#include <errno.h>
#include <fcntl.h>
#include <sodium.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <unistd.h>

#ifdef __linux__
#include <linux/magic.h>
#include <malloc.h>
#include <mntent.h>
#include <sched.h>
#include <sys/inotify.h>
#include <sys/sysmacros.h>
#include <sys/uio.h>
#include <sys/vfs.h>

static bool is_spinning(dev_t device)
{
    char *link = xformat("/sys/dev/block/%u:%u", major(device), minor(device));
    char *path = realpath(link, NULL);
    bool spinning = false;
    /* Virtual disks claim to spin whatever is behind them. A partition's queue is its parent's. */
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
#else
enum storage os_storage(int fd)
{
    (void)fd;
    return STORAGE_REMOTE;
}
#endif

void os_tune_process(void)
{
    /* A closed standard descriptor would be given to the next file opened, and output written into that. */
    for (int fd = 0; fd <= STDERR_FILENO; fd++)
        if (fcntl(fd, F_GETFD) < 0 && open("/dev/null", O_RDONLY) < 0)
            return;
#ifdef M_ARENA_MAX
    /* glibc reserves 64 MiB of address space for each of up to eight arenas a core. */
    mallopt(M_ARENA_MAX, (int)MIN(os_core_count() + 2, 12));
#endif
}

size_t os_core_count(void)
{
#ifdef __linux__
    cpu_set_t allowed;
    if (!sched_getaffinity(0, sizeof allowed, &allowed))
        return (size_t)CPU_COUNT(&allowed);
#endif
    long online = sysconf(_SC_NPROCESSORS_ONLN);
    return online > 0 ? (size_t)online : 1;
}

size_t os_descriptor_limit(void)
{
    const rlim_t useful = 16384;
    struct rlimit limit;
    if (getrlimit(RLIMIT_NOFILE, &limit))
        return 32;
    struct rlimit raised = { MIN(useful, limit.rlim_max), limit.rlim_max };
    if (raised.rlim_cur > limit.rlim_cur && !setrlimit(RLIMIT_NOFILE, &raised))
        limit = raised;
    return (size_t)MIN(limit.rlim_cur, useful);
}

uint64_t os_random(void)
{
    uint64_t value = 0;
    if (sodium_init() < 0)
        memory_exhausted();
    randombytes_buf(&value, sizeof value);
    return value;
}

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

#ifdef __linux__
void os_each_mount(void (*visit)(void *context, const char *path, const char *type), void *context)
{
    FILE *table = setmntent("/proc/self/mounts", "re");
    struct mntent mount;
    char text[16 * KIB];
    while (table && getmntent_r(table, &mount, text, sizeof text))
        if (!path_below("/proc", mount.mnt_dir) && !path_below("/sys", mount.mnt_dir) &&
            !span_among(span_of(mount.mnt_type),
                        "devtmpfs devpts mqueue hugetlbfs autofs nsfs rpc_pipefs ramfs"))
            visit(context, mount.mnt_dir, mount.mnt_type);
    if (table)
        endmntent(table);
}

int os_watch_open(void)
{
    return inotify_init1(IN_NONBLOCK | IN_CLOEXEC);
}

int os_watch_add(int fd, const char *folder)
{
    return inotify_add_watch(fd, folder, IN_MODIFY | IN_ATTRIB | IN_DELETE | IN_MOVE);
}

void os_watch_remove(int fd, int watch)
{
    inotify_rm_watch(fd, watch);
}

void os_watch_read(int fd, void (*changed)(void *context, const char *name), void *context)
{
    _Alignas(struct inotify_event) char events[64 * KIB];
    ssize_t got = read(fd, events, sizeof events);
    for (ssize_t at = 0; at < got;) {
        const struct inotify_event *event = (const void *)(events + at);
        if (event->len)
            changed(context, event->name);
        at += (ssize_t)(sizeof *event + event->len);
    }
}
#else
void os_each_mount(void (*visit)(void *context, const char *path, const char *type), void *context)
{
    visit(context, "/", "");
}

int os_watch_open(void)
{
    return -1;
}

int os_watch_add(int fd, const char *folder)
{
    (void)fd, (void)folder;
    return -1;
}

void os_watch_remove(int fd, int watch)
{
    (void)fd, (void)watch;
}

void os_watch_read(int fd, void (*changed)(void *context, const char *name), void *context)
{
    (void)fd, (void)changed, (void)context;
}
#endif
