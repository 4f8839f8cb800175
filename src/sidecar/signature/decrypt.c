/* Running gpg as a filter, and judging its work by what it writes on --status-fd (GnuPG's doc/DETAILS). */
#include "sumsight/child.h"
#include "sumsight/encrypted.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <stdlib.h>
#include <sys/wait.h>
#include <unistd.h>

#define GPG_OPTIONS \
    "--batch --no-tty --pinentry-mode error --skip-verify --no-use-embedded-filename --status-fd 3 " \
    "--output - --decrypt"
#define PRINTED_LIMIT MIB
#define CANCEL_CHECK_MILLISECONDS 100
#define GPG_ERROR_CODE_MASK 0xffff /* the other bits tell which program had the error */
#define GPG_ERROR_NO_PINENTRY 85

/* By the descriptor that gpg has for each. */
enum channel { INPUT, PLAIN_TEXT, MESSAGES, STATUS, CHANNEL_COUNT };

struct decryptor {
    struct stream stream;
    struct reader *from;
    const atomic_bool *cancelled;
    int64_t bytes_left;
    pid_t pid;              /* 0 once it has ended */
    int fds[CHANNEL_COUNT]; /* this side's; -1 once closed */
    int input_reader;       /* kept open, so that writing to a gpg that has quit raises no SIGPIPE */
    struct buffer messages, status;
    enum decrypt_fault fault;
    struct error error;
};

struct gpg_status {
    int plain_texts;
    bool has_session_key, is_protected, is_intact, is_okay, has_failed, is_not_message, needs_passphrase;
    struct span missing_key;
};

static bool is_nonzero(struct span word)
{
    int64_t number = 0;
    return span_number(word, &number) && number;
}

static void read_status_line(struct span line, struct gpg_status *status)
{
    span_word(&line);
    struct span keyword = span_word(&line), first = span_word(&line), second = span_word(&line);
    int64_t code = 0;
    if (span_equals_nocase(keyword, "DECRYPTION_INFO")) {
        status->has_session_key = true;
        bool is_aead = is_nonzero(span_word(&line)); /* which cannot be decrypted unless it is intact */
        status->is_intact |= is_aead;
        status->is_protected = is_aead || is_nonzero(first);
    } else if (span_equals_nocase(keyword, "PLAINTEXT")) {
        status->plain_texts++;
        status->is_not_message |= !status->has_session_key || status->is_okay;
    } else if (span_equals_nocase(keyword, "NO_SECKEY")) {
        status->missing_key = first;
    } else if (span_equals_nocase(keyword, "ERROR") && span_number(second, &code)) {
        status->needs_passphrase |= (code & GPG_ERROR_CODE_MASK) == GPG_ERROR_NO_PINENTRY;
    }
    status->is_intact |= span_equals_nocase(keyword, "GOODMDC");
    status->is_okay |= span_equals_nocase(keyword, "DECRYPTION_OKAY");
    status->has_failed |= span_among_nocase(keyword, "DECRYPTION_FAILED BADMDC");
    status->is_not_message |= span_among_nocase(keyword, "NODATA UNEXPECTED");
}

static struct span last_message(const struct decryptor *decryptor)
{
    struct span all = span_trim((struct span){ decryptor->messages.data, decryptor->messages.length });
    size_t line_end = span_last_index(all, '\n');
    struct span line = line_end < all.length ? span_from(all, line_end + 1) : all;
    return line.length ? span_to(line, 200) : span_of("gpg failed, and did not say why");
}

static enum decrypt_fault explain_no_session_key(const struct decryptor *decryptor,
                                                 const struct gpg_status *status, struct error *err)
{
    struct span message = last_message(decryptor);
    if (status->needs_passphrase)
        error_set(err, 0,
                  "gpg needs a passphrase; run gpg --decrypt on it once, so that gpg-agent has the "
                  "passphrase, and verify again");
    else if (status->missing_key.length)
        error_set(err, 0, "gpg has no secret key %.*s; import it, or ask for the file encrypted to your key",
                  (int)status->missing_key.length, status->missing_key.at);
    else
        error_set(err, 0, "%.*s", (int)message.length, message.at);
    return DECRYPT_UNAVAILABLE;
}

