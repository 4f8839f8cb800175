/* Giving ssh the user's secret. It is either a password, which goes to the server, or the passphrase of a
 * key, which must never do so.
 *
 * ssh asks by starting this program with its prompt. That process gets the secret from a file in the memory
 * of the run, since ssh passes its environment on to proxy commands, and with SendEnv to the server. */
#include "ssh.h"

#include "sumsight/os.h"

#include <errno.h>
#include <fcntl.h>
#include <glob.h>
#include <pwd.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#define PLACE_VARIABLE "SUMSIGHT_ASKPASS_FILE"
#define KIND_VARIABLE "SUMSIGHT_ASKPASS_KIND"
#define TOOL_PATIENCE_SECONDS 60
#define KEY_SIZE_LIMIT (64 * KIB)

static bool asks_for_password(const char *prompt)
{
    static const char *const others[] = { "passphrase", "new password", "one-time", "one time" };
    for (size_t i = 0; i < COUNT(others); i++)
        if (strcasestr(prompt, others[i]))
            return false;
    return strcasestr(prompt, "password");
}

/* The ssh that this program starts leads its session. One for a jump host does not, and must not be given
 * the secret of the server behind it. */
bool store_answers_ssh(const char *prompt, struct buffer *answer)
{
    const char *place = getenv(PLACE_VARIABLE), *kind = getenv(KIND_VARIABLE);
    if (!place || !kind)
        return false;
    bool fits = strcmp(kind, "passphrase") ? asks_for_password(prompt)
                                           : span_starts_nocase(span_of(prompt), "Enter passphrase");
    int fd = fits && getppid() == getsid(0) ? open(place, O_RDONLY | O_CLOEXEC) : -1;
    if (fd < 0)
        return true;
    char block[KIB];
    ssize_t got;
    while ((got = read(fd, block, sizeof block)) > 0)
        buffer_add(answer, block, (size_t)got);
    if (got)
        buffer_cut(answer, 0);
    close(fd);
    return true;
}

static void set_askpass(struct child *child, int fd, enum secret_kind kind)
{
    char *self = os_own_program(), *place = os_descriptor_path(fd);
    child_set_variable(child, "SSH_ASKPASS", self ? self : "sumsight");
    child_set_variable(child, "SSH_ASKPASS_REQUIRE", "force");
    child_set_variable(child, PLACE_VARIABLE, place ? place : "");
    child_set_variable(child, KIND_VARIABLE, kind == SECRET_PASSPHRASE ? "passphrase" : "password");
    free(self);
    free(place);
}

void ssh_secret_offer(struct child *child, int fd, enum secret_kind kind)
{
    set_askpass(child, fd, kind);
    child_add_argument(child, "-oBatchMode=no");
    child_add_argument(child, "-oNumberOfPasswordPrompts=1");
    if (kind == SECRET_PASSPHRASE) { /* a server words the prompts of keyboard-interactive as it likes */
        child_add_argument(child, "-oPasswordAuthentication=no");
        child_add_argument(child, "-oKbdInteractiveAuthentication=no");
    }
}

struct key_trial {
    int secret_fd;
    bool is_passphrase, failed;
    struct error *err;
};

/* ssh-keygen will not look at a key that others may read, so it is given a private copy. -1 if there is none.
 */
static int copy_of_key(const char *path)
{
    char *key = xmalloc(KEY_SIZE_LIMIT);
    int file = open(path, O_RDONLY | O_NONBLOCK | O_CLOEXEC);
    ssize_t length = file < 0 ? -1 : pread(file, key, KEY_SIZE_LIMIT, 0);
    int copy = length > 0 ? os_memory_file() : -1;
    if (copy >= 0 && (fchmod(copy, 0600) || !fd_write_all(copy, key, (size_t)length))) {
        close(copy);
        copy = -1;
    }
    if (file >= 0)
        close(file);
    explicit_bzero(key, KEY_SIZE_LIMIT);
    free(key);
    return copy;
}

