/* Telling an encrypted OpenPGP message from a signature, a key and other data (RFC 9580, 10.3). */
#include "sumsight/encrypted.h"

#include "openpgp.h"

#define BEGIN_LINE "-----BEGIN PGP MESSAGE-----"

enum {
    PGP_PUBLIC_SESSION_KEY = 1,
    PGP_PASSPHRASE_SESSION_KEY = 3,
    PGP_UNPROTECTED_DATA = 9,
    PGP_MARKER = 10,
    PGP_PROTECTED_DATA = 18,
    PGP_AEAD_DATA = 20,
};

static bool is_session_key(const struct pgp_packet *packet)
{
    int version = packet->body.length >= 4 ? packet->body.at[0] : 0;
    if (packet->tag == PGP_PUBLIC_SESSION_KEY)
        return version == 2 || version == 3 || version == 6;
    return packet->tag == PGP_PASSPHRASE_SESSION_KEY && version >= 4 && version <= 6;
}

static bool starts_encrypted_data(struct span rest)
{
    uint8_t first = rest.length ? (uint8_t)rest.at[0] : 0;
    int tag = !(first & 0x80) ? 0 : first & 0x40 ? first & 0x3f : first >> 2 & 0xf;
    return tag == PGP_UNPROTECTED_DATA || tag == PGP_PROTECTED_DATA || tag == PGP_AEAD_DATA;
}

/* A message is a session key for each recipient, and then the data. */
static bool is_binary_message(struct span rest)
{
    size_t keys = 0;
    while (!starts_encrypted_data(rest)) {
        struct pgp_packet packet;
        if (!pgp_take_packet(&rest, &packet))
            return keys > 1; /* the head may end among many recipients */
        if (is_session_key(&packet))
            keys++;
        else if (packet.tag != PGP_MARKER)
            return false;
    }
    return keys;
}

/* A message that is only signed has the same first line, so the packets decide here too. */
static bool is_armoured_message(struct span rest)
{
    struct buffer packets = { 0 };
    while (rest.length) {
        struct span line = span_trim(span_split(&rest, '\n'));
        uint8_t bytes[96];
        bool is_header_or_trailer = span_index(line, ':') < line.length || span_starts_nocase(line, "-") ||
                                    span_starts_nocase(line, "=");
        if (!is_header_or_trailer)
            buffer_add(&packets, bytes, text_from_base64(line, bytes, sizeof bytes));
    }
    bool is_message = is_binary_message((struct span){ packets.data, packets.length });
    buffer_free(&packets);
    return is_message;
}

bool encrypted_content(struct span head)
{
    struct span text = span_strip(head, " \t\r\n", "");
    return span_starts_nocase(text, BEGIN_LINE) ? is_armoured_message(text) : is_binary_message(head);
}
