/* Checking signatures with gpgv, which has no key server, agent or trust database. It sees only private
 * copies, so what it checked is what gets parsed. */
#include "parse.h"

#include <errno.h>
#include <fcntl.h>
#include <spawn.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

struct keyring {
    struct buffer keys; /* binary, since gpgv refuses armour */
};

static void dearmour(struct span text, struct buffer *keys)
{
    struct buffer letters = { 0 };
    for (bool inside = false; text.length;) {
        struct span line = span_trim(span_split(&text, '\n'));
        if (span_starts(line, "-----END PGP")) {
            size_t before = keys->length;
            uint8_t *room = (uint8_t *)buffer_extend(keys, letters.length);
            buffer_cut(keys,
                       before + text_from_base64(span_of(buffer_string(&letters)), room, letters.length));
            buffer_cut(&letters, 0);
        }
        if (span_starts(line, "-----"))
            inside = span_starts(line, "-----BEGIN PGP PUBLIC KEY");
        else if (inside && span_index(line, ':') == line.length && !span_starts(line, "="))
            buffer_add(&letters, line.at, line.length);
    }
    buffer_free(&letters);
}

struct keyring *keyring_open(const char *path, struct error *err)
{
    struct fd_source file = fd_source(open(path, O_RDONLY | O_CLOEXEC));
    if (file.fd < 0) {
        error_set(err, errno, "cannot read the keyring %s", path);
        return NULL;
    }
    struct reader reader;
    reader_open(&reader, &file.source);
    struct span content = reader_peek(&reader, 256 * MIB);
    struct keyring *keyring = xcalloc(1, sizeof *keyring);
    if (span_find(content, "-----BEGIN PGP PUBLIC KEY") < content.length)
        dearmour(content, &keyring->keys);
    else if (content.length && (content.at[0] & 0x80 || span_starts(span_from(content, 8), "KBXf")))
        buffer_add(&keyring->keys, content.at, content.length);
    if (reader.failed || !reader.ended || !keyring->keys.length) {
        error_set(err, reader.error.errnum, "%s is not an OpenPGP keyring; make one with gpg --export", path);
        keyring_close(keyring);
        keyring = NULL;
    }
    reader_close(&reader);
    close(file.fd);
    return keyring;
}

void keyring_close(struct keyring *keyring)
{
    if (keyring)
        buffer_free(&keyring->keys);
    free(keyring);
}

static bool write_all(int fd, const char *data, size_t length, struct error *err)
{
    for (ssize_t written; length; data += written, length -= (size_t)written)
        if ((written = write(fd, data, length)) < 0)
            return FAIL(err, errno, "cannot write a temporary file");
    return true;
}

static bool copy(struct source *from, int fd, struct error *err)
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
    const char *arguments[] = { "gpgv",
                                "--homedir",
                                "/nonexistent",
                                "--keyring",
                                "/dev/fd/3",
                                "--status-fd",
                                "6",
                                detached ? "/dev/fd/5" : "--output=-",
                                "/dev/fd/4",
                                NULL };
    posix_spawn_file_actions_t actions;
    if (posix_spawn_file_actions_init(&actions))
        memory_exhausted();
    /* By way of higher numbers, since the files may now have each other's final ones. */
    int high = FIRST_FD + FILE_COUNT, failure = 0;
    for (int i = 0; i < FILE_COUNT; i++)
        high = MAX(high, files[i] + 1);
    for (int i = 0; i < FILE_COUNT; i++)
        failure |= posix_spawn_file_actions_adddup2(&actions, files[i], high + i);
    for (int i = 0; i < FILE_COUNT; i++)
        failure |= posix_spawn_file_actions_adddup2(&actions, high + i, FIRST_FD + i);
    failure |= posix_spawn_file_actions_addopen(&actions, STDIN_FILENO, "/dev/null", O_RDONLY, 0);
    failure |= posix_spawn_file_actions_addopen(&actions, STDERR_FILENO, "/dev/null", O_WRONLY, 0);
    failure |= posix_spawn_file_actions_adddup2(
        &actions, detached ? STDERR_FILENO : FIRST_FD + SIGNATURE_OR_OUTPUT, STDOUT_FILENO);
    pid_t child = 0;
    failure =
        failure ? EMFILE : posix_spawnp(&child, "gpgv", &actions, NULL, (char *const *)arguments, environ);
    posix_spawn_file_actions_destroy(&actions);
    if (failure)
        return FAIL(err, failure, "cannot run gpgv to check its signature");
    int status = 0;
    while (waitpid(child, &status, 0) < 0 && errno == EINTR)
        continue;
    return WIFEXITED(status) || FAIL(err, 0, "gpgv was killed while it checked the signature");
}

