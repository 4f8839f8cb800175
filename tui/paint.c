#include "paint.h"

#include "sumsight/width.h"

#include <langinfo.h>
#include <stdlib.h>
#include <string.h>

#define LABEL_WIDTH 10

static bool unicode, coloured;

void paint_start(void)
{
    /* Middle tones read on light and dark alike. Of the basic eight, yellow does not, so it is not used. */
    static const short rich[STATUS_COUNT] = { [STATUS_MATCH] = 34,
                                              [STATUS_MISMATCH] = 196,
                                              [STATUS_MISSING] = 164,
                                              [STATUS_UNLISTED] = 136,
                                              [STATUS_ERROR] = 202 };
    static const short basic[STATUS_COUNT] = { [STATUS_MATCH] = COLOR_GREEN,
                                               [STATUS_MISMATCH] = COLOR_RED,
                                               [STATUS_MISSING] = COLOR_MAGENTA,
                                               [STATUS_UNLISTED] = COLOR_CYAN,
                                               [STATUS_ERROR] = COLOR_RED };
    const char *no_colour = getenv("NO_COLOR");
    unicode = !strcmp(nl_langinfo(CODESET), "UTF-8");
    coloured =
        !(no_colour && *no_colour) && has_colors() && start_color() == OK && use_default_colors() == OK;
    for (short status = STATUS_MATCH; coloured && status <= STATUS_ERROR; status++)
        init_pair(status, (COLORS >= 256 && COLORS <= 32767 ? rich : basic)[status], -1);
}

bool paint_is_unicode(void)
{
    return unicode;
}

const char *paint_glyph(const char *in_unicode, const char *ascii)
{
    return unicode ? in_unicode : ascii;
}

attr_t paint_status_style(enum status status)
{
    if (status < STATUS_MATCH || status > STATUS_ERROR)
        return A_DIM;
    return (coloured ? COLOR_PAIR(status) : A_NORMAL) | (status_is_problem(status) ? A_BOLD : A_NORMAL);
}

const char *paint_status_word(enum status status)
{
    return status == STATUS_UNLISTED ? "no checksum" : status_name(status);
}

char *paint_escaped(const char *text)
{
    struct buffer safe = { 0 };
    text_escape(&safe, span_of(text), !unicode);
    return safe.data;
}

int paint_text_width(const char *text)
{
    char *safe = paint_escaped(text);
    int width = width_of_text(safe);
    free(safe);
    return width;
}

int paint(int y, int x, int width, attr_t style, enum cut cut, const char *text)
{
    width = MIN(width, COLS - x);
    if (width < 1 || y < 0 || y >= LINES || x < 0)
        return x;
    char *safe = paint_escaped(text);
    int whole = width_of_text(safe), front, dropped;
    attrset(style);
    if (whole <= width) {
        mvaddstr(y, x, safe);
    } else {
        int kept = width - 1, at_front = cut == CUT_END ? kept : cut == CUT_START ? 0 : kept / 2;
        int front_bytes = (int)width_fitting(safe, at_front, &front);
        mvaddnstr(y, x, safe, front_bytes);
        addstr(paint_glyph("\u2026", "~"));
        size_t skip = width_fitting(safe, whole - (kept - front), &dropped), length;
        if (dropped < whole - (kept - front) && width_of_character(safe + skip, &length))
            skip += length;
        addstr(cut == CUT_END ? "" : safe + skip);
    }
    attrset(A_NORMAL);
    free(safe);
    return x + MIN(whole, width);
}

int paint_format(int y, int x, int width, attr_t style, const char *format, ...)
{
    struct buffer text = { 0 };
    va_list args;
    va_start(args, format);
    buffer_vformat(&text, format, args);
    va_end(args);
    x = paint(y, x, width, style, CUT_END, text.data);
    buffer_free(&text);
    return x;
}

void paint_fill(int y, int x, int width, attr_t style, const char *character)
{
    attrset(style);
    for (int i = 0; i < width && x + i < COLS; i++)
        mvaddstr(y, x + i, character);
    attrset(A_NORMAL);
}

void lines_add(struct lines *lines, attr_t style, const char *text)
{
    char *safe = paint_escaped(text);
    for (const char *rest = safe; *rest; rest += *rest == ' ') {
        int used;
        size_t length = MAX(width_fitting(rest, MAX(lines->width, 2), &used), 1);
        size_t blank = span_last_index((struct span){ rest, length + 1 }, ' ');
        if (rest[length] && blank <= length && blank > length / 2)
            length = blank;
        PUSH(*lines, (struct line){ .text = xformat("%.*s", (int)length, rest), .style = style });
        rest += length;
    }
    free(safe);
}

void lines_add_and_clear(struct lines *lines, attr_t style, struct buffer *text)
{
    lines_add(lines, style, buffer_string(text));
    buffer_cut(text, 0);
}

void lines_add_text(struct lines *lines, attr_t style, const struct buffer *text)
{
    for (struct span rest = { text->data, text->length }; rest.length;) {
        struct span line = span_split(&rest, '\n');
        char *copy = xformat("%.*s", (int)line.length, line.at);
        lines_add(lines, style, copy);
        free(copy);
    }
}

void lines_add_digest(struct lines *lines, const char *label, const char *digits, const char *against)
{
    size_t length = strlen(digits), room = (size_t)MAX(lines->width - LABEL_WIDTH, 8);
    size_t step = length <= room ? room : room / 8 * 8;
    for (size_t at = 0; at < length; at += step) {
        PUSH(*lines,
             (struct line){
                 .label = xstrdup(at ? "" : label),
                 .text = xformat("%.*s", (int)step, digits + at),
                 .against =
                     against && strlen(against) == length ? xformat("%.*s", (int)step, against + at) : NULL,
             });
    }
}

void lines_paint(const struct lines *lines, size_t first, int y, int x, int height)
{
    for (size_t i = first; i < lines->count && height-- > 0; i++, y++) {
        const struct line *line = &lines->items[i];
        int indent = line->label ? LABEL_WIDTH : 0;
        if (line->label)
            paint(y, x, LABEL_WIDTH, A_DIM, CUT_END, line->label);
        paint(y, x + indent, lines->width - indent, line->style, CUT_END, line->text);
        for (int k = 0; line->against && line->text[k] && k < lines->width - indent; k++)
            if (line->text[k] != line->against[k])
                paint(y, x + indent + k, 1, paint_status_style(STATUS_MISMATCH) | A_UNDERLINE, CUT_END,
                      (char[]){ line->text[k], '\0' });
    }
}

void lines_free(struct lines *lines)
{
    EACH (i, *lines) {
        free(lines->items[i].label);
        free(lines->items[i].text);
        free(lines->items[i].against);
    }
    free(lines->items);
}
