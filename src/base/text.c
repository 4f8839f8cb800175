#include "sumsight/base.h"

#include <sodium.h>
#include <stdlib.h>
#include <string.h>
#include <utf8proc.h>

/* The length of the first character, or 0 if the bytes are not UTF-8. */
static size_t first_character(struct span text, int32_t *code)
{
    *code = (unsigned char)text.at[0];
    if (*code < 0x80)
        return 1;
    utf8proc_ssize_t length = utf8proc_iterate((const uint8_t *)text.at, (utf8proc_ssize_t)text.length, code);
    return length > 0 ? (size_t)length : 0;
}

bool text_is_utf8(struct span text)
{
    for (size_t i = 0, length; i < text.length; i += length) {
        int32_t code;
        length = first_character(span_from(text, i), &code);
        if (!length)
            return false;
    }
    return true;
}

static bool is_invisible(int32_t code)
{
    if (code == 0x200c || code == 0x200d) /* the joiners belong to Persian, Indic and emoji spelling */
        return false;
    utf8proc_category_t category = utf8proc_category(code);
    return category == UTF8PROC_CATEGORY_CC || category == UTF8PROC_CATEGORY_CF ||
           category == UTF8PROC_CATEGORY_ZL || category == UTF8PROC_CATEGORY_ZP;
}

/* Returns how many bytes it took. */
static size_t add_unusual(struct buffer *out, struct span text, bool ascii_only)
{
    int32_t code = 0;
    size_t length = first_character(text, &code);
    char c = text.at[0];
    if (c == '\n' || c == '\r' || c == '\t')
        buffer_text(out, c == '\n' ? "\\n" : c == '\r' ? "\\r" : "\\t");
    else if (length <= 1)
        buffer_format(out, "\\x%02x", (unsigned char)c);
    else if (ascii_only || is_invisible(code))
        buffer_format(out, code > 0xffff ? "\\U%08x" : "\\u%04x", (unsigned)code);
    else
        buffer_add(out, text.at, length);
    return MAX(length, 1);
}

void text_escape(struct buffer *out, struct span text, bool ascii_only)
{
    do {
        size_t plain = 0;
        while (plain < text.length && text.at[plain] >= ' ' && text.at[plain] <= '~')
            plain++;
        buffer_add(out, text.at, plain);
        text = span_from(text, plain);
        text = span_from(text, text.length ? add_unusual(out, text, ascii_only) : 0);
    } while (text.length);
}

static bool is_ascii(struct span text)
{
    for (size_t i = 0; i < text.length; i++)
        if (text.at[i] & 0x80)
            return false;
    return true;
}

void text_normalise(struct buffer *out, struct span text, bool fold_case)
{
    if (!is_ascii(text) && text_is_utf8(text)) {
        uint8_t *mapped = NULL;
        int options = UTF8PROC_STABLE | UTF8PROC_COMPOSE | (fold_case ? UTF8PROC_CASEFOLD : 0);
        utf8proc_ssize_t length =
            utf8proc_map((const uint8_t *)text.at, (utf8proc_ssize_t)text.length, &mapped, options);
        if (length < 0)
            memory_exhausted();
        buffer_add(out, mapped, (size_t)length);
        free(mapped);
        return;
    }
    char *copy = buffer_extend(out, text.length);
    for (size_t i = 0; i < text.length; i++)
        copy[i] = (char)(fold_case ? char_to_lower(text.at[i]) : text.at[i]);
}

/* Steps over a run of digits and returns it without its leading zeros. */
static struct span take_number(const char **text)
{
    while (**text == '0')
        ++*text;
    struct span digits = { *text, 0 };
    while (char_is_digit(digits.at[digits.length]))
        digits.length++;
    *text += digits.length;
    return digits;
}

int text_natural_order(const char *a, const char *b)
{
    /* Neighbours share long starts. Only a number that the first difference falls in must be read whole. */
    size_t same = 0;
    while (a[same] && a[same] == b[same])
        same++;
    while (same && char_is_digit(a[same - 1]))
        same--;
    const char *x = a + same, *y = b + same;
    while (*x || *y) {
        int order;
        if (char_is_digit(*x) && char_is_digit(*y)) {
            struct span first = take_number(&x), second = take_number(&y);
            order = ORDER(first.length, second.length);
            for (size_t i = 0; !order && i < first.length; i++)
                order = first.at[i] - second.at[i];
        } else {
            order = (unsigned char)char_to_lower(*x++) - (unsigned char)char_to_lower(*y++);
        }
        if (order)
            return order;
    }
    return strcmp(a, b);
}

void text_hex(struct buffer *out, const uint8_t *bytes, size_t length)
{
    sodium_bin2hex(buffer_extend(out, length * 2), length * 2 + 1, bytes, length);
}

void text_base64(struct buffer *out, const void *bytes, size_t length)
{
    size_t size = sodium_base64_encoded_len(length, sodium_base64_VARIANT_ORIGINAL);
    sodium_bin2base64(buffer_extend(out, size - 1), size, bytes, length, sodium_base64_VARIANT_ORIGINAL);
}

size_t text_from_base64(struct span text, uint8_t *bytes, size_t capacity)
{
    bool url_safe = span_index(text, '-') < text.length || span_index(text, '_') < text.length;
    bool padded = span_ends_nocase(text, "=");
    int variant = url_safe
                      ? (padded ? sodium_base64_VARIANT_URLSAFE : sodium_base64_VARIANT_URLSAFE_NO_PADDING)
                      : (padded ? sodium_base64_VARIANT_ORIGINAL : sodium_base64_VARIANT_ORIGINAL_NO_PADDING);
    size_t length = 0;
    if (!text.length || !is_ascii(text) ||
        sodium_base642bin(bytes, capacity, text.at, text.length, NULL, &length, NULL, variant))
        return 0;
    return length;
}

void text_percent_decode(struct buffer *out, struct span text)
{
    for (size_t i = 0; i < text.length; i++) {
        char c = text.at[i];
        if (c == '%' && i + 2 < text.length && span_is_hex((struct span){ text.at + i + 1, 2 })) {
            c = (char)(char_hex_value(text.at[i + 1]) * 16 + char_hex_value(text.at[i + 2]));
            i += 2;
        }
        buffer_char(out, c);
    }
    buffer_extend(out, 0);
}
