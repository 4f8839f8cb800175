/* Telling OpenPGP signatures from data, and signed text from what surrounds it (RFC 4880, 4.2 and 7). */
#include "parse.h"

#include <string.h>

#define BEGIN_MESSAGE "-----BEGIN PGP SIGNED MESSAGE-----"
#define BEGIN_SIGNATURE "-----BEGIN PGP SIGNATURE-----"
#define END_SIGNATURE "-----END PGP SIGNATURE-----"
#define OUTSIDE_LIMIT MIB

bool is_clearsigned(struct span head)
{
    return span_starts_nocase(head, BEGIN_MESSAGE) || span_find(head, "\n" BEGIN_MESSAGE) < head.length;
}

bool pgp_take_packet(struct span *rest, struct pgp_packet *packet)
{
    const uint8_t *bytes = (const uint8_t *)rest->at;
    if (rest->length < 2 || !(bytes[0] & 0x80))
        return false;
    bool is_new_form = bytes[0] & 0x40;
    /* Keys and signatures never have an open-ended or a partial length. */
    if (is_new_form ? bytes[1] >= 224 && bytes[1] < 255 : (bytes[0] & 3) == 3)
        return false;
    size_t first = is_new_form && bytes[1] == 255 ? 2 : 1, length = 0;
    size_t header = !is_new_form     ? 1 + ((size_t)1 << (bytes[0] & 3))
                    : bytes[1] < 192 ? 2
                    : bytes[1] < 224 ? 3
                                     : 6;
    for (size_t i = first; i < MIN(header, rest->length); i++)
        length = length << 8 | bytes[i];
    if (is_new_form && header == 3)
        length -= (192 << 8) - 192;
    if (header > rest->length || length > rest->length - header)
        return false;
    *packet = (struct pgp_packet){ is_new_form ? bytes[0] & 0x3f : bytes[0] >> 2 & 0xf,
                                   span_to(*rest, header + length),
                                   { rest->at + header, length } };
    *rest = span_from(*rest, header + length);
    return true;
}

static bool is_signature_packet(const struct pgp_packet *packet)
{
    return packet->tag == PGP_SIGNATURE && packet->body.length >= 14 && packet->body.at[0] >= 3 &&
           packet->body.at[0] <= 6;
}

bool is_detached_signature(struct span head, bool complete)
{
    if (!complete || !head.length)
        return false;
    if (span_starts_nocase(head, BEGIN_SIGNATURE))
        return span_ends_nocase(span_trim(head), END_SIGNATURE);
    for (struct pgp_packet packet; pgp_take_packet(&head, &packet);)
        if (!is_signature_packet(&packet))
            return false;
    return !head.length;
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
    } else if (filter->state == IN_SIGNATURE) {
        /* A list that was joined to one with no last line end goes on in the same line. */
        if (span_starts_nocase(line, END_SIGNATURE)) {
            filter->state = OUTSIDE_TEXT;
            return take_line(filter, span_from(line, strlen(END_SIGNATURE)), err);
        }
    } else if (span_starts_nocase(line, BEGIN_SIGNATURE)) {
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
