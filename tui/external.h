/* Lending the terminal to the user's pager or shell. The runs and their jobs go on meanwhile. */
#ifndef SUMSIGHT_TUI_EXTERNAL_H
#define SUMSIGHT_TUI_EXTERNAL_H

#include "browser.h"

/* These act on the file in the viewer, or else on the row under the cursor. */
void external_open_pager(struct browser *browser);
const char *external_why_no_pager(struct browser *browser);
void external_pager_command(struct browser *browser, struct buffer *line);

void external_open_shell(struct browser *browser);
const char *external_why_no_shell(struct browser *browser);
void external_shell_command(struct browser *browser, struct buffer *line);

#endif
