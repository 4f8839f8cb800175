/* Measuring text in a terminal's columns, by the locale. The text has been through text_escape. Any thread
 * may call. */
#ifndef SUMSIGHT_WIDTH_H
#define SUMSIGHT_WIDTH_H

#include "sumsight/base.h"

/* Of the first character, whose bytes are counted in *length. */
int width_of_character(const char *text, size_t *length);
/* How many bytes fit in `width` columns. Sets *used to the columns that they take. */
size_t width_fitting(const char *text, int width, int *used);
int width_of_text(const char *text);

#endif
