/* Telling OpenPGP signatures from data, and signed text from what surrounds it (RFC 4880, 4.2 and 7). */
#include "parse.h"

#include <string.h>

#define BEGIN_MESSAGE "-----BEGIN PGP SIGNED MESSAGE-----"
#define BEGIN_SIGNATURE "-----BEGIN PGP SIGNATURE-----"

bool is_clearsigned(struct span head)
{
    return span_starts(head, BEGIN_MESSAGE) || span_find(head, "\n" BEGIN_MESSAGE) < head.length;
}

/* The length of the signature packet at the start, header included; 0 if there is none. */
static size_t signature_packet_length(struct span data)
{
    const uint8_t *bytes = (const uint8_t *)data.at;
    if (data.length < 16)
        return 0;
    size_t header, length;
    if (bytes[0] == 0x88 || (bytes[0] == 0xc2 && bytes[1] < 192)) {
        header = 2;
        length = bytes[1];
    } else if (bytes[0] == 0x89 || (bytes[0] == 0xc2 && bytes[1] < 224)) {
        header = 3;
        length = (size_t)(bytes[1] << 8 | bytes[2]) - (bytes[0] == 0xc2 ? (192 << 8) - 192 : 0);
    } else {
        return 0;
    }
    bool known_version = bytes[header] >= 3 && bytes[header] <= 6;
    return known_version && header + length <= data.length ? header + length : 0;
}

bool is_detached_signature(struct span head, bool complete)
{
    if (!complete || !head.length)
        return false;
    if (span_starts(head, BEGIN_SIGNATURE))
        return span_ends(span_trim(head), "-----END PGP SIGNATURE-----");
    for (size_t length; (length = signature_packet_length(head));)
        head = span_from(head, length);
    return !head.length;
}

static bool next_line(struct clearsigned *filter, struct error *err)
{
    struct span line;
    buffer_cut(&filter->line, 0);
    filter->sent = 0;
    if (filter->state == AFTER_TEXT)
        return true;
    if (!reader_line(filter->from, &line)) {
        *err = filter->from->error;
        return filter->from->failed
                   ? false
                   : FAIL(err, 0, "the signed list stops before its signature, so it is cut short");
    }
    if (filter->state == BEFORE_TEXT)
        filter->state = span_is(span_trim(line), BEGIN_MESSAGE) ? IN_HEADERS : BEFORE_TEXT;
    else if (filter->state == IN_HEADERS)
        filter->state = span_trim(line).length ? IN_HEADERS : IN_TEXT;
    else if (span_starts(line, BEGIN_SIGNATURE))
        filter->state = AFTER_TEXT;
    else if (span_starts(line, "- "))
        buffer_add(&filter->line, line.at + 2, line.length - 2);
    else
        buffer_add(&filter->line, line.at, line.length);
    buffer_char(&filter->line, '\n');
    return true;
}

static ssize_t read_signed(struct source *source, void *data, size_t size, struct error *err)
{
    struct clearsigned *filter = (struct clearsigned *)source;
    if (filter->sent == filter->line.length && !next_line(filter, err))
        return -1;
    size = MIN(size, filter->line.length - filter->sent);
    memcpy(data, filter->line.data + filter->sent, size);
    filter->sent += size;
    return (ssize_t)size;
}

struct clearsigned clearsigned_source(struct reader *from)
{
    return (struct clearsigned){ .source = { read_signed }, .from = from };
}
