/* The files in the staging folder, and the quarantine. */
#include "destination.h"

#include "sumsight/os.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <string.h>
#include <sys/stat.h>
#include <time.h>
#include <unistd.h>

#define PARTIAL ".part-"
#define READY ".ready-"
#define KEPT ".kept-"
#define RUNNING ".running-"

struct staged_name staging_partial_name(const char *path, int64_t size, int64_t time, const char *listed)
{
    struct staged_name name;
    char *facts = xformat("%" PRId64 " %" PRId64 " %s/%s", size, time, listed, path);
    snprintf(name.text, sizeof name.text, PARTIAL "%s", token_of(span_of(facts)).text);
    free(facts);
    return name;
}

static struct staged_name name_of(const char *kind, const char *token)
{
    struct staged_name name;
    snprintf(name.text, sizeof name.text, "%s%.32s", kind, token);
    return name;
}

struct staged_name staging_ready_name(const char *token)
{
    return name_of(READY, token);
}

struct staged_name staging_kept_name(struct token token)
{
    return name_of(KEPT, token.text);
}

struct staged_name staging_running_name(const char *token)
{
    return name_of(RUNNING, token);
}

int staging_create(const struct destination *to, const char *name, mode_t mode, int flags)
{
    flags |= O_RDWR | O_CREAT | O_NOFOLLOW | O_CLOEXEC;
    int fd = openat(to->staging_fd, name, flags, mode | 0600);
    /* A run that was killed may have made it read-only already. */
    if (fd < 0 && errno == EACCES && !unlinkat(to->staging_fd, name, 0))
        fd = openat(to->staging_fd, name, flags, mode | 0600);
    return fd;
}

/* Also takes away the permissions that it may not keep. */
static int open_to_sync(const struct destination *to, const struct staged_file *file)
{
    struct stat status;
    int fd = openat(to->staging_fd, file->name.text, O_WRONLY | O_NOFOLLOW | O_CLOEXEC);
    if (fd < 0 && errno == EACCES) /* an earlier call has made it read-only */
        fd = openat(to->staging_fd, file->name.text, O_RDONLY | O_NOFOLLOW | O_CLOEXEC);
    mode_t mode = file->mode | S_IRUSR;
    if (fd >= 0 && !fstat(fd, &status) && status.st_mode & 0777 & ~mode)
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
        if ((file->mode & 0666) == 0666)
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

int staging_stat(const struct destination *to, const char *name)
{
    struct stat status;
    char *path = path_join(to->staging_path, name);
    int errnum = lstat(path, &status) ? errno : 0;
    free(path);
    return errnum;
}

/* A failure costs only space, until the next run. */
void staging_sweep(const struct destination *to, const struct map *keep, bool partials_too)
{
    DIR *folder = opendir(to->staging_path);
    if (!folder)
        return;
    for (const struct dirent *entry; (entry = readdir(folder));) {
        struct span name = span_of(entry->d_name);
        if ((span_starts_nocase(name, READY) || span_starts_nocase(name, KEPT) ||
             span_starts_nocase(name, RUNNING) || (partials_too && span_starts_nocase(name, PARTIAL))) &&
            !map_get(keep, name.at, name.length))
            unlinkat(to->staging_fd, name.at, 0);
    }
    closedir(folder);
}

void staging_add_short_name(struct buffer *out, struct span name, size_t limit)
{
    while (limit && limit < name.length && ((unsigned char)name.at[limit] & 0xc0) == 0x80)
        limit--;
    buffer_add(out, name.at, MIN(limit, name.length));
}

static bool write_cause(const char *kept, const char *feed, const struct intake_result *why,
                        struct error *err)
{
    struct label now = label_time(time(NULL));
    const char *const lines[][2] = { { "feed", feed },          { "path", why->path },
                                     { "time", now.text },      { "sha256", why->sha256 },
                                     { "reason", why->reason }, { "cause", why->cause } };
    struct buffer text = { 0 };
    buffer_text(&text, "sumsight quarantine 1");
    for (size_t i = 0; i < COUNT(lines); i++) {
        if (!lines[i][1])
            continue;
        buffer_format(&text, "\n%s: ", lines[i][0]);
        text_escape(&text, span_of(lines[i][1]), false);
    }
    buffer_char(&text, '\n');
    char *path = xformat("%s.why", kept);
    bool written = marker_write_file(path, text.data, true, err);
    free(path);
    buffer_free(&text);
    return written;
}

bool staging_quarantine(const struct destination *to, const char *name, const char *feed, const char *group,
                        const struct intake_result *why, char **kept, struct error *err)
{
    char *folder = path_join(to->path, OWN_PREFIX "quarantine"),
         *key = xformat("%s\n%s%s", feed, why->path, group);
    struct buffer path = { 0 };
    buffer_format(&path, "%s/%.12s-", folder, token_of(span_of(key)).text);
    staging_add_short_name(&path, span_of(path_base(why->path)), NAME_LIMIT - 20);
    *kept = path.data;
    bool ok =
        (path_make_folders(folder, 0777) || FAIL(err, errno, "cannot make the folder %s", folder)) &&
        write_cause(*kept, feed, why, err) &&
        (!renameat(to->staging_fd, name, AT_FDCWD, *kept) || FAIL(err, errno, "cannot write %s", *kept));
    free(key);
    free(folder);
    return ok;
}