/* gpg exits 0 for a message that was never encrypted. With ignore-mdc-error in the user's gpg.conf it also
 * does for a damaged one, and says DECRYPTION_OKAY; only GOODMDC is then left out. */
static enum decrypt_fault conclude(const struct decryptor *decryptor, int exit_status, struct error *err)
{
    struct gpg_status status = { 0 };
    for (struct span rest = { decryptor->status.data, decryptor->status.length }; rest.length;)
        read_status_line(span_split(&rest, '\n'), &status);
    if (!WIFEXITED(exit_status)) {
        error_set(err, 0, "gpg was ended by signal %d", WTERMSIG(exit_status));
        return DECRYPT_UNAVAILABLE;
    }
    if (!status.has_session_key && !status.is_not_message)
        return explain_no_session_key(decryptor, &status, err);
    if (status.has_session_key && !status.is_protected) {
        error_set(err, 0, "it has no integrity protection; ask for it encrypted by a current program");
        return DECRYPT_UNAVAILABLE;
    }
    if (!WEXITSTATUS(exit_status) && status.is_okay && status.is_intact && status.plain_texts == 1 &&
        !status.has_failed && !status.is_not_message)
        return DECRYPT_OK;
    error_set(err, 0, "gpg finds the message damaged or cut short");
    return DECRYPT_DAMAGED;
}

static void close_channel(struct decryptor *decryptor, enum channel channel)
{
    if (decryptor->fds[channel] >= 0)
        close(decryptor->fds[channel]);
    decryptor->fds[channel] = -1;
}

static void give_up(struct decryptor *decryptor, int errnum, const char *why)
{
    error_set(&decryptor->error, errnum, "%s", why);
    decryptor->fault = DECRYPT_UNAVAILABLE;
}

static void feed(struct decryptor *decryptor)
{
    struct span input = reader_peek(decryptor->from, 1);
    ssize_t written = input.length ? write(decryptor->fds[INPUT], input.at, input.length) : 0;
    if (written > 0)
        reader_skip(decryptor->from, (size_t)written);
    else if (!input.length)
        close_channel(decryptor, INPUT);
    else if (errno != EAGAIN && errno != EINTR)
        give_up(decryptor, errno, "cannot write to gpg");
}

static size_t receive(struct decryptor *decryptor, enum channel channel, void *data, size_t size)
{
    ssize_t got = read(decryptor->fds[channel], data, size);
    if (!got)
        close_channel(decryptor, channel);
    else if (got < 0 && errno != EAGAIN && errno != EINTR)
        give_up(decryptor, errno, "cannot read from gpg");
    return got > 0 ? (size_t)got : 0;
}

static void collect(struct decryptor *decryptor, enum channel channel, struct buffer *printed)
{
    char block[4 * KIB];
    buffer_add(printed, block, receive(decryptor, channel, block, sizeof block));
    if (printed->length > PRINTED_LIMIT)
        give_up(decryptor, 0, "gpg printed more than 1 MiB about it");
}

/* Serves every pipe that is ready, and returns how much plain text came. */
static size_t exchange(struct decryptor *decryptor, void *data, size_t size)
{
    struct pollfd pipes[CHANNEL_COUNT];
    for (enum channel channel = INPUT; channel < CHANNEL_COUNT; channel++)
        pipes[channel] = (struct pollfd){ decryptor->fds[channel], channel == INPUT ? POLLOUT : POLLIN, 0 };
    if (poll(pipes, CHANNEL_COUNT, CANCEL_CHECK_MILLISECONDS) < 0 && errno != EINTR)
        give_up(decryptor, errno, "cannot wait for gpg");
    if (decryptor->cancelled && *decryptor->cancelled)
        give_up(decryptor, ECANCELED, "not read");
    if (pipes[INPUT].revents)
        feed(decryptor);
    if (pipes[MESSAGES].revents)
        collect(decryptor, MESSAGES, &decryptor->messages);
    if (pipes[STATUS].revents)
        collect(decryptor, STATUS, &decryptor->status);
    return pipes[PLAIN_TEXT].revents ? receive(decryptor, PLAIN_TEXT, data, size) : 0;
}

