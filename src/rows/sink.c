#include "sumsight/rows.h"

#include <errno.h>
#include <unistd.h>

static void escape_for_terminal(struct buffer *out, struct span text)
{
    while (text.length) {
        size_t length = 0;
        while (length < text.length && text.at[length] != '\n' && text.at[length] != '\t')
            length++;
        bool crlf = length && span_starts_nocase(span_from(text, length - 1), "\r\n");
        text_escape(out, span_to(text, length - crlf), false);
        buffer_add(out, text.at + length, length < text.length);
        text = span_from(text, length + 1);
    }
}

static bool write_file(struct row_sink *sink, struct span text, struct error *err)
{
    struct file_sink *file = (struct file_sink *)sink;
    struct buffer safe = { 0 };
    if (file->terminal) {
        escape_for_terminal(&safe, text);
        text = (struct span){ safe.data, safe.length };
    }
    bool ok = !text.length || fwrite(text.at, 1, text.length, file->out.file) == text.length ||
              FAIL(err, errno, "cannot write %s", file->out.path ? file->out.path : "standard output");
    buffer_free(&safe);
    return ok;
}

static bool finish_file(struct row_sink *sink, struct error *err)
{
    struct file_sink *file = (struct file_sink *)sink;
    /* Pipes and terminals answer EINVAL. */
    if (file->durable && !file->out.path &&
        (fflush(file->out.file) || (fsync(fileno(file->out.file)) && errno != EINVAL)))
        return FAIL(err, errno, "cannot write standard output");
    return output_commit(&file->out, err);
}

bool file_sink_open(struct file_sink *file, const char *path, bool replace, struct error *err)
{
    *file = (struct file_sink){ .sink = { write_file, finish_file, &file->out } };
    if (!output_open_named(&file->out, path, replace, err))
        return false;
    file->terminal = isatty(fileno(file->out.file));
    return true;
}

void file_sink_close(struct file_sink *file)
{
    output_discard(&file->out);
}
