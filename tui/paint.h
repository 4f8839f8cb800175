/* Putting text on the screen: safe, measured in columns, and never past its field. */
#ifndef SUMSIGHT_TUI_PAINT_H
#define SUMSIGHT_TUI_PAINT_H

#include "sumsight/verify.h"

#include <curses.h>

void paint_start(void);
bool paint_is_unicode(void);
/* The first in a UTF-8 locale, else the second. */
const char *paint_glyph(const char *unicode, const char *ascii);
attr_t paint_status_style(enum status status);
/* "no checksum" where scripts get "unlisted". */
const char *paint_status_word(enum status status);

enum cut { CUT_END, CUT_MIDDLE, CUT_START };

/* The text as it is shown, which the caller frees. To escape it again changes nothing. */
char *paint_escaped(const char *text);
/* Columns that the text takes once it is escaped. */
int paint_text_width(const char *text);
/* Returns the column after the text. */
int paint(int y, int x, int width, attr_t style, enum cut cut, const char *text);
int paint_format(int y, int x, int width, attr_t style, const char *format, ...) PRINTF_LIKE(5, 6);
void paint_fill(int y, int x, int width, attr_t style, const char *character);

/* Lines laid out first and shown later, so that a pane can be cut short or scrolled. */
struct line {
    char *label, *text;
    char *against; /* characters that differ from this are highlighted; may be NULL */
    attr_t style;
};

struct lines {
    struct line *items;
    size_t count, capacity;
    int width;
};

/* Wraps at blanks. */
void lines_add(struct lines *lines, attr_t style, const char *text);
/* Likewise, and empties the buffer. */
void lines_add_and_clear(struct lines *lines, attr_t style, struct buffer *text);
/* Likewise each line of a text. */
void lines_add_text(struct lines *lines, attr_t style, const struct buffer *text);
/* Wraps anywhere, as a digest must. */
void lines_add_digest(struct lines *lines, const char *label, const char *digits, const char *against);
void lines_paint(const struct lines *lines, size_t first, int y, int x, int height);
void lines_free(struct lines *lines);

#endif
