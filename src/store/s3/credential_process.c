/* Running a profile's credential_process. Neither its arguments nor its output go into a message, since
 * either may hold a secret. */
#include "profile.h"

#include "sumsight/child.h"
#include "sumsight/os.h"

#include <errno.h>
#include <jansson.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

#define OUTPUT_LIMIT ((off_t)MIB)
#define OUTPUT_CHECK_SECONDS 0.05
/* One command opens a bucket several times, and the process may be slow or ask to be unlocked each time. */
#define REUSE_SECONDS 5

static struct {
    pthread_mutex_t lock;
    struct buffer command, printed;
    double usable_until;
} latest = { .lock = PTHREAD_MUTEX_INITIALIZER };

static bool recall_output(const char *command, struct buffer *printed)
{
    pthread_mutex_lock(&latest.lock);
    bool is_usable = clock_seconds() < latest.usable_until && !strcmp(latest.command.data, command);
    if (is_usable)
        buffer_add(printed, latest.printed.data, latest.printed.length);
    pthread_mutex_unlock(&latest.lock);
    return is_usable;
}

static void keep_output(const char *command, const struct buffer *printed)
{
    pthread_mutex_lock(&latest.lock);
    buffer_cut(&latest.command, 0);
    buffer_text(&latest.command, command);
    buffer_cut(&latest.printed, 0);
    buffer_add(&latest.printed, printed->data, printed->length);
    latest.usable_until = clock_seconds() + REUSE_SECONDS;
    pthread_mutex_unlock(&latest.lock);
}

void credential_process_forget(void)
{
    pthread_mutex_lock(&latest.lock);
    latest.usable_until = 0;
    pthread_mutex_unlock(&latest.lock);
}

/* Takes a word off *rest, with the shell's quotes and backslashes. False if a quote is left open. */
static bool take_word(const char **rest, struct buffer *word)
{
    char quote = 0;
    const char *at = *rest;
    for (; *at && (quote || !char_is_blank(*at)); at++) {
        if (*at == '\\' && at[1] && (!quote || (quote == '"' && strchr("\\\"", at[1]))))
            buffer_char(word, *++at);
        else if (*at == quote)
            quote = 0;
        else if (!quote && (*at == '"' || *at == '\''))
            quote = *at;
        else
            buffer_char(word, *at);
    }
    while (char_is_blank(*at))
        at++;
    *rest = at;
    return !quote;
}

static pid_t start(const char *command, int output_fd, struct error *err)
{
    struct child child = { .fds = { [STDOUT_FILENO] = output_fd }, .own_session = true };
    struct buffer word = { 0 };
    bool is_whole = true;
    for (const char *rest = command; *rest; buffer_cut(&word, 0)) {
        is_whole = take_word(&rest, &word);
        PUSH(child.arguments, arena_text(&child.text, buffer_string(&word)));
    }
    buffer_free(&word);
    if (is_whole)
        return child_start(&child, err);
    free(child.arguments.items);
    arena_free(&child.text);
    error_set(err, 0, "a quote is not closed");
    return 0;
}

static bool finish(pid_t pid, int output_fd, double seconds, struct error *err)
{
    int status = 0;
    bool has_ended = false, is_too_long = false;
    for (double deadline = clock_seconds() + seconds;
         !has_ended && !is_too_long && clock_seconds() < deadline;) {
        has_ended = child_wait(pid, OUTPUT_CHECK_SECONDS, &status);
        is_too_long = pread(output_fd, &(char){ 0 }, 1, OUTPUT_LIMIT) > 0;
    }
    if (!has_ended)
        child_kill(pid);
    if (is_too_long)
        return FAIL(err, 0, "it printed more than 1 MiB");
    if (!has_ended)
        return FAIL(err, 0, "it did not finish in %.0f s; --timeout allows longer", seconds);
    if (!WIFEXITED(status))
        return FAIL(err, 0, "it was ended by signal %d", WTERMSIG(status));
    return !WEXITSTATUS(status) ||
           FAIL(err, 0, "it exited with status %d; run it yourself to see why", WEXITSTATUS(status));
}

static bool capture(const char *command, double seconds, struct buffer *printed, struct error *err)
{
    int fd = os_memory_file();
    if (fd < 0)
        return FAIL(err, errno, "cannot start it");
    pid_t pid = start(command, fd, err);
    bool ok = pid && finish(pid, fd, seconds, err);
    if (ok) {
        ssize_t got = pread(fd, buffer_extend(printed, OUTPUT_LIMIT), OUTPUT_LIMIT, 0);
        ok = got >= 0 || FAIL(err, errno, "cannot read its output");
        buffer_cut(printed, (size_t)MAX(got, 0));
    }
    close(fd);
    return ok;
}

int64_t credential_expiry_parse(const char *text)
{
    struct tm parts = { 0 }, zone = { 0 };
    const char *rest = strptime(text, "%Y-%m-%d", &parts);
    rest = rest && *rest && strchr("Tt ", *rest) ? strptime(rest + 1, "%H:%M:%S", &parts) : NULL;
    if (rest && *rest == '.')
        rest += 1 + strspn(rest + 1, "0123456789");
    if (rest && *rest && !span_among_nocase(span_trim(span_of(rest)), "Z UTC")) {
        rest = strptime(rest, "%z", &zone);
        rest = rest && !*rest ? rest : NULL;
    }
    return rest ? MAX(timegm(&parts) - zone.tm_gmtoff, 1) : 0;
}

static const char *member(const json_t *object, const char *key, struct arena *text)
{
    const char *value = json_string_value(json_object_get(object, key));
    return value && *value ? arena_text(text, value) : NULL;
}

static bool read_members(const json_t *object, struct s3_credentials *credentials, struct arena *text,
                         struct error *err)
{
    if (!json_is_object(object))
        return FAIL(err, 0, "what it printed is not a JSON object");
    if (json_number_value(json_object_get(object, "Version")) != 1)
        return FAIL(err, 0, "what it printed lacks \"Version\": 1");
    credentials->key_id = member(object, "AccessKeyId", text);
    credentials->secret = member(object, "SecretAccessKey", text);
    credentials->token = member(object, "SessionToken", text);
    if (!credentials->key_id || !credentials->secret)
        return FAIL(err, 0, "what it printed lacks %s",
                    credentials->key_id ? "SecretAccessKey" : "AccessKeyId");
    const char *expiry = member(object, "Expiration", text);
    credentials->expires_at = expiry ? credential_expiry_parse(expiry) : 0;
    return !expiry || credentials->expires_at ||
           FAIL(err, 0, "the Expiration that it printed is not a time such as 2031-03-01T08:00:00Z");
}

bool credential_process_run(const struct profile_value *command, double seconds,
                            struct s3_credentials *credentials, struct arena *text, struct error *err)
{
    struct buffer printed = { 0 };
    struct error cause;
    bool is_recalled = recall_output(command->text, &printed);
    bool ok = is_recalled || capture(command->text, seconds, &printed, &cause);
    if (ok) {
        struct span json = span_without_bom((struct span){ printed.data, printed.length });
        json_t *object = json_loadb(json.at, json.length, 0, NULL);
        ok = read_members(object, credentials, text, &cause);
        json_decref(object);
    }
    if (ok && !is_recalled)
        keep_output(command->text, &printed);
    buffer_free(&printed);
    return ok || profile_value_fail(command, err, "credential_process failed: %s", cause.text);
}
