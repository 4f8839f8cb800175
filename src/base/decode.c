#include "sumsight/base.h"

#include <errno.h>
#include <iconv.h>
#include <stdlib.h>
#include <string.h>

#define NO_CONVERSION ((iconv_t)-1) /* NOLINT(performance-no-int-to-ptr): iconv_open's failure value */

struct decoder {
    struct stream stream;
    struct reader *from;
    const char *encoding;
    iconv_t conversion;
    char ready[4096];
    struct span unread;
};

static const struct {
    struct span mark;
    const char *encoding;
} marks[] = {
    { { "\xef\xbb\xbf", 3 }, NULL },       { { "\xff\xfe\0\0", 4 }, "UTF-32LE" },
    { { "\0\0\xfe\xff", 4 }, "UTF-32BE" }, { { "\xff\xfe", 2 }, "UTF-16LE" },
    { { "\xfe\xff", 2 }, "UTF-16BE" },
};

static bool convert(struct decoder *decoder, struct error *err)
{
    if (decoder->conversion == NO_CONVERSION)
        return FAIL(err, 0, "the encoding %s is not known here; iconv --list names those that are",
                    decoder->encoding);
    for (;;) {
        struct span raw = reader_peek(decoder->from, 16);
        char *in = (char *)raw.at, *out = decoder->ready;
        size_t in_left = raw.length, out_left = sizeof decoder->ready;
        iconv(decoder->conversion, raw.length ? &in : NULL, &in_left, &out, &out_left);
        reader_skip(decoder->from, raw.length - in_left);
        decoder->unread = (struct span){ decoder->ready, sizeof decoder->ready - out_left };
        if (decoder->unread.length)
            return true;
        if (in_left < raw.length)
            continue;
        if (decoder->from->failed) {
            *err = decoder->from->error;
            return false;
        }
        return !raw.length || FAIL(err, 0, "part of it is not valid %s text", decoder->encoding);
    }
}

static ssize_t read_decoded(struct stream *stream, void *data, size_t size, struct error *err)
{
    struct decoder *decoder = (struct decoder *)stream;
    if (!decoder->unread.length && !convert(decoder, err))
        return -1;
    size = MIN(size, decoder->unread.length);
    memcpy(data, decoder->unread.at, size);
    decoder->unread = span_from(decoder->unread, size);
    return (ssize_t)size;
}

/* COUNT(marks) if there is none. */
static size_t index_of_mark(struct reader *from)
{
    struct span head = reader_peek(from, 4);
    size_t i = 0;
    while (i < COUNT(marks) && !span_equal(span_to(head, marks[i].mark.length), marks[i].mark))
        i++;
    return i;
}

bool decoder_finds_mark(struct reader *from)
{
    return index_of_mark(from) < COUNT(marks);
}

struct decoder *decoder_open(struct reader *from, const char *encoding)
{
    size_t found = index_of_mark(from);
    if (found < COUNT(marks)) {
        encoding = marks[found].encoding;
        reader_skip(from, marks[found].mark.length);
    }
    struct decoder *decoder = xcalloc(1, sizeof *decoder);
    decoder->stream.read = read_decoded;
    decoder->from = from;
    decoder->encoding = encoding && span_among_nocase(span_of(encoding), "utf-8 utf8") ? NULL : encoding;
    decoder->conversion = decoder->encoding ? iconv_open("UTF-8", encoding) : NO_CONVERSION;
    return decoder;
}

struct stream *decoder_stream(struct decoder *decoder)
{
    return decoder->encoding ? &decoder->stream : &decoder->from->stream;
}

void decoder_close(struct decoder *decoder)
{
    if (decoder && decoder->conversion != NO_CONVERSION)
        iconv_close(decoder->conversion);
    free(decoder);
}

bool decoder_knows_encoding(const char *encoding)
{
    iconv_t conversion = iconv_open("UTF-8", encoding);
    return conversion != NO_CONVERSION && !iconv_close(conversion);
}