/* gpgv's exit status is no guide: it is 0 for an expired key, and 2 for a good signature beside an unknown
 * one. */
static bool read_status(int fd, struct buffer *signer, struct error *err)
{
    static const struct {
        const char *keyword, *meaning;
    } refusals[] = {
        { "BADSIG", "its signature is bad: the list was changed after it was signed by" },
        { "REVKEYSIG", "it is signed by a revoked key:" },
        { "EXPKEYSIG", "it is signed by an expired key:" },
        { "EXPSIG", "its signature has expired:" },
        { "NO_PUBKEY", "it is signed by a key that is not in the keyring:" },
    };
    struct fd_source status = fd_source(fd);
    struct reader reader;
    reader_open(&reader, &status.source);
    size_t worst = COUNT(refusals), texts = 0, before = signer->length;
    error_set(err, 0, "its signature cannot be read");
    for (struct span line; reader_line(&reader, &line);) {
        span_word(&line);
        struct span keyword = span_word(&line), key = span_word(&line);
        texts += span_is(keyword, "PLAINTEXT");
        if (span_is(keyword, "GOODSIG") && signer->length == before) {
            text_percent_decode(signer, span_trim(line));
            buffer_format(signer, " (key %.*s)", (int)key.length, key.at);
        }
        for (size_t i = 0; i < worst; i++) {
            if (span_is(keyword, refusals[i].keyword)) {
                error_set(err, 0, "%s %.*s%.*s", refusals[i].meaning, (int)key.length, key.at,
                          (int)line.length, line.at);
                worst = i;
            }
        }
    }
    bool good = signer->length > before && worst > 0 && !reader.failed;
    reader_close(&reader);
    return good && (texts <= 1 || FAIL(err, 0, "it holds more than one signed text"));
}

static bool rewind_all(const int *files, struct error *err)
{
    for (int i = 0; i < FILE_COUNT; i++)
        if (lseek(files[i], 0, SEEK_SET) < 0)
            return FAIL(err, errno, "cannot read a temporary file");
    return true;
}

int signature_check(const struct keyring *keyring, struct source *text, struct source *signature,
                    struct buffer *signer, struct error *err)
{
    int files[FILE_COUNT];
    bool good = true;
    for (int i = 0; i < FILE_COUNT; i++)
        if ((files[i] = os_scratch_file()) < 0)
            good = FAIL(err, errno, "cannot make a temporary file");
    good = good && write_all(files[KEYS], keyring->keys.data, keyring->keys.length, err) &&
           copy(text, files[TEXT], err) && (!signature || copy(signature, files[SIGNATURE_OR_OUTPUT], err)) &&
           rewind_all(files, err) && run_gpgv(files, signature, err) && rewind_all(files, err) &&
           read_status(files[STATUS], signer, err);
    int kept = !good ? -1 : files[signature ? TEXT : SIGNATURE_OR_OUTPUT];
    for (int i = 0; i < FILE_COUNT; i++)
        if (files[i] >= 0 && files[i] != kept)
            close(files[i]);
    return kept;
}
