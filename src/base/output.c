#include "output.h"

#include "access.h"
#include "sumsight/os.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#define LINK_LIMIT 40

/* The temporary files that exist now, where a signal handler can find them. Whoever swaps a pointer out of
 * its slot owns it. */
static _Atomic(char *) unfinished[8];

static void register_temporary(char *temporary)
{
    for (size_t i = 0; i < COUNT(unfinished); i++)
        if (atomic_compare_exchange_strong(&unfinished[i], &(char *){ NULL }, temporary))
            return;
}

static void release_output(struct output *out)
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
    return span_starts_nocase(text, ".sumsight-") && span_ends_nocase(text, ".tmp") && text.length == 30;
}

static bool is_stream(const char *path)
{
    struct stat status;
    return !stat(path, &status) && (S_ISCHR(status.st_mode) || S_ISFIFO(status.st_mode));
}

static bool fail_exists(const char *path, struct error *err)
{
    error_set(err, 0, "%s already exists; choose another name, or replace it with --force", path);
    err->errnum = EEXIST;
    return false;
}

bool output_check(const char *path, bool replace, struct error *err)
{
    if (output_is_standard(path))
        return true;
    struct stat status;
    bool exists = !lstat(path, &status);
    if (!exists && errno != ENOENT)
        return FAIL(err, errno, "cannot write %s", path);
    if (exists && S_ISDIR(status.st_mode))
        return FAIL(err, EISDIR, "cannot write %s", path);
    if (exists && (S_ISCHR(status.st_mode) || S_ISBLK(status.st_mode)))
        return FAIL(err, 0, "cannot write %s, which is a device", path);
    char *folder = path_folder(path);
    int errnum = faccessat(AT_FDCWD, folder, W_OK | X_OK, AT_EACCESS) ? errno : 0;
    free(folder);
    if (errnum)
        return FAIL(err, errnum, "cannot write %s", path);
    return !exists || replace || fail_exists(path, err);
}

char *output_target(const char *path)
{
    char *target = xstrdup(path), text[PATH_MAX];
    ssize_t length;
    for (int links = 0; links < LINK_LIMIT && (length = readlink(target, text, sizeof text)) > 0; links++) {
        char *folder = path_folder(target);
        free(target);
        target = xformat("%s%s%.*s", *text == '/' ? "" : folder, *text == '/' ? "" : "/", (int)length, text);
        free(folder);
    }
    return target;
}

bool output_check_named(const char *path, bool replace, struct error *err)
{
    if (output_is_standard(path) || is_stream(path))
        return true;
    /* The kernel refuses a loop, and another user's link in a folder such as /tmp. readlink would not. */
    struct stat status;
    if (stat(path, &status) && errno != ENOENT)
        return FAIL(err, errno, "cannot write %s", path);
    char *target = output_target(path);
    bool is_link = strcmp(target, path) != 0;
    bool ok = output_check(target, replace || is_link, err);
    if (ok && is_link && !replace) {
        ok = FAIL(err, 0,
                  "%s already exists, as a link to %s; choose another name, or write there with --force",
                  path, target);
        err->errnum = EEXIST;
    }
    free(target);
    return ok;
}

static void choose_temporary(struct output *out)
{
    char *folder = path_folder(out->path);
    out->temporary = xformat("%s/.sumsight-%016llx.tmp", folder, (unsigned long long)os_random());
    free(folder);
    register_temporary(out->temporary);
}

static int create_temporary(struct output *out, mode_t mode)
{
    choose_temporary(out);
    return open(out->temporary, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, mode);
}

/* `fd` is -1, with errno, if it could not be opened. */
static bool attach_fd(struct output *out, int fd, struct error *err)
{
    out->file = fd < 0 ? NULL : fdopen(fd, "w");
    if (out->file)
        return true;
    error_set(err, errno, "cannot write %s", out->path);
    if (fd >= 0)
        close(fd);
    output_discard(out);
    return false;
}

bool output_open(struct output *out, const char *path, bool replace, struct error *err)
{
    *out = (struct output){ .file = stdout, .replace = replace };
    if (output_is_standard(path))
        return true;
    if (!output_check(path, replace, err))
        return false;
    struct stat old;
    out->path = xstrdup(path);
    out->existed = !lstat(path, &old) && S_ISREG(old.st_mode);
    int fd = create_temporary(out, out->existed ? 0600 : 0666);
    if (fd >= 0 && out->existed)
        access_copy(fd, path, &old);
    return attach_fd(out, fd, err);
}

bool output_open_named(struct output *out, const char *path, bool replace, struct error *err)
{
    *out = (struct output){ .file = stdout, .replace = replace };
    if (output_is_standard(path))
        return true;
    if (is_stream(path)) {
        out->path = xstrdup(path);
        return attach_fd(out, open(path, O_WRONLY | O_NOCTTY | O_CLOEXEC), err);
    }
    if (!output_check_named(path, replace, err))
        return false;
    char *target = output_target(path);
    bool ok = output_open(out, target, replace, err);
    free(target);
    return ok;
}

bool output_restrict(struct output *out, int input_fd, struct error *err)
{
    struct stat input, status;
    if (!out->temporary || input_fd < 0)
        return true;
    if (fstat(input_fd, &input) || fstat(fileno(out->file), &status))
        return FAIL(err, errno, "cannot write %s", out->path);
    if (!S_ISREG(input.st_mode) ||
        !access_narrow(fileno(out->file), &status, !out->existed, input_fd, &input))
        return true;
    /* Someone may have the empty file open already, and would go on reading after a change of its mode. */
    struct output narrow = { .path = xstrdup(out->path), .replace = out->replace, .existed = out->existed };
    output_discard(out);
    *out = narrow;
    int fd = create_temporary(out, 0600);
    if (fd >= 0)
        access_set(fd, &status);
    return attach_fd(out, fd, err);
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
            fail_exists(out->path, err);
        else
            error_set(err, errnum, "cannot write %s", out->path ? out->path : "standard output");
        output_discard(out);
        return false;
    }
    if (out->temporary)
        sync_folder(out->path);
    release_output(out);
    return true;
}

bool output_save(const char *path, struct span text, bool replace, struct error *err)
{
    struct output out;
    if (!output_open(&out, path, replace, err))
        return false;
    if (text.length)
        fwrite(text.at, 1, text.length, out.file);
    return output_commit(&out, err);
}

int output_open_unnamed(const char *path, bool replace)
{
    struct stat old;
    bool exists = replace && !lstat(path, &old);
    if (replace && (exists ? !S_ISREG(old.st_mode) : errno != ENOENT))
        return -1;
    char *folder = path_folder(path);
    int fd = os_open_unnamed(folder, exists ? 0600 : 0666);
    free(folder);
    if (fd >= 0 && exists)
        access_copy(fd, path, &old);
    return fd;
}

bool output_give_name(int fd, const char *path, bool replace)
{
    if (!os_link_unnamed(fd, path))
        return true;
    if (errno != EEXIST || !replace)
        return false;
    struct output out = { .path = xstrdup(path) };
    choose_temporary(&out);
    bool is_named = !os_link_unnamed(fd, out.temporary) && !rename(out.temporary, path);
    (is_named ? release_output : output_discard)(&out);
    return is_named;
}

void output_discard(struct output *out)
{
    if (out->file && out->file != stdout)
        fclose(out->file);
    if (out->temporary)
        unlink(out->temporary);
    release_output(out);
}
