#include "cli.h"

#include <sys/ioctl.h>
#include <unistd.h>

static void show_progress(const struct progress *progress, double seconds)
{
    const int64_t *files = progress->totals.files;
    int64_t problems = files[STATUS_MISMATCH] + files[STATUS_MISSING] + files[STATUS_ERROR];
    struct buffer line = { 0 };
    if (progress->phase < PHASE_READING || !progress->bytes_read) {
        buffer_format(&line, "%s: %s file%s",
                      progress->phase == PHASE_LISTING       ? "listing"
                      : progress->phase == PHASE_SMALL_FILES ? "reading small files"
                                                             : "finding checksums",
                      label_count(files[STATUS_PENDING]).text, label_plural(files[STATUS_PENDING]));
        if (progress->phase == PHASE_LISTING && progress->bytes_read)
            buffer_format(&line, ", %s of the archive read", label_size(progress->bytes_read).text);
    } else {
        double rate = (double)progress->bytes_read / seconds;
        buffer_format(&line, "%d%%  %s of %s  %s/s  %s left  %s file%s to go",
                      (int)(100.0 * (double)progress->bytes_read / (double)progress->bytes_to_read),
                      label_size(progress->bytes_read).text, label_size(progress->bytes_to_read).text,
                      label_size((int64_t)rate).text,
                      label_duration((double)(progress->bytes_to_read - progress->bytes_read) / rate).text,
                      label_count(progress->files_unread).text, label_plural(progress->files_unread));
    }
    if (problems)
        buffer_format(&line, "  %s problem%s", label_count(problems).text, label_plural(problems));
    struct winsize size = { 0 };
    fprintf(stderr, "\r%.*s\033[K",
            ioctl(STDERR_FILENO, TIOCGWINSZ, &size) || !size.ws_col ? 79 : size.ws_col - 1, line.data);
    buffer_free(&line);
}

struct progress_line progress_line_open(const struct arguments *arguments)
{
    return (struct progress_line){ .is_wanted = !arguments->quiet && isatty(STDERR_FILENO),
                                   .reading_since = clock_seconds() };
}

void progress_line_show(struct progress_line *line, const struct progress *progress)
{
    double now = clock_seconds();
    line->reading_since = progress->bytes_read ? line->reading_since : now;
    if (line->is_wanted)
        show_progress(progress, now - line->reading_since);
    line->is_shown = line->is_wanted;
}

void progress_line_clear(const struct progress_line *line)
{
    if (line->is_shown)
        fputs("\r\033[K", stderr);
}
