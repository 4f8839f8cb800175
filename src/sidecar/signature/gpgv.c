/* Checking signatures with gpgv, which has no key server, agent or trust database. It sees only private
 * copies, so what it checked is what gets parsed. */
#include "openpgp.h"

#include "sumsight/child.h"
#include "sumsight/os.h"

#include <errno.h>
#include <sys/wait.h>
#include <unistd.h>

static bool write_all(int fd, const char *data, size_t length, struct error *err)
{
    return fd_write_all(fd, data, length) || FAIL(err, errno, "cannot write a temporary file");
}

static bool copy(struct stream *from, int fd, struct error *err)
{
    char block[32 * KIB];
    ssize_t got;
    while ((got = from->read(from, block, sizeof block, err)) > 0)
        if (!write_all(fd, block, (size_t)got, err))
            return false;
    return got == 0;
}

/* The files that gpgv works on. It gets them as descriptors from FIRST_FD on. */
enum { KEYS, TEXT, SIGNATURE_OR_OUTPUT, STATUS, FILE_COUNT, FIRST_FD = 3 };

static bool run_gpgv(const int *files, bool detached, struct error *err)
{
    struct child child = { .fds[STDOUT_FILENO] = detached ? 0 : files[SIGNATURE_OR_OUTPUT] };
    for (int i = 0; i < FILE_COUNT; i++)
        child.fds[FIRST_FD + i] = files[i];
    child_add_argument(&child, "gpgv");
    child_add_argument(&child, "--homedir=/nonexistent");
    child_add_argument(&child, "--keyring=/dev/fd/%d", FIRST_FD + KEYS);
    child_add_argument(&child, "--status-fd=%d", FIRST_FD + STATUS);
    if (detached)
        child_add_argument(&child, "/dev/fd/%d", FIRST_FD + SIGNATURE_OR_OUTPUT);
    else
        child_add_argument(&child, "--output=-");
    child_add_argument(&child, "/dev/fd/%d", FIRST_FD + TEXT);
    pid_t pid = child_start(&child, err);
    if (!pid)
        return FAIL(err, err->errnum, "cannot run gpgv to check its signature");
    int status = 0;
    child_wait(pid, -1, &status);
    return WIFEXITED(status) || FAIL(err, 0, "gpgv was killed while it checked the signature; try again");
}

/* Reads gpgv's status lines. Its exit status cannot be used: it is 0 for an expired key, and 2 for a good
 * signature beside an unknown one. */
static bool read_status(int fd, struct buffer *signer, struct error *err)
{
    static const struct {
        const char *keyword, *meaning, *advice;
    } refusals[] = {
        { "BADSIG", "its signature is bad: the list was changed after it was signed by",
          "do not use it, and tell the sender" },
        { "REVKEYSIG", "it is signed by a revoked key:", "ask for it signed with a current key" },
        { "EXPKEYSIG",
          "it is signed by an expired key:", "update the keyring, or ask for it signed with a current key" },
        { "EXPSIG", "it has an expired signature by", "ask for it signed anew" },
        { "NO_PUBKEY", "it is signed by a key that is not in the keyring:",
          "confirm that key with the sender before you add it" },
    };
    struct fd_stream status = fd_stream(fd);
    struct reader reader;
    reader_open(&reader, &status.stream);
    size_t worst = COUNT(refusals), texts = 0, before = signer->length;
    error_set(err, 0, "its signature cannot be read");
    for (struct span line; reader_line(&reader, &line);) {
        span_word(&line);
        struct span keyword = span_word(&line), key = span_word(&line);
        texts += span_equals_nocase(keyword, "PLAINTEXT");
        if (span_equals_nocase(keyword, "GOODSIG") && signer->length == before) {
            text_percent_decode(signer, span_trim(line));
            buffer_format(signer, " (key %.*s)", (int)key.length, key.at);
        }
        for (size_t i = 0; i < worst; i++) {
            if (span_equals_nocase(keyword, refusals[i].keyword)) {
                error_set(err, 0, "%s %.*s%.*s; %s", refusals[i].meaning, (int)key.length, key.at,
                          (int)line.length, line.at, refusals[i].advice);
                worst = i;
            }
        }
    }
    bool good = signer->length > before && worst > 0 && !reader.failed;
    reader_close(&reader);
    return good &&
           (texts <= 1 || FAIL(err, 0, "it holds more than one signed text; save each as a file of its own"));
}

static bool rewind_all(const int *files, struct error *err)
{
    for (int i = 0; i < FILE_COUNT; i++)
        if (lseek(files[i], 0, SEEK_SET) < 0)
            return FAIL(err, errno, "cannot read a temporary file");
    return true;
}

static bool check_in_files(const int *files, const struct keyring *keyring, struct stream *text,
                           struct stream *signature, struct buffer *signer, struct error *err)
{
    if (!write_all(files[KEYS], keyring->keys.data, keyring->keys.length, err) ||
        !copy(text, files[TEXT], err))
        return false;
    if (signature && !copy(signature, files[SIGNATURE_OR_OUTPUT], err))
        return false;
    if (!rewind_all(files, err) || !run_gpgv(files, signature, err))
        return false;
    return rewind_all(files, err) && read_status(files[STATUS], signer, err);
}

int signature_check(const struct keyring *keyring, struct stream *text, struct stream *signature,
                    struct buffer *signer, struct error *err)
{
    int files[FILE_COUNT];
    bool good = true;
    for (int i = 0; i < FILE_COUNT; i++)
        if ((files[i] = os_scratch_file()) < 0)
            good = FAIL(err, errno, "cannot make a temporary file");
    good = good && check_in_files(files, keyring, text, signature, signer, err);
    int kept = !good ? -1 : files[signature ? TEXT : SIGNATURE_OR_OUTPUT];
    for (int i = 0; i < FILE_COUNT; i++)
        if (files[i] >= 0 && files[i] != kept)
            close(files[i]);
    return kept;
}
