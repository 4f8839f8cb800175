/* Signing a file with the user's own gpg. */
#include "sumsight/child.h"
#include "sumsight/os.h"
#include "sumsight/signature.h"

#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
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
    return FAIL(err, 0, "%s was not signed: %.*s", path, (int)line.length, line.length ? line.at : "");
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
    return (WIFEXITED(status) && !WEXITSTATUS(status)) || fail_with_log(log_fd, path, err);
}

static bool sign_into(const char *path, int output_fd, struct error *err)
{
    int input_fd = open(path, O_RDONLY | O_NONBLOCK | O_CLOEXEC);
    if (input_fd < 0)
        return FAIL(err, errno, "cannot read %s to sign it", path);
    int log_fd = os_memory_file();
    bool is_signed =
        log_fd < 0 ? FAIL(err, errno, "cannot start gpg") : run_gpg(path, input_fd, output_fd, log_fd, err);
    if (log_fd >= 0)
        close(log_fd);
    close(input_fd);
    return is_signed;
}

bool signature_write(const char *path, struct error *err)
{
    char *name = signature_path_for(path);
    struct output out;
    bool is_open = output_open(&out, name, true, err);
    free(name);
    if (!is_open)
        return false;
    if (sign_into(path, fileno(out.file), err))
        return output_commit(&out, err);
    output_discard(&out);
    return false;
}
