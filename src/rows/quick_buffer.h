/* Inline versions of the buffer calls, for short texts. A row takes some twenty of these, and calls to
 * buffer_add and memcpy cost more than the hashing does. */
#ifndef SUMSIGHT_ROWS_QUICK_BUFFER_H
#define SUMSIGHT_ROWS_QUICK_BUFFER_H

#include "sumsight/base.h"

#include <string.h>

/* Like buffer_extend, but the text is not terminated. */
static inline char *quick_extend(struct buffer *buffer, size_t length)
{
    if (buffer->capacity - buffer->length <= length)
        return buffer_extend(buffer, length);
    buffer->length += length;
    return buffer->data + buffer->length - length;
}

static inline void quick_char(struct buffer *buffer, char c)
{
    *quick_extend(buffer, 1) = c;
}

static inline void quick_copy(char *to, const char *from, size_t length)
{
    if (length > 16) {
        memcpy(to, from, length);
    } else if (length >= 8) {
        memcpy(to, from, 8);
        memcpy(to + length - 8, from + length - 8, 8);
    } else if (length >= 4) {
        memcpy(to, from, 4);
        memcpy(to + length - 4, from + length - 4, 4);
    } else if (length) {
        to[0] = from[0];
        to[length / 2] = from[length / 2];
        to[length - 1] = from[length - 1];
    }
}

static inline void quick_add(struct buffer *buffer, struct span text)
{
    quick_copy(quick_extend(buffer, text.length), text.at, text.length);
}

#endif
