/* The menus that name a list's columns or keys, as --columns does. For the main thread. */
#ifndef SUMSIGHT_TUI_LIST_COLUMNS_H
#define SUMSIGHT_TUI_LIST_COLUMNS_H

#include "browser.h"

/* For the file under the cursor. The menu opens once its keys have been read. */
void list_columns_open(struct browser *browser);
const char *list_columns_why_not(struct browser *browser);
void list_columns_command(struct browser *browser, struct buffer *line);

#endif
