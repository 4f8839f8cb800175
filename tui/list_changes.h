/* The changes between two marked lists, and those that refresh the list under the cursor. */
#ifndef SUMSIGHT_TUI_LIST_CHANGES_H
#define SUMSIGHT_TUI_LIST_CHANGES_H

#include "draw.h"
#include "sumsight/diff.h"

/* list_changes.c */
void list_changes_open(struct browser *browser);
const char *list_changes_why_not(struct browser *browser);
/* Whether two files are marked that look like lists or reports. */
bool list_changes_suit_marks(const struct view *view);
void list_changes_command(struct browser *browser, struct buffer *line);
/* Opens a dialog that has just these lines. `diff` may be NULL. */
void list_changes_show(struct browser *browser, const char *title, const char *first_line,
                       const struct diff *diff);
void list_changes_describe(const struct browser *browser, struct lines *lines);

/* list_refresh.c */
void list_refresh_start(struct browser *browser);
const char *list_refresh_why_not(struct browser *browser);
void list_refresh_command(struct browser *browser, struct buffer *line);
/* How much of the folder has been read; -1 unless that is going on. */
int list_refresh_percent(const struct browser *browser);

#endif
