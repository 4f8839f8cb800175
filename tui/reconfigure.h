/* The actions that start the run on screen again with another option, as keys.h takes them. */
#ifndef SUMSIGHT_TUI_RECONFIGURE_H
#define SUMSIGHT_TUI_RECONFIGURE_H

#include "browser.h"

void reconfigure_deep(struct browser *browser);
void reconfigure_prompt_keyring(struct browser *browser);
/* Sets the checksum file under the cursor aside, or takes it back. */
void reconfigure_set_aside(struct browser *browser);

const char *reconfigure_why_no_lists(struct browser *browser);
const char *reconfigure_why_not_aside(struct browser *browser);

void reconfigure_command_for_deep(struct browser *browser, struct buffer *line);
void reconfigure_command_for_keyring(struct browser *browser, struct buffer *line);
void reconfigure_command_for_aside(struct browser *browser, struct buffer *line);

#endif