static void finish_if_silent(struct decryptor *decryptor)
{
    const int *fds = decryptor->fds;
    if (decryptor->fault || fds[PLAIN_TEXT] >= 0 || fds[MESSAGES] >= 0 || fds[STATUS] >= 0)
        return;
    int exit_status;
    close_channel(decryptor, INPUT);
    child_wait(decryptor->pid, -1, &exit_status);
    decryptor->pid = 0;
    decryptor->fault = conclude(decryptor, exit_status, &decryptor->error);
}

static ssize_t read_plain_text(struct stream *stream, void *data, size_t size, struct error *err)
{
    struct decryptor *decryptor = (struct decryptor *)stream;
    size_t got = 0;
    while (!got && decryptor->pid && !decryptor->fault) {
        got = exchange(decryptor, data, size);
        finish_if_silent(decryptor);
    }
    decryptor->bytes_left -= (int64_t)got;
    if (decryptor->bytes_left < 0)
        give_up(decryptor, 0, "its plain text is larger than the limit for a file of its size");
    if (!decryptor->fault)
        return (ssize_t)got;
    *err = decryptor->error;
    return -1;
}

static bool open_pipes(struct decryptor *decryptor, int *child_fds)
{
    for (enum channel channel = INPUT; channel < CHANNEL_COUNT; channel++) {
        int ends[2];
        if (pipe2(ends, O_CLOEXEC))
            return false;
        decryptor->fds[channel] = ends[channel == INPUT];
        child_fds[channel] = ends[channel != INPUT];
        if (fcntl(decryptor->fds[channel], F_SETFL, O_NONBLOCK))
            return false;
    }
    return true;
}

static void start_gpg(struct decryptor *decryptor, struct child *child)
{
    struct error err;
    child_add_argument(child, "gpg");
    for (struct span rest = span_of(GPG_OPTIONS), word; (word = span_word(&rest)).length;)
        child_add_argument(child, "%.*s", (int)word.length, word.at);
    decryptor->pid = child_start(child, &err);
    if (!decryptor->pid)
        give_up(decryptor, 0, err.errnum == ENOENT ? "gpg was not found; install GnuPG" : err.text);
}

struct decryptor *decryptor_open(struct reader *from, int64_t limit_bytes, const atomic_bool *cancelled)
{
    struct decryptor *decryptor = xmalloc(sizeof *decryptor);
    *decryptor = (struct decryptor){ .stream = { read_plain_text },
                                     .from = from,
                                     .cancelled = cancelled,
                                     .bytes_left = limit_bytes,
                                     .fds = { -1, -1, -1, -1 } };
    struct child child = { .own_session = true };
    if (open_pipes(decryptor, child.fds))
        start_gpg(decryptor, &child);
    else
        give_up(decryptor, errno, "cannot start gpg");
    decryptor->input_reader = child.fds[INPUT];
    for (enum channel channel = PLAIN_TEXT; channel < CHANNEL_COUNT; channel++)
        if (child.fds[channel])
            close(child.fds[channel]);
    return decryptor;
}

struct stream *decryptor_stream(struct decryptor *decryptor)
{
    return &decryptor->stream;
}

enum decrypt_fault decryptor_fault(const struct decryptor *decryptor)
{
    return decryptor->fault;
}

void decryptor_close(struct decryptor *decryptor)
{
    if (decryptor->pid)
        child_kill(decryptor->pid);
    for (enum channel channel = INPUT; channel < CHANNEL_COUNT; channel++)
        close_channel(decryptor, channel);
    if (decryptor->input_reader)
        close(decryptor->input_reader);
    buffer_free(&decryptor->messages);
    buffer_free(&decryptor->status);
    free(decryptor);
}
