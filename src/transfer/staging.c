/* Making the files in the staging folder, and making them durable. */
#include "sumsight/transfer.h"

#include "sumsight/os.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

int staging_create(const struct destination *to, const char *name, mode_t mode, int flags)
{
    flags |= O_RDWR | O_CREAT | O_NOFOLLOW | O_CLOEXEC;
    int fd = openat(to->staging_fd, name, flags, mode | 0600);
    /* A run that was killed may have made it read-only already. */
    if (fd < 0 && errno == EACCES && !unlinkat(to->staging_fd, name, 0))
        fd = openat(to->staging_fd, name, flags, mode | 0600);
    return fd;
}

static bool keeps_its_mode(const struct staged_file *file)
{
    return (file->mode & 0666) == 0666;
}

/* Also takes away the permissions that it may not keep. */
static int open_to_sync(const struct destination *to, const struct staged_file *file)
{
    struct stat status;
    int fd = openat(to->staging_fd, file->name.text, O_WRONLY | O_NOFOLLOW | O_CLOEXEC);
    if (fd < 0 && errno == EACCES) /* an earlier call has made it read-only */
        fd = openat(to->staging_fd, file->name.text, O_RDONLY | O_NOFOLLOW | O_CLOEXEC);
    mode_t mode = file->mode | S_IRUSR;
    if (fd >= 0 && !keeps_its_mode(file) && !fstat(fd, &status) && status.st_mode & 0777 & ~mode)
        (void)!fchmod(fd, status.st_mode & mode); /* some file systems have no permissions */
    return fd;
}

static void sync_file(void *to, void *item, size_t count)
{
    (void)count;
    struct staged_file *file = item;
    int fd = open_to_sync(to, file);
    file->errnum = fd < 0 || fsync(fd) ? errno : 0;
    if (fd >= 0 && close(fd) && !file->errnum)
        file->errnum = errno;
}

static bool sync_together(struct destination *to, const struct staged_file *files, size_t count)
{
    for (const struct staged_file *file = files; file < files + count; file++) {
        if (keeps_its_mode(file))
            continue;
        int fd = open_to_sync(to, file);
        if (fd < 0 || close(fd))
            return false;
    }
    return destination_sync_file_system(to);
}

/* A failure of the whole file system's sync may be another program's, so each file is then asked for its own.
 * They are synced side by side, so that they share the file system's commits. */
void staging_sync_files(struct destination *to, struct staged_file *files, size_t count)
{
    if (count >= OS_SYNC_TOGETHER_FILES && to->can_sync_file_system && sync_together(to, files, count))
        return;
    for (size_t i = 0; i < count; i++)
        thread_pool_add(to->syncers, sync_file, to, &files[i], 1);
    thread_pool_wait(to->syncers);
}

/* It has a descriptor of its own, since each is told of a failure only once. */
static void write_back(void *context, void *item, size_t count)
{
    (void)item, (void)count;
    const struct destination *to = context;
    int fd = openat(to->staging_fd, ".", O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    if (fd >= 0) {
        os_sync_file_system(fd);
        close(fd);
    }
}

void staging_start_writeback(const struct destination *to, size_t count)
{
    if (count >= OS_SYNC_TOGETHER_FILES && to->can_sync_file_system)
        thread_pool_add(to->syncers, write_back, (void *)to, NULL, 0);
}

void staging_visit(int folder_fd, void (*visit)(void *context, int folder_fd, const char *name),
                   void *context)
{
    int fd = openat(folder_fd, ".", O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    DIR *folder = fd < 0 ? NULL : fdopendir(fd);
    if (!folder) {
        if (fd >= 0)
            close(fd);
        return;
    }
    for (const struct dirent *entry; (entry = readdir(folder));)
        visit(context, folder_fd, entry->d_name);
    closedir(folder);
}
