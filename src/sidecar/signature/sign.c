/* Signing a file with the user's own gpg. */
#include "sumsight/child.h"
#include "sumsight/os.h"
#include "sumsight/signature.h"

#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <sys/file.h>
#include <sys/wait.h>
#include <unistd.h>

char *signature_path_for(const char *path)
{
    return xformat("%s.asc", path);
}

/* gpg gives the cause first, and then that signing failed. */
static bool fail_with_log(int log_fd, const char *path, struct error *err)
{
    char log[400];
    ssize_t got = pread(log_fd, log, sizeof log, 0);
    struct span rest = { log, (size_t)MAX(got, 0) }, line = span_trim(span_split(&rest, '\n'));
    line = line.length ? line : span_of("gpg made no signature");
    return FAIL(err, 0, "%s was not signed: %.*s", path, (int)line.length, line.at);
}

static bool run_gpg(const char *path, int input_fd, int output_fd, int log_fd, struct error *err)
{
    struct child child = { .fds = { input_fd, output_fd, log_fd } };
    const char *const words[] = { "gpg", "--batch", "--quiet", "--armor", "--detach-sign", "--output", "-" };
    for (size_t i = 0; i < COUNT(words); i++)
        child_add_argument(&child, "%s", words[i]);
    /* gpg would look for the terminal on its standard input, which is the file. */
    char terminal[256];
    if (!getenv("GPG_TTY") && !ttyname_r(STDIN_FILENO, terminal, sizeof terminal))
        child_set_variable(&child, "GPG_TTY", terminal);
    pid_t pid = child_start(&child, err);
    if (!pid)
        return err->errnum == ENOENT
                   ? FAIL(err, 0, "%s was not signed: gpg was not found; install GnuPG", path)
                   : false;
    int status;
    child_wait(pid, -1, &status);
    bool has_output = lseek(output_fd, 0, SEEK_END) > 0;
    return (WIFEXITED(status) && !WEXITSTATUS(status) && has_output) || fail_with_log(log_fd, path, err);
}

/* Leaves *signature open and not yet committed, or on false closed. */
static bool sign(const char *path, int input_fd, bool replace, struct output *signature, struct error *err)
{
    if (input_fd < 0)
        return FAIL(err, errno, "cannot read %s to sign it", path);
    char *name = signature_path_for(path);
    bool is_open = output_open(signature, name, replace, err);
    free(name);
    if (!is_open)
        return false;
    int log_fd = os_memory_file();
    bool is_signed = log_fd < 0 ? FAIL(err, errno, "cannot start gpg")
                                : run_gpg(path, input_fd, fileno(signature->file), log_fd, err);
    if (log_fd >= 0)
        close(log_fd);
    if (!is_signed)
        output_discard(signature);
    return is_signed;
}

bool signature_write(const char *path, struct error *err)
{
    struct output signature;
    int input_fd = open(path, O_RDONLY | O_NONBLOCK | O_CLOEXEC);
    bool is_signed = sign(path, input_fd, true, &signature, err) && output_commit(&signature, err);
    if (input_fd >= 0)
        close(input_fd);
    return is_signed;
}

/* The old signature goes first, so a crash in between leaves a file that is plainly unsigned. */
static bool commit_both(struct output *out, struct output *signature, struct error *err)
{
    if (signature->replace && unlink(signature->path) && errno != ENOENT) {
        error_set(err, errno, "cannot replace %s", signature->path);
        output_discard(out);
    } else if (output_commit(out, err)) {
        return output_commit(signature, err);
    }
    output_discard(signature);
    return false;
}

static bool sync_text(struct output *out, const char *path, struct error *err)
{
    if (!out->temporary)
        return FAIL(err, 0, "%s cannot be signed, since it is not a regular file", path);
    if (fflush(out->file) || ferror(out->file) || (fsync(fileno(out->file)) && errno != EINVAL))
        return FAIL(err, errno, "cannot write %s", path);
    return true;
}

bool signature_commit_with(struct output *out, const char *path, struct error *err)
{
    if (!sync_text(out, path, err)) {
        output_discard(out);
        return false;
    }
    struct output signature;
    struct error cause;
    int input_fd = open(out->temporary, O_RDONLY | O_CLOEXEC);
    bool ok = sign(path, input_fd, out->replace, &signature, &cause);
    if (ok) {
        flock(input_fd, LOCK_SH); /* an update of the new file waits until its signature is there too */
        ok = commit_both(out, &signature, err);
    } else {
        error_set(err, 0, "%s; nothing was written", cause.text);
        err->errnum = cause.errnum;
        output_discard(out);
    }
    if (input_fd >= 0)
        close(input_fd);
    return ok;
}
