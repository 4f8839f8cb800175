/* What the forms share: a list of settings with a cursor, under a heading. */
#ifndef SUMSIGHT_TUI_FORM_H
#define SUMSIGHT_TUI_FORM_H

#include "draw.h"

/* The arrow, Home, End or Esc that one of hjklgGq stands for; any other key unchanged. */
int form_plain_key(int key);
/* Keeps the cursor within the list, and moves it if the key is Up, Down, Home or End. */
void form_move_cursor(size_t *cursor, size_t count, int key);
size_t form_next_choice(size_t choice, size_t count, bool back);

/* The first row to show of a list, so that the cursor is in view with a row beyond it. */
size_t form_first_shown(size_t cursor, size_t count, int height);
/* Clears a row, and marks it if the cursor is on it. Returns the style for its text. */
attr_t form_start_row(struct box list, int y, bool current);
void form_draw_rule(struct box box, int y, const char *heading);
/* Above the list. It tells of rows that are out of view. */
void form_draw_heading(struct box list, const char *name, size_t cursor, size_t count);

#endif
