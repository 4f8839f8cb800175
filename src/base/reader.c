#include "sumsight/base.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

static ssize_t read_fd(struct stream *stream, void *data, size_t size, struct error *err)
{
    ssize_t got;
    do
        got = read(((struct fd_stream *)stream)->fd, data, size);
    while (got < 0 && errno == EINTR);
    if (got < 0)
        error_set(err, errno, "cannot be read");
    return got;
}

bool fd_write_all(int fd, const void *data, size_t length)
{
    for (struct span rest = { data, length }; rest.length;) {
        ssize_t written = write(fd, rest.at, rest.length);
        if (written < 0 && errno != EINTR)
            return false;
        rest = span_from(rest, (size_t)MAX(written, 0));
    }
    return true;
}

bool fd_read_exactly(int fd, int64_t offset, char *data, size_t size)
{
    for (size_t done = 0; done < size;) {
        ssize_t got = pread(fd, data + done, size - done, offset + (int64_t)done);
        if (!got)
            errno = EIO;
        if (got <= 0 && errno != EINTR)
            return false;
        done += (size_t)MAX(got, 0);
    }
    return true;
}

struct fd_stream fd_stream(int fd)
{
    return (struct fd_stream){ { read_fd }, fd };
}

static ssize_t read_span(struct stream *stream, void *data, size_t size, struct error *err)
{
    (void)err;
    struct span *rest = &((struct span_stream *)stream)->rest;
    size = MIN(size, rest->length);
    if (size)
        memcpy(data, rest->at, size);
    *rest = span_from(*rest, size);
    return (ssize_t)size;
}

struct span_stream span_stream(struct span bytes)
{
    return (struct span_stream){ { read_span }, bytes };
}

static ssize_t read_buffered(struct stream *stream, void *data, size_t size, struct error *err)
{
    struct reader *reader = (struct reader *)stream;
    if (reader->start == reader->end && !reader->ended) {
        ssize_t got = reader->from->read(reader->from, data, size, &reader->error);
        if (got > 0)
            return got;
        reader->ended = true;
        reader->failed = got < 0;
    }
    size = MIN(size, reader->end - reader->start);
    if (!size && reader->failed) {
        *err = reader->error;
        return -1;
    }
    memcpy(data, reader->data + reader->start, size);
    reader->start += size;
    return (ssize_t)size;
}

void reader_open(struct reader *reader, struct stream *from)
{
    *reader =
        (struct reader){ .stream = { read_buffered }, .from = from, .line_end = '\n', .capacity = 4 * KIB };
    reader->data = xmalloc(reader->capacity);
}

static void make_room(struct reader *reader, size_t size)
{
    /* The buffer grows for a stream that is being consumed, but not for one that is only peeked at. */
    size_t wanted = MAX(size, reader->start ? MIN(reader->capacity * 2, 128 * KIB) : 0);
    memmove(reader->data, reader->data + reader->start, reader->end - reader->start);
    reader->end -= reader->start;
    reader->start = 0;
    if (wanted > reader->capacity) {
        reader->capacity = MAX(wanted, reader->capacity * 2);
        reader->data = xrealloc(reader->data, reader->capacity, 1);
    }
}

struct span reader_peek(struct reader *reader, size_t size)
{
    while (reader->end - reader->start < size && !reader->ended) {
        make_room(reader, size);
        ssize_t got = reader->from->read(reader->from, reader->data + reader->end,
                                         reader->capacity - reader->end, &reader->error);
        reader->ended = got <= 0;
        reader->failed = got < 0;
        reader->end += got > 0 ? (size_t)got : 0;
    }
    return (struct span){ reader->data + reader->start, reader->end - reader->start };
}

void reader_skip(struct reader *reader, size_t size)
{
    reader->start += size;
}

bool reader_line(struct reader *reader, struct span *line)
{
    struct span window = reader_peek(reader, 1);
    size_t end = span_index(window, reader->line_end);
    while (end == window.length && !reader->ended && end <= LINE_LIMIT) {
        window = reader_peek(reader, window.length + 1);
        end += span_index(span_from(window, end), reader->line_end);
    }
    if (end > LINE_LIMIT) {
        error_set(&reader->error, 0, "line %u is longer than the limit of 1 MiB", reader->line + 1);
        reader->ended = reader->failed = true;
        reader->start = reader->end;
        return false;
    }
    bool terminated = end < window.length;
    if (!window.length || (reader->failed && !terminated))
        return false;
    reader->terminated = terminated;
    reader->line++;
    reader_skip(reader, end + terminated);
    *line = span_to(window, end);
    while (reader->line_end == '\n' && line->length && line->at[line->length - 1] == '\r')
        line->length--;
    return true;
}

void reader_restart(struct reader *reader)
{
    reader->start = reader->end = 0;
    reader->ended = reader->failed = false;
}

void reader_close(struct reader *reader)
{
    free(reader->data);
    reader->data = NULL;
}