/* Whether ssh-keygen can read the key, with the secret or with no passphrase. */
static bool key_opens(struct key_trial *trial, int key, bool with_secret)
{
    struct child child = { .fds[STDIN_FILENO] = key };
    struct buffer printed = { 0 };
    struct error err;
    child_add_argument(&child, "ssh-keygen");
    child_add_argument(&child, "-yf/dev/stdin");
    if (with_secret) {
        set_askpass(&child, trial->secret_fd, SECRET_PASSPHRASE);
    } else {
        child_add_argument(&child, "-P");
        child_add_argument(&child, "%s", "");
    }
    int status = child_capture(&child, TOOL_PATIENCE_SECONDS, &printed, &err);
    if (status < 0)
        trial->failed =
            !FAIL(trial->err, 0, "cannot tell whether the password is a key's passphrase: %s", err.text);
    buffer_free(&printed);
    return !status;
}

/* A secret that is given with --ssh-key is taken for its passphrase even if one of the two is mistyped. */
static void try_key(struct key_trial *trial, const char *path, bool is_given)
{
    if (trial->is_passphrase || span_ends_nocase(span_of(path), ".pub"))
        return;
    int key = copy_of_key(path);
    if (key < 0 || !key_opens(trial, key, false))
        trial->is_passphrase = is_given || (key >= 0 && key_opens(trial, key, true));
    if (key >= 0)
        close(key);
}

/* ssh -G leaves "~", "${NAME}" and tokens such as "%h" in a path. A token becomes "*", since it does no harm
 * to try more keys than ssh would. */
static void add_key_pattern(struct buffer *pattern, struct span path, const char *home)
{
    size_t home_length = span_starts_nocase(path, "~/") ? 1 : span_starts_nocase(path, "%d") ? 2 : 0;
    buffer_text(pattern, home_length ? home : "");
    for (path = span_from(path, home_length); path.length;) {
        size_t length = span_starts_nocase(path, "${")  ? span_index(path, '}') + 1
                        : span_starts_nocase(path, "%") ? 2
                                                        : 1;
        if (length > 2) {
            char *name = xformat("%.*s", (int)length - 3, path.at + 2);
            const char *value = getenv(name);
            buffer_text(pattern, value ? value : "");
            free(name);
        } else {
            buffer_char(pattern, (char)(length == 2 || strchr("[\\", path.at[0]) ? '*' : path.at[0]));
        }
        path = span_from(path, length);
    }
}

static void try_configured_key(struct key_trial *trial, struct span path)
{
    struct passwd entry, *user = NULL;
    char room[4 * KIB];
    struct buffer pattern = { 0 };
    glob_t found = { 0 };
    getpwuid_r(getuid(), &entry, room, sizeof room, &user);
    add_key_pattern(&pattern, path, user ? user->pw_dir : "~");
    if (glob(buffer_string(&pattern), GLOB_TILDE, NULL, &found) == GLOB_NOSPACE)
        memory_exhausted();
    for (size_t i = 0; i < found.gl_pathc; i++)
        try_key(trial, found.gl_pathv[i], false);
    globfree(&found);
    buffer_free(&pattern);
}

/* A configuration that ssh refuses shows no keys here, and is reported when it connects. */
static void try_configured_keys(struct key_trial *trial, const struct server *server)
{
    struct child child = { 0 };
    struct buffer settings = { 0 };
    child_add_argument(&child, "ssh");
    child_add_argument(&child, "-G");
    ssh_add_arguments(&child, server);
    trial->failed |= child_capture(&child, TOOL_PATIENCE_SECONDS, &settings, trial->err) < 0;
    struct span rest = span_of(buffer_string(&settings));
    bool uses_keys =
        !strstr(rest.at, "\npubkeyauthentication false") && !strstr(rest.at, "\npubkeyauthentication no");
    while (uses_keys && rest.length) {
        struct span value = span_split(&rest, '\n'), name = span_split(&value, ' ');
        if (span_equals_nocase(name, "identityfile"))
            try_configured_key(trial, value);
    }
    buffer_free(&settings);
}

bool ssh_secret_open(int *fd, struct server *server, struct error *err)
{
    if ((*fd = os_memory_file()) < 0 || !fd_write_all(*fd, server->password, strlen(server->password)))
        return FAIL(err, errno, "cannot pass the password to ssh");
    if (server->secret_kind)
        return true;
    struct key_trial trial = { .secret_fd = *fd, .err = err };
    if (server->options.ssh_key)
        try_key(&trial, server->options.ssh_key, true);
    if (!trial.is_passphrase && !trial.failed)
        try_configured_keys(&trial, server);
    if (!trial.failed)
        server->secret_kind = trial.is_passphrase ? SECRET_PASSPHRASE : SECRET_PASSWORD;
    return !trial.failed;
}
