#include "sumsight/base.h"

#include <string.h>

void error_set(struct error *err, int errnum, const char *format, ...)
{
    struct buffer text = { 0 };
    va_list args;
    va_start(args, format);
    buffer_vformat(&text, format, args);
    va_end(args);
    if (errnum)
        buffer_format(&text, ": %s", strerror(errnum));

    /* The end of a message holds its cause, so a long one loses its middle. */
    const char *whole = buffer_string(&text);
    int half = (int)sizeof err->text / 2 - 4;
    if (text.length < sizeof err->text)
        memcpy(err->text, whole, text.length + 1);
    else
        snprintf(err->text, sizeof err->text, "%.*s...%.*s", half, whole, half, whole + text.length - half);
    err->errnum = errnum;
    buffer_free(&text);
}
