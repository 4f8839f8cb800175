/* JSON is written directly: a line of a report takes 0.7 microseconds, and 5 through jansson, which is as
 * long as verifying a small file. */
#include "sumsight/json.h"

#include <inttypes.h>
#include <string.h>
#include <utf8proc.h>

void json_add_string(struct buffer *out, const char *text)
{
    buffer_char(out, '"');
    while (*text) {
        size_t plain = 0;
        while (text[plain] >= ' ' && text[plain] <= '~' && text[plain] != '"' && text[plain] != '\\')
            plain++;
        buffer_add(out, text, plain);
        if (!*(text += plain))
            break;
        int32_t code = 0;
        utf8proc_ssize_t length =
            utf8proc_iterate((const uint8_t *)text, (utf8proc_ssize_t)strnlen(text, 4), &code);
        if (code == '"' || code == '\\' || code == '\n')
            buffer_format(out, "\\%c", code == '\n' ? 'n' : code);
        else if (length < 1 || code < 0xa0 || (code >= 0x2028 && code <= 0x202e) ||
                 (code >= 0x2066 && code <= 0x2069))
            buffer_format(out, "\\u%04x", length < 1 ? 0xfffd : (unsigned)code); /* safe on a terminal too */
        else
            buffer_add(out, text, (size_t)length);
        text += MAX(length, 1);
    }
    buffer_char(out, '"');
}

void json_add_key(struct buffer *out, const char *key)
{
    buffer_text(out, out->data[out->length - 1] == '{' ? "\"" : ",\"");
    buffer_text(out, key);
    buffer_text(out, "\":");
}

void json_add_member(struct buffer *out, const char *key, const char *text)
{
    if (text) {
        json_add_key(out, key);
        json_add_string(out, text);
    }
}

void json_add_count(struct buffer *out, const char *key, int64_t count)
{
    char digits[24];
    if (count >= 0) {
        json_add_key(out, key);
        buffer_add(out, digits, (size_t)snprintf(digits, sizeof digits, "%" PRId64, count));
    }
}

void json_add_path(struct buffer *out, const char *key, const char *path)
{
    json_add_member(out, key, path);
    if (path && !text_is_utf8(span_of(path))) {
        buffer_format(out, ",\"%s_base64\":\"", key);
        text_base64(out, path, strlen(path));
        buffer_char(out, '"');
    }
}
