/* Splitting OpenPGP data into packets (RFC 4880, 4.2), and telling a signature file from other data. */
#include "openpgp.h"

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

bool signature_is_detached(struct span head, bool complete)
{
    if (!complete || !head.length)
        return false;
    struct span text = span_trim(span_without_bom(head));
    if (span_starts_nocase(text, SIGNATURE_BEGIN_LINE))
        return span_ends_nocase(text, SIGNATURE_END_LINE);
    for (struct pgp_packet packet; pgp_take_packet(&head, &packet);)
        if (!is_signature_packet(&packet))
            return false;
    return !head.length;
}

bool signature_name(const char *name)
{
    return span_among_nocase(path_extension(span_of(name)), SIGNATURE_ENDINGS);
}
