#include "sumsight/base.h"
#include "sumsight/os.h"

#include <errno.h>
#include <fcntl.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

/* Temporary files that exist now, where a signal handler can find them. Whoever empties a place owns it. */
static _Atomic(char *) unfinished[8];

static void remember(char *temporary)
{
    for (size_t i = 0; i < COUNT(unfinished); i++)
        if (atomic_compare_exchange_strong(&unfinished[i], &(char *){ NULL }, temporary))
            return;
}

static void forget(struct output *out)
{
    bool ours = false;
    for (size_t i = 0; out->temporary && !ours && i < COUNT(unfinished); i++)
        ours = atomic_compare_exchange_strong(&unfinished[i], &(char *){ out->temporary }, NULL);
    if (ours)
        free(out->temporary);
    free(out->path);
    *out = (struct output){ 0 };
}

void output_abandon_all(void)
{
    for (size_t i = 0; i < COUNT(unfinished); i++) {
        char *temporary = atomic_exchange(&unfinished[i], NULL);
        if (temporary)
            unlink(temporary);
    }
}

bool output_is_standard(const char *path)
{
    return !path || !strcmp(path, "-") || !strcmp(path, "/dev/stdout");
}

bool output_is_temporary(const char *name)
{
    struct span text = span_of(name);
    return span_starts(text, ".sumsight-") && span_ends(text, ".tmp") && text.length == 30;
}

static bool is_stream(const char *path)
{
    struct stat status;
    return !stat(path, &status) && (S_ISCHR(status.st_mode) || S_ISFIFO(status.st_mode));
}

static bool already_exists(const char *path, struct error *err)
{
    error_set(err, 0, "%s already exists; choose another name, or replace it with --force", path);
    err->errnum = EEXIST;
    return false;
}

bool output_check(const char *path, bool replace, struct error *err)
{
    if (output_is_standard(path) || is_stream(path))
        return true;
    struct stat status;
    bool exists = !lstat(path, &status);
    if (!exists && errno != ENOENT)
        return FAIL(err, errno, "cannot write %s", path);
    if (exists && S_ISDIR(status.st_mode))
        return FAIL(err, EISDIR, "cannot write %s", path);
    char *folder = path_folder(path);
    int errnum = faccessat(AT_FDCWD, folder, W_OK | X_OK, AT_EACCESS) ? errno : 0;
    free(folder);
    if (errnum)
        return FAIL(err, errnum, "cannot write %s", path);
    return !exists || replace || already_exists(path, err);
}

static int create_temporary(struct output *out)
{
    /* A file that is replaced keeps its permissions, which may be tighter than the umask. */
    struct stat old;
    bool replacing = !lstat(out->path, &old) && S_ISREG(old.st_mode);
    char *folder = path_folder(out->path);
    out->temporary = xformat("%s/.sumsight-%016llx.tmp", folder, (unsigned long long)os_random());
    free(folder);
    remember(out->temporary);
    return open(out->temporary, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC,
                replacing ? old.st_mode & 0666 : 0666);
}

bool output_open(struct output *out, const char *path, bool replace, struct error *err)
{
    *out = (struct output){ .file = stdout, .replace = replace };
    if (output_is_standard(path))
        return true;
    if (!output_check(path, replace, err))
        return false;
    out->path = xstrdup(path);
    int fd = is_stream(path) ? open(path, O_WRONLY | O_NOCTTY | O_CLOEXEC) : create_temporary(out);
    out->file = fd < 0 ? NULL : fdopen(fd, "w");
    if (out->file)
        return true;
    error_set(err, errno, "cannot write %s", path);
    if (fd >= 0)
        close(fd);
    output_discard(out);
    return false;
}

/* Makes the new name durable where the file system can sync a folder. The content is durable already. */
static void sync_folder(const char *path)
{
    char *folder = path_folder(path);
    int fd = open(folder, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    if (fd >= 0) {
        fsync(fd);
        close(fd);
    }
    free(folder);
}

static int close_copy(int fd)
{
    int copy = dup(fd);
    return copy < 0 ? -1 : close(copy);
}

static int finish_file(struct output *out)
{
    int errnum = 0;
    if (fflush(out->file) || ferror(out->file))
        errnum = errno ? errno : EIO;
    else if (out->temporary && fsync(fileno(out->file)) && errno != EINVAL)
        errnum = errno;
    /* NFS may keep a failure until the file is closed, and closing a copy of the descriptor counts. */
    if ((out->file == stdout ? close_copy(STDOUT_FILENO) : fclose(out->file)) && !errnum)
        errnum = errno;
    out->file = NULL;
    return errnum;
}

bool output_commit(struct output *out, struct error *err)
{
    int errnum = finish_file(out);
    if (!errnum && out->temporary && (out->replace ? rename : os_rename_new)(out->temporary, out->path))
        errnum = errno;
    if (errnum) {
        if (errnum == EEXIST)
            already_exists(out->path, err);
        else
            error_set(err, errnum, "cannot write %s", out->path ? out->path : "standard output");
        output_discard(out);
        return false;
    }
    if (out->temporary)
        sync_folder(out->path);
    forget(out);
    return true;
}

void output_discard(struct output *out)
{
    if (out->file && out->file != stdout)
        fclose(out->file);
    if (out->temporary)
        unlink(out->temporary);
    forget(out);
}
