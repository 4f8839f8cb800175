/* The content types of the rows on screen, and noticing that their files have changed. For the main thread.
 */
#ifndef SUMSIGHT_TUI_WATCH_H
#define SUMSIGHT_TUI_WATCH_H

#include "browser.h"

void watch_rows(struct browser *browser);
void watch_folder(struct browser *browser);
void watch_read_events(struct browser *browser);
const char *watch_type_of(const struct delivery *delivery, const struct node *node);

#endif
