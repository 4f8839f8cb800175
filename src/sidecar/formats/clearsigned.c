/* Separating the text of a clear-signed list from the armour around it (RFC 4880, 7). The signature is not
 * checked here. */
#include "parse.h"

#include "sumsight/signature.h"

#include <string.h>

#define BEGIN_MESSAGE "-----BEGIN PGP SIGNED MESSAGE-----"
#define OUTSIDE_LIMIT MIB

bool clearsigned_detect(struct span head)
{
    return span_starts_nocase(head, BEGIN_MESSAGE) || span_find(head, "\n" BEGIN_MESSAGE) < head.length;
}

static bool take_line(struct clearsigned *filter, struct span line, struct error *err)
{
    if (filter->state != IN_TEXT && span_equals_nocase(span_trim(line), BEGIN_MESSAGE)) {
        filter->state = IN_HEADERS;
        filter->text_count++;
    } else if (filter->state == OUTSIDE_TEXT) {
        buffer_add(&filter->outside, line.at, line.length);
        buffer_char(&filter->outside, '\n');
    } else if (filter->state == IN_HEADERS && digest_lookalike(line).length < 31) {
        filter->state = span_trim(line).length ? IN_HEADERS : IN_TEXT;
        filter->lines_before_text = filter->from->line;
    } else if (filter->state == IN_SIGNATURE) {
        /* If two lists were concatenated and the first had no final newline, the second starts on this line.
         */
        if (span_starts_nocase(line, SIGNATURE_END_LINE)) {
            filter->state = OUTSIDE_TEXT;
            return take_line(filter, span_from(line, strlen(SIGNATURE_END_LINE)), err);
        }
    } else if (span_starts_nocase(line, SIGNATURE_BEGIN_LINE)) {
        filter->state = IN_SIGNATURE;
    } else {
        filter->state = IN_TEXT;
        line = span_from(line, span_starts_nocase(line, "- ") ? 2 : 0);
        buffer_add(&filter->line, line.at, line.length);
    }
    return filter->outside.length <= OUTSIDE_LIMIT ||
           FAIL(err, 0, "the text outside its signed part is longer than the limit of 1 MiB");
}

static bool next_line(struct clearsigned *filter, struct error *err)
{
    struct span line;
    buffer_cut(&filter->line, 0);
    filter->sent = 0;
    if (reader_line(filter->from, &line)) {
        bool taken = take_line(filter, line, err);
        buffer_char(&filter->line, '\n');
        return taken;
    }
    *err = filter->from->error;
    if (filter->from->failed)
        return false;
    return (filter->state == OUTSIDE_TEXT && filter->text_count) ||
           FAIL(err, 0, "the signed list stops before the end of its signature, so it is cut short");
}

static ssize_t read_signed(struct stream *stream, void *data, size_t size, struct error *err)
{
    struct clearsigned *filter = (struct clearsigned *)stream;
    if (filter->sent == filter->line.length && !next_line(filter, err))
        return -1;
    size = MIN(size, filter->line.length - filter->sent);
    memcpy(data, filter->line.data + filter->sent, size);
    filter->sent += size;
    return (ssize_t)size;
}

struct clearsigned clearsigned_stream(struct reader *from)
{
    return (struct clearsigned){ .stream = { read_signed }, .from = from };
}
