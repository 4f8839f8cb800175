#include "sumsight/width.h"

#include <wchar.h>

int width_of_character(const char *text, size_t *length)
{
    wchar_t wide = 0;
    size_t used = *text & 0x80 ? mbrtowc(&wide, text, 4, &(mbstate_t){ 0 }) : 1;
    *length = used >= 1 && used <= 4 ? used : 1;
    return !(*text & 0x80) || wcwidth(wide) < 0 ? 1 : wcwidth(wide);
}

size_t width_fitting(const char *text, int width, int *used)
{
    size_t at = 0, length;
    *used = 0;
    for (int next; text[at] && *used + (next = width_of_character(text + at, &length)) <= width; at += length)
        *used += next;
    return at;
}

int width_of_text(const char *text)
{
    int width;
    width_fitting(text, INT32_MAX - 2, &width);
    return width;
}
