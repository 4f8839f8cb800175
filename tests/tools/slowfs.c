/* A read-only FUSE mirror of a folder that is slow, and that fails or hangs on files with telling names.
 *
 *     slowfs FOLDER MOUNTPOINT MILLISECONDS
 *
 * Every call takes that long. A name with "fails-CALL" in it gives EIO at that call, and one with
 * "hangs-CALL" does not answer it until there is a file named "wake" beside FOLDER. CALL is stat, list,
 * open or read. While a file named "stall" is there instead, no call is answered. */
#define FUSE_USE_VERSION 312

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <fuse.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>
#include <unistd.h>

static int root;
static long delay_ms;

static const char *relative(const char *path)
{
    return path[1] ? path + 1 : ".";
}

static int is_named(const char *path, const char *how, const char *call)
{
    char mark[32];
    snprintf(mark, sizeof mark, "%s-%s", how, call);
    return strstr(strrchr(path, '/'), mark) != NULL;
}

static int travel(const char *path, const char *call)
{
    nanosleep(&(struct timespec){ delay_ms / 1000, delay_ms % 1000 * 1000000 }, NULL);
    while ((is_named(path, "hangs", call) || !faccessat(root, "../stall", F_OK, 0)) &&
           faccessat(root, "../wake", F_OK, 0))
        nanosleep(&(struct timespec){ .tv_nsec = 20000000 }, NULL);
    return is_named(path, "fails", call);
}

static int do_stat(const char *path, struct stat *status, struct fuse_file_info *file)
{
    (void)file;
    if (travel(path, "stat"))
        return -EIO;
    return fstatat(root, relative(path), status, AT_SYMLINK_NOFOLLOW) ? -errno : 0;
}

static int do_list(const char *path, void *names, fuse_fill_dir_t fill, off_t offset,
                   struct fuse_file_info *file, enum fuse_readdir_flags flags)
{
    (void)offset, (void)file, (void)flags;
    DIR *stream =
        travel(path, "list") ? NULL : fdopendir(openat(root, relative(path), O_RDONLY | O_DIRECTORY));
    if (!stream)
        return -EIO;
    for (const struct dirent *entry; (entry = readdir(stream));)
        fill(names, entry->d_name, NULL, 0, 0);
    closedir(stream);
    return 0;
}

static int do_open(const char *path, struct fuse_file_info *file)
{
    (void)file;
    return travel(path, "open") ? -EIO : 0;
}

static int do_read(const char *path, char *data, size_t size, off_t offset, struct fuse_file_info *file)
{
    (void)file;
    int fd = travel(path, "read") ? -1 : openat(root, relative(path), O_RDONLY);
    if (fd < 0)
        return -EIO;
    ssize_t got = pread(fd, data, size, offset);
    close(fd);
    return got < 0 ? -EIO : (int)got;
}

/* Real network file systems have stable inode numbers. */
static void *start(struct fuse_conn_info *connection, struct fuse_config *config)
{
    config->use_ino = 1;
    connection->max_background = 64;
    connection->congestion_threshold = 64;
    return NULL;
}

int main(int count, char **words)
{
    static const struct fuse_operations operations = {
        .getattr = do_stat, .readdir = do_list, .open = do_open, .read = do_read, .init = start
    };
    if (count != 4 || (root = open(words[1], O_RDONLY | O_DIRECTORY)) < 0)
        return 2;
    delay_ms = strtol(words[3], NULL, 10);
    char *arguments[] = { words[0], "-f", "-o", "ro,max_threads=256,max_idle_threads=256", words[2], NULL };
    return fuse_main(5, arguments, &operations, NULL);
}
