/* A writable FUSE mirror of a folder, with the faults of drives and shares that a copy can meet.
 *
 *     badfs FOLDER MOUNTPOINT
 *
 * The kernel keeps what was written in its cache, so only a read past the cache shows what is stored. A write
 * that holds one of these words goes wrong:
 *
 *     FLIP   one bit of it is changed          LOSE   zeros are stored
 *     FULL   it fails with ENOSPC              PULL   it makes the file "pulled"
 *
 * These files beside FOLDER change the rest:
 *
 *     sound    no write goes wrong             pulled   every call fails with EIO
 *     small    1 MiB is free                   fat      letter case is ignored, and there are no links or
 * modes stall    no read is answered */
#define FUSE_USE_VERSION 312

#include <ctype.h>
#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <fuse.h>
#include <limits.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>
#include <unistd.h>

static int root;

static bool is_set(const char *flag)
{
    return !faccessat(root, flag, F_OK, 0);
}

struct name {
    char text[PATH_MAX];
};

static struct name name_of(const char *path)
{
    struct name name;
    bool folds = is_set("../fat");
    snprintf(name.text, sizeof name.text, ".%s", path);
    for (char *c = name.text; folds && *c; c++)
        *c = (char)tolower((unsigned char)*c);
    return name;
}

/* What a call gives, as FUSE wants it. */
#define ANSWER(call) (is_set("../pulled") ? -EIO : (call) < 0 ? -errno : 0)

static int do_stat(const char *path, struct stat *status, struct fuse_file_info *file)
{
    return ANSWER(file ? fstat((int)file->fh, status)
                       : fstatat(root, name_of(path).text, status, AT_SYMLINK_NOFOLLOW));
}

static int do_list(const char *path, void *names, fuse_fill_dir_t fill, off_t offset,
                   struct fuse_file_info *file, enum fuse_readdir_flags flags)
{
    (void)path, (void)offset, (void)flags;
    DIR *stream = is_set("../pulled") ? NULL : fdopendir(openat((int)file->fh, ".", O_RDONLY | O_DIRECTORY));
    if (!stream)
        return -EIO;
    for (const struct dirent *entry; (entry = readdir(stream));)
        fill(names, entry->d_name, NULL, 0, 0);
    closedir(stream);
    return 0;
}

static int do_create(const char *path, mode_t mode, struct fuse_file_info *file)
{
    int fd = -1, answer = ANSWER(fd = openat(root, name_of(path).text, file->flags & ~O_APPEND, mode));
    file->fh = (uint64_t)fd;
    file->keep_cache = 1;
    return answer;
}

static int do_open(const char *path, struct fuse_file_info *file)
{
    return do_create(path, 0, file);
}

static int do_release(const char *path, struct fuse_file_info *file)
{
    (void)path;
    return close((int)file->fh);
}

static int do_read(const char *path, char *data, size_t size, off_t offset, struct fuse_file_info *file)
{
    (void)path;
    while (is_set("../stall"))
        nanosleep(&(struct timespec){ .tv_nsec = 5000000 }, NULL);
    ssize_t got = 0;
    int answer = ANSWER(got = pread((int)file->fh, data, size, offset));
    return answer ? answer : (int)got;
}

static bool holds(const char *data, size_t size, const char *word)
{
    return memmem(data, size, word, strlen(word)) && !is_set("../sound");
}

static int do_write(const char *path, const char *data, size_t size, off_t offset,
                    struct fuse_file_info *file)
{
    (void)path;
    if (holds(data, size, "FULL"))
        return -ENOSPC;
    if (holds(data, size, "PULL"))
        close(openat(root, "../pulled", O_WRONLY | O_CREAT, 0600));
    char *stored = calloc(size + 1, 1);
    if (!stored)
        return -ENOMEM;
    if (!holds(data, size, "LOSE"))
        memcpy(stored, data, size);
    if (holds(data, size, "FLIP"))
        stored[size / 2] ^= 1;
    int answer = ANSWER(pwrite((int)file->fh, stored, size, offset));
    free(stored);
    return answer ? answer : (int)size;
}

static int do_truncate(const char *path, off_t size, struct fuse_file_info *file)
{
    (void)path;
    return file ? ANSWER(ftruncate((int)file->fh, size)) : -EINVAL;
}

static int do_mkdir(const char *path, mode_t mode)
{
    return ANSWER(mkdirat(root, name_of(path).text, mode));
}

static int do_unlink(const char *path)
{
    return ANSWER(unlinkat(root, name_of(path).text, 0));
}

static int do_rmdir(const char *path)
{
    return ANSWER(unlinkat(root, name_of(path).text, AT_REMOVEDIR));
}

/* As on NFS, it cannot refuse to replace. */
static int do_rename(const char *from, const char *to, unsigned flags)
{
    return flags ? -EINVAL : ANSWER(renameat(root, name_of(from).text, root, name_of(to).text));
}

static int do_symlink(const char *text, const char *path)
{
    return is_set("../fat") ? -EPERM : ANSWER(symlinkat(text, root, name_of(path).text));
}

static int do_readlink(const char *path, char *text, size_t size)
{
    memset(text, 0, size);
    return ANSWER(readlinkat(root, name_of(path).text, text, size - 1));
}

static int do_chmod(const char *path, mode_t mode, struct fuse_file_info *file)
{
    if (is_set("../fat"))
        return -EPERM;
    return ANSWER(file ? fchmod((int)file->fh, mode) : fchmodat(root, name_of(path).text, mode, 0));
}

static int do_times(const char *path, const struct timespec times[2], struct fuse_file_info *file)
{
    return ANSWER(file ? futimens((int)file->fh, times)
                       : utimensat(root, name_of(path).text, times, AT_SYMLINK_NOFOLLOW));
}

static int do_statfs(const char *path, struct statvfs *status)
{
    (void)path;
    int answer = ANSWER(fstatvfs(root, status));
    if (!answer && is_set("../small"))
        status->f_bavail = (1 << 20) / status->f_frsize;
    return answer;
}

/* Otherwise the kernel would drop a file's cached pages whenever its time changes. */
static void *start(struct fuse_conn_info *connection, struct fuse_config *config)
{
    connection->want &= ~(unsigned)FUSE_CAP_AUTO_INVAL_DATA;
    config->use_ino = 1;
    config->nullpath_ok = 1; /* so a read that stalls holds no lock on its folders */
    config->entry_timeout = config->attr_timeout = 0;
    return NULL;
}

int main(int count, char **words)
{
    static const struct fuse_operations operations = {
        .getattr = do_stat,
        .opendir = do_open,
        .readdir = do_list,
        .releasedir = do_release,
        .create = do_create,
        .open = do_open,
        .release = do_release,
        .read = do_read,
        .write = do_write,
        .truncate = do_truncate,
        .mkdir = do_mkdir,
        .unlink = do_unlink,
        .rmdir = do_rmdir,
        .rename = do_rename,
        .symlink = do_symlink,
        .readlink = do_readlink,
        .chmod = do_chmod,
        .utimens = do_times,
        .statfs = do_statfs,
        .init = start,
    };
    if (count != 3 || (root = open(words[1], O_RDONLY | O_DIRECTORY)) < 0)
        return 2;
    char *arguments[] = { words[0], "-f", "-o", "max_threads=64", words[2], NULL };
    return fuse_main(5, arguments, &operations, NULL);
}
