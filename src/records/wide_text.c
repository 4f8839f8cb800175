#include "wide_text.h"

struct wide_text wide_text_detect(struct span head, bool is_text)
{
    if (head.length < 2)
        return (struct wide_text){ 0 };
    const uint8_t *at = (const uint8_t *)head.at;
    bool has_four = head.length >= 4;
    if (at[0] == 0xff && at[1] == 0xfe)
        return (struct wide_text){ .unit_bytes = has_four && !at[2] && !at[3] ? 4 : 2 };
    if (at[0] == 0xfe && at[1] == 0xff)
        return (struct wide_text){ .unit_bytes = 2, .is_big_endian = true };
    if (has_four && !at[0] && !at[1] && at[2] == 0xfe && at[3] == 0xff)
        return (struct wide_text){ .unit_bytes = 4, .is_big_endian = true };
    bool alternates = has_four && !at[0] == !at[2] && !at[1] == !at[3] && !at[0] != !at[1];
    return (struct wide_text){ .unit_bytes = is_text && alternates ? 2 : 0, .is_big_endian = !at[0] };
}

/* Writes up to three bytes. */
static size_t put_unit(char *out, uint32_t unit)
{
    unit = unit > 0xffff ? 0xfffd : unit;
    size_t length = unit < 0x80 ? 1 : unit < 0x800 ? 2 : 3;
    for (size_t i = length - 1; i > 0; i--, unit >>= 6)
        out[i] = (char)(0x80 | (unit & 0x3f));
    out[0] = (char)(unit | (length == 1 ? 0 : length == 2 ? 0xc0 : 0xe0));
    return length;
}

struct span wide_text_convert(struct wide_text *saved, struct span *rest, char *out, size_t capacity)
{
    struct wide_text text = *saved;
    const struct span in = *rest;
    size_t used = 0, length = 0;
    for (; used < in.length && length + 3 <= capacity; used++) {
        uint32_t byte = (uint8_t)in.at[used];
        text.unit = text.is_big_endian ? text.unit << 8 | byte : text.unit | byte << 8 * text.held_bytes;
        if (++text.held_bytes == text.unit_bytes) {
            length += put_unit(out + length, text.unit);
            text.unit = text.held_bytes = 0;
        }
    }
    *saved = text;
    *rest = span_from(in, used);
    return (struct span){ out, length };
}
