#include "sumsight/base.h"

#include <stdlib.h>
#include <string.h>

char *buffer_extend(struct buffer *buffer, size_t length)
{
    if (!buffer->data || buffer->capacity - buffer->length <= length) {
        buffer->capacity = MAX(buffer->capacity * 2, buffer->length + length + 64);
        buffer->data = xrealloc(buffer->data, buffer->capacity, 1);
    }
    buffer->length += length;
    buffer->data[buffer->length] = '\0';
    return buffer->data + buffer->length - length;
}

void buffer_add(struct buffer *buffer, const void *data, size_t length)
{
    char *end = buffer_extend(buffer, length);
    if (length)
        memcpy(end, data, length);
}

void buffer_text(struct buffer *buffer, const char *text)
{
    buffer_add(buffer, text, strlen(text));
}

void buffer_char(struct buffer *buffer, char c)
{
    *buffer_extend(buffer, 1) = c;
}

/* Not vasprintf: when its last allocation fails, glibc 2.36 can write one byte past the text's block. */
void buffer_vformat(struct buffer *buffer, const char *format, va_list args)
{
    char small[256], *text = small;
    va_list again;
    va_copy(again, args);
    int length = vsnprintf(small, sizeof small, format, args);
    if (length < 0)
        memory_exhausted();
    if ((size_t)length >= sizeof small) {
        text = xcalloc((size_t)length + 1, 1);
        vsnprintf(text, (size_t)length + 1, format, again);
    }
    va_end(again);
    buffer_add(buffer, text, (size_t)length);
    if (text != small)
        free(text);
}

void buffer_format(struct buffer *buffer, const char *format, ...)
{
    va_list args;
    va_start(args, format);
    buffer_vformat(buffer, format, args);
    va_end(args);
}

void buffer_cut(struct buffer *buffer, size_t length)
{
    buffer->length = length;
    buffer_extend(buffer, 0);
}

char *buffer_string(struct buffer *buffer)
{
    buffer_extend(buffer, 0);
    return buffer->data;
}

void buffer_free(struct buffer *buffer)
{
    free(buffer->data);
    *buffer = (struct buffer){ 0 };
}
