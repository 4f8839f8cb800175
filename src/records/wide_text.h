/* Turning UTF-16 and UTF-32 into UTF-8 as pieces come. Unlike the decoder in base.h it is pushed to, and it
 * accepts invalid text, whose records can still be counted. Each half of a surrogate pair is encoded alone.
 */
#ifndef SUMSIGHT_RECORDS_WIDE_TEXT_H
#define SUMSIGHT_RECORDS_WIDE_TEXT_H

#include "sumsight/base.h"

struct wide_text {
    uint8_t unit_bytes; /* 0 if the text is not wide */
    bool is_big_endian;
    uint8_t held_bytes; /* of an unfinished unit */
    uint32_t unit;
};

/* By the byte order mark, or if the content `is_text` for certain, by where its first zeros are. */
struct wide_text wide_text_detect(struct span head, bool is_text);
/* Converts from the start of *rest until `out` is nearly full, and returns what it wrote. */
struct span wide_text_convert(struct wide_text *text, struct span *rest, char *out, size_t capacity);

#endif
