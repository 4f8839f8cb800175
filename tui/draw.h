/* The parts of the screen. */
#ifndef SUMSIGHT_TUI_DRAW_H
#define SUMSIGHT_TUI_DRAW_H

#include "browser.h"
#include "paint.h"

/* The word for a status in that delivery. */
const char *draw_status_word(const struct delivery *delivery, enum status status);
attr_t draw_suspect_style(void);
void draw_list(struct browser *browser, bool with_headings);
void draw_describe_row(struct browser *browser, struct node *node, bool in_full, struct lines *lines);
/* draw_groups.c: these take any row, also a fold or a notice. The caller frees the name. */
void draw_describe_current(struct browser *browser, bool in_full, struct lines *lines);
char *draw_row_name(const struct view *view, struct row row) NEVER_NULL;
void draw_describe_result(const struct summary *summary, struct lines *lines);
/* Three lines: the strip, the totals and the closing line. */
void draw_state(const struct browser *browser, int y);
/* "42%  1.2 GiB of 3.0 GiB", and with a rate the time left; or what comes before the reading. */
void draw_describe_progress(const struct progress *progress, double rate, struct buffer *text);
void draw_totals(const struct browser *browser, int y);
void help_draw(struct browser *browser);
void key_bar_draw(struct browser *browser, int y);
void draw_bottom_line(struct browser *browser);
void draw_overlay(struct browser *browser);

struct box {
    int y, x, height, width; /* of the inside */
};

/* In the middle of the screen, and no larger than fits. */
struct box draw_box(const char *title, int height, int width);
/* A box of lines that were wrapped to that width, which scrolls with the dialog. */
int draw_text_box_width(void);
void draw_text_box(struct dialog *dialog, const struct lines *lines);
void draw_export_form(struct browser *browser);
void draw_rows_form(struct rows_form *form);
const char *rows_form_hint(const struct rows_form *form);

#endif
