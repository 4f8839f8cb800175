/* Resends in the browser. For the main thread. */
#ifndef SUMSIGHT_TUI_RESEND_H
#define SUMSIGHT_TUI_RESEND_H

#include "browser.h"

void resend_prompt(struct browser *browser);
const char *resend_why_not(struct browser *browser);
void resend_command(struct browser *browser, struct buffer *line);
/* The row of the resent file that a location is, or lies in; NULL if the delivery has none. */
struct node *resend_row_at(const struct delivery *delivery, const char *location);

#endif
