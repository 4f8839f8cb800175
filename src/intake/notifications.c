/* Passing the log entries that have not been notified yet to the --notify command. */
#include "state.h"
#include "sumsight/json.h"

#include "sumsight/report.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

#define NOTIFICATION_VERSION 1
#define EVENTS_PER_NOTIFICATION 1000
#define LINES_IN_TEXT 50
#define MIN_TIMEOUT_SECONDS 60

struct notification {
    struct buffer events, text;
    size_t count;
    int64_t last_id;
};

static void add_event(void *context, const struct log_entry *entry)
{
    struct notification *notification = context;
    struct buffer *out = &notification->events;
    struct label now = label_time(time(NULL));
    buffer_text(out, notification->count ? ",{" : "{");
    json_add_member(out, "time", entry->time ? entry->time : now.text);
    json_add_path(out, "path", entry->name);
    json_add_member(out, "outcome", entry->event);
    json_add_member(out, "sha256", entry->sha256);
    json_add_member(out, "cause", entry->cause);
    json_add_member(out, "reason", entry->detail);
    buffer_char(out, '}');
    notification->last_id = MAX(notification->last_id, entry->id);
    if (notification->count++ >= LINES_IN_TEXT)
        return;
    char *line = xformat("%s %s: %s", entry->event, entry->name ? entry->name : ".",
                         entry->detail ? entry->detail : "");
    buffer_char(&notification->text, '\n');
    text_escape(&notification->text, span_of(line), false);
    free(line);
}

static void compose(const struct intake *intake, const struct notification *notification, struct buffer *json)
{
    struct buffer text = { 0 };
    buffer_format(&text, "sumsight feed %s:%s", intake->options->feed, notification->text.data);
    if (notification->count > LINES_IN_TEXT)
        buffer_format(&text, "\nand %zu more", notification->count - LINES_IN_TEXT);
    buffer_char(json, '{');
    json_add_count(json, "version", NOTIFICATION_VERSION);
    json_add_member(json, "feed", intake->options->feed);
    json_add_member(json, "text", text.data);
    buffer_format(json, ",\"events\":[%s]}\n", notification->events.data);
    buffer_free(&text);
}

/* Closes the pipe. Its other end is open here too, so a command that does not read raises no SIGPIPE. */
static bool write_and_wait(pid_t pid, int fd, struct span rest, double seconds, int *status)
{
    double deadline = clock_seconds() + seconds;
    bool ended = false;
    while (rest.length && !ended && clock_seconds() < deadline) {
        ssize_t written = write(fd, rest.at, rest.length);
        if (written < 0 && errno != EAGAIN && errno != EINTR)
            deadline = 0; /* the command must not act on half a notification */
        rest = span_from(rest, (size_t)MAX(written, 0));
        if (rest.length && poll(&(struct pollfd){ fd, POLLOUT, 0 }, 1, 20) <= 0)
            ended = child_wait(pid, 0, status);
    }
    if (rest.length && !ended)
        child_kill(pid);
    close(fd);
    if (ended || rest.length)
        return ended;
    if (!(ended = child_wait(pid, MAX(deadline - clock_seconds(), 0), status)))
        child_kill(pid);
    return ended;
}

static bool run_notifier(const struct intake *intake, struct span json, struct error *err)
{
    int fds[2], status = 0;
    if (pipe2(fds, O_CLOEXEC))
        return FAIL(err, errno, "cannot make a pipe");
    fcntl(fds[1], F_SETFL, O_NONBLOCK);
    struct child child = child_shell(intake->options->notifier);
    child.fds[STDIN_FILENO] = fds[0];
    child.own_session = true;
    child_set_variable(&child, "SUMSIGHT_FEED", intake->options->feed);
    pid_t pid = child_start(&child, err);
    double patience = (double)MAX(intake->options->run.timeout_seconds, MIN_TIMEOUT_SECONDS);
    bool ended = pid && write_and_wait(pid, fds[1], json, patience, &status);
    close(fds[0]);
    if (!pid) {
        close(fds[1]);
        return false;
    }
    if (!ended || WIFSIGNALED(status))
        return FAIL(err, 0, "it was cut off, or did not finish in %.0f s", patience);
    return !status || FAIL(err, 0, "it exited with status %d", WEXITSTATUS(status));
}

static bool send_notification(struct intake *intake, const struct notification *notification,
                              struct error *err)
{
    struct buffer json = { 0 };
    struct error cause;
    compose(intake, notification, &json);
    bool sent = run_notifier(intake, span_of(json.data), &cause);
    buffer_free(&json);
    if (!sent)
        return FAIL(err, 0, "the --notify command failed (%s)%s", cause.text,
                    notification->last_id ? "; the next run will send the notice" : "");
    if (notification->last_id)
        ledger_mark_notified(intake->ledger, intake->feed.id, notification->last_id);
    return !notification->last_id || ledger_is_ok(intake->ledger, err);
}

bool notifications_send(struct intake *intake, struct error *err)
{
    bool ok = true;
    for (bool more = intake->options->notifier && !intake->options->dry_run; ok && more;) {
        struct notification notification = { 0 };
        struct log_filter due = { .feed = intake->feed.id,
                                  .to_notify = true,
                                  .limit = EVENTS_PER_NOTIFICATION };
        more = intake->run_number &&
               ledger_each_entry(intake->ledger, &due, add_event, &notification) == EVENTS_PER_NOTIFICATION;
        EACH (i, intake->unlogged)
            add_event(&notification, &intake->unlogged.items[i]);
        ok = notification.count ? send_notification(intake, &notification, err)
                                : !intake->run_number || ledger_is_ok(intake->ledger, err);
        intake->unlogged.count = 0;
        buffer_free(&notification.events);
        buffer_free(&notification.text);
    }
    return ok;
}
