/* Shortening the names on screen so that they can still be told apart. */
#ifndef SUMSIGHT_TUI_ABBREVIATE_H
#define SUMSIGHT_TUI_ABBREVIATE_H

#include <stddef.h>

/* Replaces each of the texts, which it frees, by an escaped one of at most `width` columns. No two of them
 * look the same afterwards, if there is room for a number. */
void abbreviate_all(char **texts, size_t count, int width);

#endif
